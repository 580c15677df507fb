import errno
from dataclasses import replace

import numpy as np
import pytest
import torch
from fsspec.implementations.local import LocalFileSystem

from components.catalogue import find_model
from components.errors import UnhazeError
from components.inference.dehazer import DCP
from components.metrics import psnr
from components.training.checkpoints import Checkpoints
from components.training.loop import Diverged, in_processes
from components.training.samples import Batches
from components.training.teacher import Teacher
from tests.support.pictures import hazed, photo, save, small_dataset
from tests.support.training import WITH_CARL, Observer, run, tiny_recipe


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return small_dataset(tmp_path_factory.mktemp("data"))


def same(first, second):
    states = [{**trainer.state_dict(), "best": trainer.best.weights} for trainer in (first, second)]
    for part in ("student", "teacher", "best"):
        torch.testing.assert_close(*(state[part] for state in states), rtol=0, atol=0)


def test_the_teacher_is_a_moving_average_whose_decay_warms_up():
    student = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(student.weight, 1)
    teacher = Teacher(student, decay=0.9)
    assert teacher.network.weight.item() == 1
    torch.nn.init.constant_(student.weight, 2)
    teacher.update(step=0)
    assert teacher.network.weight.item() == pytest.approx(0.1 * 1 + 0.9 * 2)
    teacher.update(step=1000)
    assert teacher.network.weight.item() == pytest.approx(0.9 * 1.9 + 0.1 * 2)


def test_training_learns_to_dehaze(data, tmp_path):
    observer = Observer()
    trainer = run(tiny_recipe(steps=60), data, tmp_path, observer)
    assert trainer.best.score > 3 + max(psnr(*case.load()[:2]) for case in data.val)
    assert (
        observer.points[60]["train/learning_rate"]
        < observer.points[10]["train/learning_rate"] / 100
    )


@pytest.mark.parametrize("base", ["swift-cpu", "ipr-cpu"])
def test_a_resumed_run_ends_with_the_very_same_weights(data, tmp_path, base):
    recipe = tiny_recipe(base, steps=6, **WITH_CARL)
    assert run(recipe, data, tmp_path / "cut", Observer(stop_at=4)).step == 4
    same(run(recipe, data, tmp_path / "cut"), run(recipe, data, tmp_path / "whole"))


def test_a_checkpoint_that_was_cut_off_gives_way_to_the_one_before(data, tmp_path):
    recipe, observer = tiny_recipe(), Observer()
    whole = run(recipe, data, tmp_path)
    last = max(tmp_path.iterdir())
    last.write_bytes(last.read_bytes()[:-100])
    same(run(recipe, data, tmp_path, observer), whole)
    assert observer.notes == ["Resuming from step 4"]


def test_a_full_disk_keeps_the_previous_checkpoint(data, tmp_path, monkeypatch):
    def write_half(_, path, content):
        (tmp_path / path).write_bytes(content[:1000])
        raise OSError(errno.ENOSPC, "No space left on device")

    recipe, observer = tiny_recipe(), Observer()
    run(recipe, data, tmp_path, Observer(stop_at=2))
    monkeypatch.setattr(LocalFileSystem, "pipe_file", write_half)
    with pytest.raises(UnhazeError, match="No space left"):
        run(recipe, data, tmp_path, observer)
    assert "The previous one is kept" in observer.notes[-1]
    assert Checkpoints(str(tmp_path)).latest()["step"] == 2


def test_a_loss_that_is_not_finite_never_reaches_a_checkpoint(data, tmp_path):
    recipe = tiny_recipe(**{"optimiser.lr": 1e30, "train.checkpoint_seconds": 1e-9})
    with pytest.raises(Diverged):
        run(recipe, data, tmp_path)
    for path in tmp_path.iterdir():
        assert all(tensor.isfinite().all() for tensor in torch.load(path)["student"].values())


def test_any_number_of_workers_sees_the_same_batch(data):
    recipe = tiny_recipe("ipr-cpu", **WITH_CARL)
    whole = Batches(data, recipe, [DCP.restore])[3]
    halves = [Batches(data, recipe, [DCP.restore], rank, 2)[3] for rank in (0, 1)]
    assert whole.keys() == {"clear", "hazy", "thermal", "other0", "other1", "other2", "restored0"}
    for key, pictures in whole.items():
        np.testing.assert_array_equal(pictures, np.concatenate([half[key] for half in halves]))


def test_a_gpus_loader_processes_draw_the_same_batches_with_a_previous_model(data):
    previous = find_model("starter").load(threads=1)
    batches = Batches(data, tiny_recipe(**WITH_CARL), [previous.restore])
    for step, loaded in zip((2, 3, 4), in_processes(batches, range(2, 5), 2), strict=True):
        np.testing.assert_equal({key: one.numpy() for key, one in loaded.items()}, batches[step])


def test_real_pairs_get_other_densities_and_a_dcp_negative(data, tmp_path):
    example = replace(data.train[0], hazy=(save(hazed(photo(0)), tmp_path / "hazy.png"),))
    recipe = tiny_recipe(**WITH_CARL, **{"samples.clear_share": 0})
    batch = Batches(replace(data, train=[example]), recipe, [DCP.restore])[0]
    assert np.abs(batch["hazy"].astype(int) - [hazed(one) for one in batch["clear"]]).max() <= 2
    np.testing.assert_array_equal(batch["restored0"], [DCP(one) for one in batch["hazy"]])
    assert len({pictures.tobytes() for pictures in batch.values()}) == 6

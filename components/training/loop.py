"""The one training loop. It needs only PyTorch, alone or in a process group."""

import math
import time
from collections.abc import Iterator
from typing import Protocol

import cv2
import torch
from torch.utils.data import DataLoader, default_convert

from components.data.dataset import DataSet, some_scenes
from components.errors import UnhazeError
from components.inference.dehazer import DCP
from components.models.devices import tune_for_training
from components.parallel import thread_map
from components.recipes import Recipe
from components.training.checkpoints import Checkpoints
from components.training.group import Group
from components.training.meter import Meter
from components.training.objective import Batch
from components.training.samples import Batches, Restorer
from components.training.trainer import Pretrained, Trainer
from components.training.validation import validate

CURVE_POINTS = 200
MAX_STEPS_PER_POINT = 500
# Reading a loss stalls a GPU until its queue is empty, so it is read less often there.
GPU_STEPS_PER_LOOK = 10


class Diverged(UnhazeError):
    """Every worker raises this in the same step."""


class Observer(Protocol):
    """The leading worker's link to whoever started the run."""

    def progress(self, step: int, loss: float, psnr: float) -> None: ...
    def metrics(self, step: int, values: dict[str, float]) -> None: ...
    def note(self, message: str) -> None: ...
    def wants_stop(self) -> bool: ...


def train(
    recipe: Recipe,
    data: DataSet,
    pretrained: Pretrained,
    checkpoints: Checkpoints,
    observer: Observer,
    device: torch.device,
    cpus: int,
) -> Trainer:
    """Go on from the latest checkpoint, until the last step or until the observer says stop."""
    torch.set_num_threads(cpus)
    cv2.setNumThreads(1)
    tune_for_training()
    group, steps = Group(), recipe.train.steps
    trainer = Trainer(recipe, pretrained, device)
    if state := group.from_leader(checkpoints.latest() if group.leads else None):
        trainer.load_state_dict(state)
        observer.note(f"Resuming from step {trainer.step}")
    cases = some_scenes(data.val, recipe.validation.scenes)
    times = recipe.validation.times
    validation_steps = {-(-steps * turn // times) for turn in range(1, times + 1)}
    steps_per_point = min(max(1, steps // CURVE_POINTS), MAX_STEPS_PER_POINT)
    steps_per_look = 1 if device.type == "cpu" else GPU_STEPS_PER_LOOK
    meter, saved_at = Meter(recipe.train.batch), time.monotonic()

    for batch in meter.timed(_batches(trainer, data, pretrained, group, cpus)):
        learning_rate = trainer.learning_rate
        meter.add(trainer.train_on(batch))
        step = trainer.step
        validates = step in validation_steps
        logs = validates or step % steps_per_point == 0
        if not logs and step % steps_per_look:
            continue

        means, stops = meter.share(group, group.leads and observer.wants_stop())
        saves = validates or stops or time.monotonic() - saved_at > recipe.train.checkpoint_seconds
        if not math.isfinite(means["loss"]) or ((validates or stops) and not trainer.is_finite()):
            raise Diverged(f"The loss is no longer finite at step {step}. Lower optimiser.lr.")
        observer.progress(step, means["loss"], means["psnr"])
        if logs:
            values = {f"train/{name}": value for name, value in means.items()}
            values |= {"train/learning_rate": learning_rate} | meter.speed()
            observer.metrics(step, values | (validate(trainer, cases, group) if validates else {}))
            meter.reset()
        if saves and group.leads and trainer.is_finite():
            _save(trainer, checkpoints, observer, required=stops or step == steps)
            saved_at = time.monotonic()
        if stops:
            break
    return trainer


def _save(trainer: Trainer, checkpoints: Checkpoints, observer: Observer, required: bool) -> None:
    try:
        checkpoints.save(trainer.state_dict())
    except OSError as error:
        problem = f"The checkpoint of step {trainer.step} can't be saved ({error})."
        if required:
            raise UnhazeError(f"{problem} Make room, then go on with --resume.") from error
        observer.note(f"{problem} The previous one is kept.")


def _batches(
    trainer: Trainer, data: DataSet, pretrained: Pretrained, group: Group, cpus: int
) -> Iterator[Batch]:
    recipe, contrast = trainer.recipe, trainer.recipe.losses.contrast
    restorers: list[Restorer] = []
    if contrast.kind == "carl":
        restorers += [DCP.restore] if contrast.dcp else []
        if pretrained.previous_model:
            # With one thread, the runtime has no pool that a loader process's fork would lose.
            restorers.append(pretrained.previous_model.load(threads=1).restore)
    steps = range(trainer.step, recipe.train.steps)
    if trainer.device.type == "cpu":
        # The cores are all busy with the step, so one thread that runs ahead is all that can gain.
        batches = Batches(data, recipe, restorers, group.rank, group.size)
        return map(default_convert, thread_map(batches.__getitem__, steps, threads=1))
    loaders = max(1, cpus - 1)
    batches = Batches(data, recipe, restorers, group.rank, group.size, cache_share=1 / loaders)
    return in_processes(batches, steps, loaders)


def in_processes(batches: Batches, steps: range, count: int) -> Iterator[Batch]:
    # Python's default start would pickle the batches, and a previous model's runtime can't be.
    loader = DataLoader(
        batches,
        None,
        sampler=steps,
        num_workers=count,
        pin_memory=torch.cuda.is_available(),
        multiprocessing_context="fork",
    )
    return iter(loader)

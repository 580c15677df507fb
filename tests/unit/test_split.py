import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from components.data.duplicates import signature
from components.data.stages.split import assign
from components.files import fingerprint
from components.workspace.params import SplitParams
from tests.support.pictures import photo

SETTINGS = SplitParams(val=0.2, test=0.2, seed=0)


def scene(name, pixels, split=None):
    clear = f"{fingerprint(name)}.png"
    return {"name": name, "clear": clear, "signature": signature(pixels), "split": split}


SCENES = [scene(str(seed), photo(seed)) for seed in range(60)]


@given(st.permutations(SCENES), st.integers(1, 59), st.integers(0, 30))
def test_a_scene_keeps_its_split_as_data_comes_and_goes(scenes, first, dropped):
    before = assign(scenes[:first], SETTINGS)
    between = assign(scenes[dropped:], SETTINGS, before)
    after = assign(scenes, SETTINGS, between)
    assert before["scenes"].items() <= after["scenes"].items() >= between["scenes"].items()


@given(st.lists(st.sampled_from(SCENES), min_size=3, max_size=8, unique_by=lambda one: one["name"]))
def test_no_split_of_a_small_set_is_empty(scenes):
    assert set(assign(scenes, SETTINGS)["scenes"].values()) == {"train", "val", "test"}


@given(st.integers(0, 1000))
def test_a_few_dozen_scenes_leave_the_gate_enough_to_judge_on(seed):
    splits = assign(SCENES[:30], SplitParams(val=0.1, test=0.1, seed=seed))["scenes"]
    assert list(splits.values()).count("val") >= 5


def test_topping_up_validation_leaves_the_test_split_its_share():
    draws = [assign(SCENES[:30], SplitParams(val=0.1, test=0.1, seed=n)) for n in range(40)]
    assert np.mean([list(draw["scenes"].values()).count("test") for draw in draws]) >= 3


def test_a_resized_and_recompressed_copy_joins_its_original():
    def copy(seed):
        file = io.BytesIO()
        Image.fromarray(photo(seed, 288, 384)).resize((256, 192)).save(file, "JPEG", quality=80)
        return scene(f"copy {seed}", np.asarray(Image.open(file)))

    originals = [scene(str(seed), photo(seed, 288, 384)) for seed in range(20)]
    splits = assign([*originals, *map(copy, range(20))], SETTINGS)["scenes"]
    assert [splits[f"copy {seed}"] for seed in range(20)] == [
        splits[str(seed)] for seed in range(20)
    ]


def test_a_sets_own_split_is_respected_and_validation_comes_out_of_training():
    scenes = [one | {"split": "test" if n < 10 else "train"} for n, one in enumerate(SCENES)]
    splits = list(assign(scenes, SETTINGS)["scenes"].values())
    assert (set(splits[:10]), set(splits[10:])) == ({"test"}, {"train", "val"})

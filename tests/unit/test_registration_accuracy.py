import numpy as np
import pytest

from benchmarks import registration_cases as cases
from components.registration import register, register_rig

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scenes(real_data):
    return cases.road_scenes(real_data)


def errors(pairs):
    return np.array([case.error(register(case.visible, case.infrared).matrix) for case in pairs])


@pytest.mark.parametrize("weather", ["clear", "fog"])
def test_displaced_road_scenes_are_recovered(scenes, weather):
    error = errors(cases.displaced(scenes, weather, seed=7))
    assert np.mean(error <= 5) >= 0.9
    assert np.median(error) <= 2


def test_a_rig_is_recovered_in_dense_haze(scenes):
    rig = list(cases.fixed_rig(scenes[::12], "dense haze", seed=7))
    assert rig[0].error(register_rig((case.visible, case.infrared) for case in rig).matrix) <= 2


def test_large_frames_with_different_views_are_recovered(scenes):
    assert np.median(errors(cases.paper_rig(scenes[::18], square_pixels=True, seed=7))) <= 3


def test_unaligned_pairs_come_within_five_pixels(real_data):
    assert errors(cases.unaligned(real_data)).max() <= 5


def test_unrelated_scenes_are_refused(scenes):
    assert np.mean([register(*pair).matrix is None for pair in cases.unrelated(scenes[::4])]) >= 0.9


def test_raw_frames_of_one_rig_agree_on_its_scale(real_data):
    raw = cases.read_pairs(
        real_data / "RoadScene-raw/visible", real_data / "RoadScene-raw/infrared"
    )
    matrices = [register(*frames).matrix for frames in raw.values()]
    assert all(matrix is not None for matrix in matrices)
    scales = np.array([matrix[0, 0] for matrix in matrices])
    assert np.mean(np.abs(scales / np.median(scales) - 1) < 0.03) >= 0.75

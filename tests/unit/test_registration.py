from itertools import permutations

import numpy as np
import pytest
from skimage import data

from components.errors import UnhazeError
from components.pixels import resize
from components.registration import TRUSTED, assess, fit, overlay, register, register_rig, warp
from components.registration.confidence import judge
from components.registration.geometry import (
    centred,
    corner_distance,
    inverse,
    linear,
    project,
    stretch,
    translation,
)

SIZE = (240, 360)
SCENE = resize(data.coffee(), *SIZE)
OTHER = resize(data.chelsea(), *SIZE)


def thermal(scene, to_visible, size=SIZE):
    """The scene under a folded tone curve, so that some edges reverse and some do not."""
    folded = np.abs(scene[..., 0].astype(np.float32) - 150) / 150
    return warp(folded, inverse(to_visible), size)[0]


def pose(size, scale, degrees=0, aspect=1, shift=(0, 0)):
    return translation(*shift) @ centred(linear(scale, degrees, aspect), size, SIZE)


@pytest.mark.parametrize(
    ("size", "truth"),
    [
        pytest.param(SIZE, pose(SIZE, 1.08, -4.5, shift=(25, -15)), id="displaced"),
        pytest.param((128, 160), pose((128, 160), 1.1, 1, shift=(40, 20)), id="thermal narrower"),
        pytest.param((256, 320), pose((256, 320), 1.7, 2), id="thermal wider"),
        pytest.param((200, 250), pose((200, 250), 1.1, 1, aspect=1.12), id="unequal scales"),
        pytest.param((256, 256), stretch((256, 256), SIZE) @ translation(9, 5), id="resized"),
    ],
)
def test_a_known_transform_is_recovered(size, truth):
    found = register(SCENE, thermal(SCENE, truth, size))
    assert found.confidence > 0.9
    assert corner_distance(found.matrix, truth, size) < 1


def test_an_aligned_pair_gives_the_identity():
    assert register(SCENE, thermal(SCENE, np.eye(3))).matrix == pytest.approx(np.eye(3))


def test_a_shift_of_one_pixel_is_not_taken_for_alignment():
    found = register(SCENE, thermal(SCENE, translation(1, 1)))
    assert corner_distance(found.matrix, translation(1, 1), SIZE) < 0.2


def test_a_fit_is_repeatable_and_assess_agrees_with_it():
    infrared = thermal(SCENE, pose(SIZE, 1.05, 2))
    first, second = register(SCENE, infrared), register(SCENE, infrared)
    assert np.array_equal(first.matrix, second.matrix)
    assert assess(SCENE, infrared, first.matrix) == first.confidence


@pytest.mark.parametrize(
    "wrong",
    [translation(8, 0), pose(SIZE, 1.15), pose(SIZE, 1, 8), translation(900, 0), np.zeros((3, 3))],
)
def test_assess_doubts_a_wrong_matrix(wrong):
    assert assess(SCENE, thermal(SCENE, np.eye(3)), wrong) < TRUSTED


def test_a_near_miss_is_shown_the_better_transform():
    pairs = fit._even_sample([(SCENE, thermal(SCENE, np.eye(3)))])
    assert judge(pairs, np.eye(3)).better is None
    better = judge(pairs, pose(SIZE, 1.05, shift=(3, -2))).better
    assert corner_distance(better, np.eye(3), SIZE) < 1.5


def test_unrelated_scenes_are_refused_nine_times_in_ten():
    scenes = [SCENE, OTHER, resize(data.astronaut(), *SIZE), resize(data.rocket(), *SIZE)]
    fits = [register(one, thermal(other, np.eye(3))) for one, other in permutations(scenes, 2)]
    assert np.mean([found.matrix is None for found in fits]) >= 0.9
    assert all((found.matrix is None) == (found.confidence < TRUSTED) for found in fits)


@pytest.mark.parametrize(
    ("visible", "infrared"),
    [
        (SCENE[:1, :1], np.zeros((1, 1), np.float32)),
        (SCENE[:5], thermal(SCENE, np.eye(3))),
        (SCENE, np.full(SIZE, 0.5, np.float32)),
        (SCENE, np.full(SIZE, np.nan, np.float32)),
        (np.zeros_like(SCENE), thermal(SCENE, np.eye(3))),
    ],
)
def test_tiny_and_blank_frames_are_refused(visible, infrared):
    assert register(visible, infrared) == fit.Fit(None, 0)
    assert assess(visible, infrared, np.eye(3)) == 0


def test_a_rig_is_fitted_despite_useless_frames():
    truth = pose((160, 200), 1.4, 2, shift=(12, -6))
    good = [(scene, thermal(scene, truth, (160, 200))) for scene in (SCENE, OTHER)]
    noise = np.random.default_rng(0).integers(0, 9, SCENE.shape, np.uint8)
    useless = [(np.zeros_like(SCENE), good[0][1]), (noise, good[1][1]), (SCENE, good[1][1])]
    assert corner_distance(register_rig(iter(useless + good)).matrix, truth, (160, 200)) < 1


def test_a_rig_finds_what_no_frame_shows_alone():
    rng, truth = np.random.default_rng(0), pose(SIZE, 0.95, 2)
    infrared = thermal(SCENE, truth)
    faint = (128 + SCENE * 0.03 + rng.normal(0, 7, SCENE.shape) for _ in range(8))
    frames = [(visible.astype(np.uint8), infrared) for visible in faint]
    assert register(*frames[0]).matrix is None
    assert corner_distance(register_rig(frames).matrix, truth, SIZE) < 3


def test_a_long_stream_is_sampled_evenly_and_within_bounds():
    def frames():
        for number in range(200):
            yield SCENE[:30, :30], np.eye(30, dtype=np.float32) * (number + 1)

    kept = [pair.infrared._levels[0].max() - 1 for pair in fit._even_sample(frames())]
    assert kept == list(range(0, 200, 8))


def test_a_rig_with_two_frame_sizes_is_an_error():
    infrared = thermal(SCENE, np.eye(3))
    with pytest.raises(UnhazeError, match=r"360x100 infrared follows .* 360x240 infrared"):
        register_rig([(SCENE, infrared), (SCENE, infrared[:100])])


@pytest.mark.parametrize("scale", [0.3, 1, 2.5])
def test_warp_puts_a_spot_where_the_matrix_says(scale):
    y, x = np.mgrid[:100, :120]
    spot = np.exp(-((x - 70) ** 2 + (y - 40) ** 2) / 50).astype(np.float32)
    matrix = translation(20, 10) @ linear(scale, 3)
    warped, _ = warp(spot, matrix, SIZE)
    centre = [np.average(axis, weights=warped) for axis in np.indices(SIZE)[::-1]]
    assert centre == pytest.approx(project(matrix, np.array([[70.0, 40.0]]))[0], abs=0.1)


def test_warp_masks_exactly_the_covered_pixels_with_no_dark_rim():
    matrix = translation(10, 5) @ stretch((20, 30), (40, 60))
    warped, mask = warp(np.ones((20, 30), np.float32), matrix, (50, 80))
    assert mask[5:45, 10:70].all()
    assert mask.sum() == 40 * 60
    assert warped == pytest.approx(mask.astype(float))


def test_warp_does_not_alias_when_shrinking():
    stripes = np.tile(np.float32([0, 1]), (200, 100))
    warped, mask = warp(stripes, linear(0.21), (40, 40))
    assert np.abs(warped[mask] - 0.5).max() < 0.12


def test_overlay_draws_thermal_edges_and_dims_what_thermal_misses():
    step = np.tile(np.arange(100) >= 50, (60, 1)).astype(np.float32) / 2 + 0.5
    picture = overlay(np.full((60, 140, 3), 128, np.uint8), *warp(step, np.eye(3), (60, 140)))
    assert set(np.nonzero((picture == (255, 110, 0)).all(axis=2))[1]) in ({49}, {50}, {49, 50})
    assert picture[30, 120].max() < picture[30, 20].min()

import av
import cv2
import numpy as np
import pytest
from skimage import data

import unhaze
from components.errors import UsageError
from components.inference.clips import dehaze_clip
from components.inference.dehazer import Dehazer
from components.inference.field import apply_field
from components.inference.keyframes import with_fields
from components.inference.model import Model
from components.inference.steadying import Steadier, cells_of
from components.metrics import psnr
from components.models.configs import FFAConfig, IPRConfig
from components.pixels import resize
from tests.support.clips import frames_of, pixels_of, sound_of, write_clip
from tests.support.pictures import hazed, heat, photo, random_bundle

SCENE = cv2.GaussianBlur(hazed(photo(0, 192, 256)), (0, 0), 1.5)
NATURAL = hazed(resize(data.rocket(), 384, 512))


def dehazed(source, name="out.mp4", model="dcp", **options):
    result = unhaze.predict(source, source.with_name(name), model, **options)
    assert result.failed == result.doubtful == {}
    return result.written[0]


@pytest.mark.parametrize("name", ["out.mp4", "out.mov", "out.mkv"])
def test_frames_timing_and_sound_are_kept(tmp_path, name):
    times = [0, 40, 50, 300, 333, 900]
    source = write_clip(tmp_path / "in.mp4", [SCENE] * 6, times=times, sound="aac")
    result = dehazed(source, name)
    seconds = np.array([frame.time for frame in frames_of(result)])
    np.testing.assert_allclose(1000 * (seconds - seconds[0]), times, atol=0.5)
    assert sound_of(result) == sound_of(source)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("width", [255, 256])
def test_colours_are_kept(tmp_path, full_range, width):
    source = write_clip(tmp_path / "in.mp4", [SCENE[:, :width]] * 3, full_range=full_range)
    before, after = (frames_of(one)[0] for one in (source, dehazed(source, strength=0)))
    assert (after.color_range, after.colorspace) == (before.color_range, before.colorspace)
    shift = (pixels_of(after).astype(float) - pixels_of(before)).mean((0, 1))
    # FFmpeg rounds full-range chroma down.
    assert np.abs(shift).max() < (1 if full_range else 0.5)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("space", "width"), [(1, 490), (5, 512), (1, 511), (9, 512)])
def test_a_frame_is_dehazed_as_its_picture_would_be(tmp_path, full_range, space, width):
    tinted = (NATURAL[:, :width] * [0.85, 0.95, 1]).astype(np.uint8)
    source = write_clip(tmp_path / "in.mp4", [tinted] * 3, full_range=full_range, space=space)
    field = np.tile(np.float32([2, 2, 2, -0.5, -0.6, -0.7]), (4, 4, 1))
    field[:2, :2] = 1.5, 1.5, 1.5, -0.3, -0.3, -0.2
    thumbnails = []
    dehazer = Dehazer(lambda one: thumbnails.append(one) or field, plain_thumbnail=32)
    dehaze_clip(dehazer, source, tmp_path / "out.mp4", None)
    before, after = (pixels_of(frames_of(one)[0]) for one in (source, tmp_path / "out.mp4"))
    expected = apply_field(before, field)
    assert psnr(after, expected) > 35
    assert np.abs((after.astype(float) - expected).mean((0, 1))).max() < 1
    assert psnr(resize(thumbnails[0], 32, 32), resize(before, 32, 32)) > 42


def test_a_turned_clip_is_dehazed_upright_and_stays_turned(tmp_path):
    source = write_clip(tmp_path / "in.mp4", [np.rot90(NATURAL)] * 2, rotation=-90)
    frame = frames_of(dehazed(source, model="starter"))[0]
    shown = np.rot90(pixels_of(frame), -1).copy()
    assert frame.rotation == -90
    assert psnr(shown, unhaze.load("starter")(np.rot90(pixels_of(frames_of(source)[0]), -1))) > 30


@pytest.mark.parametrize("name", ["out.mp4", "out.webm", "out.ts"])
def test_sound_that_the_container_cannot_hold_is_converted(tmp_path, name):
    source = write_clip(tmp_path / "in.avi", [SCENE] * 25, sound="pcm_alaw", codec="mpeg4")
    result = dehazed(source, name)
    with av.open(str(result)) as clip:
        seconds = sum(one.samples / one.sample_rate for one in clip.decode(audio=0))
    assert (len(frames_of(result)), seconds) == (25, pytest.approx(1, abs=0.1))


def test_bad_clips_in_a_folder_are_named_and_leave_nothing(tmp_path):
    (folder := tmp_path / "in").mkdir()
    whole = write_clip(folder / "whole.mp4", [SCENE] * 9).read_bytes()
    (folder / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile whole.mp4\n")
    result = unhaze.predict(folder, tmp_path / "out", "dcp")
    assert result.failed.keys() == {str(folder / "cut.mp4"), str(folder / "list.mp4")}
    assert list((tmp_path / "out").iterdir()) == [tmp_path / "out/whole.mp4"]
    with pytest.raises(UsageError, match="clip is written as"):
        unhaze.predict(folder / "whole.mp4", tmp_path / "out.jpg")


def test_a_recorders_clock_may_start_late_and_start_again(tmp_path):
    times = list(range(50_000, 51_000, 40))
    part = write_clip(tmp_path / "part.ts", [SCENE] * 25, times=times).read_bytes()
    (tmp_path / "in.MTS").write_bytes(2 * part)
    seconds = [frame.time for frame in frames_of(dehazed(tmp_path / "in.MTS"))]
    np.testing.assert_allclose(seconds, np.arange(50) / 25, atol=0.05)


def test_what_is_left_of_a_damaged_clip_is_dehazed_and_the_loss_is_told(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (30, 64, 64, 3), np.uint8)
    content = bytearray(write_clip(source := tmp_path / "in.mp4", noise).read_bytes())
    middle = len(content) // 2
    content[middle : middle + len(content) // 10] = bytes(len(content) // 10)
    source.write_bytes(content)
    result = unhaze.predict(source, tmp_path / "out.mp4")
    lost = 30 - len(frames_of(tmp_path / "out.mp4"))
    assert 0 < lost < 20
    assert result.doubtful[str(source)].startswith(f"{lost} frame(s)")


def test_a_clip_that_was_cut_off_is_told(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (100, 32, 32, 3), np.uint8)
    content = write_clip(source := tmp_path / "in.mkv", noise).read_bytes()
    source.write_bytes(content[: len(content) // 3])
    assert "2 second(s)" in unhaze.predict(source, tmp_path / "out.mp4").doubtful[str(source)]


def test_a_sound_track_with_no_decoder_is_left_out_and_told(tmp_path):
    source = write_clip(tmp_path / "in.mov", [SCENE] * 3, sound="pcm_alaw")
    source.write_bytes(source.read_bytes().replace(b"alaw", b"zzzz"))
    assert "1 sound" in unhaze.predict(source, tmp_path / "out.mov").doubtful[str(source)]


def test_a_thermal_clip_is_paired_by_time(tmp_path):
    random_bundle(IPRConfig(thumbnail=32)).write(model := tmp_path / "model")
    warm = np.dstack([heat(photo(0, 192, 256))] * 3)
    source = write_clip(tmp_path / "in.mp4", [SCENE] * 40)
    slow = write_clip(tmp_path / "slow.mp4", [warm] * 4, times=[0, 500, 1000, 1500])
    assert len(frames_of(dehazed(source, model=model, infrared=slow))) == 40
    short = write_clip(tmp_path / "short.mp4", [warm] * 2)
    result = unhaze.predict(source, tmp_path / "other.mp4", model, infrared=short)
    assert "thermal clip has ended" in result.failed[str(source)]
    assert not (tmp_path / "other.mp4").exists()


@pytest.fixture(params=["starter", "dcp", "ffa"])
def dehazer(request):
    if request.param != "ffa":
        return unhaze.load(request.param)
    return Model.of(random_bundle(FFAConfig(width=16, blocks=1))).load()


@pytest.mark.parametrize("model", ["starter", "dcp"])
def test_a_passing_object_does_not_make_the_background_flicker(tmp_path, model):
    noise = np.random.default_rng(0).normal(0, 2, (50, *SCENE.shape))
    frames = (SCENE + noise).clip(0, 255).astype(np.uint8)
    for number, frame in enumerate(frames):
        frame[140:180, max(0, 9 * number - 130) : max(0, 9 * number - 80)] = (
            250 if model == "dcp" else 30
        )
    source = write_clip(tmp_path / "in.mp4", frames)
    before, after = (
        map(pixels_of, frames_of(one)) for one in (source, dehazed(source, model=model))
    )
    alone, steadied = (
        np.std([one[:96].mean() for one in clip])
        for clip in (map(unhaze.load(model), before), after)
    )
    assert steadied < alone / 2


def test_what_passes_leaves_no_trail_and_what_stays_becomes_background():
    steadier, car = Steadier(), SCENE.copy()
    car[100:160, 40:120] = 10
    open_road, blocked = np.full((48, 48, 6), 1, "f4"), np.full((48, 48, 6), 1, "f4")
    blocked[25:40, 8:22] = 2
    steadier(cells_of(SCENE), open_road)
    assert steadier(cells_of(car), blocked)[32, 15, 0] > 1.8
    assert np.abs(steadier(cells_of(SCENE), open_road) - open_road).max() < 0.01
    assert [steadier(cells_of(car), blocked) for _ in range(200)][-1][32, 15, 0] > 1.8


def test_a_slow_pan_is_followed_within_two_seconds():
    steadier, wide = Steadier(), cv2.GaussianBlur(hazed(photo(2, 192, 512)), (0, 0), 12)
    for shift in range(50):
        cells = cells_of(wide[:, 3 * shift :][:, :256])
        field = steadier(cells, np.full((8, 8, 6), 1 + (shift > 0), "f4"))
    assert field.mean() > 1.7


def test_a_change_of_light_is_followed():
    dehazer, steadier = unhaze.load(), Steadier()
    for exposure in [*np.linspace(1, 0.8, 25), *[0.8] * 25]:
        frame = (SCENE * exposure).astype(np.uint8)
        result = dehazer.restore(frame, None, steadier)
    assert psnr(result, dehazer(frame)) > 35


@pytest.mark.parametrize("sky_rows", [0, 140])
def test_there_is_no_lag_after_a_cut(dehazer, sky_rows):
    steadier, first, second = Steadier(), SCENE.copy(), hazed(photo(1, 192, 256), 0.8)
    first[:sky_rows] = second[:sky_rows] = 230
    for _ in range(5):
        dehazer.restore(first, None, steadier)
    assert psnr(dehazer.restore(second, None, steadier), dehazer(second)) > 60


def keyframes_of(pictures):
    """Each frame's field is its number, so a blend must give every frame its own."""
    keys = []
    frames = enumerate(map(cells_of, pictures))
    results = list(with_fields(frames, lambda number: keys.append(number) or np.float32([number])))
    assert [number for number, _, _ in results] == list(range(len(pictures)))
    np.testing.assert_allclose([field[0] for *_, field in results], range(len(pictures)), atol=1e-5)
    return keys


def passing(speed, count):
    frames = [NATURAL.copy() for _ in range(count)]
    for number, frame in enumerate(frames):
        frame[100:160, 40 + speed * number :][:, :60] = 30
    return frames


@pytest.mark.parametrize(
    ("speed", "keys"), [(0, [0, 6, 8]), (14, [0, 2, 4, 6, 8]), (48, list(range(9)))]
)
def test_the_faster_things_move_the_more_frames_are_estimated(speed, keys):
    assert keyframes_of(passing(speed, 9)) == keys


@pytest.mark.parametrize("contrast", [1, 0.1])
@pytest.mark.parametrize("cut", range(1, 9))
def test_no_field_is_blended_across_a_cut_even_in_dense_fog(cut, contrast):
    first, second = (
        (200 + contrast * (one - one.mean((0, 1))) / 2).clip(0, 255).astype(np.uint8)
        for one in (NATURAL, resize(data.coffee(), 384, 512))
    )
    assert {cut - 1, cut} <= set(keyframes_of([first] * cut + [second] * 3))


def test_each_side_of_a_cut_in_a_clip_is_dehazed_as_if_alone(tmp_path):
    def result(pictures):
        source = write_clip(tmp_path / "in.mkv", pictures, codec="ffv1")
        return [*map(pixels_of, frames_of(dehazed(source, model="starter")))]

    first, second = [NATURAL] * 4, [hazed(resize(data.coffee(), 384, 512), 0.8)] * 4
    assert min(map(psnr, result(first + second), result(first) + result(second))) > 36

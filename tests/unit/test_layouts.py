import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.data.layouts import pair_by_name, scan
from components.errors import UsageError


@pytest.fixture
def tree(tmp_path):
    """Makes empty files, since a scan may look only at names."""

    def make(names, root="set"):
        return touch(tmp_path / root, names.split() if isinstance(names, str) else names)

    return make


def touch(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def files_of(scene):
    return [path for path in (scene.clear, *scene.hazy, scene.depth, scene.infrared) if path]


def relative(root, paths):
    return " ".join(path.relative_to(root).as_posix() for path in paths)


# Layout; each scene's files, the clear one first; the files that must be left out.
SETS = {
    "ITS": (
        "pairs",
        {
            "1": "clear/1.png hazy/1_10_0.98796.png hazy/1_1_0.90179.png",
            "10": "clear/10.png hazy/10_1_0.9.png",
        },
        "trans/1_1.png",
    ),
    "older ITS": (
        "pairs",
        {"0001": "ITS_clear/0001.png ITS_haze/0001_01_0.9027.png"},
        "ITS_trans/0001_01.png",
    ),
    "OTS": (
        "pairs",
        {
            "0001": "clear/0001.jpg haze/part1/0001_0.8_0.04.jpg haze/part2/0001_1_0.2.jpg",
            "0002": "clear/0002.jpg haze/part2/0002_0.85_0.1.jpg depth/0002.npy",
        },
        "depth/0001.mat",
    ),
    "SOTS": (
        "pairs",
        {
            "indoor/1400": "indoor/gt/1400.png indoor/hazy/1400_1.png indoor/hazy/1400_10.png",
            "outdoor/1400": "outdoor/clear/1400.png outdoor/hazy/1400_0.8_0.2.jpg",
        },
        "",
    ),
    "O-HAZE": (
        "pairs",
        {"O-HAZY/01_outdoor": "O-HAZY/GT/01_outdoor_GT.JPG O-HAZY/hazy/01_outdoor_hazy.jpg"},
        "",
    ),
    "NH-HAZE": ("pairs", {"01": "01_GT.png 01_hazy.png"}, "02_hazy.png 03_GT.png"),
    "two flat sets": (
        "pairs",
        {
            "I-HAZE/01": "I-HAZE/01_GT.png I-HAZE/01_hazy.png",
            "NH-HAZE/01": "NH-HAZE/01_GT.png NH-HAZE/01_hazy.png",
        },
        "",
    ),
    "camera names": (
        "pairs",
        {
            "IMG_0001": "clear/IMG_0001.jpg hazy/IMG_0001.jpg",
            "my_photo_1": "clear/my_photo_1.jpg hazy/my_photo_1.png",
        },
        "clear/IMG.jpg clear/IMG_0002.jpg clear/my.jpg hazy/IMG_0003.jpg hazy/my_photo_2.jpg",
    ),
    "a numbered second photo": (
        "pairs",
        {"beach": "clear/beach.jpg hazy/beach.jpg"},
        "hazy/beach_2.jpg",
    ),
    "role words in ordinary names": (
        "pairs",
        {
            "clear_sky": "GT/clear_sky.jpg hazy/clear_sky.jpg",
            "foggy_hill/fog": "GT/foggy_hill/fog.jpg hazy/foggy_hill/fog.jpg",
        },
        "GT/view_1.jpg hazy/mask_1.jpg",
    ),
    "densities by folder and word": (
        "pairs",
        {"a": "ground_truth/a.png fog_dense/a.png", "b": "ground_truth/b.png foggy/b_light.png"},
        "",
    ),
    "different sub-folders": ("pairs", {"x/1": "clear/x/1.png hazy/x/1.png"}, "hazy/y/1.png"),
    "hazy with infrared": ("pairs", {"1": "clear/1.png hazy/1.png ir/1.png"}, ""),
    "M3FD": ("thermal", {"00000": "Vis/00000.png Ir/00000.png"}, "Annotation/00000.xml"),
    "MSRS": (
        "thermal",
        {"test/1D": "test/vi/1D.png test/ir/1D.png", "train/1D": "train/vi/1D.png train/ir/1D.png"},
        "train/Segmentation_labels/1D.png",
    ),
    "LLVIP": (
        "thermal",
        {"train/010001": "visible/train/010001.jpg infrared/train/010001.jpg"},
        "infrared/test/010001.jpg",
    ),
    "RoadScene": (
        "thermal",
        {"FLIR_1": "crop_LR_visible/FLIR_1.jpg cropinfrared/FLIR_1.jpg"},
        "crop_HR_visible/FLIR_1.jpg infrared/FLIR_1.png",
    ),
    "flat thermal": ("thermal", {"1": "1_rgb.jpg 1_thermal.tiff"}, ""),
    "Middlebury": (
        "depth",
        {
            "Aloe/view1": "Aloe/view1.png Aloe/disp1.png",
            "Pipes/im0": "Pipes/im0.png Pipes/disp0.pfm",
        },
        "Aloe/view2.png",
    ),
    "depth folder": ("depth", {"images/a": "images/a.jpg depth_maps/a_depth.png"}, "images/b.jpg"),
    "photos": (
        "clear",
        {"2024/a": "2024/a.HEIC", "IMG_1": "IMG_1.jpg", "IMG_1_2": "IMG_1_2.jpg"},
        "2024/a.jpg foggy_bench.jpg masks/IMG_1.png notes.txt",
    ),
}


@pytest.mark.parametrize(("layout", "scenes", "left_out"), SETS.values(), ids=SETS)
def test_layout_is_recognised(tree, layout, scenes, left_out):
    root = tree(" ".join([*scenes.values(), left_out, ".DS_Store Thumbs.db __MACOSX/hazy/1.png"]))
    found = scan(root)
    assert found.layout == layout
    assert {scene.name: relative(root, files_of(scene)) for scene in found.scenes} == scenes
    assert relative(root, [path for path, _ in found.left_out]) == left_out
    assert scan(root, layout).layout == layout


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("notes.txt", "no images"),
        ("hazy/1.png", "No hazy image .* pairs"),
        ("hazy/a.png clear/b.png", "No hazy image .* pairs"),
        ("hazy/rgb/1.png hazy/depth/1.png", "No hazy image .* pairs"),
        ("hazy/1_rgb.png hazy/1_depth.png", "No hazy image .* pairs"),
        ("clear/a.png depth/a.png hazy/b.png", "No hazy image .* pairs"),
        ("photos/a.jpg depth/b.png", "No depth map .* pairs"),
        ("labels/1.png", "1 label image"),
        ("01_hazy.png 02_hazy.png", "named like hazy images"),
        ("1_1_0.90179.png", "named like hazy images"),
        ("A/1.png A/2.png B/1.png B/2.png", "A/ and B/ have the same file names"),
        ("hazy/1.png clear/1.png gt/1.png", "could belong to any of clear/1.png, gt/1.png"),
        ("vi/1.png ir/1.png thermal/1.png", "more than one infrared frame"),
        ("a/hazy/1.png a/gt/1.png b/vi/1.png b/ir/1.png", "layout pairs.*layout thermal"),
        ("a.jpg b.jpg c.jpg c_fog.jpg", "layout pairs.*layout clear"),
    ],
)
def test_doubtful_set_is_an_error_that_names_the_cause(tree, names, cause):
    with pytest.raises(UsageError, match=cause):
        scan(tree(names))


def test_bad_arguments(tree, tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        scan(tmp_path / "missing")
    with pytest.raises(UsageError, match="clear, depth, pairs, thermal"):
        scan(tree("a.jpg"), "stereo")
    with pytest.raises(UsageError, match="needs visible/ and infrared/"):
        scan(tree("a.jpg"), "thermal")


def test_folder_named_hazy_needs_the_users_word_to_be_clear(tree):
    root = tree("1.jpg 2.jpg foggy_bench.jpg", root="real-haze")
    with pytest.raises(UsageError, match="--layout clear"):
        scan(root)
    assert len(scan(root, "clear").scenes) == 3
    assert scan(tree("1.jpg", root="haze-free")).layout == "clear"


def test_override_never_turns_other_files_into_photos(tree):
    root = tree("clear/1.png hazy/1_1.png depth/1.png")
    assert [relative(root, files_of(s)) for s in scan(root, "clear").scenes] == ["clear/1.png"]
    assert files_of(scan(root, "depth").scenes[0]) == [root / "clear/1.png", root / "depth/1.png"]


@pytest.mark.parametrize(
    ("names", "split"),
    [
        ("Training/hazy/1.png Training/gt/1.png", "train"),
        ("visible/test/1.png infrared/test/1.png", "test"),
        ("val_hazy/1.png val_GT/1.png", "val"),
        ("clear/1.png hazy/train/1_1.png hazy/test/1_2.png", "test"),
        ("train2017/1.jpg", "train"),
        ("train_station/1.jpg", None),
    ],
)
def test_own_split(tree, names, split):
    assert [scene.split for scene in scan(tree(names)).scenes] == [split]


def test_a_clear_photo_may_lack_its_depth_map(tree):
    scenes = scan(tree("clear/1.png depth/1.png clear/2.png")).scenes
    assert [bool(scene.depth) for scene in scenes] == [True, False]


@pytest.mark.parametrize(
    ("depth", "kind"),
    [("depth/1.png", "depth"), ("disparity/1.png", "disparity"), ("depth/1_disp.png", "disparity")],
)
def test_depth_kind(tree, depth, kind):
    assert scan(tree(["rgb/1.png", depth])).scenes[0].depth_kind == kind


@pytest.mark.parametrize(
    ("root", "names", "aligned"),
    [
        ("set", "crop_LR_visible/1.jpg cropinfrared/1.jpg", True),
        ("set", "crop_HR_visible/1.jpg infrared/1.png", False),
        ("set", "visible/1.jpg infrared/1.png", False),
        ("M3FD_Fusion", "Vis/1.png Ir/1.png", True),
        ("LLVIP_raw", "visible/1.jpg infrared/1.jpg", False),
        ("not-aligned", "visible/1.jpg infrared/1.jpg", False),
    ],
)
def test_aligned_only_on_evidence(tree, root, names, aligned):
    assert scan(tree(names, root)).aligned is aligned


def test_spaces_case_and_accents_change_nothing(tree):
    decomposed = unicodedata.normalize("NFD", "Café 1")
    top = "# O-HAZY NTIRE 2018"
    root = tree([f"{top}/Ground Truth/{decomposed}.JPG", f"{top}/Hazy Images/café 1.png"])
    (scene,) = scan(root).scenes
    assert (scene.name, len(scene.hazy)) == (f"{top}/Café 1", 1)


def test_summary_groups_by_reason(tree):
    root = tree("train/gt/1.png train/hazy/1_1.png " + " ".join(f"trans/{n}.png" for n in range(5)))
    assert scan(root).summary().splitlines() == [
        "Layout pairs: 1 scene with 1 hazy image.",
        "The set's own split: 1 train.",
        "Left out 5 files, transmission map that no scene of layout pairs uses: "
        "trans/0.png, trans/1.png, trans/2.png, ...",
    ]


WORDS = st.sampled_from(["IMG", "my", "photo", "1", "2", "0001", "é"])
STEMS = st.sets(st.lists(WORDS, min_size=1, max_size=3).map("_".join), min_size=1, max_size=6)


@given(first=STEMS, later=STEMS)
def test_equal_names_pair_and_scenes_stay_as_files_are_added(tmp_path_factory, first, later):
    root = tmp_path_factory.mktemp("set")
    for stems in (first, first | later):
        touch(root, [f"{folder}/{stem}.jpg" for stem in stems for folder in ("clear", "hazy")])
        assert [
            (s.name, s.clear.stem, [path.stem for path in s.hazy]) for s in scan(root).scenes
        ] == [(stem, stem, [stem]) for stem in sorted(stems)]


FOLDERS = st.sampled_from(["", "hazy/", "gt/", "depth/", "ir/", "train/gt/", "hazy/x/", "labels/"])
FILES = st.sampled_from(["1.png", "1.jpg", "1_2.png", "1_GT.png", "1_hazy.png", "2.png", "1.txt"])


@given(names=st.sets(st.tuples(FOLDERS, FILES).map("".join), max_size=8))
def test_every_file_is_accounted_for_exactly_once(tmp_path_factory, names):
    names = names | {"gt/9.png", "hazy/9.png"}
    root = touch(tmp_path_factory.mktemp("set"), names)
    try:
        found = scan(root)
    except UsageError as error:
        assert "ambiguous" in str(error)
        return
    used = [path for scene in found.scenes for path in files_of(scene)]
    assert sorted(used + [path for path, _ in found.left_out]) == sorted(root / n for n in names)


def test_pair_by_name(tree):
    root = tree(
        "a/IMG_1.jpg b/img_1.tiff a/x/2_vis.jpg b/x/2_ir.png a/IMG_3.jpg b/IMG_4.png "
        "a/5.jpg a/5.png b/5.png a/.DS_Store"
    )
    pairs, left_out = pair_by_name(root / "a", root / "b")
    assert [(name, relative(root, files)) for name, *files in pairs] == [
        ("IMG_1", "a/IMG_1.jpg b/img_1.tiff"),
        ("x/2_vis", "a/x/2_vis.jpg b/x/2_ir.png"),
    ]
    assert relative(root, dict(left_out)) == "a/5.jpg a/5.png a/IMG_3.jpg b/5.png b/IMG_4.png"


def test_pair_by_name_with_one_folder_inside_the_other(tree):
    root = tree("1.jpg ir/1.png")
    assert pair_by_name(root, root / "ir") == ([("1", root / "1.jpg", root / "ir/1.png")], [])
    assert pair_by_name(root / "ir", root) == ([("1", root / "ir/1.png", root / "1.jpg")], [])


@pytest.mark.parametrize(
    ("folder", "layout", "scenes"),
    [
        ("clear/bsds", "clear", 400),
        ("clear/middlebury", "depth", 26),
        ("SOTS", "pairs", 37),
        ("ITS_v2", "pairs", 2),
        ("O-HAZE", "pairs", 1),
        ("Dense-Haze", "pairs", 2),
        ("NH-HAZE2", "pairs", 2),
        ("RoadScene", "thermal", 189),
        ("RoadScene-raw", "thermal", 8),
        ("MSRS", "thermal", 15),
        ("unaligned", "thermal", 5),
    ],
)
def test_real_sets(real_data, folder, layout, scenes):
    found = scan(real_data / folder)
    assert (found.layout, len(found.scenes)) == (layout, scenes)
    assert found.aligned is (folder in ("RoadScene", "MSRS"))
    assert all(reason == "not an image" for _, reason in found.left_out)

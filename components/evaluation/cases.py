"""What a DATA argument means: a data set's test split, or a folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from components.data.dataset import GIVEN, Case, ThermalFrame
from components.data.layouts import Scan, Scene, scan
from components.data.loading import load_dataset
from components.data.preparation import current_snapshot
from components.data.sources import default_haze
from components.data.stages.haze import REFERENCE, synthesise
from components.errors import UnhazeError, UsageError
from components.files import fingerprint
from components.images import read, read_thermal
from components.parallel import thread_map
from components.progress import say, track
from components.registration import register
from components.thermal import as_matrix, resizing
from components.workspace import Workspace
from components.workspace.params import read_params


@contextmanager
def cases_of(data: str, layout: str | None = None) -> Iterator[tuple[list[Case], dict[str, str]]]:
    """The cases, and why any scene has none."""
    workspace, folder = Workspace.around(), Path(data).expanduser()
    if workspace and data in read_params(workspace).datasets:
        if not (cases := load_dataset(current_snapshot(workspace, data, refresh=False)).test):
            raise UsageError(f"'{data}' has no test scenes. Evaluate on a folder of pairs.")
        yield cases, {}
    elif folder.is_dir():
        with tempfile.TemporaryDirectory() as scratch:
            yield _cases_in(folder, layout, Path(scratch))
    else:
        raise UsageError(f"'{data}' is neither a folder nor a data set of this workspace.")


def _cases_in(folder: Path, layout: str | None, scratch: Path) -> tuple[list[Case], dict[str, str]]:
    """Every scene, or only the test split when the folder has one of its own."""
    found = scan(folder, layout)
    say(found.summary())
    scenes = [scene for scene in found.scenes if scene.split == "test"] or found.scenes
    if not any(scene.hazy for scene in scenes):
        say("It has no hazy pictures, so these scores are on synthetic haze.")

    def attempt(scene: Scene) -> list[Case] | str:
        try:
            return _cases_of_scene(folder, found, scratch, scene)
        except (UnhazeError, OSError) as error:
            return str(error)

    cases, failed = [], {}
    for scene, outcome in zip(
        scenes, track(thread_map(attempt, scenes), "reading", len(scenes)), strict=True
    ):
        if isinstance(outcome, str):
            failed[scene.name] = outcome
            say(f"Left out {scene.name}: {outcome}")
        else:
            cases += outcome
    return cases, failed


def _cases_of_scene(folder: Path, found: Scan, scratch: Path, scene: Scene) -> list[Case]:
    titles = {hazy: hazy.relative_to(folder).as_posix() for hazy in scene.hazy}
    cases = [Case(title, scene.name, GIVEN, hazy, scene.clear) for hazy, title in titles.items()]
    cases = cases or _synthetic_cases(scene, found.layout, scratch)
    if scene.infrared is None:
        return cases
    visible, infrared = read(cases[0].clear).pixels, read_thermal(scene.infrared)
    matrix = (
        resizing(infrared.shape, visible.shape)
        if found.aligned
        else register(visible, infrared).matrix
    )
    if matrix is None:
        raise UnhazeError("its thermal frame can't be registered with confidence")
    return [
        replace(case, thermal=ThermalFrame(scene.infrared, as_matrix(matrix))) for case in cases
    ]


def _synthetic_cases(scene: Scene, layout: str, scratch: Path) -> list[Case]:
    key, depth = fingerprint(scene.name), scene.depth.read_bytes() if scene.depth else None
    settings = default_haze(layout)
    product = synthesise(scene.clear.read_bytes(), depth, scene.depth_kind, settings, int(key, 16))
    paths = {level: scratch / f"{key}-{level}.png" for level in product.files}
    for level, (_, content) in product.files.items():
        paths[level].write_bytes(content)
    clear = paths.pop(REFERENCE, scene.clear)
    return [
        Case(f"{scene.name} {level}", scene.name, level, at, clear) for level, at in paths.items()
    ]

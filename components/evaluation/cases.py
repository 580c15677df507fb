"""What a DATA argument means: a data set's test split, or a folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from components.data.dataset import GIVEN, Case
from components.data.layouts import Scene, scan
from components.data.loading import load_dataset
from components.data.preparation import current_snapshot
from components.data.sources import default_haze
from components.data.stages.haze import REFERENCE, synthesise
from components.errors import UnhazeError, UsageError
from components.files import fingerprint
from components.haze.settings import HazeSettings
from components.parallel import thread_map
from components.progress import say, track
from components.workspace import Workspace
from components.workspace.params import read_params


@contextmanager
def cases_of(data: str, layout: str | None = None) -> Iterator[list[Case]]:
    workspace, folder = Workspace.around(), Path(data).expanduser()
    if workspace and data in read_params(workspace).datasets:
        if not (cases := load_dataset(current_snapshot(workspace, data, refresh=False)).test):
            raise UsageError(f"'{data}' has no test scenes. Evaluate on a folder of pairs.")
        yield cases
    elif folder.is_dir():
        with tempfile.TemporaryDirectory() as scratch:
            yield _cases_in(folder, layout, Path(scratch))
    else:
        raise UsageError(f"'{data}' is neither a folder nor a data set of this workspace.")


def _cases_in(folder: Path, layout: str | None, scratch: Path) -> list[Case]:
    """Every scene, or only the test split when the folder has one of its own."""
    found = scan(folder, layout)
    say(found.summary())
    scenes = [scene for scene in found.scenes if scene.split == "test"] or found.scenes
    if not any(scene.hazy for scene in scenes):
        say("It has no hazy pictures, so these scores are on synthetic haze.")
    work = partial(_cases_of_scene, folder, default_haze(found.layout), scratch)
    return [
        case for cases in track(thread_map(work, scenes), "reading", len(scenes)) for case in cases
    ]


def _cases_of_scene(folder: Path, haze: HazeSettings, scratch: Path, scene: Scene) -> list[Case]:
    if scene.hazy:
        names = (hazy.relative_to(folder).as_posix() for hazy in scene.hazy)
        return [
            Case(name, scene.name, GIVEN, hazy, scene.clear)
            for name, hazy in zip(names, scene.hazy, strict=True)
        ]
    key = fingerprint(scene.name)
    try:
        depth = scene.depth and scene.depth.read_bytes()
        product = synthesise(scene.clear.read_bytes(), depth, scene.depth_kind, haze, int(key, 16))
    except UnhazeError:
        # Scoring meets the same fault, and reports it with the other failures.
        return [Case(scene.name, scene.name, GIVEN, scene.depth or scene.clear, scene.clear)]
    paths = {level: scratch / f"{key}-{level}.png" for level in product.files}
    for level, (_, content) in product.files.items():
        paths[level].write_bytes(content)
    clear = paths.pop(REFERENCE, scene.clear)
    return [
        Case(f"{scene.name} {level}", scene.name, level, at, clear) for level, at in paths.items()
    ]

"""A folder of pairs as cases to score."""

from pathlib import Path

from components.data.dataset import GIVEN, Case
from components.data.layouts import scan
from components.errors import UsageError
from components.progress import say


def cases_in(folder: Path, layout: str | None = None) -> list[Case]:
    """Every pair, or only those of the test split when the folder has one of its own."""
    found = scan(folder, layout)
    say(found.summary())
    scenes = [scene for scene in found.scenes if scene.split == "test"] or found.scenes
    cases = [
        Case(hazy.relative_to(folder).as_posix(), scene.name, GIVEN, hazy, scene.clear)
        for scene in scenes
        for hazy in scene.hazy
    ]
    if not cases:
        raise UsageError(
            f"{folder} has no hazy/clear pairs. To score on synthetic haze, add it with "
            "`unhaze data add NAME PATH` and evaluate on NAME."
        )
    return cases

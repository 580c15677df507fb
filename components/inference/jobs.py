"""Planning where each input's result goes, so that no input is lost and no two results collide."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from components.data.layouts import pair_by_name
from components.errors import UsageError
from components.images import SUFFIXES, find_files
from components.video import CONTAINERS, READ_ONLY, is_clip


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    infrared: Path | None = None


def plan(inputs: Sequence[Path], output: Path, infrared: Path | None = None) -> list[Job]:
    """Where each result goes. Nothing is written unless the whole plan is safe."""
    for path in filter(None, [*inputs, infrared]):
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
    names_a_file = not output.is_dir() and _is_media(output)
    if len(inputs) == 1 and not inputs[0].is_dir() and names_a_file:
        if is_clip(inputs[0]) and output.suffix.lower() not in CONTAINERS:
            raise UsageError(f"A clip is written as one of {', '.join(CONTAINERS)}; change -o.")
        if is_clip(output) and not is_clip(inputs[0]):
            raise UsageError(f"{inputs[0]} is not named as a clip; give -o an image's name.")
        jobs = [Job(inputs[0], output)]
    elif names_a_file or output.is_file():
        raise UsageError(f"{output} can't hold these results; give -o a folder.")
    elif len(inputs) == 1 and not inputs[0].is_dir() and output.suffix and not output.is_dir():
        raise UsageError(f"{output.suffix} is no known format; use one such as .jpg, .png or .mp4.")
    else:
        jobs = list(dict.fromkeys(job for path in inputs for job in _jobs_of(path, output)))
    if infrared:
        jobs = _with_thermal(jobs, inputs, infrared)
    _refuse_collisions(jobs)
    _refuse_overwriting_inputs(jobs)
    return jobs


def _with_thermal(jobs: list[Job], inputs: Sequence[Path], infrared: Path) -> list[Job]:
    """An image with no partner stays a job, and fails when its turn comes."""
    if not infrared.is_dir():
        if len(jobs) > 1:
            raise UsageError(f"{infrared} is one frame for {len(jobs)} images; give --ir a folder.")
        return [replace(jobs[0], infrared=infrared)]
    if clip := next((job.source for job in jobs if is_clip(job.source)), None):
        raise UsageError(f"{clip} is a clip; dehaze it alone, with its thermal clip as --ir.")
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in inputs)
    partners = {own: other for at in folders for _, own, other in pair_by_name(at, infrared)[0]}
    visible = [job for job in jobs if not job.source.resolve().is_relative_to(infrared.resolve())]
    if not any(job.source in partners for job in visible):
        raise UsageError(f"No frame in {infrared} has the name of one of the images.")
    return [replace(job, infrared=partners.get(job.source)) for job in visible]


def _jobs_of(path: Path, output: Path) -> list[Job]:
    if not path.is_dir():
        return [_job(path, output / path.name)]
    # Its files could be earlier results or the user's own photos, and there is no telling.
    if output.resolve().is_relative_to(path.resolve()) and output.is_dir() and _media_in(output):
        raise UsageError(f"{output} is inside {path} and holds images; give -o another folder.")
    if not (sources := _media_in(path)):
        raise UsageError(f"{path} holds no images or clips.")
    return [_job(source, output / source.relative_to(path)) for source in sources]


def _job(source: Path, target: Path) -> Job:
    return Job(source, target.with_suffix(READ_ONLY.get(target.suffix.lower(), target.suffix)))


def _is_media(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or is_clip(path)


def _media_in(folder: Path) -> list[Path]:
    return list(filter(_is_media, find_files(folder)))


def _refuse_collisions(jobs: list[Job]) -> None:
    def key(job: Job) -> str:
        # Many file systems ignore case and the form of accents.
        return normalize("NFC", str(job.target)).casefold()

    counts = Counter(map(key, jobs))
    if clash := next((job for job in jobs if counts[key(job)] > 1), None):
        sources = " and ".join(str(job.source) for job in jobs if key(job) == key(clash))
        raise UsageError(f"{sources} would both become {clash.target}; dehaze them separately.")


def _refuse_overwriting_inputs(jobs: list[Job]) -> None:
    def identity(path: Path) -> tuple[int, int] | None:
        return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else None

    sources = {identity(path) for job in jobs for path in (job.source, job.infrared) if path} - {
        None
    }
    for job in jobs:
        if identity(job.target) in sources:
            raise UsageError(f"{job.target} is an input, and is never overwritten; change -o.")

"""Dehazing files and folders."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from components.errors import UnhazeError, UsageError
from components.images import SUFFIXES, find_images, read, write
from components.inference.dehazer import Dehazer
from components.parallel import thread_map
from components.progress import say, track


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


@dataclass
class BatchResult:
    written: list[Path] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def plan(inputs: Sequence[Path], output: Path) -> list[Job]:
    """Where each result goes. Nothing is written unless the whole plan is safe."""
    for path in inputs:
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
    names_a_file = not output.is_dir() and output.suffix.lower() in SUFFIXES
    if len(inputs) == 1 and not inputs[0].is_dir() and names_a_file:
        jobs = [Job(inputs[0], output)]
    elif names_a_file or output.is_file():
        raise UsageError(f"{output} can't hold these results; give -o a folder.")
    elif len(inputs) == 1 and not inputs[0].is_dir() and output.suffix and not output.is_dir():
        raise UsageError(f"{output.suffix} is not an image format; use one such as .jpg or .png.")
    else:
        jobs = list(dict.fromkeys(job for path in inputs for job in _jobs_of(path, output)))
    _refuse_collisions(jobs)
    _refuse_overwriting_inputs(jobs)
    return jobs


def dehaze_files(jobs: list[Job], dehazer: Dehazer) -> BatchResult:
    def work(job: Job) -> None:
        write(dehazer.picture(read(job.source, dehazer.max_pixels)), job.target)

    return run(jobs, work, 0 if dehazer.is_light else 1)


def run(jobs: list[Job], work: Callable[[Job], None], threads: int = 0) -> BatchResult:
    """A job that fails is named at once, and the others go on."""

    def attempt(job: Job) -> str | None:
        try:
            work(job)
        except (UnhazeError, OSError) as error:
            return str(error).removeprefix(f"{job.source}: ")
        return None

    result = BatchResult()
    outcomes = track(thread_map(attempt, jobs, threads), "dehazing", len(jobs))
    for job, problem in zip(jobs, outcomes, strict=True):
        if problem:
            say(f"{job.source}: {problem}")
            result.failed[str(job.source)] = problem
        else:
            result.written.append(job.target)
    return result


def _jobs_of(path: Path, output: Path) -> list[Job]:
    if not path.is_dir():
        return [Job(path, output / path.name)]
    if output.resolve().is_relative_to(path.resolve()):
        # Its files could be earlier results or the user's own photos, and there is no telling.
        if output.is_dir() and find_images(output):
            raise UsageError(f"{output} is inside {path} and holds images; give -o another folder.")
    if not (sources := find_images(path)):
        raise UsageError(f"{path} holds no images.")
    return [Job(source, output / source.relative_to(path)) for source in sources]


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

    sources = {identity(job.source) for job in jobs} - {None}
    for job in jobs:
        if identity(job.target) in sources:
            raise UsageError(f"{job.target} is an input, and is never overwritten; change -o.")

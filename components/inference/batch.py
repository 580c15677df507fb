"""Dehazing files and folders."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

from components.data.layouts import pair_by_name
from components.errors import UnhazeError, UsageError
from components.images import SUFFIXES, find_images, read, read_thermal, write
from components.inference.dehazer import Dehazer
from components.parallel import thread_map
from components.progress import say, track
from components.thermal import DOUBTS, Placement


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path
    infrared: Path | None = None


@dataclass
class BatchResult:
    written: list[Path] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    # Written, but with a thermal frame that could not be trusted.
    doubtful: dict[str, str] = field(default_factory=dict)


def plan(inputs: Sequence[Path], output: Path, infrared: Path | None = None) -> list[Job]:
    """Where each result goes. Nothing is written unless the whole plan is safe."""
    for path in filter(None, [*inputs, infrared]):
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
    if infrared:
        jobs = _with_thermal(jobs, inputs, infrared)
    _refuse_collisions(jobs)
    _refuse_overwriting_inputs(jobs)
    return jobs


def dehaze_files(jobs: list[Job], dehazer: Dehazer) -> BatchResult:
    def work(job: Job) -> Placement | None:
        picture = read(job.source, dehazer.max_pixels)
        infrared = read_thermal(job.infrared) if job.infrared else None
        result, placement = dehazer.picture(picture, infrared)
        write(result, job.target)
        return placement

    check_inputs(jobs, dehazer.takes_thermal)
    return run(jobs, work, 0 if dehazer.is_light else 1)


def check_inputs(jobs: list[Job], takes_thermal: bool) -> None:
    if takes_thermal != any(job.infrared for job in jobs):
        raise UsageError(
            "This model needs an infrared frame with each image; give them with --ir."
            if takes_thermal
            else "This model takes no infrared frames. Leave out --ir, or name a model that does."
        )


def run(jobs: list[Job], work: Callable[[Job], str | None], threads: int = 0) -> BatchResult:
    """A job that fails is named at once, and the others go on. `work` gives a thermal placement."""

    def attempt(job: Job) -> str | Exception | None:
        try:
            return work(job)
        except (UnhazeError, OSError) as error:
            return error

    result = BatchResult()
    outcomes = track(thread_map(attempt, jobs, threads), "dehazing", len(jobs))
    for job, outcome in zip(jobs, outcomes, strict=True):
        source = str(job.source)
        if isinstance(outcome, Exception):
            result.failed[source] = str(outcome).removeprefix(f"{source}: ")
            say(f"{source}: {result.failed[source]}")
            continue
        result.written.append(job.target)
        if outcome in DOUBTS:
            result.doubtful[source] = DOUBTS[outcome]
            say(f"{source}: {DOUBTS[outcome]}")
    return result


def _with_thermal(jobs: list[Job], inputs: Sequence[Path], infrared: Path) -> list[Job]:
    """An image with no partner stays a job, and fails when its turn comes."""
    if not infrared.is_dir():
        if len(jobs) > 1:
            raise UsageError(f"{infrared} is one frame for {len(jobs)} images; give --ir a folder.")
        return [replace(jobs[0], infrared=infrared)]
    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in inputs)
    partners = {own: other for at in folders for _, own, other in pair_by_name(at, infrared)[0]}
    visible = [job for job in jobs if not job.source.resolve().is_relative_to(infrared.resolve())]
    if not any(job.source in partners for job in visible):
        raise UsageError(f"No frame in {infrared} has the name of one of the images.")
    return [replace(job, infrared=partners.get(job.source)) for job in visible]


def _jobs_of(path: Path, output: Path) -> list[Job]:
    if not path.is_dir():
        return [Job(path, output / path.name)]
    # Its files could be earlier results or the user's own photos, and there is no telling.
    if output.resolve().is_relative_to(path.resolve()) and output.is_dir() and find_images(output):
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

    sources = {identity(path) for job in jobs for path in (job.source, job.infrared) if path} - {
        None
    }
    for job in jobs:
        if identity(job.target) in sources:
            raise UsageError(f"{job.target} is an input, and is never overwritten; change -o.")

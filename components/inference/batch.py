"""Dehazing files and folders."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from components.errors import UnhazeError, UsageError
from components.images import read, read_thermal, write
from components.inference.dehazer import Dehazer
from components.inference.jobs import Job
from components.parallel import cores, thread_map
from components.progress import say, track
from components.thermal import DOUBTS
from components.video import is_clip


@dataclass
class BatchResult:
    written: list[Path] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    # Written, but with a thermal frame that could not be trusted, or from a damaged clip.
    doubtful: dict[str, str] = field(default_factory=dict)


def dehaze_files(jobs: list[Job], dehazer: Dehazer) -> BatchResult:
    def work(job: Job) -> str | None:
        if is_clip(job.source):
            from components.inference.clips import dehaze_clip

            return dehaze_clip(dehazer, job.source, job.target, job.infrared)
        picture = read(job.source)
        infrared = read_thermal(job.infrared) if job.infrared else None
        result, placement = dehazer.picture(picture, infrared)
        write(result, job.target)
        return DOUBTS.get(placement or "")

    check_inputs(jobs, dehazer.takes_thermal)
    return run(jobs, work, cores() if dehazer.is_light else None)


def check_inputs(jobs: list[Job], takes_thermal: bool) -> None:
    if takes_thermal != any(job.infrared for job in jobs):
        raise UsageError(
            "This model needs an infrared frame with each image; give them with --ir."
            if takes_thermal
            else "This model takes no infrared frames. Leave out --ir, or name a model that does."
        )


def run(jobs: list[Job], work: Callable[[Job], str | None], threads: int | None) -> BatchResult:
    """A job that fails is named at once, and the others go on. `work` gives any doubt.

    Without `threads`, every job is long work.
    """

    def attempt(job: Job) -> str | Exception | None:
        try:
            return work(job)
        except (UnhazeError, OSError) as error:
            return error

    result = BatchResult()
    # Long work uses every core by itself, and only in this thread does Ctrl-C stop it.
    short = [job for job in jobs if threads and not is_clip(job.source)]
    long = [job for job in jobs if not threads or is_clip(job.source)]
    outcomes = chain(thread_map(attempt, short, threads or 1), map(attempt, long))
    for job, outcome in zip(short + long, track(outcomes, "dehazing", len(jobs)), strict=True):
        source = str(job.source)
        if isinstance(outcome, Exception):
            result.failed[source] = str(outcome).removeprefix(f"{source}: ")
            say(f"{source}: {result.failed[source]}")
            continue
        result.written.append(job.target)
        if outcome:
            result.doubtful[source] = outcome
            say(f"{source}: {outcome}")
    return result

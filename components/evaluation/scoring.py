"""Scores for each picture, and their means."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from components.data.dataset import Arrays, Case
from components.errors import UnhazeError
from components.inference.model import Device, Model
from components.metrics import mse, psnr_of, ssim
from components.metrics.objectives import Objective, objective_score
from components.parallel import thread_map
from components.pixels import Bytes
from components.progress import say, track

PROTOCOL = "RGB, 8 bits, mean of per-image scores; SSIM with an 11x11 Gaussian and zero padding"


@dataclass(frozen=True)
class Quality:
    psnr: float
    ssim: float
    mse: float
    # What the gate compares: PSNR, or a fusion model's own objective.
    score: float

    @classmethod
    def of(cls, result: Bytes, given: Arrays, objective: Objective) -> "Quality":
        error = mse(result, given.clear)
        score = objective_score(objective, result, given.clear, given.thermal)
        return cls(psnr_of(error), ssim(result, given.clear), error, score)


@dataclass(frozen=True)
class Score:
    case: Case
    model: Quality
    input: Quality
    seconds: float


@dataclass(frozen=True)
class Evaluation:
    scores: list[Score]
    failed: dict[str, str]

    def summary(self) -> dict[str, Any]:
        by_level = defaultdict(list)
        for score in self.scores:
            by_level[score.case.level].append(score)
        return _means(self.scores) | {
            "seconds_per_image": fmean(score.seconds for score in self.scores),
            "levels": {level: _means(scores) for level, scores in by_level.items()},
            "protocol": PROTOCOL,
            "failed": self.failed,
        }


def evaluate(
    model: Model,
    cases: list[Case],
    max_side: int | None = None,
    device: Device = "cpu",
) -> Evaluation:
    """A case that fails is named and left out; if all do, that is an error."""
    dehazer, aim = model.load(device), model.objective
    label = f"scoring {model.name}/{model.version}"

    def score(case: Case) -> Score | str:
        try:
            given = case.load(max_side)
            start = time.perf_counter()
            result = dehazer.restore(given.hazy, given.thermal)
            seconds = time.perf_counter() - start
        except UnhazeError as error:
            return str(error)
        before, after = (Quality.of(picture, given, aim) for picture in (given.hazy, result))
        return Score(case, after, before, seconds)

    evaluation = Evaluation([], {})
    outcomes = track(thread_map(score, cases, 0 if dehazer.is_light else 1), label, len(cases))
    for case, outcome in zip(cases, outcomes, strict=True):
        if isinstance(outcome, Score):
            evaluation.scores.append(outcome)
        else:
            evaluation.failed[case.name] = outcome
    if not evaluation.scores:
        raise UnhazeError(f"Nothing could be scored. {next(iter(evaluation.failed.values()), '')}")
    for name, problem in evaluation.failed.items():
        say(f"Left out {name}: {problem}")
    return evaluation


def _means(scores: list[Score]) -> dict[str, Any]:
    return {
        "count": len(scores),
        "model": _mean_quality(score.model for score in scores),
        "input": _mean_quality(score.input for score in scores),
    }


def _mean_quality(qualities: Iterable[Quality]) -> dict[str, float]:
    rows = [vars(quality) for quality in qualities]
    return {key: fmean(row[key] for row in rows) for key in rows[0]}

"""Scores for each picture, and their means."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np

from components.data.dataset import Arrays, Case
from components.errors import UnhazeError
from components.inference.model import Device, Model
from components.metrics import mse, psnr_of, ssim
from components.metrics.objectives import Objective, objective_score
from components.parallel import thread_map
from components.pixels import Bytes, resize
from components.progress import say, track

PROTOCOL = "RGB, 8 bits, mean of per-image scores; SSIM with an 11x11 Gaussian and zero padding"
SPREAD_SIDE = 128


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


@dataclass
class Evaluation:
    scores: list[Score] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    # For each scene with several densities: its results' standard deviation, averaged over pixels.
    spreads: list[float] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        by_level = defaultdict(list)
        for score in self.scores:
            by_level[score.case.level].append(score)
        return _means(self.scores) | {
            "spread": fmean(self.spreads) if self.spreads else None,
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
    observe: Callable[[Bytes, Bytes], None] | None = None,
) -> Evaluation:
    """A case that fails is named and left out. `observe` gets each result and its ground truth."""
    dehazer = model.load(device)

    def score_scene(own: list[Case]) -> Evaluation:
        part, results = Evaluation(), []
        for case in own:
            try:
                given = case.load(max_side)
                start = time.perf_counter()
                result = dehazer.restore(given.hazy, given.thermal)
                seconds = time.perf_counter() - start
            except UnhazeError as error:
                part.failed[case.name] = str(error)
                continue
            before, after = (
                Quality.of(one, given, model.objective) for one in (given.hazy, result)
            )
            part.scores.append(Score(case, after, before, seconds))
            results.append(resize(result, SPREAD_SIDE, SPREAD_SIDE))
            if observe:
                observe(result, given.clear)
        if len(results) > 1:
            part.spreads.append(float(np.std(results, axis=0, dtype=np.float32).mean()) / 255)
        return part

    scenes = [list(group) for _, group in groupby(cases, key=lambda case: case.scene)]
    evaluation, parts = Evaluation(), thread_map(score_scene, scenes, 0 if dehazer.is_light else 1)
    for part in track(parts, f"scoring {model.name}/{model.version}", len(scenes)):
        evaluation.scores += part.scores
        evaluation.failed |= part.failed
        evaluation.spreads += part.spreads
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

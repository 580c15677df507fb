"""The gate: whether a challenger has earned the champion's place."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from components.data.dataset import CLEAR
from components.evaluation.scoring import Evaluation

RESAMPLES = 10_000
CONFIDENCE = 0.95
# With fewer scenes a bootstrap only repeats its few values, and supports nothing.
MIN_SCENES = 3
# Smaller losses, in dB, are not worth keeping a better model out.
LEVEL_TOLERANCE = 0.25
CLEAR_TOLERANCE = 1.0
# Nobody sees a change to a clear photo above this, so scores beyond it are all equally good.
HARMLESS_PSNR = 35.0


@dataclass(frozen=True)
class Decision:
    promote: bool
    reason: str
    figures: dict[str, float]


def decide(challenger: Evaluation, champion: Evaluation | None) -> Decision:
    """Both are scored on the same cases. With no champion, the rival is doing nothing."""
    if challenger.failed:
        name, problem = next(iter(challenger.failed.items()))
        return Decision(False, f"it fails on {name}: {problem}", {})
    gains = _gains(challenger, champion)
    harm = gains.pop(CLEAR, None)
    by_scene = defaultdict(list)
    for scenes in gains.values():
        for scene, gain in scenes.items():
            by_scene[scene].append(gain)
    overall = [fmean(values) for values in by_scene.values()]
    gain, (low, _) = fmean(overall), _bounds(overall)
    figures = {"gain": gain, "gain_low": low, "scenes": len(overall)}
    figures |= {f"gain_{level}": fmean(values.values()) for level, values in gains.items()}
    if harm and champion:
        figures["gain_clear"] = fmean(harm.values())

    rival = "the champion" if champion else "doing nothing"
    finding = f"{gain:+.2f} dB against {rival} on {len(overall)} validation scenes"
    if champion and len(overall) < MIN_SCENES:
        return Decision(False, f"{finding}, and it takes {MIN_SCENES} to be sure", figures)
    if low <= 0:
        return Decision(False, f"{finding}, which may be no gain (at least {low:+.2f})", figures)
    if champion:
        limits = dict.fromkeys(gains, LEVEL_TOLERANCE) | ({CLEAR: CLEAR_TOLERANCE} if harm else {})
        for level, tolerance in limits.items():
            values = list((gains.get(level) or harm or {}).values())
            if fmean(values) < -tolerance and _bounds(values)[1] < 0:
                where = "on clear photos" if level == CLEAR else f"in {level} haze"
                return Decision(False, f"{finding}, but {fmean(values):+.2f} dB {where}", figures)
    return Decision(True, f"{finding} (at least {low:+.2f})", figures)


def _gains(challenger: Evaluation, champion: Evaluation | None) -> dict[str, dict[str, float]]:
    """Level to scene to gain. The scene is the unit: its pictures are not independent."""
    rivals = {score.case: score.model for score in champion.scores} if champion else {}
    gains: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for score in challenger.scores:
        case, rival = score.case, rivals.get(score.case, score.input)
        cap = HARMLESS_PSNR if case.level == CLEAR else np.inf
        gains[case.level][case.scene].append(min(score.model.score, cap) - min(rival.score, cap))
    return {
        level: {scene: fmean(values) for scene, values in scenes.items()}
        for level, scenes in gains.items()
    }


def _bounds(gains: list[float]) -> tuple[float, float]:
    """One-sided bootstrap bounds of the mean."""
    means = np.random.default_rng(0).choice(gains, (RESAMPLES, len(gains))).mean(1)
    low, high = np.quantile(means, [1 - CONFIDENCE, CONFIDENCE])
    return float(low), float(high)

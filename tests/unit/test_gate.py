from pathlib import Path

import numpy as np
import pytest

from components.data.dataset import Case
from components.evaluation.scoring import Evaluation, Quality, Score
from components.promotion import decide

SCENES = 12
WOBBLE = np.tile([0.3, -0.3], SCENES // 2)
CHAMPION = {"light": 25, "dense": 20, "clear": 30}


def scored(scenes=SCENES, **levels):
    def quality(value):
        return Quality(value, 0, 0, value)

    return Evaluation(
        [
            Score(
                Case(f"{n} {level}", str(n), level, Path(), Path()), quality(value), quality(15), 0
            )
            for level, values in levels.items()
            for n, value in enumerate(np.broadcast_to(values, SCENES)[:scenes])
        ]
    )


@pytest.mark.parametrize(
    ("changes", "promote", "reason"),
    [
        ({"light": 25.5 + WOBBLE, "dense": 20.5}, True, "+0.50 dB against the champion"),
        ({}, False, "may be no gain"),
        ({"light": 25.4 + 10 * WOBBLE}, False, "may be no gain"),
        ({"light": 29, "dense": 19 + WOBBLE}, False, "-1.00 dB in dense haze"),
        ({"light": 27, "clear": 26}, False, "-4.00 dB on clear photos"),
    ],
)
def test_a_challenger_needs_a_sure_gain_and_no_loss(changes, promote, reason):
    decision = decide(scored(**CHAMPION | changes), scored(**CHAMPION))
    assert decision.promote == promote
    assert reason in decision.reason


def test_a_first_champion_must_beat_doing_nothing():
    assert decide(scored(light=16), None).promote
    assert not decide(scored(light=14), None).promote


def test_two_scenes_prove_nothing_against_a_champion():
    assert not decide(scored(2, light=30), scored(2, light=20)).promote


def test_a_challenger_that_fails_on_a_picture_is_refused():
    challenger = scored(light=30)
    challenger.failed["7 light"] = "not finite"
    assert not decide(challenger, None).promote

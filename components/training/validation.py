"""Scoring student and teacher during training, and keeping the best weights so far."""

from statistics import fmean

from components.data.dataset import Case
from components.inference.dehazer import network_dehazer
from components.inference.runtimes import torch_runtime
from components.metrics.objectives import SCORE_NAMES, objective_score
from components.training.group import Group
from components.training.trainer import Best, Trainer


def validate(trainer: Trainer, cases: list[Case], group: Group) -> dict[str, float]:
    """Each worker scores its share of the cases, through the path that users' pictures take."""
    recipe, objective = trainer.recipe, trainer.recipe.losses.objective
    networks = {"student": trainer.student, "teacher": trainer.teacher.network}
    dehazers = [
        network_dehazer(recipe.network, torch_runtime(net.graph())) for net in networks.values()
    ]
    rows = []
    for case in cases[group.rank :: group.size]:
        hazy, clear, thermal = case.load(recipe.validation.max_side)
        results = (dehazer.restore(hazy, thermal) for dehazer in dehazers)
        rows.append([objective_score(objective, result, clear, thermal) for result in results])
    columns = zip(*(row for share in group.gather(rows) for row in share), strict=True)
    scores = dict(zip(networks, map(fmean, columns), strict=True))
    role = max(scores, key=lambda name: scores[name])
    if scores[role] > trainer.best.score:
        state = networks[role].state_dict()
        weights = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}
        trainer.best = Best(scores[role], trainer.step, role, weights)
    unit = SCORE_NAMES[objective]
    return {f"val/{unit}": scores[role]} | {f"val/{name}_{unit}": scores[name] for name in scores}

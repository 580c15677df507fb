"""Scoring student and teacher during training, and keeping the best weights so far."""

from statistics import fmean

from components.data.dataset import Case
from components.inference.dehazer import network_dehazer
from components.inference.runtimes import torch_runtime
from components.metrics import psnr
from components.training.group import Group
from components.training.trainer import Best, Trainer


def validate(trainer: Trainer, cases: list[Case], group: Group) -> dict[str, float]:
    """Each worker scores its share of the cases, through the path that users' pictures take."""
    recipe = trainer.recipe
    networks = {"student": trainer.student, "teacher": trainer.teacher.network}
    dehazers = [network_dehazer(recipe.network, torch_runtime(net)) for net in networks.values()]
    rows = []
    for case in cases[group.rank :: group.size]:
        hazy, clear, _ = case.load(recipe.validation.max_side)
        rows.append([psnr(dehaze(hazy), clear) for dehaze in dehazers])
    columns = zip(*(row for share in group.gather(rows) for row in share), strict=True)
    scores = dict(zip(networks, map(fmean, columns), strict=True))
    role = max(scores, key=lambda name: scores[name])
    if scores[role] > trainer.best.score:
        state = networks[role].state_dict()
        weights = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}
        trainer.best = Best(scores[role], trainer.step, role, weights)
    return {"val/psnr": scores[role]} | {f"val/{name}_psnr": scores[name] for name in scores}

"""Training and scoring every variant of a sweep. One that is run again goes on where it stopped."""

from collections.abc import Mapping
from statistics import fmean, stdev
from typing import Any

from components.data.dataset import clear_cases
from components.data.loading import load_dataset
from components.errors import UsageError
from components.evaluation.scoring import evaluate
from components.names import checked_name
from components.progress import say
from components.recipes import load_recipe
from components.recipes.sweeps import Sweep
from components.stack.ray_cluster import ray_session
from components.tracking.registry import Registry
from components.tracking.runs import TrackedRun
from components.training.launch import train_unless_done, training_snapshot
from components.training.plan import Plan
from components.workspace import Workspace


def run_sweep(
    workspace: Workspace, name: str, sweep: Sweep, data: str, overrides: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Each variant's runs, and the mean and deviation of their scores on the test split."""
    settings = {key: {**sweep.set, **overrides, **own} for key, own in sweep.variants.items()}
    firsts = {variant: load_recipe(sweep.recipe, own) for variant, own in settings.items()}
    recipes = [
        (variant, recipe.with_seed(recipe.train.seed + turn))
        for turn in range(sweep.seeds)
        for variant, recipe in firsts.items()
    ]
    models = {variant: checked_name(f"{name}-{variant}", "model") for variant in sweep.variants}
    snapshot = training_snapshot(workspace, data)
    if not (cases := load_dataset(snapshot).test):
        raise UsageError(f"'{data}' has no test scenes to compare the variants on.")
    registry = Registry(workspace)
    results: dict[str, dict[str, dict[str, float]]] = {variant: {} for variant in sweep.variants}
    with ray_session():
        for number, (variant, recipe) in enumerate(recipes, 1):
            say(f"Run {number} of {len(recipes)}: {variant}, seed {recipe.train.seed}")
            plan = Plan.make(workspace, models[variant], recipe, snapshot)
            version, _ = train_unless_done(workspace, registry, plan)
            model, side = registry.load(version), recipe.validation.max_side
            hazy, clear = (
                evaluate(model, some, side, recipe.resources.device).summary()
                for some in (cases, clear_cases(cases))
            )
            scores = {key: hazy["model"][key] for key in ("psnr", "ssim")}
            scores |= {"clear_psnr": clear["model"]["psnr"]}
            scores |= {} if hazy["spread"] is None else {"spread": hazy["spread"]}
            run = TrackedRun(registry.store, version.run_id)
            run.set_tags({"sweep": name, "variant": variant})
            run.log_metrics([(0, {f"test/{key}": value for key, value in scores.items()})])
            results[variant][run.id] = scores
    return [_pooled(variant, runs) for variant, runs in results.items()]


def _pooled(variant: str, runs: dict[str, dict[str, float]]) -> dict[str, Any]:
    columns = {key: [one[key] for one in runs.values()] for key in next(iter(runs.values()))}
    return {
        "variant": variant,
        "runs": runs,
        "mean": {key: fmean(values) for key, values in columns.items()},
        "deviation": {key: stdev(values) for key, values in columns.items() if len(values) > 1},
    }

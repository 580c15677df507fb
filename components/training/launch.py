"""From a command's arguments to a registered model, without doing anything twice."""

from collections.abc import Mapping
from typing import Any

from mlflow.entities import Run

from components.data.preparation import current_snapshot
from components.errors import UsageError
from components.progress import say
from components.recipes import load_recipe, model_name
from components.stack.ray_cluster import ray_session
from components.tracking.registry import Registry, Version
from components.tracking.runs import search_runs
from components.training.plan import Plan
from components.versions.history import History
from components.versions.snapshot import Snapshot
from components.workspace import Workspace


def plan_training(
    workspace: Workspace,
    recipe: str,
    data: str,
    name: str | None,
    overrides: Mapping[str, Any],
    *,
    refresh: bool = True,
) -> Plan:
    loaded, name = load_recipe(recipe, overrides), model_name(recipe, name)
    return Plan.make(workspace, name, loaded, training_snapshot(workspace, data, refresh=refresh))


def training_snapshot(workspace: Workspace, data: str, *, refresh: bool = True) -> Snapshot:
    """New source files are taken in first, unless an older data version is checked out."""
    if refresh and History(workspace).is_pinned:
        say("Using the checked-out data version. `unhaze data prepare` returns to the sources.")
        refresh = False
    return current_snapshot(workspace, data, refresh=refresh)


def train_anew(workspace: Workspace, registry: Registry, plan: Plan) -> Version:
    with workspace.lock("training"):
        return _train(workspace, registry, plan, None)


def resume(workspace: Workspace, registry: Registry, plan: Plan) -> Version:
    """Go on with the latest run of this recipe, on the data that it began with."""
    with workspace.lock("training"):
        latest = next(search_runs(registry.store, plan.recipe_tags), None)
        if latest is None:
            raise UsageError(
                f"No run of '{plan.name}' on '{plan.snapshot.name}' has these settings. Give the "
                "same recipe and --set values as before, or leave out --resume."
            )
        if version := _finished(registry, plan, latest):
            say(f"That run has finished, as {version}.")
            return version
        return _train(workspace, registry, plan.on_data_of(latest.data.tags), latest)


def train_unless_done(workspace: Workspace, registry: Registry, plan: Plan) -> tuple[Version, bool]:
    """The model of this data, recipe and code, and whether it had to be trained."""
    with workspace.lock("training"):
        runs = list(search_runs(registry.store, plan.input_tags))
        for run in runs:
            if version := _finished(registry, plan, run):
                say(f"Data, recipe and code are those of {version}, so training is skipped.")
                return version, False
        unfinished = next((run for run in runs if run.info.status != "FINISHED"), None)
        return _train(workspace, registry, plan, unfinished), True


def _finished(registry: Registry, plan: Plan, run: Run) -> Version | None:
    return registry.from_run(plan.name, run.info.run_id) if run.info.status == "FINISHED" else None


def _train(workspace: Workspace, registry: Registry, plan: Plan, earlier: Run | None) -> Version:
    with ray_session() as session:
        # Ray starts while PyTorch is imported, and a run that is skipped needs neither.
        session.launch()
        from components.training.runs import train_run

        return train_run(workspace, registry, plan, earlier)

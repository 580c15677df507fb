"""The retraining flow: prepare, train, compare, deploy, and only then move the alias."""

from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import deployment

from components.promotion import Decision
from components.promotion.contest import judge, record_decision
from components.recipes import model_name
from components.stack.ray_cluster import ray_session
from components.tracking.registry import Registry, Version
from components.training.launch import plan_training, train_unless_done
from components.training.plan import Plan
from components.workspace import Workspace
from flows.webhook import notify
from serving.rollout import promote, serve_champion

step = task(cache_policy=NO_CACHE, persist_result=False)


@dataclass(frozen=True)
class Outcome:
    version: Version
    trained: bool
    # None when this version has been through the gate before.
    decision: Decision | None
    champion: Version | None

    def summary(self) -> str:
        if self.decision and self.decision.promote:
            return f"{self.version} is the new champion: {self.decision.reason}."
        kept = f"{self.champion} stays the champion." if self.champion else "There is no champion."
        if self.decision:
            return f"{self.version} is not promoted: {self.decision.reason}. {kept}"
        return f"Nothing has changed since {self.version}. {kept}"


@step
def prepare(
    workspace: Workspace, recipe: str, data: str, name: str | None, overrides: dict[str, Any]
) -> Plan:
    return plan_training(workspace, recipe, data, name, overrides)


@step
def train(workspace: Workspace, registry: Registry, plan: Plan) -> tuple[Version, bool]:
    return train_unless_done(workspace, registry, plan)


@step
def compare(registry: Registry, version: Version, plan: Plan) -> Decision:
    decision = judge(registry, version, plan.snapshot, plan.recipe.validation)
    get_run_logger().info("%s: %s", version, decision.reason)
    rows = {"version": str(version), "promote": decision.promote, "reason": decision.reason}
    table = [{"figure": key, "value": value} for key, value in (rows | decision.figures).items()]
    create_table_artifact(table, key="gate", description=f"The gate's decision on {version}")
    return decision


@step
def deploy(workspace: Workspace, registry: Registry, version: Version) -> None:
    promote(workspace, registry, version)


@step
def heal(workspace: Workspace, registry: Registry, name: str) -> None:
    serve_champion(workspace, registry, name)


@flow(name="retrain", persist_result=False)
def retrain(
    workspace: str,
    recipe: str,
    data: str,
    name: str | None = None,
    overrides: dict[str, Any] | None = None,
    webhook: str | None = None,
) -> Outcome:
    """Retrain a model on a data set, and deploy it if it beats the champion."""
    place, model = Workspace.find(Path(workspace)), model_name(recipe, name)
    try:
        # The runner starts a scheduled run in a temporary folder.
        folder = place.root if deployment.id else Path()
        with chdir(folder), place.lock("retraining"), ray_session():
            outcome = _steps(place, recipe, data, model, overrides or {})
    except Exception as error:
        notify(webhook, "failed", f"Retraining {model} failed: {error}", model=model)
        raise
    get_run_logger().info(outcome.summary())
    if outcome.decision and outcome.decision.promote:
        notify(webhook, "promoted", outcome.summary(), model=model, version=outcome.version.number)
    return outcome


def _steps(
    workspace: Workspace, recipe: str, data: str, name: str, overrides: dict[str, Any]
) -> Outcome:
    registry = Registry(workspace)
    heal(workspace, registry, name)
    plan = prepare(workspace, recipe, data, name, overrides)
    version, trained = train(workspace, registry, plan)
    decision = None
    if not version.is_decided:
        decision = compare(registry, version, plan)
        if decision.promote:
            deploy(workspace, registry, version)
        record_decision(registry, version, decision)
    return Outcome(version, trained, decision, registry.champion(name))

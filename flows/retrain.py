"""The retraining flow: prepare, train, compare, deploy, and only then move the alias."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from components.promotion import Decision
from components.promotion.contest import judge, record_decision
from components.stack.ray_cluster import ray_session
from components.tracking.registry import Registry, Version
from components.training.launch import plan_training, train_unless_done
from components.training.plan import Plan
from components.workspace import Workspace
from serving.rollout import promote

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


@flow(name="retrain", persist_result=False)
def retrain(
    workspace: str,
    recipe: str,
    data: str,
    name: str | None = None,
    overrides: dict[str, Any] | None = None,
) -> Outcome:
    """Retrain a model on a data set, and deploy it if it beats the champion."""
    place = Workspace.find(Path(workspace))
    with place.lock("retraining"), ray_session():
        plan = prepare(place, recipe, data, name, overrides or {})
        registry = Registry(place)
        version, trained = train(place, registry, plan)
        decision = None
        if not version.is_decided:
            decision = compare(registry, version, plan)
            if decision.promote:
                deploy(place, registry, version)
            record_decision(registry, version, decision)
        return Outcome(version, trained, decision, registry.champion(plan.name))

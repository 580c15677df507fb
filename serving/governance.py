"""Promotions and rollbacks that a person asks for. Each is recorded on the version."""

from components.data.preparation import current_snapshot
from components.errors import UsageError
from components.promotion import Decision
from components.promotion.contest import judge, record_decision
from components.recipes.schema import ValidationSettings
from components.tracking.registry import CHAMPION, REPLACED_TAG, Registry, Version
from components.workspace import Workspace
from serving.rollout import promote


def promote_by_hand(
    workspace: Workspace, registry: Registry, version: Version, data: str | None, *, force: bool
) -> Decision:
    if version == registry.champion(version.name):
        raise UsageError(f"{version} is the champion already.")
    if force:
        decision = Decision(True, "forced, without the gate", {})
    else:
        facts = registry.load(version).describe()
        if not (data := data or facts["data"].get("name")):
            raise UsageError(
                f"Name the data set to judge {version} on with --data, or use --force."
            )
        limits = ValidationSettings(**facts["recipe"].get("validation", {}))
        decision = judge(
            registry, version, current_snapshot(workspace, data, refresh=False), limits
        )
    if decision.promote:
        promote(workspace, registry, version)
    record_decision(registry, version, decision)
    return decision


def roll_back(workspace: Workspace, registry: Registry, name: str) -> Version:
    """Return to the version that the champion replaced."""
    champion = registry.find(name, CHAMPION)
    if REPLACED_TAG not in champion.tags:
        raise UsageError(f"{champion} is the first champion, so there is none to go back to.")
    earlier = registry.find(name, champion.tags[REPLACED_TAG])
    promote(workspace, registry, earlier, back=True)
    registry.record(champion, "rolled back", f"{earlier} took its place")
    registry.record(earlier, "restored", f"{champion} was rolled back")
    return earlier

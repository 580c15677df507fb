"""Scoring a challenger and the champion side by side, and recording what the gate decides."""

from components.data.dataset import clear_cases, some_scenes
from components.data.loading import load_dataset
from components.evaluation.scoring import evaluate
from components.promotion import Decision, decide
from components.recipes.schema import ValidationSettings
from components.tracking.registry import Registry, Version
from components.tracking.runs import TrackedRun
from components.tracking.store import patiently
from components.versions.snapshot import Snapshot

PROMOTED, REFUSED = "promoted", "refused"


def judge(
    registry: Registry, version: Version, snapshot: Snapshot, limits: ValidationSettings
) -> Decision:
    champion = registry.champion(version.name)
    if champion and champion.number == version.number:
        return Decision(True, "it had passed, and its rollout was cut short", {})
    models = [registry.load(one) for one in (version, champion) if one]
    if len({(model.objective, *model.describe()["inputs"]) for model in models}) > 1:
        reason = "its inputs or objective differ from the champion's, which callers rely on"
        return Decision(False, f"{reason}; give it another --name", {})
    data, seen = load_dataset(snapshot), set().union(*(model.trained_on for model in models))
    unseen = [case for case in data.val if data.pictures[case.scene] not in seen]
    if not unseen:
        return Decision(False, "it or the champion was trained on every validation scene", {})
    cases = some_scenes(unseen, limits.scenes)
    cases += clear_cases(cases) if champion else []
    challenger, *rival = (evaluate(model, cases, limits.max_side) for model in models)
    return decide(challenger, rival[0] if rival else None)


def record_decision(registry: Registry, version: Version, decision: Decision) -> None:
    verdict = PROMOTED if decision.promote else REFUSED
    patiently(lambda: registry.record(version, verdict, decision.reason))
    run = TrackedRun(registry.store, version.run_id)
    if run.read().info.lifecycle_stage == "active":
        run.log_metrics([(0, {f"gate/{name}": value for name, value in decision.figures.items()})])
        run.set_tags({"gate.decision": verdict, "gate.reason": decision.reason})

"""Runs as plain values, for listing and comparing."""

from datetime import UTC, datetime
from typing import Any

from mlflow.entities import Run

COMPARED_TAGS = ("data.version", "code.version", "version.", "gate.decision")


def facts_of(run: Run) -> dict[str, Any]:
    started, tags = datetime.fromtimestamp(run.info.start_time / 1000, UTC), run.data.tags
    return {
        "run_id": run.info.run_id,
        "name": run.info.run_name,
        "status": run.info.status,
        "started": started.isoformat(timespec="seconds"),
        "model": tags.get("model"),
        "data": tags.get("data"),
        "data_version": tags.get("data.version", ""),
        "gate": tags.get("gate.decision"),
        "metrics": run.data.metrics,
    }


def differences(runs: list[Run]) -> dict[str, list[Any]]:
    """Each run's value of whatever is not the same in all. A lone run gives everything."""
    columns = [_comparable(run) for run in runs]
    rows = {key: [column.get(key) for column in columns] for one in columns for key in one}
    return {key: row for key, row in rows.items() if len(runs) == 1 or len(set(row)) > 1}


def _comparable(run: Run) -> dict[str, Any]:
    tags = {key: value for key, value in run.data.tags.items() if key.startswith(COMPARED_TAGS)}
    groups = ({"data": run.data.tags.get("data")}, tags, run.data.params, run.data.metrics)
    return {key: group[key] for group in groups for key in sorted(group)}

"""Training runs in MLflow."""

import json
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag

from components.errors import UsageError
from components.tracking.store import Store, all_pages, patiently
from components.versions.snapshot import Snapshot


@dataclass(frozen=True)
class TrackedRun:
    store: Store
    id: str

    @classmethod
    def create(
        cls, store: Store, name: str, params: Mapping[str, Any], tags: Mapping[str, str]
    ) -> "TrackedRun":
        run_id = store.client.create_run(store.experiment_id, tags=dict(tags)).info.run_id
        store.client.update_run(run_id, name=f"{name}-{run_id[:6]}")
        pairs = [Param(key, str(value)) for key, value in params.items()]
        store.client.log_batch(run_id, params=pairs)
        return cls(store, run_id)

    def read(self) -> Run:
        return patiently(lambda: self.store.client.get_run(self.id))

    def log_data(self, snapshot: Snapshot) -> None:
        source = json.dumps({"version": snapshot.version})
        dataset = Dataset(snapshot.name, snapshot.digest, "dvc", source)
        context = InputTag("mlflow.data.context", "training")
        self.store.client.log_inputs(self.id, [DatasetInput(dataset, [context])])

    def log_metrics(self, points: list[tuple[int, dict[str, float]]]) -> None:
        now = int(1000 * time.time())
        metrics = [
            Metric(key, value, now, step)
            for step, values in points
            for key, value in values.items()
        ]
        # What is sent again has the same timestamps, so MLflow keeps one copy.
        patiently(lambda: self.store.client.log_batch(self.id, metrics))

    def last_step(self, metric: str) -> int:
        history = patiently(lambda: self.store.client.get_metric_history(self.id, metric))
        return max((point.step for point in history), default=0)

    def set_tags(self, tags: Mapping[str, str]) -> None:
        pairs = [RunTag(key, value) for key, value in tags.items()]
        patiently(lambda: self.store.client.log_batch(self.id, tags=pairs))

    def log_file(self, name: str, content: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            self.log_folder(Path(folder))

    def log_folder(self, folder: Path, name: str | None = None) -> None:
        patiently(lambda: self.store.client.log_artifacts(self.id, str(folder), name))

    def set_status(self, status: str) -> None:
        if status == "RUNNING":
            self.store.client.update_run(self.id, status)
        else:
            self.store.client.set_terminated(self.id, status)


def search_runs(store: Store, tags: Mapping[str, str] | None = None) -> Iterator[Run]:
    """Newest first. Tag values are names and digests, which need no quoting."""
    assert all(re.fullmatch(r"[\w.+-]+", value) for value in (tags or {}).values())
    query = " and ".join(f"tags.`{key}` = '{value}'" for key, value in (tags or {}).items())
    search = store.client.search_runs
    return all_pages(search, experiment_ids=[store.experiment_id], filter_string=query)


def find_run(store: Store, reference: str) -> Run:
    """By its name, its id or the start of its id."""
    matches = [
        run
        for run in search_runs(store)
        if run.info.run_name == reference or run.info.run_id.startswith(reference)
    ]
    if len(matches) != 1:
        count = len(matches) or "No"
        raise UsageError(f"{count} runs match '{reference}'; see `unhaze runs list`.")
    return matches[0]

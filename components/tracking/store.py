"""Opening MLflow: the server that `MLFLOW_TRACKING_URI` names, or the workspace's database."""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests import HTTPError, RequestException

from components.errors import UnhazeError
from components.progress import say
from components.stack.record import running_environment
from components.workspace import Workspace

EXPERIMENT = "unhaze"
# Without this, the UI opens on its pages for language models, not on the table of runs.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
URI_VARIABLE = "MLFLOW_TRACKING_URI"
OUTAGE_SECONDS = 600
ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    uri: str
    experiment_id: str


def open_store(workspace: Workspace | None) -> Store:
    workspace = workspace or Workspace.around()
    stack = running_environment(workspace) if workspace else {}
    if uri := os.environ.get(URI_VARIABLE) or stack.get(URI_VARIABLE):
        try:
            return _open(uri, None)
        except MlflowException as error:
            cause = "nothing answers" if is_outage(error) else error.message.splitlines()[0]
            raise UnhazeError(f"Can't use MLflow at {redacted(uri)}: {cause}") from error
    workspace = workspace or Workspace.find()
    # Processes that create one SQLite store together leave it broken for good.
    with workspace.lock("opening of MLflow", quiet=True):
        database, artifacts = (
            workspace.state("mlflow") / "mlflow.db",
            workspace.state("mlflow", "artifacts").as_uri(),
        )
        store = _open(f"sqlite:///{database}", artifacts)
        if (
            recorded := store.client.get_experiment(store.experiment_id).artifact_location
        ) != artifacts:
            _relocate(database, recorded, artifacts)
        return store


def _relocate(database: Path, old: str, new: str) -> None:
    """MLflow stores absolute paths, and has no call to change them once a workspace has moved."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table, column in ARTIFACT_COLUMNS:
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, new])


def _open(uri: str, artifacts: str | None) -> Store:
    client = MlflowClient(uri, uri)
    if experiment := client.get_experiment_by_name(EXPERIMENT):
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        return Store(client, uri, experiment.experiment_id)
    return Store(client, uri, client.create_experiment(EXPERIMENT, artifacts, EXPERIMENT_TAGS))


def redacted(uri: str) -> str:
    return re.sub(r"//[^/]*@", "//", uri)


def is_outage(error: Exception) -> bool:
    """Whether the request may succeed if it is sent again."""
    if isinstance(error, MlflowException):
        return error.error_code in ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE")
    if isinstance(error, HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in (408, 429)
    return isinstance(error, RequestException)


def patiently[T](request: Callable[[], T]) -> T:
    """For what hours of training depend on: wait for a server that is down to come back."""
    deadline, told = time.monotonic() + OUTAGE_SECONDS, False
    while True:
        try:
            return request()
        except (MlflowException, RequestException) as error:
            if not is_outage(error):
                raise
            if time.monotonic() > deadline:
                raise UnhazeError("MLflow is still down. Finish the run with --resume.") from error
            if not told:
                say("MLflow does not answer. Nothing is lost; trying again.")
                told = True
            time.sleep(2)


def all_pages(search: Callable[..., Any], **arguments: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search(**arguments, page_token=token)
        yield from page
        if not (token := page.token):
            return

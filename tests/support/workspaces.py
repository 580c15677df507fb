"""Looking into workspaces."""

import json

from mlflow import MlflowClient

from components.files import sha256


def _versioned(prepared):
    return [path for path in prepared.glob("*/*/**/*") if path.is_file()]


def contents(prepared):
    files = {path.relative_to(prepared): sha256(path) for path in _versioned(prepared)}
    assert files
    return files


def stamps(prepared):
    return {
        path: path.stat().st_mtime_ns for path in _versioned(prepared) if path.suffix != ".json"
    }


def manifest(shell, name, stage):
    return json.loads((shell.folder / "prepared" / name / stage / f"{stage}.json").read_text())


def edit_params(shell, old, new):
    path = shell.folder / "params.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def tracking_uri(shell):
    return shell.env.get(
        "MLFLOW_TRACKING_URI", f"sqlite:///{shell.folder}/.unhaze/mlflow/mlflow.db"
    )


def mlflow_of(shell):
    return MlflowClient(tracking_uri(shell), tracking_uri(shell))

"""MLflow's UI and API, over the database that the workspace's commands write directly."""

from collections.abc import Iterator
from contextlib import contextmanager

from components.stack.processes import LOOPBACK, Server, responds, tethered
from components.workspace import Workspace


@contextmanager
def local_mlflow(workspace: Workspace, database: str, port: int) -> Iterator[Server]:
    url, log = f"http://{LOOPBACK}:{port}", workspace.state("logs") / "mlflow.log"
    arguments = ["server", "--host", LOOPBACK, "--port", str(port), "--backend-store-uri", database]
    # With its defaults it takes 16 processes and 3.5 GB.
    arguments += ["--workers", "1"]
    env = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        log.open("wb") as output,
        tethered(
            "mlflow", *arguments, cwd=workspace.state("mlflow"), env=env, output=output
        ) as process,
    ):
        yield Server("MLflow", url, process, log, lambda: responds(f"{url}/health"))

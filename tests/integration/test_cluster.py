"""The production topology as plain processes: PostgreSQL, S3, MLflow, Prefect and Ray nodes."""

import secrets
from contextlib import ExitStack

import httpx
import psutil
import pytest

from components.images import read
from components.stack.processes import free_port
from tests.support import servers
from tests.support.commands import Shell, eventually
from tests.support.pictures import write_photos
from tests.support.workspaces import contents, mlflow_of

pytestmark = pytest.mark.slow
TRAIN = ("tiny.yaml", "--data", "photos", "--workers", 2, "--set", "train.steps=400")
OFTEN = ("--set", "train.checkpoint_seconds=0.5")


@pytest.fixture(scope="module")
def shell(prepared, s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    ray = {"RAY_ADDRESS": f"127.0.0.1:{free_port()}", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    shell = prepared.copy(folder / "workspace", **s3, **ray)
    shell.env["UNHAZE_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        start = stack.enter_context
        postgres = start(servers.postgres_server(folder / "postgres"))
        database = f"postgresql+psycopg2://{postgres}/mlflow"
        shell.env["MLFLOW_TRACKING_URI"] = start(
            servers.mlflow_server(folder / "mlflow", free_port(), database, "s3://mlflow", s3)
        )
        shell.env["PREFECT_API_URL"] = start(
            servers.prefect_server(folder / "prefect", f"postgresql+asyncpg://{postgres}/prefect")
        )

        def node(**options):
            return start(
                servers.ray_node(ray["RAY_ADDRESS"], s3 | ray, hidden=shell.folder, **options)
            )

        shell.add_node, shell.nodes = node, [node(head=True), node()]
        shell("init", "--remote", "s3://unhaze/team")
        write_photos(shell.folder / "photos", range(100, 104))
        shell.first = shell.json("retrain", *TRAIN)
        yield shell


def test_two_nodes_with_no_shared_disk_retrain_and_serve(shell):
    assert shell.first["promoted"]
    assert all(any(node.folder.glob("unhaze-data-*/files/md5/*/*")) for node in shell.nodes)
    photo = (shell.folder / "photos/0.png").read_bytes()
    reply = httpx.post(shell.first["endpoint"], content=photo, trust_env=False, timeout=60)
    assert (reply.headers["X-Model-Version"], read(reply.content).pixels.shape) == (
        "1",
        (72, 96, 3),
    )


def test_an_empty_machine_restores_a_past_runs_data_from_the_remote_alone(shell, s3, tmp_path):
    trained_on = contents(shell.folder / "prepared")
    score = shell.json("evaluate", shell.first["bundle"], "photos")["model"]
    write_photos(shell.folder / "photos", range(200, 203))
    shell("data", "prepare")
    shell("data", "push")
    assert contents(shell.folder / "prepared") != trained_on

    other = Shell(tmp_path / "empty", **s3)
    restored = other.json("data", "restore", shell.first["run_id"], "--remote", "s3://unhaze/team")
    assert restored["version"] == shell.first["data_version"]
    assert contents(other.folder / "prepared") == trained_on
    assert other.json("evaluate", shell.first["bundle"], "photos")["model"] == score
    shell("data", "checkout", restored["version"])


def test_wrong_keys_are_named(s3, tmp_path):
    shell = Shell(tmp_path, **s3 | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    assert "credentials" in shell("init", "--remote", "s3://unhaze/other", code=1).stderr


def test_resources_that_cannot_be_had_are_a_message(shell):
    arguments = ["train", *TRAIN, "--workers", 4, "--set", "resources.wait_seconds=2"]
    assert "need 4 CPU" in shell(*arguments, code=1).stderr


def test_a_remote_on_another_server_than_the_workers_use_is_refused(shell, tmp_path):
    other = shell.copy(tmp_path / "copy", **shell.env)
    other("remote", "modify", "storage", "endpointurl", "http://127.0.0.1:9", module="dvc")
    assert "set AWS_ENDPOINT_URL to the same" in other("train", *TRAIN, code=2).stderr


def test_a_run_survives_the_loss_of_a_node(shell):
    client = mlflow_of(shell)

    def has_curves():
        runs = client.search_runs(["1"], "tags.model = 'node' and metrics.`train/loss` > 0")
        return runs and len(client.get_metric_history(runs[0].info.run_id, "train/loss")) > 20

    with shell.background("train", *TRAIN, *OFTEN, "--name", "node") as training:
        eventually(has_curves)
        for process in psutil.Process(shell.nodes[1].pid).children(recursive=True):
            process.kill()
        shell.add_node()
        assert training.wait(300) == 0
        assert "Resuming from step" in training.log.read_text()
    weights = shell.json("models", "show", "node/1")["sha256"]["weights.safetensors"]
    assert weights == shell.first["weights_sha256"]


def test_gpu_workers_get_gpus_and_never_fall_back_to_the_cpu(shell):
    shell.add_node(gpus=1)
    # Ray's logical GPU is there to be placed on, but PyTorch finds none behind it.
    error = shell(
        "train",
        *TRAIN,
        "--workers",
        1,
        "--set",
        "resources.device=gpu",
        "--set",
        "resources.max_failures=0",
        code=1,
    ).stderr
    assert "1 GPU worker" in error
    assert "Training failed: A GPU was asked for" in error.splitlines()[-1]

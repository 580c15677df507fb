"""Whatever stops a run, it goes on in the same MLflow run and ends with the very same weights."""

import signal
import time
from contextlib import ExitStack

import pytest

from components.stack.processes import free_port
from components.training.checkpoints import Checkpoints
from components.workspace import Workspace
from tests.support.commands import eventually
from tests.support.servers import S3_KEYS, mlflow_server
from tests.support.workspaces import mlflow_of

pytestmark = pytest.mark.slow
STEPS = 400
TRAIN = ["train", "tiny.yaml", "--data", "photos", "--workers", 2, "--set", f"train.steps={STEPS}"]
TRAIN += ["--set", "train.checkpoint_seconds=0.3", "--set", "losses.consistency=0.5"]


@pytest.fixture(scope="module")
def undisturbed(prepared, tmp_path_factory):
    return prepared.copy(tmp_path_factory.mktemp("undisturbed") / "here").json(*TRAIN)


def saved_step(shell):
    return max(
        (int(path.name[:9]) for path in shell.folder.glob(".unhaze/checkpoints/*/*.pt")), default=0
    )


def wait_for_progress(shell):
    start = saved_step(shell)
    eventually(lambda: saved_step(shell) > start + 20, pause=0.05)


def logged_steps(shell):
    (run,) = shell.json("runs", "list")
    assert run["status"] == "FINISHED"
    return sorted(
        point.step for point in mlflow_of(shell).get_metric_history(run["run_id"], "train/loss")
    )


def test_a_killed_worker_then_ctrl_c_then_a_killed_driver(shell, undisturbed):
    with shell.background(*TRAIN) as training:
        wait_for_progress(shell)
        shell.processes("RayTrainWorker")[-1].kill()
        eventually(lambda: "Resuming from step" in training.log.read_text())
        wait_for_progress(shell)
        training.send_signal(signal.SIGINT)
        assert training.wait(60) == 130
    assert shell.json("runs", "list")[0]["status"] == "KILLED"
    with shell.background(*TRAIN, "--resume") as training:
        wait_for_progress(shell)
        training.kill()
    eventually(lambda: not shell.processes(), 30)
    assert saved_step(shell) < STEPS

    assert shell.json(*TRAIN, "--resume")["weights_sha256"] == undisturbed["weights_sha256"]
    steps = logged_steps(shell)
    assert (steps[-1], len(steps)) == (STEPS, len(set(steps)))


def test_mlflow_is_down_for_a_minute_and_no_metric_is_lost(shell, undisturbed, tmp_path):
    port = free_port()
    shell.env["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{port}"
    with ExitStack() as server:
        server.enter_context(mlflow_server(tmp_path / "mlflow", port))
        with shell.background(*TRAIN) as training:
            wait_for_progress(shell)
            server.close()
            back_at = time.monotonic() + 60
            eventually(lambda: saved_step(shell) == STEPS)
            time.sleep(max(0, back_at - time.monotonic()))
            server.enter_context(mlflow_server(tmp_path / "mlflow", port))
            assert training.wait(120) == 0
        assert logged_steps(shell) == list(range(2, STEPS + 1, 2))
        weights = shell.json("models", "show", "tiny/1")["sha256"]["weights.safetensors"]
        assert weights == undisturbed["weights_sha256"]


def test_a_run_that_diverges_registers_nothing(shell):
    assert "no longer finite" in shell(*TRAIN, "--set", "optimiser.lr=1e30", code=1).stderr
    assert (shell.json("models", "list"), shell.json("runs", "list")[0]["status"]) == ([], "FAILED")


def test_two_trainings_start_together_in_a_new_workspace(shell):
    short = ["train", "tiny.yaml", "--data", "photos", "--set", "train.steps=4"]
    with shell.background(*short) as first, shell.background(*short) as second:
        assert (first.wait(240), second.wait(240)) == (0, 0)
        assert "Waiting for another training" in first.log.read_text() + second.log.read_text()
    assert [one["version"] for one in shell.json("models", "list")] == ["2", "1"]


def test_up_during_a_retraining_is_refused_and_leaves_nothing_running(shell):
    with Workspace(shell.folder).lock("flow"):
        assert "A retraining is using" in shell("up", code=1).stderr
    eventually(lambda: not shell.processes(), 30)


def test_checkpoints_in_an_s3_that_is_down_fail_as_a_full_disk_does(monkeypatch):
    for name, value in (S3_KEYS | {"AWS_MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(OSError, match="Could not connect"):
        Checkpoints("s3://unhaze/run").save({"step": 1})

"""A stack that runs unattended. The tests follow one workspace through its life, in order."""

import hashlib
import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from statistics import median

import httpx
import onnx
import psutil
import pytest

from components.bundles import DESCRIPTION, GRAPH
from components.images import Picture, encode
from components.models.configs import SwiftConfig
from components.stack.processes import responds
from tests.support.commands import Shell, eventually
from tests.support.load import load
from tests.support.pictures import hazed, photo, random_bundle, write_photos
from tests.support.workspaces import mlflow_of

pytestmark = pytest.mark.slow
SMALL = encode(Picture(hazed(photo(0))), "PNG")
LARGE = encode(Picture(hazed(photo(0, 2000, 3000))), "JPEG")


@pytest.fixture(scope="module")
def shell(prepared, tmp_path_factory):
    shell = prepared.copy(tmp_path_factory.mktemp("stack") / "here")
    settings = {"max_replicas": 2, "max_queued": 6, "upscale_seconds": 5, "downscale_seconds": 3}
    (shell.folder / "serving.yaml").write_text(json.dumps(settings))
    (shell.folder / "flows").mkdir()
    (shell.folder / "flows/__init__.py").write_text("raise SystemExit('a decoy ran')")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        shell.at = shell.json("up", "--port", taken.getsockname()[1])
    shell.route = f"{shell.at['endpoint']}/v1/models/tiny/dehaze"
    yield shell
    shell("down")
    assert shell.processes() == []


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.events, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def prefect(shell, path, body=None):
    def attempt():
        url = f"{shell.at['prefect']}/api/{path}"
        reply = httpx.post(url, json=body or {}, trust_env=False, timeout=60)
        # As Prefect's own client does while the server's database is busy.
        return reply.status_code != 503 and reply

    return eventually(attempt).raise_for_status().json()


def start_run(shell, **parameters):
    (deployment,) = prefect(shell, "deployments/filter")
    return prefect(
        shell, f"deployments/{deployment['id']}/create_flow_run", {"parameters": parameters}
    )["id"]


def state_of(shell, run_id):
    return prefect(shell, "flow_runs/filter", {"flow_runs": {"id": {"any_": [run_id]}}})[0][
        "state_type"
    ]


def served_version(shell):
    return httpx.post(shell.route, content=SMALL, trust_env=False, timeout=60).headers.get(
        "X-Model-Version"
    )


def replicas(shell):
    return shell.processes("ServeReplica:unhaze-model-tiny:")


def register(shell, name, change_graph=None, model="tiny"):
    """A new version. A changed graph damages it in a way that no checksum shows."""
    bundle = random_bundle(SwiftConfig(width=4, thumbnail=32))
    if change_graph:
        graph, description = (
            change_graph(bundle.files[GRAPH]),
            json.loads(bundle.files[DESCRIPTION]),
        )
        description["sha256"][GRAPH] = hashlib.sha256(graph).hexdigest()
        bundle.files.update({GRAPH: graph, DESCRIPTION: json.dumps(description).encode()})
    bundle.write(shell.folder / name)
    return shell.json("models", "import", name, "--name", model)["version"]


def with_nan(content):
    graph = onnx.load_from_string(content)
    for weights in graph.graph.initializer:
        weights.raw_data = b"\xff" * len(weights.raw_data)
    return graph.SerializeToString()


def test_everything_answers(shell):
    status = shell.json("status")
    assert status["services"].keys() == {"mlflow", "prefect", "ray", "endpoint"}
    assert all(finding["ok"] for finding in shell.json("doctor"))
    assert shell.json("up") == shell.at


def test_no_other_web_page_may_call_prefect(shell):
    def allowed(origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        url = f"{shell.at['prefect']}/api/deployments/"
        return httpx.options(url, headers=asking, trust_env=False).is_success

    assert (allowed(shell.at["prefect"]), allowed("http://pages.invalid")) == (True, False)


def test_a_schedule_fires_picks_up_new_files_and_promotes(shell, webhook):
    arguments = ["schedule", "set", "tiny.yaml", "--data", "photos", "--webhook", webhook.url]
    assert "cron" in shell(*arguments, "--cron", "61 * * * *", code=2).stderr
    write_photos(shell.folder / "photos", range(100, 103))
    shell(*arguments, "--cron", "* * * * *", "--timezone", "Europe/Oslo")
    eventually(lambda: webhook.events, 300)
    assert [(one["event"], one["version"]) for one in webhook.events] == [("promoted", "1")]
    shell("schedule", "pause", "tiny")
    assert served_version(shell) == "1"
    assert len(shell.json("data", "versions")) == 2
    assert "gain_low" in prefect(shell, "artifacts/filter")[0]["data"]

    unchanged, failing = start_run(shell), start_run(shell, data="absent")
    eventually(
        lambda: (state_of(shell, unchanged), state_of(shell, failing)) == ("COMPLETED", "FAILED"),
        180,
    )
    assert len(shell.json("runs", "list")) == 1
    assert (webhook.events[-1]["event"], len(webhook.events)) == ("failed", 2)


def test_another_workspace_cannot_take_over_a_schedule(shell, tmp_path):
    other = Shell(tmp_path / "other", PREFECT_API_URL=f"{shell.at['prefect']}/api")
    other("init")
    other("data", "add", "photos", shell.folder / "photos")
    arguments = ["schedule", "set", "tiny.yaml", "--data", "photos", "--cron", "0 3 * * *"]
    assert "Another workspace" in other(*arguments, code=2).stderr


def test_a_cancelled_run_leaves_no_process_and_does_not_block_the_next(shell):
    endless = start_run(shell, name="long", overrides={"train.steps": 10**6}, webhook=None)
    eventually(lambda: shell.processes("RayTrainWorker"))
    prefect(shell, f"flow_runs/{endless}/set_state", {"state": {"type": "CANCELLING"}})
    following = start_run(shell, webhook=None)
    eventually(lambda: state_of(shell, following) == "COMPLETED", 180)
    assert state_of(shell, endless) == "CANCELLED"
    assert shell.processes("RayTrainWorker") == []


def test_a_rollout_and_a_rollback_fail_no_request(shell):
    number = register(shell, "good")
    with load(shell.route, SMALL, clients=2) as replies:
        shell("models", "promote", f"tiny/{number}", "--force")
        eventually(lambda: replies[-1][1] == number)
        shell("models", "rollback", "tiny")
        eventually(lambda: replies[-1][1] == "1")
    assert {status for status, _, _ in replies} == {200}


@pytest.mark.parametrize(
    "damage", [lambda graph: graph[:1000], with_nan], ids=["unloadable", "nan"]
)
def test_a_bad_model_fails_no_request_and_the_champion_stays(shell, damage, request):
    number = register(shell, request.node.callspec.id, damage)
    with load(shell.route, SMALL, clients=2) as replies:
        assert (
            "did not start"
            in shell("models", "promote", f"tiny/{number}", "--force", code=1).stderr
        )
    assert {(status, version) for status, version, _ in replies} == {(200, "1")}
    assert shell.json("models", "show", "tiny@champion")["version"] == "1"


def test_the_next_run_heals_an_endpoint_that_disagrees_with_the_registry(shell):
    mlflow_of(shell).set_registered_model_alias("tiny", "champion", "2")
    assert not shell.json("retrain", "tiny.yaml", "--data", "photos")["trained"]
    assert served_version(shell) == "2"


def test_a_killed_replica_comes_back_and_the_client_loses_no_image(shell):
    (shell.folder / "many").mkdir()
    for number in range(30):
        (shell.folder / f"many/{number}.jpg").write_bytes(LARGE)
    with shell.background(
        "predict", "many", "-o", "out", "--endpoint", shell.at["endpoint"]
    ) as client:
        eventually(lambda: any(shell.folder.glob("out/*.jpg")), pause=0.02)
        for replica in replicas(shell):
            replica.kill()
        assert client.wait(180) == 0
    assert len(list(shell.folder.glob("out/*"))) == 30


def test_overload_gets_quick_refusals_scales_up_and_passes(shell):
    def memory():
        return sum(one.memory_info().rss for one in replicas(shell) + shell.processes("ProxyActor"))

    def metrics():
        return httpx.get(f"{shell.at['endpoint']}/metrics", trust_env=False, timeout=60).text

    eventually(lambda: len(replicas(shell)) == 1)
    # Paced by a picture's cost on this machine: over ten times what a replica can take.
    with load(shell.route, LARGE) as alone:
        eventually(lambda: len(alone) > 3)
    cost = min(seconds for _, _, seconds in alone)
    with load(shell.route, LARGE, clients=45, pause=2 * cost) as replies:
        peaks = [time.sleep(1) or memory() for _ in range(30)]
        eventually(lambda: len(replicas(shell)) == 2)
    answered, refused = ([s for status, _, s in replies if status == code] for code in (200, 429))
    assert len(answered) + len(refused) == len(replies)
    assert len(refused) > len(answered) > 0
    assert median(refused) < median(answered) / 3
    assert max(peaks) < 1.5e9
    assert served_version(shell) == "2"
    eventually(lambda: 'status_code="429"' in metrics())
    eventually(lambda: len(replicas(shell)) == 1)


def test_serving_goes_on_while_mlflow_is_down_and_mlflow_comes_back(shell):
    with load(shell.route, SMALL) as replies:
        for process in shell.processes("mlflow.server"):
            process.kill()
        eventually(lambda: not responds(f"{shell.at['mlflow']}/health"))
        eventually(lambda: responds(f"{shell.at['mlflow']}/health"))
    assert {status for status, _, _ in replies} == {200}


def test_a_copy_of_the_workspace_has_a_stack_of_its_own(shell, tmp_path):
    other = shell.copy(tmp_path / "other")
    assert not other.json("down")["stopped"]
    try:
        assert not set(other.json("up").values()) & set(shell.at.values())
    finally:
        other("down")
    assert other.processes() == []
    assert shell.json("status")["models"] == {"tiny": "2"}


def test_after_everything_is_killed_schedules_and_champions_are_intact(shell):
    # A champion that can't start must not keep the others down.
    damaged = register(shell, "damaged", with_nan, "other")
    mlflow_of(shell).set_registered_model_alias("other", "champion", damaged)
    everything = shell.processes()
    for signal in ("suspend", "kill"):
        for process in everything:
            with suppress(psutil.NoSuchProcess):
                getattr(process, signal)()
    eventually(lambda: not shell.json("status")["running"])
    assert shell.json("up")["endpoint"] == shell.at["endpoint"]
    assert served_version(shell) == "2"
    assert [(one["name"], one["paused"]) for one in shell.json("schedule", "list")] == [
        ("tiny", True)
    ]
    shell("schedule", "remove", "tiny")
    assert shell.json("schedule", "list") == []


def test_a_backup_of_the_folder_restores_elsewhere(shell, tmp_path):
    shell("down")
    restored, away = shell.copy(tmp_path / "restored"), shell.folder.with_name("away")
    shell.folder.rename(away)
    try:
        assert restored.json("evaluate", "tiny/1", "photos", "--report", "report")["count"]
        assert len(restored.json("data", "versions")) == 2
        assert restored.json("models", "show", "tiny@champion")["version"] == "2"
        assert not shell.folder.exists()
    finally:
        away.rename(shell.folder)

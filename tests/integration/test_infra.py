"""What can be checked of `infra/` with no container engine and no Kubernetes."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx
import kubernetes_validate
import pytest
from ray.serve.schema import ServeDeploySchema
from ruamel.yaml import YAML

from components.images import Picture, encode
from components.privacy import QUIET
from components.stack.processes import free_port, responds
from tests.support import servers
from tests.support.commands import eventually, program
from tests.support.pictures import photo

INFRA = Path(__file__).parents[2] / "infra"
SECRETS = ("POSTGRES_PASSWORD", "S3_SECRET_KEY", "RAY_AUTH_TOKEN", "UNHAZE_TOKEN")
KUBERNETES = "1.32"
MANIFESTS = [
    document
    for path in sorted(INFRA.glob("kubernetes/*.yaml"))
    for document in YAML(typ="safe").load_all(path)
]


def compose_config(**variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], "DATA_FOLDER": "/photos", **variables}
    return subprocess.run(command, cwd=INFRA, env=env, capture_output=True, text=True)


def test_compose_publishes_only_on_loopback():
    services = json.loads(compose_config(**dict.fromkeys(SECRETS, "given")).stdout)["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 3


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    result = compose_config(**{name: "given" for name in SECRETS if name != missing})
    assert result.returncode
    assert missing in result.stderr


def test_the_image_is_quiet_and_does_not_run_as_root():
    text = (INFRA / "Dockerfile").read_text()
    assert QUIET.items() <= dict(re.findall(r'(\w+)="?([^"\s]*)', text)).items()
    assert re.findall(r"^USER (.*)", text, re.MULTILINE) == ["1000"]


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest["kind"])
def test_manifests_and_their_pods_are_valid(manifest):
    objects = [manifest]
    if manifest["apiVersion"] == "ray.io/v1":
        cluster = manifest["spec"].get("rayClusterConfig", manifest["spec"])
        pods = [one["template"] for one in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]
        assert pods[1]["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"]
        objects = [{"apiVersion": "v1", "kind": "Pod", **pod} for pod in pods]
    for one in objects:
        kubernetes_validate.validate(one, KUBERNETES, strict=True)


@pytest.mark.slow
def test_ray_serves_the_ray_services_config(tmp_path):
    (service,) = (one for one in MANIFESTS if one["kind"] == "RayService")
    config, port = YAML(typ="safe").load(service["spec"]["serveConfigV2"]), free_port()
    ServeDeploySchema.model_validate(config)
    # As it is, but on loopback, on a CPU and with a model that needs no registry.
    config["http_options"] |= {"host": "127.0.0.1", "port": port}
    config["applications"][1]["args"] = {"model": "dcp"}
    (tmp_path / "serve.yaml").write_text(json.dumps(config))
    address, url = f"127.0.0.1:{free_port()}", f"http://127.0.0.1:{port}"
    env = {"UNHAZE_TOKEN": "given", "RAY_AUTH_TOKEN": "given", "RAY_ADDRESS": address}
    with (
        servers.ray_node(address, env, head=True),
        servers.running(["serve", "run", "--address", address, "serve.yaml"], tmp_path, env),
        httpx.Client(trust_env=False, timeout=60) as http,
    ):
        eventually(lambda: responds(url))
        request = {"url": f"{url}/v1/models/swift/dehaze", "content": encode(Picture(photo(0)))}
        eventually(
            lambda: http.post(**request, headers={"Authorization": "Bearer given"}).is_success
        )
        assert http.post(**request).status_code == 401

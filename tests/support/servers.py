"""Real servers on loopback, which end with the block that started them."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from components.stack.processes import (
    LOOPBACK,
    child_environment,
    free_port,
    is_listening,
    responds,
)
from tests.support.commands import eventually, program

# `ray`, less its refusal to join a cluster while it is held to loopback.
RAY_ON_LOOPBACK = """
import types, ray.scripts.scripts as cli
cli.ray_constants = types.SimpleNamespace(**vars(cli.ray_constants) | {"ENABLE_RAY_CLUSTER": True})
cli.main()
"""
S3_KEYS = {"AWS_ACCESS_KEY_ID": "unhaze", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}


@contextmanager
def running(command, folder, env=None, **options):
    folder.mkdir(parents=True, exist_ok=True)
    tethered = [sys.executable, "-m", "components.stack.tether", *map(str, command)]
    with (
        (folder / "log").open("ab") as log,
        subprocess.Popen(
            tethered,
            cwd=folder,
            env=child_environment(env),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            **options,
        ) as process,
    ):
        yield process


@contextmanager
def s3_server(folder):
    """Yields the variables that point a client at it."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    ports = {
        f"-{service}.{kind}": free_port()
        for service in ("master", "volume", "filer", "s3")
        for kind in ("port", "port.grpc")
    }
    options = [
        "-s3",
        "-dir=.",
        f"-ip={LOOPBACK}",
        f"-ip.bind={LOOPBACK}",
        "-master.telemetry=false",
    ]
    options += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=128", "-volume.max=50"]
    options += ["-volume.preStopSeconds=0", "-master.peers=none"]
    options += [f"{name}={port}" for name, port in ports.items()]
    url = f"http://{LOOPBACK}:{ports['-s3.port']}"
    client = boto3.Session(*S3_KEYS.values()).client("s3", endpoint_url=url)

    def stores():
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket="mlflow")
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket="mlflow", Key="probe", Body=bytes(9000))

    with running([program("weed"), "server", *options], folder, S3_KEYS):
        eventually(lambda: is_listening(url) and stores())
        yield S3_KEYS | {"AWS_ENDPOINT_URL": url, "AWS_DEFAULT_REGION": "us-east-1"}


@contextmanager
def postgres_server(folder):
    """Yields `USER@HOST:PORT`. PostgreSQL refuses to run as root."""
    port = free_port()
    folder.mkdir(parents=True)
    as_user = ["unshare", "--map-user=1000"] if os.geteuid() == 0 else []
    initdb = [program("initdb"), "--username=unhaze", "--auth=trust", "--no-sync", folder / "data"]
    subprocess.run([*as_user, *initdb], check=True, capture_output=True)
    options = ["-D", "data", "-h", LOOPBACK, "-p", port, "-k", "", "-F"]
    with running([*as_user, program("postgres"), *options], folder):
        address = ["-h", LOOPBACK, "-p", str(port), "-U", "unhaze"]
        eventually(lambda: not subprocess.call([program("pg_isready"), "-q", *address]))
        for name in ("mlflow", "prefect"):
            subprocess.run([program("createdb"), *address, name], check=True)
        yield f"unhaze@{LOOPBACK}:{port}"


@contextmanager
def mlflow_server(folder, port, database="sqlite:///mlflow.db", artifacts="artifacts", env=None):
    url = f"http://{LOOPBACK}:{port}"
    options = ["--host", LOOPBACK, "--port", port, "--workers", 1, "--backend-store-uri", database]
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        *options,
        "--artifacts-destination",
        artifacts,
    ]
    with running(command, folder, {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **(env or {})}):
        eventually(lambda: responds(f"{url}/health"))
        yield url


@contextmanager
def prefect_server(folder, database):
    url = f"http://{LOOPBACK}:{(port := free_port())}/api"
    env = {"PREFECT_HOME": str(folder), "PREFECT_SERVER_DATABASE_CONNECTION_URL": database}
    options = ["--host", LOOPBACK, "--port", port, "--no-ui"]
    with running([sys.executable, "-m", "prefect", "server", "start", *options], folder, env):
        eventually(lambda: responds(f"{url}/health"))
        yield url


@contextmanager
def ray_node(address, env, *, head=False, cpus=1, gpus=0, hidden=None):
    """A node with folders of its own. It sees `hidden` as empty, as another machine would."""
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # Without this file in its home, Ray would ask the cloud's metadata addresses.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        env = env | {
            "HOME": name,
            "TMPDIR": name,
            "GLOO_SOCKET_IFNAME": "lo",
            "RAY_ADDRESS": address,
        }
        command = [
            sys.executable,
            "-c",
            RAY_ON_LOOPBACK,
            "start",
            "--block",
            f"--num-cpus={cpus}",
            f"--num-gpus={gpus}",
        ]
        command += [f"--object-store-memory={2**28}", "--min-worker-port=0", "--max-worker-port=0"]
        command += ["--dashboard-agent-listen-port=0", "--disable-usage-stats"]
        if head:
            command += ["--head", f"--port={address.split(':')[1]}", "--include-dashboard=false"]
            command += [f"--temp-dir={name}"]
        else:
            command += [f"--address={address}"]
        if hidden:
            hide = 'mount -t tmpfs none "$0" && exec "$@"'
            command = ["unshare", "--mount", "--map-root-user", "sh", "-c", hide, hidden, *command]
        with running(command, folder, env) as process:
            eventually(
                lambda: "Ray runtime started" in (folder / "log").read_text() or process.poll()
            )
            assert process.poll() is None, (folder / "log").read_text()
            process.folder = folder
            yield process

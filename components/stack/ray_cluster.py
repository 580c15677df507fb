"""Connecting to Ray: the cluster that `RAY_ADDRESS` names, or a private one on loopback."""

import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from components.errors import UnhazeError
from components.progress import say
from components.stack.processes import LOOPBACK, Server, free_port, is_listening, tethered

# Ray's processes get a home of their own, in which these lead to the user's.
SHARED_HOME = (".aws", ".local")
# The address of the Ray that `unhaze up` started.
OWN_RAY = "UNHAZE_OWN_RAY"
DRIVER_DEFAULTS = {
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}


def named_cluster() -> str | None:
    return os.environ.get("RAY_ADDRESS") or None


def is_local() -> bool:
    """Whether Ray is Unhaze's own, on this machine alone."""
    return named_cluster() in (None, os.environ.get(OWN_RAY))


@contextmanager
def local_ray() -> Iterator[Server]:
    """Launch a Ray that only this process and its children hold the token for."""
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    # Not in the workspace: Ray's socket paths must stay under 107 bytes.
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder, port = Path(name), free_port()
        # Ray asks the cloud's metadata addresses who it is, unless its home has this file.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        for part in SHARED_HOME:
            (folder / part).symlink_to(Path.home() / part)
        env = {
            "HOME": name,
            "RAY_GCS_SERVER_PORT": str(port),
            "RAY_ADDRESS": f"{LOOPBACK}:{port}",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # By default the autoscaler hears of load only every ten seconds.
            "RAY_SERVE_REPLICA_AUTOSCALING_METRIC_PUSH_INTERVAL_S": "2",
            "RAY_SERVE_HANDLE_AUTOSCALING_METRIC_PUSH_INTERVAL_S": "2",
            "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        }
        log = folder / "head.log"
        with (
            log.open("wb") as output,
            tethered(
                "components.stack.ray_head",
                name,
                cwd=folder,
                env=env,
                output=output,
            ) as head,
        ):
            yield Server("Ray", env["RAY_ADDRESS"], head, log, (folder / "ready").exists)


class RaySession(ExitStack):
    """Starts and connects on first use, so that a run with nothing to do starts nothing."""

    def __init__(self) -> None:
        super().__init__()
        self._connected = False
        self._server: Server | None = None

    def launch(self) -> None:
        """Start a private Ray now, and don't wait for it."""
        if not named_cluster() and self._server is None:
            say("Starting Ray")
            self._server = self.enter_context(local_ray())

    def connect(self) -> None:
        if self._connected:
            return
        self.launch()
        import ray

        address = self._server.wait() if self._server else os.environ["RAY_ADDRESS"]
        # Ray itself would retry a dead address for minutes.
        if not is_listening(address):
            raise UnhazeError(f"Nothing answers at RAY_ADDRESS={address}.")
        for name, value in DRIVER_DEFAULTS.items():
            os.environ.setdefault(name, value)
        # Ray puts the current folder first on its workers' import path, where a user's own
        # `components` or `flows` would hide ours.
        with tempfile.TemporaryDirectory() as empty, chdir(empty):
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError) as error:
                raise UnhazeError(f"Can't connect to Ray at {address}: {error}") from error
        self.callback(ray.shutdown)
        self._connected = True


def can_reserve(bundles: list[dict[str, float]], seconds: float) -> bool:
    """Ray itself would wait for ever. Asking also tells an autoscaler to add nodes."""
    from ray.util.placement_group import placement_group, remove_placement_group

    group = placement_group(bundles)
    try:
        return bool(group.wait(seconds))
    finally:
        remove_placement_group(group)


_open_sessions: list[RaySession] = []


@contextmanager
def ray_session() -> Iterator[RaySession]:
    """A process has one connection to Ray, so a nested block shares the outer one's."""
    if _open_sessions:
        yield _open_sessions[0]
        return
    with RaySession() as session:
        _open_sessions.append(session)
        try:
            yield session
        finally:
            _open_sessions.clear()

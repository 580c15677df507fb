"""Running `unhaze` as users do."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from components.stack.processes import child_environment

FOREIGN = (
    "MLFLOW_TRACKING_URI",
    "PREFECT_API_URL",
    "RAY_ADDRESS",
    "AWS_ENDPOINT_URL",
    "UNHAZE_ENDPOINT",
    "UNHAZE_TOKEN",
)
ROOT = Path(__file__).parents[2]
MARK = "UNHAZE_TEST_SHELL"
TINY = """\
extends: swift-cpu
network: {width: 4, thumbnail: 32}
samples: {crop: 32, staged_share: 0}
optimiser: {lr: 5e-3}
train: {steps: 150, batch: 4}
validation: {times: 2}
resources: {cpus_per_worker: 1}
"""


class Shell:
    def __init__(self, folder, python=sys.executable, **env):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tiny.yaml").write_text(TINY)
        self.folder, self.python, self.env = folder, python, {MARK: uuid.uuid4().hex, **env}
        self.prefix = []

    def copy(self, folder, **env):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Shell(folder, **env)

    def start(self, *arguments, module="unhaze", **options):
        command = [*self.prefix, self.python, "-m", module, *map(str, arguments)]
        env = child_environment(self.env)
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **options)

    def __call__(self, *arguments, code=0, module="unhaze"):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.start(*arguments, module=module, **pipes) as process:
            try:
                out, err = process.communicate(timeout=900)
            finally:
                process.kill()
        assert process.returncode == code, f"{out}\n{err}"
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    @contextmanager
    def background(self, *arguments):
        """The process has a `log`, which holds all that it prints."""
        log = self.folder.parent / f"{uuid.uuid4().hex[:8]}.log"
        with log.open("w") as file, self.start(*arguments, stdout=file, stderr=file) as process:
            process.log = log
            try:
                yield process
            finally:
                process.kill()
                print(log.read_text())

    def processes(self, title=""):
        """Every live process that descends from this shell's commands."""
        marked = {}
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(MARK) == self.env[MARK]:
                    # Ray's workers overwrite their environment with their title.
                    marked |= {one.pid: one for one in (process, *process.children(recursive=True))}
        return [process for process in marked.values() if _has_title(process, title)]


def call(*command):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True).stdout


def _has_title(process, title):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE and title in " ".join(process.cmdline())


def eventually(condition, seconds=120, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause)
    return result


def require(reason, available):
    """A developer may lack a tool or a download. CI may not."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {reason}")
    return available


def program(name):
    return require(f"`{name}` on PATH", shutil.which(name))

"""The workspace's git repository."""

import os
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path

from components.errors import UnhazeError

# Set only in a repository that `unhaze init` made. A clone does not inherit it.
ID_SETTING = "unhaze.workspace"


@dataclass(frozen=True)
class Repository:
    root: Path

    def run(self, *arguments: str) -> str:
        result = self._call(*arguments)
        if result.returncode:
            raise UnhazeError(f"git failed in {self.root}: {result.stderr.strip()}")
        return result.stdout.strip()

    def ask(self, *arguments: str) -> str | None:
        """The output of a query, or None when it has no answer."""
        result = self._call(*arguments)
        return None if result.returncode else result.stdout.strip() or None

    def _call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        # Inside a git hook these variables would point the command at another repository.
        foreign = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        env = {name: value for name, value in os.environ.items() if name not in foreign}
        return subprocess.run(
            ["git", *arguments], cwd=self.root, env=env, capture_output=True, encoding="utf-8"
        )

    def create(self) -> None:
        self.run("init", "--initial-branch=main")
        self.run("config", ID_SETTING, uuid.uuid4().hex)

    @property
    def workspace_id(self) -> str | None:
        return self.ask("config", "--local", ID_SETTING)

    def changed(self, paths: list[str]) -> list[str]:
        status = self.run("status", "--porcelain", "--", *paths)
        return [line.split(maxsplit=1)[1] for line in status.splitlines()]

    def commit(self, message: str, paths: list[str]) -> None:
        """Commit these paths alone, if they changed and if this repository is Unhaze's own."""
        paths = [path for path in paths if (self.root / path).exists()]
        if not self.workspace_id or not self.changed(paths):
            return
        options = ["-c", "commit.gpgsign=false"]
        for key, value in {"user.name": "Unhaze", "user.email": "unhaze@localhost"}.items():
            options += [] if self.ask("config", key) else ["-c", f"{key}={value}"]
        # The user's global ignore list may well name *.lock.
        self.run("add", "--force", "--", *paths)
        self.run(*options, "commit", "--no-verify", "--message", message, "--", *paths)

    def resolve(self, reference: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}")

"""Naming, listing and returning to prepared states."""

import json
import re
from dataclasses import dataclass

from components.errors import UnhazeError, UsageError
from components.versions import dvc
from components.versions.git import Repository
from components.versions.snapshot import Snapshot, locked_outputs
from components.workspace import MARKER, PREPARED, Workspace
from components.workspace.params import read_params

LOCK = "dvc.lock"
VERSIONED = [LOCK, "dvc.yaml", "params.yaml", MARKER]
RUN_REFS = "refs/unhaze/runs"
SHORT = 12


@dataclass(frozen=True)
class Version:
    version: str
    date: str
    description: str
    current: bool


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._git = Repository(workspace.root)
        # While this file exists, training uses the checked-out version rather than the sources.
        self._pin = workspace.state() / "checked-out"

    @property
    def is_pinned(self) -> bool:
        return self._pin.exists()

    @property
    def has_new_settings(self) -> bool:
        return bool(self._git.workspace_id and self._git.changed(["params.yaml"]))

    def save(self, description: str) -> None:
        """Record a completely prepared state."""
        self._git.commit(description, VERSIONED)
        self._pin.unlink(missing_ok=True)

    def current(self) -> str | None:
        """The first commit that held the saved state, so a version keeps its name on return."""
        if self._git.workspace_id:
            blob = self._git.ask("rev-parse", "--verify", f"HEAD:{LOCK}")
        else:
            blob = self._git.ask("hash-object", LOCK)
        return next((commit for commit, held in self._changes() if held == blob), None)

    def snapshot(self, name: str) -> Snapshot | None:
        """The saved state of a data set. What an interrupted preparation left is not saved."""
        path = self._workspace.root / LOCK
        if self._git.workspace_id:
            lock = self._git.ask("show", f"HEAD:{LOCK}")
        else:
            lock = path.read_text("utf-8") if path.exists() else None
        if not (outputs := locked_outputs(lock or "").get(name)):
            return None
        return Snapshot(name, self.current(), outputs, dvc.cache_folder(self._workspace))

    def versions(self) -> list[Version]:
        firsts: dict[str, str] = {}
        for commit, blob in self._changes():
            firsts.setdefault(blob, commit)
        if not firsts:
            return []
        current = self.current()
        commits = reversed(firsts.values())
        log = self._git.run("log", "--no-walk=unsorted", "--format=%H%x00%cI%x00%s", *commits)
        rows = (line.split("\0") for line in log.splitlines())
        return [Version(commit, date, text, commit == current) for commit, date, text in rows]

    def _changes(self) -> list[tuple[str, str]]:
        """Each commit that changed the lock file, oldest first, with the content it gave it."""
        options = ["--all", "--reverse", "--date-order", "--raw", "--no-abbrev", "--no-renames"]
        log = self._git.ask("log", *options, "--diff-filter=AM", "--format=%x00%H", "--", LOCK)
        entries = (entry.split() for entry in (log or "").split("\0"))
        return [(words[0], words[4]) for words in entries if len(words) > 4]

    def note_run(self, run_id: str, version: str) -> None:
        """Let the run's id name its data version, on machines with no MLflow too."""
        if self._git.workspace_id:
            self._git.run("update-ref", f"{RUN_REFS}/{run_id}", version)

    def find(self, reference: str) -> str | None:
        """A version, or that of a run, which is given by its name, its id or the id's start."""
        commit = self._git.resolve(reference) or self._version_of_run(reference.rpartition("-")[2])
        has_lock = commit and self._git.ask("rev-parse", "--verify", f"{commit}:{LOCK}")
        return commit if has_lock else None

    def _version_of_run(self, id_start: str) -> str | None:
        if not re.fullmatch(r"[0-9a-f]{6,}", id_start):
            return None
        commits = self._git.ask("for-each-ref", "--format=%(objectname)", f"{RUN_REFS}/{id_start}*")
        return commits if commits and "\n" not in commits else None

    def checkout(self, reference: str) -> str:
        """Bring back a version's files and settings, as a new commit: later versions remain."""
        if not (commit := self.find(reference)):
            raise UsageError(f"'{reference}' is not a data version; see `unhaze data versions`.")
        with self._workspace.lock("data preparation"):
            self._refuse_to_lose_work()
            files = {self._workspace.root / name for name in VERSIONED}
            before = {path: path.read_bytes() for path in files if path.exists()}
            self._git.run("restore", f"--source={commit}", "--", *VERSIONED)
            try:
                dvc.run(self._workspace, "fetch")
                self._require_files(commit)
            except BaseException:
                for path in files:
                    if path in before:
                        path.write_bytes(before[path])
                    else:
                        path.unlink()
                raise
            dvc.run(self._workspace, "checkout")
            self._pin.touch()
            self._git.commit(f"Return to data version {commit[:SHORT]}", VERSIONED)
        return self.current() or commit

    def _require_files(self, commit: str) -> None:
        """`dvc fetch` passes over what the remote lacks; `dvc checkout` would then clear all."""
        store = dvc.cache_folder(self._workspace)
        locked = locked_outputs(self._git.run("show", f"{commit}:{LOCK}"))
        # The lock file keeps the entries of sets that were removed, which DVC no longer fetches.
        for name in locked.keys() & read_params(self._workspace).datasets:
            if not Snapshot(name, commit, locked[name], store).is_whole():
                raise UnhazeError(
                    f"The remote lacks files of version {commit[:SHORT]}. Run `unhaze data push` "
                    "where it was made."
                )

    def _refuse_to_lose_work(self) -> None:
        unsaved = self._git.changed(VERSIONED)
        if not unsaved and (self._workspace.root / LOCK).exists():
            status = json.loads(dvc.run(self._workspace, "data", "status", "--json", "--granular"))
            changes = status.get("uncommitted", {})
            paths = [*changes.get("added", []), *changes.get("modified", [])]
            unsaved = [path for path in paths if path.startswith(PREPARED) and path[-1] != "/"]
        if unsaved:
            raise UnhazeError(
                f"These changes are in no version, and would be lost: {', '.join(unsaved[:5])}. "
                "Save them with `unhaze data prepare`, or move them away."
            )

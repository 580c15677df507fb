"""A stage's output folder, in which only the work whose inputs changed is done again."""

import hashlib
import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import cv2

from components.files import fingerprint, sha256, write_bytes, write_json
from components.parallel import cores, thread_map
from components.progress import track
from components.settings import read_mapping
from components.stack.ray_cluster import is_local, ray_session
from components.workspace import MARKER, Workspace

DIGEST = 32
GENERATED = re.compile(r"[0-9a-f]{32}\.\w+|\..*\.partial")


@dataclass(frozen=True)
class Product:
    """What one piece of work gives: JSON facts, and files as role -> (suffix, content)."""

    facts: dict[str, Any] = field(default_factory=dict)
    files: dict[str, tuple[str, bytes]] = field(default_factory=dict)


class Stage(ExitStack):
    """Files are named by their content, and a database remembers which work gave which."""

    def __init__(self, workspace: Workspace, dataset: str, name: str) -> None:
        super().__init__()
        self.workspace, self.dataset, self.name = workspace, dataset, name
        self.folder = workspace.prepared(dataset) / name
        self._revision = read_mapping(workspace.root / MARKER)["revisions"][name]
        self._used: set[str] = set()
        self._guard = threading.Lock()
        self._remote_slots = 0

    def __enter__(self) -> Self:
        # A DVC that was killed leaves its stage running.
        self.enter_context(self.workspace.lock(f"{self.name} stage"))
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.workspace.state("cache") / f"{self.name}.db"
        self._memory = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.callback(self._memory.close)
        self._memory.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID"
        )
        return self

    def manifest(self, stage: str) -> Any:
        return read_manifest(self.workspace, self.dataset, stage)

    def indexed(self, file: str) -> Path:
        return self.folder.with_name("index") / file

    def map[T, R](self, work: Callable[[T], R], items: list[T]) -> Iterator[R]:
        """Run `work` for each item, side by side. It calls `produce` for the heavy part."""
        cv2.setNumThreads(1)
        if items and not is_local():
            self.enter_context(ray_session()).connect()
            import ray

            self._remote_slots = 2 * int(ray.cluster_resources().get("CPU", 0))
        results = thread_map(work, items, max(self._remote_slots, cores()))
        return track(results, f"{self.name} {self.dataset}", len(items))

    def produce(
        self, key: object, work: Callable[..., Product], files: Iterable[Path | None], *args: Any
    ) -> dict[str, Any]:
        """The facts and file names of `work(*contents, *args)`. `key` must cover all inputs.

        Work takes and gives bytes, so that it can run on a node that shares no disk with this one.
        """
        key = fingerprint(self._revision, work.__name__, key)
        known = self._recall(key)
        if known is None or not all(map(self._is_intact, known["files"].values())):
            contents = [path and path.read_bytes() for path in files]
            if self._remote_slots:
                import ray

                product = ray.get(ray.remote(work).remote(*contents, *args))
            else:
                product = work(*contents, *args)
            names = {role: self._store(*file) for role, file in product.files.items()}
            known = {"facts": product.facts, "files": names}
            self._remember(key, known)
        self._used.update(known["files"].values())
        return {**known["facts"], **known["files"]}

    def finish(self, manifest: object) -> None:
        """Write the manifest, and remove the generated files that this run did not ask for."""
        for path in self.folder.rglob("*"):
            if GENERATED.fullmatch(path.name) and f"{path.name[:2]}/{path.name}" not in self._used:
                path.unlink()
        write_json(self.folder / f"{self.name}.json", manifest)

    def _store(self, suffix: str, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()[:DIGEST]
        name = f"{digest[:2]}/{digest}{suffix}"
        if not self._is_intact(name):
            write_bytes(self.folder / name, content)
        return name

    def _is_intact(self, name: str) -> bool:
        path = self.folder / name
        if not path.exists():
            return False
        stamp = stamp_of(path)
        if self._recall(str(path)) != stamp:
            if sha256(path)[:DIGEST] != path.stem:
                return False
            self._remember(str(path), stamp)
        return True

    def _recall(self, key: str) -> Any:
        with self._guard:
            row = self._memory.execute("SELECT value FROM memory WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def _remember(self, key: str, value: object) -> None:
        with self._guard:
            self._memory.execute("REPLACE INTO memory VALUES (?, ?)", [key, json.dumps(value)])


def stamp_of(path: Path) -> list[int]:
    """Changes whenever the file's content may have."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def read_manifest(workspace: Workspace, dataset: str, stage: str) -> Any:
    return json.loads((workspace.prepared(dataset) / stage / f"{stage}.json").read_bytes())

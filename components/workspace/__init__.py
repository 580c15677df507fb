"""A workspace: a folder with the data pipeline, its versions and the services' state."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from components.errors import UnhazeError, UsageError
from components.files import write_bytes
from components.progress import say
from components.settings import read_mapping

MARKER = "unhaze.yaml"
PREPARED = "prepared"
FORMAT = 1
TEMPLATE = Path(__file__).parent / "template"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def around(cls, folder: Path = Path()) -> "Workspace | None":
        folder = folder.resolve()
        for root in (folder, *folder.parents):
            if (root / MARKER).is_file() and (root / "params.yaml").is_file():
                if read_mapping(root / MARKER).get("format") != FORMAT:
                    raise UnhazeError(f"{root} was made by a newer Unhaze; upgrade to open it.")
                return cls(root)
        return None

    @classmethod
    def find(cls, folder: Path = Path()) -> "Workspace":
        if workspace := cls.around(folder):
            return workspace
        raise UsageError(f"{folder.resolve()} is not in a workspace. Make one with `unhaze init`.")

    @property
    def params_file(self) -> Path:
        return self.root / "params.yaml"

    def adopt_revisions(self) -> None:
        """After an upgrade, this makes DVC run the stages whose output has changed."""
        if read_mapping(self.root / MARKER) != read_mapping(TEMPLATE / MARKER):
            write_bytes(self.root / MARKER, (TEMPLATE / MARKER).read_bytes())

    def prepared(self, name: str) -> Path:
        return self.root / PREPARED / name

    def state(self, *parts: str) -> Path:
        """A folder for what git does not hold: databases, checkpoints, bundles, logs and locks."""
        folder = self.root.joinpath(".unhaze", *parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def lock(self, activity: str, *, quiet: bool = False) -> Iterator[None]:
        """Only one process does `activity` here at a time. A dead holder's lock is free."""
        lock = self._lock(activity)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not quiet:
                say(f"Waiting for another {activity} in this workspace to end.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_busy(self, activity: str) -> bool:
        """Whether another process holds the lock."""
        try:
            with self._lock(activity).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _lock(self, activity: str) -> BaseFileLock:
        return FileLock(self.state("locks") / f"{activity}.lock", is_singleton=True)

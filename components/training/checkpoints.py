"""Checkpoints in a folder or under an S3 URL. A damaged one is passed over for the one before."""

import hashlib
import io
from typing import Any

import fsspec
import torch

from components.errors import UnhazeError

FORMAT = 1
KEEP = 2
CHECKSUM_LENGTH = 16


class Checkpoints:
    """Each is named `STEP-CHECKSUM.pt`, so that a write that was cut off shows as such."""

    def __init__(self, url: str) -> None:
        self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)

    def save(self, state: dict[str, Any]) -> None:
        """Raises OSError, also for an S3 server that does not answer."""
        try:
            self._save(state)
        except Exception as error:
            # By name, since a host that has only PyTorch has no botocore.
            if type(error).__module__ != "botocore.exceptions":
                raise
            raise OSError(str(error)) from error

    def _save(self, state: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        torch.save({"format": FORMAT, **state}, buffer)
        content = buffer.getvalue()
        path = f"{self._root}/{state['step']:09d}-{_checksum(content)}.pt"
        self._files.makedirs(self._root, exist_ok=True)
        earlier = [old for old in self._paths() if old < path]
        try:
            self._files.pipe_file(path, content)
        except OSError:
            if self._files.exists(path):
                self._files.rm_file(path)
            raise
        for old in earlier[: -(KEEP - 1)]:
            self._files.rm_file(old)

    def latest(self) -> dict[str, Any] | None:
        for path in reversed(self._paths()):
            content = self._files.cat_file(path)
            if path.endswith(f"-{_checksum(content)}.pt"):
                state: dict[str, Any] = torch.load(io.BytesIO(content), "cpu", weights_only=True)
                if state["format"] > FORMAT:
                    raise UnhazeError(f"{path} is from a newer Unhaze; upgrade to resume it.")
                return state
        return None

    def remove(self) -> None:
        if self._files.exists(self._root):
            self._files.rm(self._root, recursive=True)

    def _paths(self) -> list[str]:
        return sorted(path for path in self._files.find(self._root) if path.endswith(".pt"))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:CHECKSUM_LENGTH]

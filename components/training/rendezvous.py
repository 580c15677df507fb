"""How Ray Train's workers find each other."""

import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import ray
from ray.train.torch.config import TorchConfig, _TorchBackend
from torch import distributed

from components.models.devices import require_cuda
from components.stack.ray_cluster import is_local

# Long enough for one worker to wait while another validates or downloads the data.
TIMEOUT_SECONDS = 3600


def torch_config(backend: str, scratch: str) -> TorchConfig:
    """On one machine they meet through a file in `scratch`. PyTorch's usual meeting point
    listens on every interface, and asks the name server about each worker that joins."""
    return _Config(backend, timeout_s=TIMEOUT_SECONDS, folder=scratch if is_local() else None)


@dataclass
class _Config(TorchConfig):
    folder: str | None = None

    @property
    def backend_cls(self) -> type[_TorchBackend]:
        return _Backend


class _Backend(_TorchBackend):
    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        if backend_config.backend == "nccl":
            # NCCL's own error would not say what to do.
            worker_group.execute(require_cuda)
        if backend_config.folder is None:
            super().on_start(worker_group, backend_config)
            return
        # A new file for each start, since workers that died have left their entries in the last.
        url, size = f"file://{backend_config.folder}/{uuid.uuid4().hex}", len(worker_group)
        arguments = backend_config.backend, url, size
        ray.get(
            [
                worker_group.execute_single_async(rank, _join, *arguments, rank)
                for rank in range(size)
            ]
        )


def _join(backend: str, url: str, size: int, rank: int) -> None:
    distributed.init_process_group(backend, url, timedelta(seconds=TIMEOUT_SECONDS), size, rank)

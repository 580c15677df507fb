"""Getting a data version's files on a node that shares no disk with the workspace."""

import os
import tempfile
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from components.errors import UnhazeError
from components.files import replacing
from components.parallel import thread_map
from components.versions.snapshot import STAGES, Snapshot, object_key

DOWNLOAD_THREADS = 16


def with_files(snapshot: Snapshot, remote: dict[str, Any] | None) -> Snapshot:
    """The snapshot itself if its store is here, else one whose files came from the remote."""
    if all(snapshot.path_of(md5).exists() for md5 in snapshot.outputs.values()):
        return snapshot
    if remote is None:
        raise UnhazeError(
            f"A worker can't see {snapshot.store}. Give the workspace a remote that every node "
            "can reach: `unhaze init --remote s3://BUCKET/PREFIX`."
        )
    from components.versions.remote import open_remote

    files, root = open_remote(remote)
    local = replace(snapshot, store=Path(tempfile.gettempdir(), f"unhaze-data-{os.getuid()}"))
    local.store.mkdir(mode=0o700, exist_ok=True)

    def download(md5: str) -> None:
        if not (path := local.path_of(md5)).exists():
            with replacing(path) as partial:
                files.get_file(f"{root}/{object_key(md5)}", str(partial))

    # One worker of the node downloads, and the others then find the files there.
    with FileLock(local.store / "lock"):
        for stage in STAGES:
            download(local.outputs[stage])
            deque(thread_map(download, set(local.listing(stage).values()), DOWNLOAD_THREADS), 0)
    return local

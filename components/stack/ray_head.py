"""`python -m components.stack.ray_head FOLDER` holds a one-machine Ray open."""

import os
import signal
import sys
from pathlib import Path

import ray

from components.parallel import cores

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    ray.init(
        address="local",
        num_cpus=cores(),
        include_dashboard=False,
        log_to_driver=False,
        object_store_memory=2**29,
        _temp_dir=str(folder),
    )
    # Nothing here is worth a slow, orderly exit: the tether ends Ray's other processes.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    (folder / "ready").touch()
    signal.pause()

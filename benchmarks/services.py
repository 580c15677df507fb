"""The stack's start and memory, and the rate of one model's endpoint on 1080p JPEGs.

In a workspace whose stack is down: python -m benchmarks.services NAME PHOTO
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.measuring import tree_megabytes, unhaze
from components.catalogue import find_model
from components.images import Picture, encode, read
from components.pixels import resize
from components.stack.record import StackRecord
from components.workspace import Workspace
from serving.client import Client

REQUESTS = 40


def main() -> None:
    name, pixels = sys.argv[1], resize(read(Path(sys.argv[2])).pixels, 1080, 1920)
    content, workspace = encode(Picture(pixels, subsampled=True), "JPEG"), Workspace.find()
    print(f"up: {unhaze(workspace.root, 'up').seconds:.1f} s")
    try:
        record = StackRecord.read(workspace)
        time.sleep(8)
        print(f"memory: {tree_megabytes(record.supervisor()):.0f} MB")
        with Client(record.addresses["endpoint"]) as client, ThreadPoolExecutor(2) as pool:
            start = time.perf_counter()
            replies = list(pool.map(lambda _: client.dehaze(name, content), range(REQUESTS)))
            print(f"endpoint: {REQUESTS / (time.perf_counter() - start):.1f} frames a second")
        print(f"one request: {replies[-1].headers['Server-Timing']}")
    finally:
        unhaze(workspace.root, "down")

    dehaze, seconds = find_model(f"{name}@champion").load(), []
    for _ in range(REQUESTS):
        start = time.perf_counter()
        dehaze(pixels[:128, :128])
        seconds.append(time.perf_counter() - start)
    print(f"the network, which is all that a batch would share: {1000 * median(seconds):.1f} ms")


if __name__ == "__main__":
    main()

"""Every speed measurement, each beside its baseline: python -m benchmarks [PART...] [--gpu]."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

PARTS = ("pictures", "video", "networks", "training", "stack", "workers", "data_scale")
# These need no Ray, MLflow, Prefect, DVC or download.
GPU_PARTS = ("networks", "training")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--gpu", action="store_true", help=f"run {' and '.join(GPU_PARTS)} on CUDA")
    arguments = parser.parse_args()
    offered = GPU_PARTS if arguments.gpu else PARTS
    if unknown := set(arguments.parts) - set(offered):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(offered)}")
    print("| Work | Unhaze | Baseline | Ratio |\n|---|---|---|---|", flush=True)
    for part in arguments.parts or offered:
        # Parts change process-wide settings, so each gets a process of its own.
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            pool.submit(_measure, part, arguments.gpu).result()


def _measure(part: str, gpu: bool) -> None:
    run = import_module(f"benchmarks.{part}").run
    with tempfile.TemporaryDirectory() as folder:
        for row in run(gpu) if part in GPU_PARTS else run(Path(folder)):
            print(f"| {' | '.join([*row, '', ''][:4])} |", flush=True)


main()

"""A trained FFA-Net in tiles, against none: python -m benchmarks.tiles MODEL PHOTO."""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.measuring import command
from components.images import read
from components.inference.tiles import BUDGET_VARIABLE
from components.metrics import psnr

UNTILED = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("photo")
    parser.add_argument("--gigabytes", nargs="+", type=float, default=[4, 1])
    arguments, results = parser.parse_args(), []
    print("| Budget, GB | Peak, GB | Seconds | dB against the first |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "result.png")
        for budget in (UNTILED, *arguments.gigabytes):
            with patch.dict("os.environ", {BUDGET_VARIABLE: str(budget)}):
                one = command(
                    Path(), "predict", arguments.photo, "-o", target, "--model", arguments.model
                )
            results.append(read(target).pixels)
            peak, likeness = one.peak_megabytes / 1000, psnr(results[-1], results[0])
            print(f"| {budget:g} | {peak:.2f} | {one.seconds:.0f} | {likeness:.1f} |", flush=True)


if __name__ == "__main__":
    main()

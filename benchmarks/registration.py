"""Registration accuracy and CPU time, beside OpenCV's ECC and SimpleITK's mutual information.

OMP_NUM_THREADS=1 python -m benchmarks.registration DATA_FOLDER
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import registration_cases as cases
from benchmarks.registration_cases import Case, Frames
from benchmarks.registration_rivals import ecc, mutual_information, use_one_thread
from components.registration import register, register_rig
from components.registration.geometry import Matrix

RIG_FRAMES = 14
Method = Callable[[Case], Matrix | None]


def unhaze(case: Case) -> Matrix | None:
    return register(case.visible, case.infrared).matrix


METHODS: dict[str, Method] = {
    "Unhaze": unhaze,
    "OpenCV ECC": ecc,
    "SimpleITK MI": mutual_information,
}


def report(title: str, name: str, pairs: Iterable[Case]) -> None:
    errors, seconds = [], []
    for case in pairs:
        start = time.process_time()
        matrix = METHODS[name](case)
        seconds.append(time.process_time() - start)
        errors.append(case.error(matrix))
    error = np.array(errors)
    refused = np.isinf(error)
    print(
        f"| {title} | {len(error)} | {name} | {np.mean(error <= 5):.1%} | {np.median(error):.2f} "
        f"| {refused.sum()} | {np.sum(error[~refused] > 10)} "
        f"| {np.mean(seconds):.2f} | {max(seconds):.2f} |",
        flush=True,
    )


def report_rigs(scenes: Sequence[Frames], seed: int) -> None:
    errors, start = [], time.process_time()
    for first in range(0, len(scenes), RIG_FRAMES):
        rig = list(cases.fixed_rig(scenes[first : first + RIG_FRAMES], "dense haze", seed + first))
        fit = register_rig((case.visible, case.infrared) for case in rig)
        errors.append(rig[0].error(fit.matrix))
    each = (time.process_time() - start) / len(errors)
    print(
        f"\n{len(errors)} rigs of up to {RIG_FRAMES} frames in dense haze: median "
        f"{np.median(errors):.2f} px, worst {max(errors):.2f} px, {each:.2f} CPU s each."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds RoadScene/ and unaligned/")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--every", type=int, default=1, help="use every Nth held-out scene")
    arguments = parser.parse_args()
    use_one_thread()
    scenes = cases.road_scenes(arguments.data)[:: arguments.every]

    print("Errors are mean corner distances in pixels. A refusal counts as a miss.\n")
    print("| Set | Pairs | Method | Within 5 px | Median px | Refused | Given, over 10 px ", end="")
    print("| Mean CPU s | Max CPU s |\n" + "|---" * 9 + "|")
    for seed, weather in enumerate(cases.WEATHERS, arguments.seed):
        for name in METHODS:
            report(f"RoadScene, {weather}", name, cases.displaced(scenes, weather, seed))
    for name in METHODS:
        report("unaligned", name, cases.unaligned(arguments.data))
    for pixels, square in (("square pixels", True), ("stretched", False)):
        pairs = cases.paper_rig(scenes[::3], square, arguments.seed)
        report(f"2688x1520 with 1280x1024, {pixels}", "Unhaze", pairs)
    report_rigs(scenes, arguments.seed)

    start = time.process_time()
    refused = [register(*frames).matrix is None for frames in cases.unrelated(scenes)]
    each = (time.process_time() - start) / len(refused)
    print(f"\nUnrelated scenes: {sum(refused)} of {len(refused)} refused, {each:.2f} CPU s each.")


if __name__ == "__main__":
    main()

"""What thermal adds, on whole frames of scenes that no model was trained or chosen on.

In a workspace: python -m benchmarks.fusion DATA_SET MODEL...
"""

import argparse
from collections.abc import Callable
from statistics import fmean

import numpy as np

from components.catalogue import find_model
from components.data.dataset import Arrays, Case, clear_cases
from components.data.loading import load_dataset
from components.data.preparation import current_snapshot
from components.haze.fog import imgaug_fog
from components.haze.scattering import scatter
from components.inference.dehazer import DCP, Dehazer
from components.metrics import psnr
from components.pixels import Floats, to_bytes, to_floats
from components.workspace import Workspace

DRAWS = 4
SHIFT_PIXELS = 4


def dense_haze(image: Floats, rng: np.random.Generator) -> Floats:
    depth = np.linspace(1, 0.3, len(image), dtype=np.float32)[:, None].repeat(image.shape[1], 1)
    return scatter(image, np.exp(-np.float32(rng.uniform(3, 5)) * depth), rng.uniform(0.7, 1))


def noisy_dense_haze(image: Floats, rng: np.random.Generator) -> Floats:
    return dense_haze(image, rng) + rng.normal(0, 0.01, image.shape).astype(np.float32)


def middle_only(thermal: np.ndarray) -> np.ndarray:
    rows, columns = (side // 5 for side in thermal.shape[:2])
    return np.pad(thermal[rows:-rows, columns:-columns], [(rows,), (columns,), (0,)])


WEATHERS = {"imgaug fog": imgaug_fog, "dense": dense_haze, "dense, noise 0.01": noisy_dense_haze}
THERMALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "": lambda thermal: thermal,
    f", thermal {SHIFT_PIXELS} px off": lambda thermal: np.roll(thermal, SHIFT_PIXELS, 1),
    ", thermal in the middle only": middle_only,
    ", blank thermal": np.zeros_like,
}


def hazed(cases: list[Case]) -> dict[str, list[Arrays]]:
    scenes = [case.load() for case in clear_cases(cases)] * DRAWS
    rng = np.random.default_rng(0)
    return {
        name: [one._replace(hazy=to_bytes(weather(to_floats(one.clear), rng))) for one in scenes]
        for name, weather in WEATHERS.items()
    }


def report(title: str, dehazer: Dehazer, weathers: dict[str, list[Arrays]]) -> None:
    for fault, change in list(THERMALS.items())[: None if dehazer.takes_thermal else 1]:
        scores = (
            fmean(psnr(dehazer.restore(hazy, change(heat)), clear) for hazy, clear, heat in frames)
            for frames in weathers.values()
        )
        print(f"| {title}{fault} | {' | '.join(f'{score:.2f}' for score in scores)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    cases = load_dataset(current_snapshot(Workspace.find(), arguments.data, refresh=False)).test
    weathers = hazed(cases)
    print(f"PSNR in dB on {len(clear_cases(cases))} test scenes, {DRAWS} draws of each weather\n")
    print(f"| Model | {' | '.join(WEATHERS)} |\n{'|---' * (1 + len(WEATHERS))}|")
    report("input", DCP.at(0), weathers)
    for reference in arguments.models:
        report(reference, find_model(reference).load(), weathers)


if __name__ == "__main__":
    main()

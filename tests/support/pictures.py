"""Generated pictures, data sets and models."""

import cv2
import numpy as np
import torch
from PIL import Image

from components.data.dataset import Case, DataSet, Example, ThermalFrame
from components.data.sources import default_haze
from components.haze.scattering import scatter
from components.pixels import to_bytes, to_floats
from components.thermal import resizing


def photo(seed, height=72, width=96):
    """Saturated shapes, so that haze is easy to tell."""
    rng = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), rng.integers(0, 120, 3), np.uint8)
    for _ in range(40):
        colour = rng.permutation([rng.integers(30), rng.integers(256), rng.integers(100, 256)])
        corner = rng.random(2) * (width, height)
        extent = rng.uniform(-0.25, 0.25, 2) * (width, height)
        cv2.rectangle(
            pixels, corner.astype(int), (corner + extent).astype(int), colour.tolist(), -1
        )
    return pixels


def hazed(pixels, transmission=0.5):
    return to_bytes(scatter(to_floats(pixels), np.full(pixels.shape[:2], transmission, "f4"), 0.9))


def heat(pixels):
    return 255 - pixels[..., 1]


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def write_photos(folder, seeds):
    return [save(photo(seed), folder / f"{seed}.png") for seed in seeds]


def write_thermal_pairs(folder, seeds):
    for seed in seeds:
        pixels = photo(seed, 150, 200)
        save(pixels, folder / "visible" / f"{seed}.png")
        save(cv2.resize(heat(pixels)[8:-8, 10:-10], (120, 90)), folder / "infrared" / f"{seed}.png")


def small_dataset(folder):
    """Six training scenes and two validation scenes, all with thermal, with no workspace."""
    clear = write_photos(folder, range(8))
    same = resizing((1, 1), (1, 1))
    frames = [ThermalFrame(save(heat(photo(n)), folder / f"ir{n}.png"), same) for n in range(8)]
    train = [Example(str(n), (72, 96), clear[n], thermal=frames[n]) for n in range(6)]
    val = [
        Case(
            str(n),
            str(n),
            "given",
            save(hazed(photo(n)), folder / f"h{n}.png"),
            clear[n],
            frames[n],
        )
        for n in (6, 7)
    ]
    return DataSet(default_haze("clear"), train, val, [])


def random_network(config, seed=0):
    """Stirred, since a new network's zeroed layers would hide most of it."""
    from components.models.factory import create_network

    torch.manual_seed(seed)
    network = create_network(config)
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    if config.name == "swift":
        network.field.head.bias.data[0] = 0.3
    return network


def random_bundle(config, name="random", seed=0, **facts):
    from components.bundles.packing import pack

    return pack(name, config, random_network(config, seed).state_dict(), **facts)

"""The fixed haze of the validation and test scenes, at every level."""

from functools import partial
from typing import Any

import numpy as np

from components.data.dataset import load_depth
from components.data.stages.outputs import Product, Stage
from components.files import fingerprint
from components.haze.settings import HazeSettings
from components.haze.synthesis import Weather
from components.images import Picture, encode, read
from components.pixels import shrink
from components.workspace.params import Params

# No level can have this name.
REFERENCE = ".clear"


def synthesise(
    clear_file: bytes, depth_file: bytes | None, depth_kind: str, settings: HazeSettings, seed: int
) -> Product:
    whole = read(clear_file).pixels
    clear = shrink(whole, settings.max_side)
    depth = load_depth(depth_file, depth_kind, clear.shape) if depth_file else None
    weather = Weather.over(clear, depth, settings, np.random.default_rng([settings.seed, seed]))
    pictures = {name: weather.draw(level) for name, level in settings.levels.items()}
    if clear is not whole:
        pictures[REFERENCE] = clear
    files = {name: (".png", encode(Picture(pixels), "PNG")) for name, pixels in pictures.items()}
    return Product(files=files)


def _haze_scene(stage: Stage, settings: HazeSettings, scene: dict[str, Any]) -> dict[str, Any]:
    files = [scene["clear"], scene.get("depth")]
    kind, seed = scene.get("depth_kind", ""), int(fingerprint(scene["clear"]), 16)
    paths = [file and stage.indexed(file) for file in files]
    key = [files, kind, settings.model_dump_json()]
    return stage.produce(key, synthesise, paths, kind, settings, seed)


def run(stage: Stage, params: Params) -> None:
    settings, splits = params.haze_of(stage.dataset), stage.manifest("split")["scenes"]
    scenes = [
        scene
        for scene in stage.manifest("index")["scenes"]
        if splits[scene["name"]] != "train" and not scene["hazy"]
    ]
    results = stage.map(partial(_haze_scene, stage, settings), scenes)
    pictures = {scene["name"]: result for scene, result in zip(scenes, results, strict=True)}
    stage.finish({"settings": settings.model_dump(), "scenes": pictures})

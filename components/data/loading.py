"""Reading a data set from a version's manifests."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from components.data.dataset import GIVEN, Case, DataSet, Example, ThermalFrame
from components.data.stages.haze import REFERENCE
from components.haze.settings import HazeSettings
from components.pixels import shrunk_size
from components.thermal import Calibration, as_matrix, resizing
from components.versions.snapshot import STAGES, Snapshot

PICTURE_DIGITS = 12


def load_dataset(snapshot: Snapshot) -> DataSet:
    listings = {stage: snapshot.listing(stage) for stage in STAGES}

    def path(stage: str, file: str) -> Path:
        return snapshot.path_of(listings[stage][file])

    index, split, register, haze = (
        json.loads(path(stage, f"{stage}.json").read_bytes()) for stage in STAGES
    )
    calibration = register["calibration"] and Calibration(**register["calibration"])
    data = DataSet(HazeSettings(**haze["settings"]), [], [], [], calibration)
    for scene in index["scenes"]:
        name, clear, thermal = scene["name"], path("index", scene["clear"]), None
        if fit := register["scenes"].get(name):
            if fit["matrix"] is None:
                continue
            thermal = ThermalFrame(path("index", scene["infrared"]), as_matrix(fit["matrix"]))
        data.pictures[name] = Path(scene["clear"]).stem[:PICTURE_DIGITS]
        given = {title: path("index", file) for title, file in scene["hazy"].items()}
        if split["scenes"][name] == "train":
            depth = path("index", scene["depth"]) if "depth" in scene else None
            size, kind = tuple(scene["size"]), scene.get("depth_kind", "depth")
            data.train.append(Example(name, size, clear, (*given.values(),), depth, kind, thermal))
            continue
        made = {level: path("haze", file) for level, file in haze["scenes"].get(name, {}).items()}
        if REFERENCE in made:
            clear, thermal = made.pop(REFERENCE), _shrunk(thermal, scene, data.haze.max_side)
        cases = data.val if split["scenes"][name] == "val" else data.test
        cases += [Case(title, name, GIVEN, hazy, clear, thermal) for title, hazy in given.items()]
        cases += [Case(f"{name} {key}", name, key, at, clear, thermal) for key, at in made.items()]
    return data


def _shrunk(frame: ThermalFrame | None, scene: dict[str, Any], side: int) -> ThermalFrame | None:
    scale = resizing(scene["size"], shrunk_size(scene["size"], side))
    return frame and ThermalFrame(frame.path, as_matrix(np.matmul(scale, frame.matrix)))

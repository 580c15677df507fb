"""Registering each thermal frame to its visible one. Only the matrix and an overlay are stored."""

from functools import partial
from typing import Any

import numpy as np

from components.data.stages.outputs import Product, Stage
from components.errors import UnhazeError
from components.images import Picture, encode, read, read_thermal
from components.pixels import shrink
from components.registration import TRUSTED, assess, overlay, register, register_rig, warp
from components.thermal import MatrixRows, resizing
from components.workspace.params import Params

OVERLAY_SIDE = 640
RIG_FRAMES = 64


def fit_pair(visible_file: bytes, infrared_file: bytes, given: MatrixRows | None) -> Product:
    visible, infrared = read(visible_file).pixels, read_thermal(infrared_file)
    if given is None:
        fit = register(visible, infrared)
        matrix, confidence = fit.matrix, fit.confidence
    else:
        matrix, confidence = np.array(given), assess(visible, infrared, np.array(given))
    facts = {"matrix": None, "confidence": round(confidence, 3)}
    if matrix is None:
        return Product(facts)
    picture = shrink(overlay(visible, *warp(infrared, matrix, visible.shape[:2])), OVERLAY_SIDE)
    files = {"overlay": (".jpg", encode(Picture(picture), "JPEG"))}
    return Product(facts | {"matrix": matrix.round(9).tolist()}, files)


def fit_rig(*files: bytes) -> Product:
    pairs = zip(files[::2], files[1::2], strict=True)
    fit = register_rig(
        (read(visible).pixels, read_thermal(infrared)) for visible, infrared in pairs
    )
    return Product({"matrix": None if fit.matrix is None else fit.matrix.round(9).tolist()})


def _rig_matrix(stage: Stage, scenes: list[dict[str, Any]]) -> MatrixRows:
    # Frames are stored under their hashes, so the first are a sample that new frames seldom alter.
    sample = sorted(scenes, key=lambda scene: scene["clear"])[:RIG_FRAMES]
    files = [scene[role] for scene in sample for role in ("clear", "infrared")]
    matrix: MatrixRows | None = stage.produce(files, fit_rig, map(stage.indexed, files))["matrix"]
    if matrix is None:
        raise UnhazeError(
            f"No one transform fits the frames of '{stage.dataset}'. If the cameras moved, add it "
            "with `--registration pair`; otherwise give `--calibration`."
        )
    return matrix


def _fit_scene(
    stage: Stage, shared: MatrixRows | str | None, scene: dict[str, Any]
) -> dict[str, Any]:
    given = resizing(scene["infrared_size"], scene["size"]) if shared == "aligned" else shared
    files = [scene["clear"], scene["infrared"]]
    return stage.produce([files, given], fit_pair, map(stage.indexed, files), given)


def run(stage: Stage, params: Params) -> None:
    scenes = [scene for scene in stage.manifest("index")["scenes"] if "infrared" in scene]
    mode = params.dataset(stage.dataset).registration
    calibration = None
    sizes = {(tuple(scene["size"]), tuple(scene["infrared_size"])) for scene in scenes}
    if mode == "aligned" and len(sizes) == 1 and len(set(*sizes)) == 2:
        # Frames of two sizes would otherwise need registering in use, which dense haze prevents.
        mode = resizing(scenes[0]["infrared_size"], scenes[0]["size"])
    if scenes and (mode == "rig" or isinstance(mode, tuple)):
        if len(sizes) > 1:
            raise UnhazeError(
                f"The frames of '{stage.dataset}' differ in size, so they are not from one rig. "
                "Add it with `--registration pair`."
            )
        calibration = {
            "matrix": mode if isinstance(mode, tuple) else _rig_matrix(stage, scenes),
            "visible_size": scenes[0]["size"],
            "infrared_size": scenes[0]["infrared_size"],
        }
    shared = calibration["matrix"] if calibration else "aligned" if mode == "aligned" else None
    results = stage.map(partial(_fit_scene, stage, shared), scenes)
    fits = {scene["name"]: fit for scene, fit in zip(scenes, results, strict=True)}
    # A dark frame can't confirm a good matrix, so a given one is judged on the set's better frames.
    if (
        shared
        and fits
        and np.quantile([fit["confidence"] for fit in fits.values()], 0.75) < TRUSTED
    ):
        raise UnhazeError(
            f"The thermal frames of '{stage.dataset}' don't line up with the visible ones; see "
            f"the overlays in {stage.folder}. Add it with `--registration pair`, or calibrate."
        )
    stage.finish({"calibration": calibration, "scenes": fits})

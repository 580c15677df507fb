"""Taking a data set's files into the workspace, byte for byte, and checking that each opens."""

import unicodedata
from pathlib import Path
from typing import Any

from components.data.dataset import border_between
from components.data.duplicates import signature
from components.data.layouts import Scene, scan
from components.data.stages.outputs import Product, Stage, stamp_of
from components.errors import UnhazeError
from components.haze.depth import measured_depth
from components.images import read, read_depth, read_thermal
from components.workspace.params import Params

MAX_ASPECT_ERROR = 0.02


def check_file(content: bytes, role: str, suffix: str) -> Product:
    facts: dict[str, Any] = {}
    try:
        if role == "depth":
            facts["size"] = measured_depth(read_depth(content), disparity=False).shape
        elif role == "infrared":
            facts["size"] = read_thermal(content).shape
        else:
            pixels = read(content).pixels
            facts["size"] = pixels.shape[:2]
            facts |= {"signature": signature(pixels)} if role == "clear" else {}
    except UnhazeError as error:
        return Product({"error": str(error)})
    return Product(facts, {"file": (suffix, content)})


class SceneIndexer:
    def __init__(self, stage: Stage, source: Path) -> None:
        self._stage, self._source = stage, source
        self.unreadable: dict[str, str] = {}

    def __call__(self, scene: Scene) -> dict[str, Any] | None:
        if not (clear := self._take(scene.clear, "clear")):
            return None
        entry = {"name": scene.name, "split": scene.split, "clear": clear["file"], "hazy": {}}
        entry |= {"size": list(clear["size"]), "signature": clear["signature"]}
        for path in scene.hazy:
            if (hazy := self._take(path, "hazy")) and self._matches(path, hazy, clear, entry):
                entry["hazy"][self._name(path)] = hazy["file"]
                entry["size"] = list(hazy["size"])
        if scene.hazy and not entry["hazy"]:
            return None
        if scene.depth and (depth := self._take(scene.depth, "depth")):
            (height, width), (rows, columns) = clear["size"], depth["size"]
            if abs(height * columns / (width * rows) - 1) > MAX_ASPECT_ERROR:
                self._refuse(scene.depth, f"is {columns}x{rows}; its photo is {width}x{height}")
            else:
                entry |= {"depth": depth["file"], "depth_kind": scene.depth_kind}
        if scene.infrared:
            if not (infrared := self._take(scene.infrared, "infrared")):
                return None
            entry |= {"infrared": infrared["file"], "infrared_size": list(infrared["size"])}
        return entry

    def _take(self, path: Path, role: str) -> dict[str, Any] | None:
        try:
            key = [str(path), role, stamp_of(path)]
            suffix = path.suffix.lower()
            result = self._stage.produce(key, check_file, [path], role, suffix)
        except OSError as error:
            if error.filename != str(path):
                raise
            result = {"error": error.strerror}
        if "error" in result:
            self._refuse(path, result["error"])
            return None
        return result

    def _matches(
        self, path: Path, hazy: dict[str, Any], clear: dict[str, Any], entry: dict[str, Any]
    ) -> bool:
        try:
            border_between(tuple(clear["size"]), tuple(hazy["size"]), "It")
        except UnhazeError as error:
            self._refuse(path, str(error))
            return False
        if entry["hazy"] and list(hazy["size"]) != entry["size"]:
            self._refuse(path, "Its size differs from the scene's other hazy pictures.")
            return False
        return True

    def _refuse(self, path: Path, reason: str) -> None:
        self.unreadable[self._name(path)] = reason

    def _name(self, path: Path) -> str:
        return unicodedata.normalize("NFC", path.relative_to(self._source).as_posix())


def run(stage: Stage, params: Params) -> None:
    settings = params.dataset(stage.dataset)
    source = stage.workspace.root / settings.source
    indexer = SceneIndexer(stage, source)
    scenes = list(filter(None, stage.map(indexer, scan(source, settings.layout).scenes)))
    unreadable = dict(sorted(indexer.unreadable.items()))
    if not scenes:
        name, reason = next(iter(unreadable.items()))
        raise UnhazeError(f"No scene in {source} is usable. For one, {name}: {reason}")
    stage.finish({"scenes": scenes, "unreadable": unreadable})

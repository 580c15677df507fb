"""One loaded model, turning uploads into answers."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from fastapi import Response

from components.images import Picture, encode, media_type, read, read_thermal
from components.inference.model import Model
from serving.settings import ServingSettings
from serving.uploads import Upload


def probe() -> Upload:
    """A small, hazy-looking picture, for warming a replica up and proving a deployment."""
    texture = np.random.default_rng(0).integers(150, 200, (9, 11, 3), np.uint8)
    content = encode(Picture(texture.repeat(7, 0).repeat(7, 1)), "PNG")
    return Upload(content, content)


class Worker:
    def __init__(self, model: Model, settings: ServingSettings) -> None:
        self.model = model
        self._dehazer = model.load("gpu" if settings.gpus_per_replica else "cpu")
        self.max_bytes = int(settings.max_megabytes * 1e6)
        self._max_pixels = int(settings.max_megapixels * 1e6)
        # Replicas are how an endpoint uses more cores. One picture at a time bounds their memory.
        self._thread = ThreadPoolExecutor(1)
        self._answer(probe(), None, 1)

    def describe(self) -> dict[str, Any]:
        facts = self.model.describe()
        shown = ("name", "version", "network", "inputs", "parameters", "metrics", "data")
        limits = {"max_bytes": self.max_bytes, "max_pixels": self._max_pixels}
        return {key: facts.get(key, {}) for key in shown} | {"limits": limits}

    async def answer(self, upload: Upload, format: str | None, strength: float) -> Response:
        return await asyncio.wrap_future(
            self._thread.submit(self._answer, upload, format, strength)
        )

    def _answer(self, upload: Upload, format: str | None, strength: float) -> Response:
        start = time.perf_counter()
        picture = read(upload.image, self._max_pixels)
        infrared = None
        if upload.infrared is not None and self._dehazer.takes_thermal:
            infrared = read_thermal(upload.infrared, self._max_pixels)
        decoded = time.perf_counter()
        result, placement = self._dehazer.at(strength).picture(picture, infrared)
        dehazed = time.perf_counter()
        content = encode(result, format)
        spans = {
            "decode": decoded - start,
            "dehaze": dehazed - decoded,
            "encode": time.perf_counter() - dehazed,
        }
        timing = ", ".join(f"{name};dur={1000 * seconds:.1f}" for name, seconds in spans.items())
        headers = {"Server-Timing": timing, "X-Model-Version": self.model.version}
        headers |= {"X-Thermal": placement} if placement else {}
        return Response(content, headers=headers, media_type=media_type(format or picture.format))

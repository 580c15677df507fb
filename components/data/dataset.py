"""A data set as training and scoring see it."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, cast

from numpy.typing import NDArray

from components.errors import UnhazeError
from components.files import fingerprint
from components.haze.depth import measured_depth
from components.haze.settings import HazeSettings
from components.images import read, read_depth, read_thermal
from components.pixels import Bytes, Floats, resize, shrink
from components.thermal import Calibration, MatrixRows, thermal_input

# The level of the hazy pictures that a set brings itself, and that of no haze at all.
GIVEN, CLEAR = "given", "clear"
# SOTS pads its indoor ground truth by 10 pixels on every side.
MAX_BORDER = 16


@dataclass(frozen=True, slots=True)
class ThermalFrame:
    path: Path
    matrix: MatrixRows

    def load(self, size: tuple[int, ...]) -> Bytes:
        return thermal_input(read_thermal(self.path), self.matrix, size)


@dataclass(frozen=True, slots=True)
class Example:
    """A scene to train on. `size` is that of its hazy pictures."""

    scene: str
    size: tuple[int, int]
    clear: Path
    hazy: tuple[Path, ...] = ()
    depth: Path | None = None
    depth_kind: str = "depth"
    thermal: ThermalFrame | None = None


class Arrays(NamedTuple):
    hazy: Bytes
    clear: Bytes
    thermal: Bytes | None


@dataclass(frozen=True, slots=True)
class Case:
    """A hazy picture with its ground truth, for scoring."""

    name: str
    scene: str
    level: str
    hazy: Path
    clear: Path
    thermal: ThermalFrame | None = None

    def load(self, max_side: int | None = None) -> Arrays:
        hazy = read(self.hazy).pixels
        clear = trimmed(read(self.clear).pixels, hazy.shape[:2], self.name)
        thermal = shrink(self.thermal.load(hazy.shape), max_side) if self.thermal else None
        return Arrays(shrink(hazy, max_side), shrink(clear, max_side), thermal)


@dataclass(frozen=True)
class DataSet:
    haze: HazeSettings
    train: list[Example]
    val: list[Case]
    test: list[Case]
    calibration: Calibration | None = None
    # Each scene's clear picture by its checksum, which is the same in every set that has it.
    pictures: dict[str, str] = field(default_factory=dict)


def border_between(clear: tuple[int, ...], hazy: tuple[int, ...], name: str) -> int:
    border = (clear[0] - hazy[0]) // 2
    if not 0 <= border <= MAX_BORDER or (hazy[0] + 2 * border, hazy[1] + 2 * border) != clear:
        raise UnhazeError(
            f"{name} is {hazy[1]}x{hazy[0]}, but its clear picture is {clear[1]}x{clear[0]}."
        )
    return border


def trimmed[Array: NDArray[Any]](clear: Array, size: tuple[int, ...], name: str) -> Array:
    """Cut an even border off the ground truth. Resizing instead would cost over 10 dB."""
    border = border_between(clear.shape[:2], size, name)
    return cast(Array, clear[border : border + size[0], border : border + size[1]])


def load_depth(source: Path | bytes, kind: str, size: tuple[int, ...]) -> Floats:
    depth = measured_depth(read_depth(source), disparity=kind == "disparity")
    return resize(depth, size[0], size[1])


def some_scenes(cases: list[Case], count: int) -> list[Case]:
    """All cases of at most `count` scenes: always the same ones, spread over the set."""
    scenes = set(sorted({case.scene for case in cases}, key=fingerprint)[:count])
    return [case for case in cases if case.scene in scenes]


def clear_cases(cases: list[Case]) -> list[Case]:
    """Each scene's clear picture as its own input, to measure harm."""
    firsts = (next(group) for _, group in groupby(cases, key=lambda case: case.scene))
    return [replace(case, name=case.scene, level=CLEAR, hazy=case.clear) for case in firsts]

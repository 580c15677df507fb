"""Aligning two files or two folders, and writing what a person needs to check the result."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from components.data.layouts import pair_by_name
from components.errors import UnhazeError, UsageError
from components.files import write_json
from components.images import ImageError, Picture, read, read_thermal, write
from components.parallel import thread_map
from components.pixels import Bytes, Floats, spread, to_bytes
from components.progress import track
from components.registration.calibration import read_calibration
from components.registration.fit import Fit, assess, register, register_rig
from components.registration.geometry import size_of
from components.registration.warping import overlay, warp

TRANSFORMS = "transforms.json"
PICTURES = ("warped/{}.png", "masks/{}.png", "overlays/{}.png")


@dataclass
class AlignReport:
    fits: dict[str, Fit] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)  # one message a pair, naming the file
    unpaired: list[tuple[Path, str]] = field(default_factory=list)

    @property
    def refused(self) -> list[str]:
        return [name for name, fit in self.fits.items() if fit.matrix is None]


class _Files(NamedTuple):
    name: str
    visible: Path
    infrared: Path

    def frames(self) -> tuple[Bytes, Floats]:
        return read(self.visible).pixels, read_thermal(self.infrared)

    def pictures(self, output: Path) -> list[Path]:
        return [output / pattern.format(self.name) for pattern in PICTURES]


def align(
    visible: Path,
    infrared: Path,
    output: Path,
    *,
    rig: bool = False,
    calibration: Path | None = None,
) -> AlignReport:
    """Write warped frames, masks, overlays and `transforms.json` under `output`.

    A rig's or a calibration's matrix serves every pair, each reporting its own confidence in it.
    """
    if rig and calibration:
        raise UsageError("A rig is either fitted or read from a calibration. Choose one.")
    pairs, unpaired = _pairs(visible, infrared)
    inputs = [path for pair in pairs for path in (pair.visible, pair.infrared)]
    inputs += [path for path, _ in unpaired] + ([calibration] if calibration else [])
    _prepare_output(output, pairs, inputs)
    shared = None
    if calibration:
        shared = Fit(read_calibration(calibration), 1.0)
    elif rig:
        shared = register_rig(_readable_frames(pairs))

    report = AlignReport(unpaired=unpaired)
    outcomes = thread_map(partial(_align_pair, output=output, shared=shared), pairs)
    for outcome, pair in zip(track(outcomes, "Aligning", len(pairs)), pairs, strict=True):
        if isinstance(outcome, Fit):
            report.fits[pair.name] = outcome
        else:
            report.failures.append(outcome)
    write_json(output / TRANSFORMS, {name: fit.as_json() for name, fit in report.fits.items()})
    return report


def _pairs(visible: Path, infrared: Path) -> tuple[list[_Files], list[tuple[Path, str]]]:
    for path in (visible, infrared):
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
    if visible.is_dir() != infrared.is_dir():
        raise UsageError(f"Give two files or two folders, not {visible} and {infrared}.")
    if not visible.is_dir():
        return [_Files(visible.stem, visible, infrared)], []
    pairs, unpaired = pair_by_name(visible, infrared)
    if not pairs:
        raise UsageError(f"No image in {visible} has a partner of the same name in {infrared}.")
    return [_Files(*pair) for pair in pairs], unpaired


def _prepare_output(output: Path, pairs: Sequence[_Files], inputs: Sequence[Path]) -> None:
    protected = {path.resolve() for path in inputs}
    for path in [output / TRANSFORMS, *(path for pair in pairs for path in pair.pictures(output))]:
        if path.resolve() in protected:
            raise UsageError(f"{path} is an input and would be overwritten. Choose another folder.")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{output} cannot be the output folder ({error.strerror}).") from error


def _readable_frames(pairs: Sequence[_Files]) -> Iterator[tuple[Bytes, Floats]]:
    def attempt(pair: _Files) -> tuple[Bytes, Floats] | None:
        with suppress(ImageError):  # it is named when its turn comes to be warped
            return pair.frames()
        return None

    return filter(None, track(thread_map(attempt, pairs), "Reading the rig", len(pairs)))


def _align_pair(pair: _Files, output: Path, shared: Fit | None) -> Fit | str:
    """The pair's fit, or why it failed."""
    paths = pair.pictures(output)
    try:
        for path in paths:  # an earlier run's pictures must not pass for this one's
            path.unlink(missing_ok=True)
        visible, infrared = pair.frames()
        fit = _fit(visible, infrared, shared)
        if fit.matrix is not None:
            warped, mask = warp(infrared, fit.matrix, size_of(visible))
            if not mask.any():
                return f"{pair.infrared}: the matrix puts it wholly outside {pair.visible}"
            pictures = (
                Picture(to_bytes(spread(warped)), grey=True),
                Picture(to_bytes(spread(mask.astype("float32"))), grey=True),
                Picture(overlay(visible, warped, mask)),
            )
            for picture, path in zip(pictures, paths, strict=True):
                write(picture, path)
    except (UnhazeError, OSError) as error:
        return str(error)
    return fit


def _fit(visible: Bytes, infrared: Floats, shared: Fit | None) -> Fit:
    if shared is None:
        return register(visible, infrared)
    if shared.matrix is None:
        return shared
    return Fit(shared.matrix, assess(visible, infrared, shared.matrix))

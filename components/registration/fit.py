"""Finding the transform from thermal to visible pixels, for one pair or for a fixed rig."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from components.errors import UnhazeError
from components.images import Pixels, Plane
from components.registration.confidence import TRUSTED, confidence
from components.registration.edges import Pair, View
from components.registration.geometry import Matrix, Size, nearest_similarity, size_of, stretch
from components.registration.refine import AFFINE, SCALES, SIMILARITY, refine
from components.registration.search import candidates

RIG_FRAMES = 32
# Canvas side, and how many candidates are refined on it.
ROUNDS = ((110, 6), (200, 2))
FINAL_SIDE = 340
HANDICAPS = (1.1, 1, 0.95, 0.9)


@dataclass(frozen=True)
class Fit:
    matrix: Matrix | None  # infrared to visible pixels; None when doubtful, and so refused
    confidence: float  # 0 to 1; below TRUSTED is doubtful

    def as_json(self) -> dict[str, object]:
        rows = None if self.matrix is None else self.matrix.tolist()
        return {"matrix": rows, "confidence": self.confidence}


def register(visible: Pixels, infrared: Plane) -> Fit:
    """Fit one pair, of any two resolutions; either camera may have the wider view."""
    return register_rig([(visible, infrared)])


def register_rig(pairs: Iterable[tuple[Pixels, Plane]]) -> Fit:
    """One fit for all frames of a fixed rig. Their evidence adds up, so poor frames do no harm."""
    sample = _even_sample(pairs)
    matrix = _best_matrix(sample) if sample else None
    if matrix is None:
        return Fit(None, 0.0)
    sureness = confidence(sample, matrix)
    return Fit(matrix if sureness >= TRUSTED else None, sureness)


def assess(visible: Pixels, infrared: Plane, matrix: Matrix) -> float:
    """The confidence that `register` would report for `matrix`."""
    sample = _even_sample([(visible, infrared)])
    return confidence(sample, matrix) if sample else 0.0


def _even_sample(frames: Iterable[tuple[Pixels, Plane]]) -> list[Pair]:
    """At most RIG_FRAMES usable pairs, evenly spread over a stream of unknown length."""
    sample: list[Pair] = []
    first: tuple[Size, Size] | None = None
    stride, usable = 1, 0
    for visible, infrared in frames:
        sizes = size_of(visible), size_of(infrared)
        first = first or sizes
        if sizes != first:
            raise UnhazeError(
                f"A fixed rig's frames have one size, but {_describe(sizes)} follows "
                f"{_describe(first)}. Register each pair on its own instead."
            )
        pair = Pair(View(visible), View(infrared))
        if not (pair.visible.usable and pair.infrared.usable):
            continue
        if usable % stride == 0:
            sample.append(pair)
        usable += 1
        if len(sample) > RIG_FRAMES:
            sample, stride = sample[::2], 2 * stride
    return sample


def _describe(sizes: tuple[Size, Size]) -> str:
    visible, infrared = (f"{width}x{height}" for height, width in sizes)
    return f"{visible} visible with {infrared} infrared"


def _best_matrix(pairs: Sequence[Pair]) -> Matrix | None:
    matrices = candidates(pairs, ROUNDS[0][1])
    for side, count in ROUNDS:
        scored = [refine(pairs, matrix, side, SCALES) for matrix in matrices[:count]]
        matrices = [matrix for _, matrix in sorted(scored, key=lambda entry: -entry[0])]
    return _simplest(pairs, matrices[0]) if matrices else None


def _simplest(pairs: Sequence[Pair], matrix: Matrix) -> Matrix:
    """Polish under each model, and take the simplest that fits nearly as well as the best.

    Needless freedom follows parallax and moving objects, and throws the corners off.
    """
    infrared, visible = pairs[0].infrared.size, pairs[0].visible.size
    aligned = stretch(infrared, visible)
    _, similar = refine(pairs, nearest_similarity(matrix, infrared), ROUNDS[-1][0], SIMILARITY)
    models = [
        refine(pairs, aligned, FINAL_SIDE, SIMILARITY, steps=0),
        refine(pairs, similar, FINAL_SIDE, SIMILARITY),
        refine(pairs, matrix, FINAL_SIDE, SCALES),
        refine(pairs, matrix, FINAL_SIDE, AFFINE),
    ]
    global LAST; LAST=models
    return max(zip(models, HANDICAPS, strict=True), key=lambda m: m[0][0] * m[1])[0][1]

"""Finding the transform from thermal to visible pixels, for one pair or for a fixed rig."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from components.errors import UnhazeError
from components.pixels import Bytes, Floats
from components.registration.confidence import TRUSTED, judge
from components.registration.edges import Pair, View
from components.registration.geometry import Matrix, Size, nearest_similarity, size_of, stretch
from components.registration.refine import AFFINE, SCALES, SIMILARITY, Scored, refine
from components.registration.search import Search, grids

RIG_FRAMES = 32
COARSE, MEDIUM, FINE = 130, 200, 340  # canvas sides
CANDIDATES = 4  # refined from each grid
CERTAIN = 0.9  # a confidence that ends the search
HOPELESS = 0.2  # one that no polish would lift to TRUSTED


@dataclass(frozen=True)
class _Model:
    """A family of transforms. Freedom follows parallax, traffic and noise, so it has a price."""

    freedom: Matrix
    keeps: float
    pays: float

    def fit(self, pairs: Sequence[Pair], start: Matrix, side: int, steps: int = 8) -> Scored:
        score, matrix = refine(pairs, start, side, self.freedom, steps)
        return score * self.keeps - self.pays, matrix


_ALIGNED = _Model(SIMILARITY, keeps=1.1, pays=0)  # scored, never moved
_SQUARE_PIXELS = _Model(SIMILARITY, keeps=1, pays=0)
_TWO_SCALES = _Model(SCALES, keeps=0.95, pays=3)
_SHEARED = _Model(AFFINE, keeps=0.9, pays=8)


@dataclass(frozen=True)
class Fit:
    matrix: Matrix | None  # infrared to visible pixels; None when doubtful, and so refused
    confidence: float  # 0 to 1; below TRUSTED is doubtful

    def as_json(self) -> dict[str, object]:
        rows = None if self.matrix is None else self.matrix.tolist()
        return {"matrix": rows, "confidence": self.confidence}


def register(visible: Bytes, infrared: Floats) -> Fit:
    """Fit one pair, of any two resolutions; either camera may have the wider view."""
    return register_rig([(visible, infrared)])


def register_rig(pairs: Iterable[tuple[Bytes, Floats]]) -> Fit:
    """One fit for all frames of a fixed rig. Their evidence adds up, so poor frames do no harm."""
    sample = _even_sample(pairs)
    matrix = _best_matrix(sample) if sample else None
    if matrix is None:
        return Fit(None, 0.0)
    sureness, better = judge(sample, matrix)
    if better is not None and sureness >= HOPELESS:  # refinement stopped on a lesser peak
        second = _polished(sample, better)
        second_sureness = judge(sample, second).confidence
        if second_sureness > sureness:
            matrix, sureness = second, second_sureness
    return Fit(matrix if sureness >= TRUSTED else None, sureness)


def assess(visible: Bytes, infrared: Floats, matrix: Matrix) -> float:
    """The confidence that `register` would report for `matrix`."""
    sample = _even_sample([(visible, infrared)])
    return judge(sample, matrix).confidence if sample else 0.0


def _even_sample(frames: Iterable[tuple[Bytes, Floats]]) -> list[Pair]:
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
    search = Search(pairs)
    found: list[Scored] = []
    for grid in grids(pairs[0].visible.size, pairs[0].infrared.size):
        model = _SQUARE_PIXELS if grid.aspects == (1,) else _TWO_SCALES
        starts = search.candidates(grid, CANDIDATES)
        if starts:
            rough = _winner(model.fit(pairs, start, COARSE, steps=5) for start in starts)
            found.append(model.fit(pairs, rough, MEDIUM))
            sureness = judge(pairs, _winner(found)).confidence
            if sureness >= CERTAIN:
                break
    if not found:
        return None
    return _winner(found) if sureness < HOPELESS else _polished(pairs, _winner(found))


def _polished(pairs: Sequence[Pair], matrix: Matrix) -> Matrix:
    infrared, visible = pairs[0].infrared.size, pairs[0].visible.size
    # A wrong aspect leaves the rim several pixels off, which only a coarse canvas can reach.
    _, scaled = _TWO_SCALES.fit(pairs, matrix, COARSE)
    _, scaled = _TWO_SCALES.fit(pairs, scaled, MEDIUM)
    _, sheared = _SHEARED.fit(pairs, scaled, MEDIUM)
    return _winner(
        [
            _ALIGNED.fit(pairs, stretch(infrared, visible), FINE, steps=0),
            _SQUARE_PIXELS.fit(pairs, nearest_similarity(matrix, infrared), FINE),
            _TWO_SCALES.fit(pairs, scaled, FINE),
            _SHEARED.fit(pairs, sheared, FINE),
        ]
    )


def _winner(fits: Iterable[Scored]) -> Matrix:
    return max(fits, key=lambda scored: scored[0])[1]

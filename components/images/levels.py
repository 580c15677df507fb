"""Bringing 16-bit, 32-bit and floating-point values down to 8 bits."""

import numpy as np

from components.pixels import Bytes, Floats

_FULL_SCALE = 65_535
_NARROW_SPAN = 4_096  # plain scaling would leave fewer than 16 grey levels


def scaled(values: Floats, is_float: bool) -> Bytes:
    """A deep grey photo as viewers show it; sensor counts, which would look blank, stretched."""
    white = 1.0 if is_float else _FULL_SCALE
    low, high = _signal_range(values)
    if low < 0 or high > white or (not is_float and 0 < high - low < _NARROW_SPAN):
        return _mapped(values, low, high)
    return _mapped(values, 0, white)


def stretched(values: Floats) -> Bytes:
    """Coldest to 0 and hottest to 255, not counting faulty pixels. A blank frame is all 0."""
    return _mapped(values, *_signal_range(values))


def _signal_range(values: Floats) -> tuple[float, float]:
    """The extremes, less outliers. Plain percentiles would flatten every small warm object."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return 0.0, 0.0
    # Dead columns and no-data borders can be too many for a percentile, but they sit on the rails.
    live = finite[(finite != 0) & (finite != _FULL_SCALE)]
    bulk = live if live.size else finite
    low, high = np.percentile(bulk, [1, 99], method="nearest").astype(np.float64)
    if low == high:
        return float(finite.min()), float(finite.max())
    margin = high - low
    signal = finite[(finite >= low - margin) & (finite <= high + margin)]
    return float(signal.min()), float(signal.max())


def _mapped(values: Floats, low: float, high: float) -> Bytes:
    with np.errstate(all="ignore"):  # a blank frame's 0/0, and no-data values, all end in range
        fractions = np.nan_to_num((values - low) / (high - low)).clip(0, 1)
    levels: Bytes = np.rint(255 * fractions).astype(np.uint8)
    return levels

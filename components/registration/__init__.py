"""Registration of thermal frames to visible ones, with NumPy and OpenCV only."""

from components.registration.calibration import read_calibration
from components.registration.confidence import TRUSTED
from components.registration.fit import Fit, assess, register, register_rig
from components.registration.warping import overlay, warp

__all__ = [
    "TRUSTED",
    "Fit",
    "assess",
    "overlay",
    "read_calibration",
    "register",
    "register_rig",
    "warp",
]

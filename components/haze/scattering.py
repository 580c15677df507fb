"""The atmospheric scattering model: I = J t + A (1 - t)."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from components.pixels import Floats, spread

# The direction in which real haze is tinted: by dust at one end, by fine particles at the other.
YELLOW_TO_BLUE = np.array([-1, 0, 1.2])


def scatter(image: Floats, transmission: Floats, airlight: ArrayLike) -> Floats:
    """`transmission` is height x width; `airlight` is one brightness or an RGB colour."""
    colour = np.broadcast_to(np.asarray(airlight, np.float32), 3).reshape(3, 1)
    veil = cv2.transform(spread(1 - transmission), np.diagflat(colour))
    return cast(Floats, image * spread(transmission) + veil)

"""The atmospheric scattering model: I = J t + A (1 - t)."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from components.pixels import Floats, spread

# The direction in which real haze is tinted: by dust at one end, by fine particles at the other.
YELLOW_TO_BLUE = np.array([-1, 0, 1.2])
# How much more fine particles scatter red, green and blue than green: 550 nm over the wavelength.
SCATTERING = (0.89, 1, 1.2)


def scatter(
    image: Floats, transmission: Floats, airlight: ArrayLike, angstrom: float = 0
) -> Floats:
    """`transmission` is green's, height x width; `airlight` is one brightness or an RGB colour.

    The Ångström exponent is 0 for fog. Above that, thin haze is bluer than thick haze.
    """
    colour = np.broadcast_to(np.asarray(airlight, np.float32), 3).reshape(3, 1)
    if angstrom:
        passed = cv2.merge([transmission ** np.float32(one**angstrom) for one in SCATTERING])
    else:
        passed = spread(transmission)
    return cast(Floats, image * passed + cv2.transform(1 - passed, np.diagflat(colour)))

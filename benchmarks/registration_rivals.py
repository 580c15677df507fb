"""OpenCV's ECC and SimpleITK's mutual information, each with a pyramid and a search for a start.

Both are told which thermal pixels are real and how large a shift can be. They assume frames of
one size and a similar view.
"""

from contextlib import suppress
from itertools import product
from typing import Any

import cv2
import numpy as np
import SimpleITK
from numpy.typing import NDArray

from benchmarks.registration_cases import Case
from components.pixels import resize, to_floats
from components.registration.geometry import (
    Matrix,
    centred,
    inverse,
    linear,
    size_of,
    stretch,
    translation,
)

sitk: Any = SimpleITK  # its generated bindings have no types
# Each rival has the best of the settings that were tried on the tuning scenes.
ECC_SHRINKS = (2, 1)
ECC_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-4)
ECC_BLUR = 3
ECC_CONTRAST_SIGMA = 4
MI_SHRINKS = [4, 2, 1]
MI_SIGMAS = [2, 1, 0]
MI_BINS = 32
MI_SAMPLED_SHARES = [1, 0.3, 0.1]
MI_SEARCH_SHRINK = 8
MI_SEARCH_STEP = 0.025  # of the frame
MI_FIRST_STEP = 2


def ecc(case: Case) -> Matrix:
    """Affine ECC on locally normalised gradient magnitude, from the best of 25 correlated poses."""
    size = size_of(case.visible)
    to_infrared = None
    for shrink in ECC_SHRINKS:
        level = size[0] // shrink, size[1] // shrink
        down = stretch(size, level)
        valid = cv2.erode(resize(case.valid.astype(np.uint8), *level), np.ones((5, 5), np.uint8))
        visible = _gradient_magnitude(resize(_grey(case), *level))
        infrared = _gradient_magnitude(resize(case.infrared, *level))
        if to_infrared is None:
            start = _best_pose(visible, (infrared - infrared[valid > 0].mean()) * valid, case.reach)
            to_infrared = inverse(down) @ start @ down
        rows = (down @ to_infrared @ inverse(down))[:2].astype(np.float32)
        with suppress(cv2.error):  # it diverged; the coarser level's answer stands
            _, found = cv2.findTransformECC(
                visible, infrared, rows, cv2.MOTION_AFFINE, ECC_STOP, valid, ECC_BLUR
            )
            to_infrared = inverse(down) @ np.vstack([found, [0, 0, 1]]) @ down
    assert to_infrared is not None
    return inverse(to_infrared)


def mutual_information(case: Case) -> Matrix:
    """A similarity by Mattes mutual information, from the best point of an exhaustive grid."""
    height, width = size_of(case.visible)
    fixed, moving = sitk.GetImageFromArray(_grey(case)), sitk.GetImageFromArray(case.infrared)
    transform = sitk.Similarity2DTransform()
    transform.SetCenter(((width - 1) / 2, (height - 1) / 2))

    def method(shrinks: list[int], sigmas: list[float]) -> Any:
        run = sitk.ImageRegistrationMethod()
        run.SetMetricAsMattesMutualInformation(MI_BINS)
        run.SetMetricMovingMask(sitk.GetImageFromArray(case.valid.astype(np.uint8)))
        run.SetInterpolator(sitk.sitkLinear)
        run.SetShrinkFactorsPerLevel(shrinks)
        run.SetSmoothingSigmasPerLevel(sigmas)
        run.SetInitialTransform(transform, inPlace=True)
        return run

    search = method([MI_SEARCH_SHRINK], [MI_SEARCH_SHRINK / 4])
    shifts = round(case.reach / MI_SEARCH_STEP)
    search.SetOptimizerAsExhaustive([1, 1, shifts, shifts])
    search.SetOptimizerScales(
        [0.06, np.radians(3), MI_SEARCH_STEP * width, MI_SEARCH_STEP * height]
    )
    search.Execute(fixed, moving)
    descent = method(MI_SHRINKS, MI_SIGMAS)
    descent.SetMetricSamplingStrategy(descent.RANDOM)
    descent.SetMetricSamplingPercentagePerLevel(MI_SAMPLED_SHARES, seed=1)
    descent.SetOptimizerAsRegularStepGradientDescent(MI_FIRST_STEP, 0.02, 100, 0.7, 1e-8)
    descent.SetOptimizerScalesFromPhysicalShift()
    with suppress(RuntimeError):  # it left the overlap; the last position stands
        descent.Execute(fixed, moving)
    to_infrared = translation(*transform.TransformPoint((0, 0)))
    to_infrared[:2, :2] = np.reshape(transform.GetMatrix(), (2, 2))
    return inverse(to_infrared)


def use_one_thread() -> None:
    cv2.setNumThreads(1)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    sitk.ProcessObject.SetGlobalWarningDisplay(False)


def _grey(case: Case) -> NDArray[Any]:
    return cv2.cvtColor(to_floats(case.visible), cv2.COLOR_RGB2GRAY)


def _gradient_magnitude(image: NDArray[Any]) -> NDArray[Any]:
    strength = np.hypot(cv2.Scharr(image, cv2.CV_32F, 1, 0), cv2.Scharr(image, cv2.CV_32F, 0, 1))
    surroundings = cv2.GaussianBlur(strength, (0, 0), ECC_CONTRAST_SIGMA) + 0.3 * strength.mean()
    return np.asarray(strength / surroundings, np.float32)


def _best_pose(visible: NDArray[Any], infrared: NDArray[Any], reach: float) -> Matrix:
    """Visible to infrared, by template matching of the visible frame's middle."""
    size = size_of(visible)
    top, left = (round(side * (reach + 0.045)) for side in size)  # zooming adds to a shift
    middle = visible[top:-top, left:-left]
    poses = []
    for scale, degrees in product((0.92, 0.96, 1, 1.04, 1.08), (-4, -2, 0, 2, 4)):
        pose = centred(linear(scale, degrees), size, size)
        turned = cv2.warpAffine(infrared, inverse(pose)[:2], size[::-1])
        _, peak, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(turned, middle, cv2.TM_CCOEFF_NORMED))
        poses.append((peak, pose @ translation(x - left, y - top)))
    return max(poses, key=lambda scored: scored[0])[1]

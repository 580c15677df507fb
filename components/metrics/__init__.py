"""PSNR and SSIM by the protocol of FFA-Net and CARL: RGB, full size, per image."""

import math

import cv2
import numpy as np

from components.pixels import Bytes, Floats, to_floats

# Identical pictures would score infinity, which no mean and no JSON survives.
MAX_PSNR = 100.0
WINDOW, SIGMA = 11, 1.5
STRIP_PIXELS = 2**18


def mse(result: Bytes, clear: Bytes) -> float:
    """On the scale of [0, 1]."""
    return cv2.norm(result, clear, cv2.NORM_L2SQR) / (result.size * 255**2)


def psnr_of(mean_squared_error: float) -> float:
    return -10 * math.log10(max(mean_squared_error, 10 ** (-MAX_PSNR / 10)))


def psnr(result: Bytes, clear: Bytes) -> float:
    return psnr_of(mse(result, clear))


def ssim_map(result: Bytes, clear: Bytes) -> Floats:
    """SSIM at each pixel and channel, with an 11 x 11 Gaussian window and zero padding."""

    def local_mean(image: Floats) -> Floats:
        blurred = cv2.GaussianBlur(image, (WINDOW, WINDOW), SIGMA, borderType=cv2.BORDER_CONSTANT)
        return np.asarray(blurred, np.float32)

    x, y = to_floats(result), to_floats(clear)
    mean_x, mean_y = local_mean(x), local_mean(y)
    product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    covariance, variances = local_mean(x * y) - product, local_mean(x * x + y * y) - squares
    c1, c2 = 0.01**2, 0.03**2
    similarity = (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))
    return np.asarray(similarity, np.float32)


def ssim(result: Bytes, clear: Bytes) -> float:
    """The mean of `ssim_map`, taken in strips so that a large picture needs little memory."""
    height, width = result.shape[:2]
    rows, margin = max(4 * WINDOW, STRIP_PIXELS // width), WINDOW // 2
    total = 0.0
    for top in range(0, height, rows):
        start, stop = max(0, top - margin), top + rows + margin
        strip = ssim_map(result[start:stop], clear[start:stop])
        total += float(strip[top - start :][:rows].sum(dtype=np.float64))
    return total / result.size

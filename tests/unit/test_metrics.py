import numpy as np
import pytest
from scipy import linalg
from skimage import metrics

from components.metrics import psnr, ssim, ssim_map
from components.metrics.fid import frechet_distance
from tests.support.pictures import hazed, photo


def test_psnr_matches_scikit_image():
    clear = photo(0)
    assert psnr(hazed(clear), clear) == pytest.approx(
        metrics.peak_signal_noise_ratio(clear, hazed(clear))
    )
    assert np.isfinite(psnr(clear, clear))


def test_ssim_matches_scikit_image_away_from_the_padding():
    clear = photo(0)
    expected = metrics.structural_similarity(
        hazed(clear), clear, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
    )
    assert ssim_map(hazed(clear), clear)[5:-5, 5:-5].mean() == pytest.approx(expected, abs=1e-4)


def test_ssim_in_strips_is_the_mean_of_the_map():
    clear = photo(0, 700, 900)
    assert ssim(hazed(clear), clear) == pytest.approx(
        ssim_map(hazed(clear), clear).mean(), abs=1e-5
    )


def test_frechet_distance_matches_the_matrix_root_formula():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(60, 5)), rng.normal(1, 2, (40, 5)) @ rng.random((5, 5))
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.sum((first.mean(0) - second.mean(0)) ** 2) + np.trace(
        a + b - 2 * linalg.sqrtm(a @ b)
    )
    assert frechet_distance(first, second) == pytest.approx(expected.real)

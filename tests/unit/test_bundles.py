import json
import os

import numpy as np
import pytest
import torch
from torch.nn import functional

from components.bundles import DESCRIPTION, WEIGHTS, Bundle
from components.bundles.exchange import WHOLE_GRAPH, export_model, import_model
from components.bundles.packing import pack, unpack
from components.errors import UnhazeError, UsageError
from components.inference.model import Model
from components.inference.runtimes import onnx_runtime
from components.metrics import psnr
from components.models.configs import SwiftConfig
from components.models.pickled import read_pickled_weights
from components.pixels import to_bytes, to_floats
from tests.support.pictures import photo, random_bundle, random_network

CONFIG = SwiftConfig(width=4, thumbnail=32)


@pytest.fixture(scope="module")
def bundle():
    return random_bundle(CONFIG)


class PublishedFFA:
    """FFA-Net as its authors name and compute it, making up each weight as it is first used."""

    def __init__(self):
        self.weights = {}

    def conv(self, name, x, outputs=16, size=3):
        weight = self.weights[f"module.{name}.weight"] = 0.1 * torch.randn(
            outputs, x.shape[1], size, size
        )
        bias = self.weights[f"module.{name}.bias"] = 0.1 * torch.randn(outputs)
        return functional.conv2d(x, weight, bias, padding=size // 2)

    def gate(self, first, second, x, hidden, outputs):
        return self.conv(second, self.conv(first, x, hidden, 1).relu(), outputs, 1).sigmoid()

    def __call__(self, image):
        mean, std = torch.tensor([[0.64, 0.6, 0.58], [0.14, 0.15, 0.152]]).view(2, 1, 3, 1, 1)
        normalised = (image - mean) / std
        results = [self.conv("pre.0", normalised)]
        for group in ("g1", "g2", "g3"):
            x = results[-1]
            for block in (f"{group}.gp.0", f"{group}.gp.1"):
                u = self.conv(f"{block}.conv2", x + self.conv(f"{block}.conv1", x).relu())
                ca, pa = f"{block}.calayer.ca", f"{block}.palayer.pa"
                u = u * self.gate(f"{ca}.0", f"{ca}.2", u.mean((2, 3), True), 2, 16)
                x = x + u * self.gate(f"{pa}.0", f"{pa}.2", u, 2, 1)
            results.append(results[-1] + self.conv(f"{group}.gp.2", x))
        joined = torch.cat(results[1:], 1)
        x = sum((joined * self.gate("ca.1", "ca.3", joined.mean((2, 3), True), 1, 48)).chunk(3, 1))
        x = x * self.gate("palayer.pa.0", "palayer.pa.2", x, 2, 1)
        return self.conv("post.1", self.conv("post.0", x), 3) + normalised


def test_a_published_ffa_checkpoint_computes_what_its_authors_code_does(tmp_path):
    torch.manual_seed(0)
    published, image = PublishedFFA(), torch.rand(1, 3, 20, 24)
    expected = published(image)
    scores = {"max_psnr": np.float64(36.4), "psnrs": [np.float64(30)], "losses": [0.1], "step": 5}
    path = tmp_path / "its_train_ffa_3_19.pk"
    torch.save({"model": published.weights, **scores}, path, _use_new_zipfile_serialization=False)
    path.write_bytes(path.read_bytes().replace(b"numpy._core", b"numpy.core"))
    torch.testing.assert_close(
        unpack(import_model(path, "ffa"))(image), expected, atol=1e-3, rtol=1e-3
    )


@pytest.mark.parametrize("zipped", [True, False])
def test_pytorchs_files_are_read_whole_or_not_at_all(tmp_path, zipped):
    values, path = torch.rand(4, 6), tmp_path / "weights.pth"
    weights = {"all": values, "view": values[1:, ::2].T, "half": values.half()}
    weights |= torch.nn.BatchNorm2d(3).state_dict(keep_vars=True)
    torch.save(
        {"model": weights, "psnr": np.float64(30)}, path, _use_new_zipfile_serialization=zipped
    )
    torch.testing.assert_close(read_pickled_weights(path), weights, rtol=0, atol=0)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(UsageError, match="not a PyTorch checkpoint"):
            read_pickled_weights(path)


@pytest.mark.parametrize("zipped", [True, False])
def test_importing_runs_no_code(tmp_path, zipped):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save(
        {"model": MakesAFolder()}, tmp_path / "bad.pk", _use_new_zipfile_serialization=zipped
    )
    with pytest.raises(UsageError, match="not a PyTorch checkpoint"):
        import_model(tmp_path / "bad.pk", "bad")
    assert not (tmp_path / "made").exists()


def test_an_export_goes_from_picture_to_picture_and_replaces_nothing(bundle, tmp_path):
    export_model(bundle, tmp_path)
    pixels = photo(0, 128, 256)
    (result,) = onnx_runtime((tmp_path / WHOLE_GRAPH).read_bytes())(to_floats(pixels))
    assert psnr(to_bytes(result), Model.of(Bundle.read(tmp_path)).load()(pixels)) > 45
    with pytest.raises(UsageError, match="holds a model"):
        export_model(bundle, tmp_path)


def test_damage_and_a_newer_format_are_named(bundle, tmp_path):
    bundle.write(tmp_path)
    (tmp_path / WEIGHTS).write_bytes(bundle.files[WEIGHTS][:-1])
    with pytest.raises(UnhazeError, match="checksum"):
        Bundle.read(tmp_path)
    (tmp_path / DESCRIPTION).write_text(json.dumps({"format": 2}))
    with pytest.raises(UnhazeError, match="newer Unhaze"):
        Bundle.read(tmp_path)


def test_weights_that_are_not_finite_never_become_a_model():
    weights = random_network(CONFIG).state_dict()
    weights["field.head.bias"][0] = torch.nan
    with pytest.raises(UnhazeError, match="not finite"):
        pack("bad", CONFIG, weights)

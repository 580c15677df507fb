import numpy as np
import pytest
import torch
from torch.nn import functional

from components.bundles import GRAPH
from components.inference.dehazer import DCP
from components.inference.model import Model
from components.inference.runtimes import onnx_runtime, torch_runtime
from components.metrics import psnr
from components.models.configs import FFAConfig, IPRConfig, SwiftConfig
from components.models.factory import create_network
from components.models.resizing import area_resized
from components.pixels import to_bytes, to_floats
from components.recipes import load_recipe
from tests.support.pictures import hazed, heat, photo, random_bundle, random_network

SMALL = {
    "ffa": FFAConfig(width=16, blocks=1),
    "swift": SwiftConfig(width=4, thumbnail=32),
    "decast": SwiftConfig(width=4, thumbnail=32, decast=True),
    "ipr": IPRConfig(thumbnail=32),
}


@pytest.fixture(scope="module")
def bundles():
    return {name: random_bundle(config) for name, config in SMALL.items()}


def inputs_for(config, height, width):
    return [torch.rand(2, 3 if name == "image" else 2, height, width) for name in config.inputs]


def test_ffa_net_has_the_published_size():
    parameters = list(create_network(load_recipe("carl").network).parameters())
    assert (sum(p.numel() for p in parameters), len(parameters)) == (4_455_913, 704)


def test_ipr_has_the_papers_size():
    count = sum(p.numel() for p in create_network(load_recipe("ipr").network).parameters())
    assert count == pytest.approx(6.89e6, rel=0.05)


@pytest.mark.parametrize("size", [(1, 1), (37, 50)])
@pytest.mark.parametrize("name", SMALL)
def test_networks_keep_any_size(name, size):
    assert create_network(SMALL[name])(*inputs_for(SMALL[name], *size)).shape == (2, 3, *size)


@pytest.mark.parametrize(
    "config",
    [
        *SMALL.values(),
        *(IPRConfig(thumbnail=32, **{key: False}) for key in ("msfe", "afwf", "infrared")),
    ],
)
def test_every_parameter_is_in_the_graph_as_ddp_requires(config):
    network = random_network(config)
    network(*inputs_for(config, 32, 32)).square().mean().backward()
    assert [name for name, p in network.named_parameters() if p.grad is None] == []


def test_every_parameter_of_ipr_learns():
    network = random_network(SMALL["ipr"])
    image, thermal = inputs_for(SMALL["ipr"], 32, 32)
    thermal[:, 1] = 1
    network(image, thermal).square().mean().backward()
    assert [name for name, p in network.named_parameters() if not p.grad.any()] == []


@pytest.mark.parametrize("size", [(33, 47), (90, 61)])
@pytest.mark.parametrize("name", ["ffa", "ipr"])
def test_onnx_matches_pytorch_at_other_sizes(bundles, name, size):
    inputs = [one[0].permute(1, 2, 0).numpy() for one in inputs_for(SMALL[name], *size)]
    inputs += [np.full(SMALL[name].means_shape, np.nan, "f4")] if name == "ffa" else []
    expected = torch_runtime(random_network(SMALL[name]).graph())(*inputs)[0]
    actual = onnx_runtime(bundles[name].files[GRAPH])(*inputs)[0]
    np.testing.assert_allclose(actual, expected, atol=2e-3)


@pytest.mark.parametrize("name", SMALL)
def test_users_get_what_training_computes(bundles, name):
    pixels = hazed(photo(0, 128, 128))
    thermal = np.dstack([heat(pixels), np.full((128, 128), 255, np.uint8)])
    arrays = [pixels, thermal][: len(SMALL[name].inputs)]
    tensors = [torch.from_numpy(to_floats(one)).permute(2, 0, 1)[None] for one in arrays]
    expected = random_network(SMALL[name])(*tensors)[0].permute(1, 2, 0).detach().numpy()
    result = Model.of(bundles[name]).load().restore(*arrays)
    assert psnr(result, to_bytes(expected)) > 45 > psnr(result, pixels)


def test_area_resizing_is_average_pooling_for_whole_ratios():
    planes = torch.rand(2, 3, 24, 40)
    torch.testing.assert_close(area_resized(planes, 8), functional.avg_pool2d(planes, (3, 5)))


def test_dark_channel_prior_removes_haze():
    clear = photo(1, 240, 320)
    clear[:30] = 230
    assert psnr(DCP(hazed(clear)), clear) > psnr(hazed(clear), clear) + 8

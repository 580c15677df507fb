"""Each equation of the IPRDehazeNet paper, against a plain reading of it."""

import numpy as np
import pytest
import torch
from scipy import ndimage
from torch.nn import functional

from components.losses.reconstruction import Reconstruction
from components.metrics.objectives import objective_score
from components.models.ipr.alignment import FeatureAlignment, shifted
from components.models.ipr.attention import ChannelReconstruction, SpatialReconstruction
from components.models.ipr.extraction import TextureFilter
from components.models.ipr.fusion import AdaptiveFusion, fuse
from components.models.ipr.structure import MultiScaleStructure
from tests.support.pictures import heat, photo

close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def per_plane(operator, tensor, **options):
    planes = [operator(plane, mode="nearest", **options) for plane in tensor.flatten(0, 1).numpy()]
    return torch.from_numpy(np.stack(planes)).reshape(tensor.shape)


def sobel(tensor):
    return sum(per_plane(ndimage.sobel, tensor, axis=axis).abs() for axis in (0, 1))


def test_alignment_reads_from_where_the_flow_points():
    features = torch.rand(1, 3, 6, 8)
    flow = torch.tensor([1.0, -0.5]).view(1, 2, 1, 1).expand(1, 2, 6, 8)
    expected = (features[..., 1:, 1:] + features[..., :-1, 1:]) / 2
    close(shifted(features, flow)[..., 1:, :-1], expected)


def test_alignment_starts_as_the_identity():
    visible, thermal = torch.rand(2, 1, 8, 6, 7)
    close(FeatureAlignment(8)(visible, thermal), thermal)


def test_eq1_joins_a_laplace_and_a_sobel_stream():
    block, x = TextureFilter(4), torch.rand(2, 4, 9, 7)
    streams = [block.weak(x + per_plane(ndimage.laplace, x)), block.strong(sobel(x))]
    close(block(x), x + block.project(torch.cat(streams, 1)))


def test_sru_crosses_informative_and_redundant_halves():
    unit, x = SpatialReconstruction(8), torch.randn(2, 8, 5, 5)
    unit.norm.weight.normal_()
    gamma = unit.norm.weight.abs()
    s = torch.sigmoid(unit.norm(x) * (gamma / gamma.sum()).view(1, 8, 1, 1))
    a, b = (torch.where(s > 0.5, 1, s) * x).chunk(2, 1)
    c, d = (torch.where(s > 0.5, 0, s) * x).chunk(2, 1)
    close(unit(x), torch.cat([a + d, b + c], 1))


def test_cru_blends_two_transforms_by_a_softmax():
    unit, x = ChannelReconstruction(16), torch.randn(2, 16, 5, 5)
    upper, lower = map(functional.conv2d, x.chunk(2, 1), unit.squeeze.weight.chunk(2))
    y = torch.stack(
        [unit.grouped(upper) + unit.pointwise(upper), torch.cat([unit.widen(lower), lower], 1)]
    )
    close(unit(x), (y.mean((3, 4), keepdim=True).softmax(0) * y).sum(0))


def test_eq2_carries_each_scale_into_the_next():
    module = MultiScaleStructure([8, 16, 24])
    first, second, third = (torch.rand(1, 8 * n, 32 >> n, 32 >> n) for n in (1, 2, 3))
    into_second = module.joins[0](torch.cat([functional.avg_pool2d(first, 2), second], 1))
    into_third = module.joins[1](torch.cat([functional.avg_pool2d(into_second, 2), third], 1))
    expected = [
        torch.sigmoid(conv(edab(features)))
        for (edab, conv, _), features in zip(
            module.maps, (first, into_second, into_third), strict=True
        )
    ]
    close(module([first, second, third]), expected)


def test_eq3_pools_three_heads_of_attention_across_all_scales():
    module = AdaptiveFusion([4, 4, 4])
    visible, infrared = ([torch.rand(1, 4, side, side) for side in (32, 16, 8)] for _ in range(2))
    tokens = torch.cat(
        [
            embed(functional.adaptive_avg_pool2d(torch.cat(pair, 1), 8)[0].flatten(1).T)
            for embed, *pair in zip(module.embed, visible, infrared, strict=True)
        ]
    )
    queries, keys, values = (
        part.chunk(3, 1) for part in module.query_key_value(tokens).chunk(3, 1)
    )
    heads = [
        (q @ k.T / 8**0.5).softmax(1) @ v for q, k, v in zip(queries, keys, values, strict=True)
    ]
    expected = torch.stack([part.mean(0) for part in module.output(torch.cat(heads, 1)).chunk(3)])
    close(module.weights(visible, infrared)[0], expected.sigmoid())


def test_eq4_admits_infrared_where_visible_has_no_structure():
    v, r, alpha, beta = torch.rand(4, 50)
    close(fuse(v, r, alpha, beta), (alpha * (1 - v) * r + beta * (1 - v) * (1 - r)) * r)


def test_eq5_as_printed_and_against_the_clear_image():
    (output, clear), infrared = torch.rand(2, 2, 3, 9, 8), torch.rand(2, 1, 9, 8)
    terms = Reconstruction()
    target = torch.where(clear > infrared, clear, infrared)
    edges = torch.where(sobel(clear) > sobel(infrared), sobel(clear), sobel(infrared))
    close(terms.intensity(output, clear, infrared), (output - target).abs().mean())
    close(terms.gradient(output, clear, infrared), (sobel(output) - edges).abs().mean())
    close(terms.intensity(output, clear), (output - clear).abs().mean())
    close(terms.gradient(output, clear), sobel(output - clear).mean())


def test_the_fusion_objective_prefers_a_picture_that_keeps_hot_targets():
    clear = photo(0) // 4
    thermal = np.dstack([heat(photo(1))] * 2)
    fused = np.maximum(clear, thermal[..., :1])
    for objective, better, worse in [("fusion", fused, clear), ("clear", clear, fused)]:
        scores = [objective_score(objective, one, clear, thermal) for one in (better, worse)]
        assert scores[0] > scores[1] + 3

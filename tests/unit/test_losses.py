import math

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from components.errors import UnhazeError, UsageError
from components.hub import find_weights
from components.losses.contrast import ContrastLoss, carl, divided
from components.losses.extractor import Extractor, create_extractor, read_extractor_weights
from components.recipes import load_recipe
from components.recipes.schema import LossSettings
from components.training.objective import Objective

VGG = {
    "19": ("ccPccPccccPccccPccccP", (1, 6, 11, 20, 29)),
    "16": ("ccPccPcccPcccPcccP", (1, 6, 11, 18, 25)),
}


def flat(value):
    return torch.full((2, 3, 4, 4), value)


def eq1(positive, negatives, temperature=0.5):
    near = math.exp(-positive / temperature)
    return -math.log(near / (near + sum(math.exp(-one / temperature) for one in negatives)))


class Double(nn.Module):
    def forward(self, image):
        return 2 * image


def doubling_loss():
    return ContrastLoss(Extractor([Double() for _ in range(5)]), "carl", 0.5)


def eq2(positive, negatives):
    weights = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1)
    return sum(
        weight * eq1(2**layer * positive, [2**layer * one for one in negatives])
        for layer, weight in enumerate(weights, 1)
    )


def test_eq1_for_each_sample():
    distances = torch.tensor([[0.1, 0.5, 0.9], [0.4, 0.2, 0.3]])
    usable = torch.tensor([[True, True], [False, True]])
    expected = [eq1(0.1, [0.5, 0.9]), eq1(0.4, [0.3])]
    assert carl(distances, usable, 0.5).tolist() == pytest.approx(expected, rel=1e-5)


def test_eq1_survives_large_distances_in_half_precision():
    distances = torch.tensor([[900.0, 800.0]], dtype=torch.float16)
    assert carl(distances, torch.tensor([[True]]), 0.5).item() == pytest.approx(200)


def test_divided_contrast():
    loss = divided(torch.tensor([[0.1, 0.4, 9.0]]), torch.tensor([[True, True]]))
    assert loss.item() == pytest.approx(0.25)


def test_eq2_weights_five_layers_and_drops_a_negative_that_is_almost_clear():
    loss = doubling_loss()(flat(0.3), flat(0.2), [flat(0.45), flat(0.1), flat(0.205)])
    assert loss.item() == pytest.approx(eq2(0.1, [0.15, 0.2]), rel=1e-4)


def test_eq3_to_5_and_no_gradient_reaches_the_teacher():
    student, teacher = (
        nn.Conv2d(3, 3, 1, groups=3, bias=False),
        nn.Conv2d(3, 3, 1, groups=3, bias=False),
    )
    nn.init.constant_(student.weight, 0.5)
    nn.init.constant_(teacher.weight, 0.25)
    settings = LossSettings(consistency=2, contrast={"weight": 10, "other_densities": 1})
    batch = {"clear": flat(0.2), "hazy": flat(0.6), "other0": flat(0.4), "restored0": flat(0.1)}
    terms = Objective(settings, teacher, doubling_loss(), torch.device("cpu"))(student, batch, True)
    # The student gives 0.3, and the teacher 0.1.
    contrast = eq2(0.1, [0.3, 0.1, 0.2])
    expected = {"l1": 0.1, "consistency": 0.2, "contrast": contrast, "psnr": 20}
    expected["loss"] = 0.1 + 2 * 0.2 + 10 * contrast
    assert {name: value.item() for name, value in terms.items()} == pytest.approx(
        expected, rel=1e-4
    )
    terms["loss"].backward()
    assert teacher.weight.grad is None
    assert student.weight.grad.any()


def test_the_carl_recipe_is_the_papers():
    recipe = load_recipe("carl")
    contrast = recipe.losses.contrast
    assert (recipe.losses.consistency, contrast.weight, contrast.temperature) == (1, 10, 0.5)
    assert 1 + contrast.other_densities + contrast.dcp == 5
    assert (recipe.samples.crop, recipe.optimiser.lr, recipe.optimiser.weight_decay) == (
        240,
        1e-4,
        0,
    )
    assert "vgg19" in contrast.extractor


@pytest.mark.parametrize("depth", VGG)
def test_vgg_features_are_relu1_1_to_relu5_1(depth, tmp_path):
    layers, taps = [], VGG[depth][1]
    for kind in VGG[depth][0]:
        layers += [nn.MaxPool2d(2)] if kind == "P" else [nn.Conv2d(3, 3, 3, padding=1), nn.ReLU()]
    features, image = nn.Sequential(*layers), torch.rand(1, 3, 32, 32)
    save_file(features.state_dict(prefix="features."), tmp_path / "vgg.safetensors")
    extractor = create_extractor(
        read_extractor_weights(find_weights(str(tmp_path / "vgg.safetensors")))
    )
    torch.testing.assert_close(extractor(image), [features[: tap + 1](image) for tap in taps])


def test_an_extractor_that_cannot_be_had_is_an_error(tmp_path):
    with pytest.raises(UnhazeError, match="not a file"):
        find_weights(str(tmp_path / "no such file.pth"))
    (tmp_path / "text.pth").write_text("no weights")
    with pytest.raises(UsageError, match="not a PyTorch checkpoint"):
        read_extractor_weights(tmp_path / "text.pth")
    with pytest.raises(UsageError, match="VGG-19"):
        create_extractor({"features.0.weight": torch.zeros(1, 1, 1, 1)})

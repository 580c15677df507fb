import torch

from components.training.muon import Muon, orthogonal


def test_singular_values_end_near_one():
    matrices = torch.randn(3, 40, 12, generator=torch.Generator().manual_seed(0)) * torch.arange(
        1, 13
    )
    assert (torch.linalg.svdvals(orthogonal(matrices)) - 1).abs().max() < 0.35


def test_the_update_is_pytorchs_own_on_a_flattened_kernel():
    torch.manual_seed(0)
    start = torch.randn(16, 8, 3, 3).contiguous(memory_format=torch.channels_last)
    kernel, matrix = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.flatten(1).clone())
    ours = Muon([kernel], weight_decay=0.1)
    ours.param_groups[0]["lr"] = 0.01
    theirs = torch.optim.Muon([matrix], 0.01, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        kernel.grad = torch.randn_like(kernel)
        matrix.grad = kernel.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    change = (matrix - start.flatten(1)).norm()
    assert (kernel.flatten(1) - matrix).norm() < 0.03 * change

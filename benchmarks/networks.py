"""Inference as Unhaze runs it, against the same weights in eager float32 PyTorch."""

from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.rows import Row, seconds_of, versus
from components.bundles.packing import pack
from components.inference.model import Model
from components.models.factory import create_network
from components.pixels import Bytes, resize, to_bytes, to_floats
from components.recipes import load_recipe

BATCH = 8


def run(gpu: bool) -> Iterator[Row]:
    ffa_sizes = ((240, 320), (1080, 1920) if gpu else (480, 640))
    for recipe, sizes in {
        "carl": ffa_sizes,
        "ipr": [(1024, 1024)],
        "ipr-cpu": [(1024, 1024)],
    }.items():
        for size in sizes:
            yield _compare(recipe, size, gpu)
    yield _batching(gpu)


def _compare(recipe: str, size: tuple[int, int], gpu: bool) -> Row:
    config, rng = load_recipe(recipe).network, np.random.default_rng(0)
    torch.manual_seed(0)
    network = create_network(config).eval()
    # A new network's zeroed head would make any two results agree.
    for parameter in network.parameters():
        parameter.data += 0.002 * torch.randn_like(parameter)
    dehazer = Model.of(pack(recipe, config, network.state_dict())).load("gpu" if gpu else "cpu")
    image, heat = (resize(rng.integers(90, 200, (60, 80, n), np.uint8), *size) for n in (3, 2))
    heat[..., 1] = 255
    inputs = [image, heat][: len(config.inputs)]
    device = "cuda" if gpu else "cpu"
    network.to(device)

    @torch.inference_mode()
    def eager() -> Bytes:
        planes = (torch.from_numpy(to_floats(one)).permute(2, 0, 1).contiguous() for one in inputs)
        output = network(*(one[None].to(device) for one in planes))
        return to_bytes(output[0].permute(1, 2, 0).contiguous().cpu().numpy())

    gap = np.abs(dehazer.restore(*inputs).astype(int) - eager()).max()
    repeats = 1 if recipe == "carl" and not gpu else 5
    ours, theirs = (
        seconds_of(one, repeats, warm_up=False) for one in (lambda: dehazer.restore(*inputs), eager)
    )
    return versus(
        f"`{recipe}` at {size[1]}x{size[0]}, within {gap}/255", ours, "eager fp32", theirs
    )


@torch.inference_mode()
def _batching(gpu: bool) -> Row:
    """What an endpoint could save by batching requests: only the network's share can gain."""
    config, device = load_recipe("starter").network, "cuda" if gpu else "cpu"
    graph = create_network(config).graph().to(device, memory_format=torch.channels_last)
    batch = torch.rand(BATCH, config.thumbnail, config.thumbnail, 3, device=device).permute(
        0, 3, 1, 2
    )
    weights = create_network(config).state_dict()
    dehazer = Model.of(pack("starter", config, weights)).load("gpu" if gpu else "cpu")
    thumbnail = np.zeros((config.thumbnail, config.thumbnail, 3), np.uint8)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    batched = seconds_of(lambda: graph(batch).cpu(), 30) / BATCH
    torch.set_num_threads(threads)
    alone = seconds_of(lambda: dehazer(thumbnail), 30)
    return versus(
        "the starter's network, for each request", alone, f"in batches of {BATCH}", batched
    )

"""`python -m tests.support.ddp_worker FOLDER DEVICE RANK`: one of two workers."""

import sys
from pathlib import Path

import torch

from tests.support.pictures import small_dataset
from tests.support.training import EXACT, run, tiny_recipe


def after_four_steps(folder, device):
    recipe, data = tiny_recipe("ipr-cpu", steps=4, **EXACT), small_dataset(folder)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return run(recipe, data, folder / "checkpoints", device=device).state_dict()


if __name__ == "__main__":
    folder, device, rank = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    torch.save(after_four_steps(folder / str(rank), device), folder / f"{rank}.pt")

"""`python -m tests.support.ddp_worker FOLDER RANK`: one of two workers, which saves its state."""

import sys
from pathlib import Path

import torch

from tests.support.pictures import small_dataset
from tests.support.training import WITH_CARL, run, tiny_recipe


def after_three_steps(folder):
    settings = {"optimiser.lr": 1e-4, "resources.precision": "fp32"}
    recipe = tiny_recipe("ipr-cpu", steps=3, **WITH_CARL, **settings)
    return run(recipe, small_dataset(folder), folder / "checkpoints").state_dict()


if __name__ == "__main__":
    folder, rank = Path(sys.argv[1]), int(sys.argv[2])
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    torch.save(after_three_steps(folder / str(rank)), folder / f"{rank}.pt")

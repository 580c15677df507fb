import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.support.ddp_worker import after_four_steps
from tests.support.training import momenta


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_two_workers_take_the_same_steps_as_one(tmp_path, device):
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-m", "tests.support.ddp_worker", tmp_path, device]
    root = Path(__file__).parents[2]
    workers = [subprocess.Popen([*command, rank], cwd=root, env=env) for rank in "01"]
    assert [worker.wait(120) for worker in workers] == [0, 0]
    alone, together = after_four_steps(tmp_path / "alone", device), torch.load(tmp_path / "1.pt")
    assert len(momenta(together)) == sum(tensor.numel() for tensor in together["student"].values())
    assert (momenta(alone) - momenta(together)).norm() < 1e-3 * momenta(alone).norm()
    torch.testing.assert_close(alone["student"], together["student"], atol=1e-4, rtol=0)

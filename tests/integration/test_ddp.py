import os
import subprocess
import sys
from pathlib import Path

import torch

from tests.support.ddp_worker import after_three_steps


def test_two_workers_take_the_same_steps_as_one(tmp_path):
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command, root = (
        [sys.executable, "-m", "tests.support.ddp_worker", tmp_path],
        Path(__file__).parents[2],
    )
    workers = [subprocess.Popen([*command, rank], cwd=root, env=env) for rank in "01"]
    assert [worker.wait(120) for worker in workers] == [0, 0]
    alone, together = after_three_steps(tmp_path / "alone"), torch.load(tmp_path / "1.pt")
    # Every parameter has an entry here only if it got a gradient.
    moments = [
        torch.cat(
            [
                one.get("exp_avg", one.get("momentum")).flatten()
                for optimiser in state["optimisers"]
                for one in optimiser["state"].values()
            ]
        )
        for state in (alone, together)
    ]
    assert len(moments[1]) == sum(tensor.numel() for tensor in together["student"].values())
    assert (moments[0] - moments[1]).norm() < 1e-3 * moments[0].norm()
    torch.testing.assert_close(alone["student"], together["student"], atol=1e-4, rtol=0)

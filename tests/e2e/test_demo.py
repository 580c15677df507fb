"""The whole chain, installed from the wheel, on a machine that has no network."""

import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from components.privacy import LOOPBACK_RAY, QUIET
from tests.support.commands import ROOT, Shell, call, require

UNSHARE = ["unshare", "--net", "--map-root-user"]


@pytest.fixture(scope="module")
def sealing():
    can_seal = (
        shutil.which("ip") and shutil.which("unshare") and not subprocess.call([*UNSHARE, "true"])
    )
    return lambda report: (
        [*UNSHARE, sys.executable, ROOT / "tests/support/sealed.py", report] if can_seal else []
    )


@pytest.fixture(scope="module")
def demo(installed, sealing, tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("demo"), installed)
    for decoy in ("components", "flows", "serving", "space/components", "space/flows"):
        (shell.folder / decoy).mkdir(parents=True)
        (shell.folder / decoy / "__init__.py").write_text("raise SystemExit('a decoy ran')")
    # The product must be quiet by itself, in an environment that sets none of this.
    unset = [f"-u{name}" for name in (*QUIET, *LOOPBACK_RAY, "AWS_EC2_METADATA_DISABLED")]
    shell.prefix = [*sealing(shell.folder / "contacts.json"), "env", *unset]
    shell.result = shell.json("demo", "space")
    return shell


def test_it_gains_five_decibels_through_the_endpoint(demo):
    result, fusion = demo.result, demo.result["fusion"]
    assert (result["model"], fusion["model"]) == ("demo/1", "demo-fusion/1")
    assert result["psnr"] >= result["input_psnr"] + 5
    assert fusion["psnr"] >= fusion["input_psnr"] + 3
    assert "generated" in fusion["subject"]
    assert all(Image.open(one["picture"]).width > 1000 for one in (result, fusion))


def test_it_leaves_no_process(demo):
    assert demo.processes() == []


def test_it_contacts_no_outside_address(demo, sealing, tmp_path):
    watched = require("a network namespace", sealing(tmp_path / "control.json"))
    # The watch does see a packet, sent to an address that is reserved for documentation.
    call(
        *watched,
        sys.executable,
        "-c",
        "from socket import *; socket(type=SOCK_DGRAM).sendto(b'', ('198.51.100.1', 9))",
    )
    assert "198.51.100.1:9" in json.loads((tmp_path / "control.json").read_text())
    assert json.loads((demo.folder / "contacts.json").read_text()) == []


def test_a_second_run_skips_what_is_unchanged(demo):
    again = demo.json("demo", "space")
    assert (again["trained"], again["fusion"]["trained"]) == (False, False)
    assert (again["model"], again["psnr"]) == ("demo/1", demo.result["psnr"])
    assert len(Shell(demo.folder / "space").json("data", "versions")) == 1

import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import components  # noqa: F401  (switches telemetry off before any test imports the stack)
from tests.support.commands import FOREIGN, Shell
from tests.support.pictures import write_photos

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")

# Tests use their own servers, never the developer's.
for name in FOREIGN:
    os.environ.pop(name, None)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")


@pytest.fixture(scope="session")
def real_data():
    """Public research sets in `../shared/data`. They may not be redistributed, so tests skip."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the research data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A workspace to copy, in which the data set `photos` is prepared."""
    shell = Shell(tmp_path_factory.mktemp("prepared") / "workspace")
    shell("init")
    write_photos(shell.folder / "photos", range(24))
    params = shell.folder / "params.yaml"
    params.write_text(params.read_text().replace("val: 0.1", "val: 0.25"))
    shell("data", "add", "photos", "photos")
    shell("data", "prepare")
    return shell


@pytest.fixture
def shell(prepared, tmp_path):
    return prepared.copy(tmp_path / "work space é")

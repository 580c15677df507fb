import sys
import sysconfig

import pytest

from tests.support.commands import ROOT, call


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A Python that has the wheel, and borrows only the dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    call(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    python = folder / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
    call(*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl"))
    (site,) = (folder / "env").glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(site) in call(python, "-P", "-c", "import components; print(components.__file__)")
    return python

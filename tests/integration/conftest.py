import re

import pytest

from components.models.configs import IPRConfig, SwiftConfig
from tests.support.commands import Shell, eventually
from tests.support.pictures import random_bundle
from tests.support.servers import s3_server

TOKEN = "secret"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`unhaze serve` with three models and a token."""
    shell = Shell(tmp_path_factory.mktemp("served") / "here", UNHAZE_TOKEN=TOKEN)
    random_bundle(SwiftConfig(width=4, thumbnail=32), "fast").write(shell.folder / "fast")
    random_bundle(IPRConfig(thumbnail=32), "fusion").write(shell.folder / "fusion")
    limits = ["--set", "max_megabytes=2", "--set", "max_megapixels=4", "--set", "max_replicas=1"]
    with shell.background("serve", "fast", "fusion", "dcp", "--port", 0, *limits) as server:
        shell.url = eventually(lambda: re.search(r"browser: (\S+)", server.log.read_text()))[1]
        shell.headers = {"Authorization": f"Bearer {TOKEN}"}
        yield shell
        server.terminate()
        assert server.wait(60) == 130
    assert shell.processes() == []


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as variables:
        yield variables

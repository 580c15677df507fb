"""Downloading a public set, from a git server on loopback."""

import subprocess
from dataclasses import replace

import pytest

from components.data import fetch
from components.errors import UnhazeError
from components.stack.processes import free_port, is_listening
from components.versions.git import Repository
from components.workspace import Workspace
from components.workspace.params import read_params
from tests.support.commands import eventually
from tests.support.pictures import heat, photo, save


@pytest.fixture
def mirror(tmp_path):
    folder, port = tmp_path / "host/RoadScene", free_port()
    for seed in range(3):
        save(photo(seed), folder / f"crop_LR_visible/FLIR_{seed}.jpg")
        save(heat(photo(seed)), folder / f"cropinfrared/FLIR_{seed}.jpg")
    repository = Repository(folder)
    repository.create()
    repository.commit("Pictures", ["."])
    daemon = f"{repository.run('--exec-path')}/git-daemon"
    options = [
        "--export-all",
        "--listen=127.0.0.1",
        f"--port={port}",
        f"--base-path={folder.parent}",
    ]
    with subprocess.Popen([daemon, *options]) as server:
        eventually(lambda: is_listening(f"127.0.0.1:{port}"))
        yield f"git://127.0.0.1:{port}/RoadScene", repository.resolve("HEAD")
        server.kill()


def test_only_the_published_commit_is_accepted(shell, mirror, monkeypatch):
    (url, commit), workspace = mirror, Workspace(shell.folder)
    with pytest.raises(UnhazeError, match="ab71420f8fc9"):
        fetch.fetch_and_add(workspace, "roadscene", url)
    assert list((shell.folder / "downloads").iterdir()) == []

    monkeypatch.setitem(
        fetch.DOWNLOADS, "roadscene", replace(fetch.DOWNLOADS["roadscene"], commit=commit)
    )
    found = fetch.fetch_and_add(workspace, "roadscene", url)
    assert (found.layout, len(found.scenes), found.aligned) == ("thermal", 3, True)
    assert read_params(workspace).fetch == ["roadscene"]

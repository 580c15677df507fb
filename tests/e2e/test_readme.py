"""The README's `unhaze` commands, in order, from the wheel."""

import re
import shlex

import pytest

from tests.support.clips import frames_of, write_clip
from tests.support.commands import ROOT, Shell
from tests.support.pictures import hazed, photo, save, write_photos

COMMANDS = re.findall(r"^unhaze (.+)$", (ROOT / "README.md").read_text(), re.MULTILINE)
SHORTER = {"retrain": ["--set", "train.steps=150"]}


@pytest.mark.slow
def test_the_readmes_commands_work(installed, tmp_path):
    shell = Shell(tmp_path / "here", installed)
    write_photos(shell.folder / "my-photos", range(40))
    save(hazed(photo(50)), shell.folder / "photo.jpg")
    write_clip(shell.folder / "clip.mp4", [hazed(photo(50))] * 3)
    try:
        for line in COMMANDS:
            arguments = shlex.split(line, comments=True)
            shell(*arguments, *SHORTER.get(arguments[0], []))
        assert shell.json("status")["models"] == {"swift-cpu": "1"}
    finally:
        shell("down")
    assert len(frames_of(shell.folder / "clear.mp4")) == 3
    assert shell.processes() == []

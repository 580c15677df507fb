"""One data set at one version, read straight from DVC's content-addressed store.

Objects there never change, so a later `prepare` or `checkout` can't disturb a running training.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from components.errors import UnhazeError
from components.files import fingerprint
from components.settings import parse_yaml

STAGES = ("index", "split", "register", "haze")


def object_key(md5: str) -> str:
    """Where DVC keeps an object, in a cache and in a remote alike."""
    return f"files/md5/{md5[:2]}/{md5[2:]}"


@dataclass(frozen=True)
class Snapshot:
    name: str
    # The commit that holds this state, if it has been committed.
    version: str | None
    # The hash of each stage's output folder.
    outputs: dict[str, str]
    store: Path

    @property
    def digest(self) -> str:
        """Equal for equal data, whichever commit or workspace it is in."""
        return fingerprint(self.outputs)

    def listing(self, stage: str) -> dict[str, str]:
        """The hash of each file that a stage wrote."""
        try:
            entries = json.loads(self.path_of(self.outputs[stage]).read_bytes())
        except FileNotFoundError:
            raise UnhazeError(
                f"The files of '{self.name}' are not in DVC's cache. Run `unhaze data pull`."
            ) from None
        return {entry["relpath"]: entry["md5"] for entry in entries}

    def is_whole(self) -> bool:
        return all(
            self.path_of(md5).exists()
            and all(self.path_of(one).exists() for one in self.listing(stage).values())
            for stage, md5 in self.outputs.items()
        )

    def path_of(self, md5: str) -> Path:
        return self.store / object_key(md5)


def locked_outputs(lock: str) -> dict[str, dict[str, str]]:
    """The outputs of every data set that the text of a `dvc.lock` holds in full."""
    sets: dict[str, dict[str, str]] = {}
    for title, entry in (parse_yaml(lock, "dvc.lock") or {}).get("stages", {}).items():
        stage, _, name = title.partition("@")
        if stage in STAGES:
            sets.setdefault(name, {})[stage] = entry["outs"][0]["md5"]
    return {name: outputs for name, outputs in sets.items() if len(outputs) == len(STAGES)}

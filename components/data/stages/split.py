"""Assigning whole scenes to training, validation and test, for good."""

from pathlib import PurePosixPath
from typing import Any

from components.data.duplicates import duplicate_groups
from components.data.stages.outputs import Stage
from components.files import fingerprint
from components.workspace.params import Params, SplitParams

# When copies turn out to span splits, the earliest wins: what was trained on is never scored.
SPLITS = ("train", "val", "test")
# With fewer, the gate could hardly ever be sure of a gain.
MIN_VALIDATION = 5


def assign(
    scenes: list[dict[str, Any]], settings: SplitParams, previous: dict[str, Any] | None = None
) -> dict[str, Any]:
    """`scenes` maps names to splits. `pictures` remembers each picture's, even once it is gone."""
    if previous is None or previous["settings"] != settings.model_dump():
        previous = {"scenes": {}, "pictures": {}}
    own = {scene["split"] for scene in scenes}
    shares = {name: 0 if name in own else getattr(settings, name) for name in ("val", "test")}
    pictures = [PurePosixPath(scene["clear"]).stem for scene in scenes]

    splits: dict[int, str] = {}
    newcomers: list[tuple[float, list[int]]] = []
    for group in duplicate_groups([scene["signature"] for scene in scenes]):
        held_out = {i: scenes[i]["split"] for i in group if scenes[i]["split"] in ("val", "test")}
        splits |= held_out
        free = [i for i in group if i not in held_out]
        if any(scenes[i]["split"] == "train" for i in free):
            allowed = [
                name for name in SPLITS if name == "train" or (name == "val" and shares[name])
            ]
        else:
            allowed = list(SPLITS)
        earlier = (
            {previous["pictures"].get(pictures[i]) for i in free} - {None}
            or {previous["scenes"].get(scenes[i]["name"]) for i in free} - {None}
            or set(held_out.values())
        )
        if settled := next((name for name in allowed if name in earlier), None):
            splits |= dict.fromkeys(free, settled)
        elif free:
            digest = fingerprint(settings.seed, min(pictures[i] for i in free))
            newcomers.append((int(digest, 16) / 16 ** len(digest), free))

    if "train" in own:
        shares["test"] = 0
    _place(sorted(newcomers), shares, splits)
    return {
        "settings": settings.model_dump(),
        "scenes": {scene["name"]: splits[i] for i, scene in enumerate(scenes)},
        "pictures": previous["pictures"] | {pictures[i]: splits[i] for i in sorted(splits)},
    }


def _place(
    newcomers: list[tuple[float, list[int]]], shares: dict[str, float], splits: dict[int, str]
) -> None:
    """Place each group by its lot, but leave no split of a small set empty."""
    empty = [name for name in SPLITS if shares.get(name, 1) and name not in splits.values()]
    ends = {"train": -1, "val": 0, "test": 0}
    for name in empty[: len(newcomers)]:
        splits |= dict.fromkeys(newcomers.pop(ends[name])[1], name)
    wanted = min(MIN_VALIDATION, (len(splits) + len(newcomers)) // 5) if shares["val"] else 0
    for lot, group in newcomers:
        drawn = "test" if lot < sum(shares.values()) else "train"
        splits |= dict.fromkeys(group, "val" if lot < shares["val"] else drawn)
    lacking = wanted - list(splits.values()).count("val")
    spare = [group for _, group in newcomers if splits[group[0]] == "train"]
    for group in spare[: max(0, lacking)]:
        splits |= dict.fromkeys(group, "val")


def run(stage: Stage, params: Params) -> None:
    previous = stage.manifest("split") if (stage.folder / "split.json").exists() else None
    stage.finish(assign(stage.manifest("index")["scenes"], params.split, previous))

"""What a scan finds, and how it is told to a person."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Split = Literal["train", "val", "test"]
LeftOut = list[tuple[Path, str]]

LAYOUTS = ("clear", "depth", "pairs", "thermal")
SPLITS: tuple[Split, ...] = ("train", "val", "test")
_EXAMPLES = 3


@dataclass(frozen=True)
class Scene:
    name: str  # unique in the set, NFC, and made from the clear file's relative path alone
    clear: Path  # the ground truth; for visible/infrared sets, the visible frame
    hazy: tuple[Path, ...] = ()  # every density of this scene
    depth: Path | None = None
    depth_kind: Literal["depth", "disparity"] = "depth"
    infrared: Path | None = None
    split: Split | None = None  # only when the set has its own


@dataclass(frozen=True)
class Scan:
    layout: str
    scenes: list[Scene]  # sorted by name
    aligned: bool  # the names show that the thermal frames are registered already
    left_out: LeftOut  # each file that is in no scene, and why

    def summary(self) -> str:
        partners = {
            "hazy image": sum(len(scene.hazy) for scene in self.scenes),
            "depth map": sum(scene.depth is not None for scene in self.scenes),
            "infrared frame": sum(scene.infrared is not None for scene in self.scenes),
        }
        found = " and ".join(counted(count, noun) for noun, count in partners.items() if count)
        lines = [
            f"Layout {self.layout}: {counted(len(self.scenes), 'scene')}"
            + (f" with {found}" if found else "")
            + (", already aligned." if self.aligned else ".")
        ]
        splits = Counter(scene.split for scene in self.scenes)
        if any(splits):
            sizes = [f"{splits[s]:,} {s or 'unassigned'}" for s in (*SPLITS, None) if splits[s]]
            lines.append(f"The set's own split: {', '.join(sizes)}.")
        by_reason = defaultdict(list)
        for path, reason in self.left_out:
            by_reason[reason].append(path)
        lines += [
            f"Left out {counted(len(paths), 'file')}, {reason}: {examples(paths)}"
            for reason, paths in by_reason.items()
        ]
        return "\n".join(lines)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def examples(paths: Sequence[Path]) -> str:
    shown = ", ".join("/".join(path.parts[-2:]) for path in paths[:_EXAMPLES])
    return shown + (", ..." if len(paths) > _EXAMPLES else "")

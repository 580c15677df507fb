"""Giving every file below a folder a role, and a place in which to look for its partners."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from components.data.layouts.names import (
    DEPTH_ROLES,
    PHOTO_ROLES,
    Role,
    composed,
    parse_folder,
    parse_stem,
    without_densities,
)
from components.data.layouts.result import LeftOut, Split
from components.images import SUFFIXES, find_files

Place = tuple[str, ...]

_DATA_SUFFIXES = {*SUFFIXES, ".npy", ".pfm"}
# RoadScene has each modality twice. A folder gives way when its registered twin is beside it.
_REGISTERED_TWINS = {"crop_hr_visible": "crop_lr_visible", "infrared": "cropinfrared"}


@dataclass(frozen=True)
class Folder:
    role: Role
    place: Place  # the path without role and filler words; a scene's files have the same one
    fixed: int  # how much of the place is above the role's folder, and so must agree
    split: Split | None
    prefix: str  # of its scenes' names


@dataclass(eq=False, slots=True)
class Entry:
    path: Path
    folder: Folder
    stem: str
    suffix: str
    role: Role
    hint: Role  # what the file's own name suggests; `foggy_bench` alone proves nothing
    bare: str  # the stem without that word

    @property
    def keys(self) -> tuple[str, ...]:
        """The names to pair on. The `fog` in a clear photo's name is not a word to drop."""
        agrees = self.hint is self.role or (self.hint in PHOTO_ROLES and self.role in PHOTO_ROLES)
        if agrees and self.bare != self.stem:
            return self.stem.casefold(), self.bare.casefold()
        return (self.stem.casefold(),)

    @property
    def scene_name(self) -> str:
        ends_in_role = self.hint in (Role.CLEAR, Role.VISIBLE) and self.stem.startswith(self.bare)
        return self.folder.prefix + (self.bare if ends_in_role and self.bare else self.stem)


def list_entries(root: Path) -> tuple[list[Entry], LeftOut]:
    """The files that could belong to a scene, and the others with the reason."""
    folders: dict[Place, list[Path]] = defaultdict(list)
    depth = len(root.parts)
    for path in find_files(root):
        folders[path.parts[depth:-1]].append(path)
    present = {(*parts[:-1], parts[-1].lower()) for parts in folders if parts}

    entries: list[Entry] = []
    left_out: LeftOut = []
    for parts, paths in folders.items():
        twin = _REGISTERED_TWINS.get(parts[-1].lower()) if parts else None
        if twin and (*parts[:-1], twin) in present:
            left_out += [(path, "the registered copy is used instead") for path in paths]
            continue
        for entry in _entries_in(_describe(parts), paths):
            if reason := _why_unreadable(entry):
                left_out.append((entry.path, reason))
            else:
                entries.append(entry)
    return entries, left_out


def _describe(parts: Place) -> Folder:
    names = [parse_folder(part) for part in parts]
    # A folder called just `GT` outranks `O-HAZY 2018` above it and `foggy days` below it.
    plain = [name for name in names if name.is_only_role]
    giving = plain or [name for name in names if name.role is not Role.PHOTO][-1:]
    # `hazy/rgb` is still hazy.
    telling = [name for name in giving if name.role is not Role.VISIBLE] or giving
    levels = [name.rest if name in giving else name.whole for name in names]
    above = levels[: names.index(giving[0])] if giving else levels
    return Folder(
        role=telling[-1].role if telling else Role.PHOTO,
        place=tuple(filter(None, levels)),
        fixed=sum(map(bool, above)),
        split=next((name.split for name in reversed(names) if name.split), None),
        prefix="".join(
            f"{text}/" for name in names if (text := name.rest if name in plain else name.text)
        ),
    )


def _entries_in(folder: Folder, paths: list[Path]) -> list[Entry]:
    entries = []
    for path in paths:
        stem, suffix = composed(path.stem), path.suffix.lower()
        entries.append(Entry(path, folder, stem, suffix, folder.role, *parse_stem(stem)))
    trusted = _names_tell_roles([entry for entry in entries if entry.suffix in _DATA_SUFFIXES])
    # `hazy/01_rgb` is still hazy, and `depth/01_disp` is disparity even without a neighbour.
    too_vague = (Role.PHOTO, Role.VISIBLE) if folder.role is Role.HAZY else (Role.PHOTO,)
    for entry in entries:
        refines = entry.hint in DEPTH_ROLES and folder.role in DEPTH_ROLES
        if refines or (trusted and entry.hint not in too_vague):
            entry.role = entry.hint
    return entries


def _names_tell_roles(entries: list[Entry]) -> bool:
    """Whether some neighbours differ only by a role word, as `01_hazy` and `01_GT` do."""
    hints = {entry.hint for entry in entries}
    if len(hints) < 2 or hints <= PHOTO_ROLES:
        return False
    seen: dict[str, set[Role]] = defaultdict(set)
    for entry in entries:
        seen[entry.bare.casefold()].add(entry.hint)
    return any(
        seen.get(key, set()) - {entry.hint}
        for entry in entries
        if entry.hint not in PHOTO_ROLES
        for key in _possible_scenes(entry)
    )


def _possible_scenes(entry: Entry) -> Iterator[str]:
    yield entry.bare.casefold()
    if entry.hint is Role.HAZY:
        yield from without_densities(entry.bare.casefold())


def _why_unreadable(entry: Entry) -> str | None:
    if entry.suffix in (_DATA_SUFFIXES if entry.role in DEPTH_ROLES else SUFFIXES):
        return None
    if entry.suffix == ".mat" and entry.role in DEPTH_ROLES:
        return "MATLAB depth is not read (convert it to .npy)"
    return "not an image"

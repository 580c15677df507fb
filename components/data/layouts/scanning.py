"""Deciding which layout a folder has, and building its scenes."""

import re
from collections import defaultdict
from pathlib import Path

from components.data.layouts.entries import Entry, list_entries
from components.data.layouts.matching import Matches, Photos
from components.data.layouts.names import DEPTH_ROLES, PHOTO_ROLES, Role, parse_folder, words_of
from components.data.layouts.result import (
    LAYOUTS,
    SPLITS,
    LeftOut,
    Scan,
    Scene,
    counted,
    examples,
)
from components.errors import UsageError

# What a photo needs to be a scene of each layout. When it has several, the first layout wins.
_PARTNER_ROLES = {"pairs": {Role.HAZY}, "thermal": {Role.INFRARED}, "depth": DEPTH_ROLES}
_PARTNER_NOUNS = {"pairs": Role.HAZY, "thermal": Role.INFRARED, "depth": Role.DEPTH}
_FOLDERS = {
    "clear": "a folder of clear photos",
    "depth": "clear/ and depth/ (or disparity/) with the same file names",
    "pairs": "hazy/ and clear/ with the same file names",
    "thermal": "visible/ and infrared/ with the same file names",
}
_REGISTERED_WORDS = {"aligned", "registered", "llvip", "m3fd", "msrs"}
_UNREGISTERED_WORDS = {"raw", "not", "non", "un", "mis", "unaligned", "unregistered", "misaligned"}
_MAX_ROOT_WORDS = 3  # a longer name is a description, in which `haze` may mean anything


def scan(root: Path, layout: str | None = None) -> Scan:
    """The scenes below `root`. A `layout` settles what the names alone leave open."""
    if layout not in (None, *LAYOUTS):
        raise UsageError(f"Unknown layout {layout!r}. Use one of: {', '.join(LAYOUTS)}.")
    require_folder(root)
    entries, left_out = list_entries(root)
    if not entries:
        raise UsageError(f"{root} holds no images. Give the folder that has them, unpacked.")
    photos = [entry for entry in entries if entry.role in PHOTO_ROLES]
    index = Photos(photos)
    matches = {
        name: index.match([entry for entry in entries if entry.role in roles])
        for name, roles in _PARTNER_ROLES.items()
    }
    chosen = layout or _recognise(root, entries, photos, matches)
    if chosen == "clear":
        # Without the user's word for it, a photo called `foggy_bench` is not taken to be clear.
        kept = [photo for photo in photos if layout or photo.hint in PHOTO_ROLES]
    else:
        _refuse_ambiguity(root, matches[chosen])
        partners = matches[chosen].partners
        # A photo that is called clear can do without a depth map: it gets plausible depth.
        optional = Role.CLEAR if chosen == "depth" and partners else None
        kept = [photo for photo in photos if photo in partners or photo.role is optional]
    if not kept:
        raise UsageError(
            f"{root} has no scene of layout {chosen}: it holds {_inventory(entries)}. "
            f"That layout needs {_FOLDERS[chosen]}."
        )

    names = list(_PARTNER_ROLES)
    used = {name: matches[name] for name in names[names.index(chosen) :]} if chosen in names else {}
    scenes = _scenes(kept, used, left_out)
    left_out += [item for found in used.values() for item in found.unpaired]
    left_out += _the_rest(entries, scenes, left_out, chosen)
    aligned = all(_is_registered(root, scene) for scene in scenes)
    return Scan(chosen, scenes, aligned, sorted(left_out, key=lambda item: item[0].parts))


def require_folder(path: Path) -> None:
    if not path.is_dir():
        problem = "is a file" if path.exists() else "does not exist"
        raise UsageError(f"{path} {problem}. Give a folder of images.")


def _recognise(
    root: Path, entries: list[Entry], photos: list[Entry], matches: dict[str, Matches]
) -> str:
    found = [name for name, match in matches.items() if match.partners or match.ambiguity]
    if not found:
        _require_plain_photos(root, entries)
        return "clear"
    layout, scenes = found[0], matches[found[0]].partners
    _refuse_ambiguity(root, matches[layout])
    others = {
        name: list(matches[name].partners)
        for name in found[1:]
        if matches[name].partners and scenes.keys().isdisjoint(matches[name].partners)
    }
    loose = [photo for photo in photos if photo.role is Role.PHOTO and photo not in scenes]
    if len(loose) > len(scenes):
        others["clear"] = loose
    if others:
        kinds = "; ".join(
            f"{counted(len(group), 'scene')} of layout {name}, such as {examples([group[0].path])}"
            for name, group in {layout: list(scenes), **others}.items()
        )
        raise UsageError(
            f"{root} is ambiguous: it holds {kinds}. Give one of its folders, or use --layout."
        )
    # Hazy images that all fail to pair are a mistake to report, not files to pass over.
    if layout == "depth" and matches["pairs"].unpaired and not matches["pairs"].partners:
        raise _nothing_pairs(root, entries, "pairs", otherwise=layout)
    return layout


def _require_plain_photos(root: Path, entries: list[Entry]) -> None:
    """Nothing was paired. Refuse to call the files clear photos if any names say otherwise."""
    for layout, roles in _PARTNER_ROLES.items():
        if any(entry.role in roles for entry in entries):
            raise _nothing_pairs(root, entries, layout, otherwise="clear")
    fix = "If they are clear photos, use --layout clear."
    name = root.absolute().name if root.name != ".." else root.resolve().name
    role = parse_folder(name).role
    is_undeclared = all(entry.role is Role.PHOTO for entry in entries)
    if role not in PHOTO_ROLES and is_undeclared and len(words_of(name)) <= _MAX_ROOT_WORDS:
        raise UsageError(
            f"{root} is named as if it held {role}s, with nothing to pair them with. "
            f"Give the folder that also holds their clear images. {fix}"
        )
    suspects = [entry for entry in entries if entry.hint not in PHOTO_ROLES]
    if 2 * len(suspects) > len(entries):
        raise UsageError(
            f"The files in {root} are named like {suspects[0].hint}s, with nothing to pair them "
            f"with: {examples([entry.path for entry in suspects])}. {fix}"
        )
    stems: dict[Path, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.role in PHOTO_ROLES and not entry.folder.split:
            stems[entry.path.parent].add(entry.keys[0])
    if len(stems) == 2:
        (first, these), (second, those) = stems.items()
        if 2 * len(these & those) > len(these | those):
            raise UsageError(
                f"{root} is ambiguous: {first.name}/ and {second.name}/ have the same file names, "
                f"but do not say what they hold. Call them hazy and clear, or visible and "
                f"infrared. {fix}"
            )


def _nothing_pairs(root: Path, entries: list[Entry], layout: str, otherwise: str) -> UsageError:
    return UsageError(
        f"No {_PARTNER_NOUNS[layout]} in {root} pairs with a photo: it holds "
        f"{_inventory(entries)}. Arrange them as {_FOLDERS[layout]}, or use --layout {otherwise} "
        "to leave them out."
    )


def _refuse_ambiguity(root: Path, matches: Matches) -> None:
    if matches.ambiguity:
        raise UsageError(f"{root} is ambiguous: {matches.ambiguity}. Remove or rename all but one.")


def _inventory(entries: list[Entry]) -> str:
    by_role = defaultdict(list)
    for entry in entries:
        by_role[entry.role].append(entry.path)
    return " and ".join(
        f"{counted(len(paths), role)} ({examples(paths[:1])})" for role, paths in by_role.items()
    )


def _scenes(photos: list[Entry], matches: dict[str, Matches], left_out: LeftOut) -> list[Scene]:
    """Adds to `left_out` the files that a name cannot tell apart."""

    def partners(photo: Entry, layout: str) -> list[Entry]:
        return matches[layout].partners.get(photo, []) if layout in matches else []

    def only(photo: Entry, layout: str) -> Entry | None:
        found = partners(photo, layout)
        if len(found) > 1:
            raise UsageError(
                f"{photo.path} is ambiguous: it has more than one {_PARTNER_NOUNS[layout]} "
                f"({examples([entry.path for entry in found])}). Remove or rename all but one."
            )
        return found[0] if found else None

    scenes: dict[str, Scene] = {}
    for photo in photos:
        name = photo.scene_name
        if name.casefold() in scenes:
            left_out.append((photo.path, "another photo has the same name"))
            continue
        hazy = partners(photo, "pairs")
        depth, infrared = only(photo, "depth"), only(photo, "thermal")
        splits = {entry.folder.split for entry in (photo, depth, infrared, *hazy) if entry}
        scenes[name.casefold()] = Scene(
            name=name,
            clear=photo.path,
            hazy=tuple(entry.path for entry in hazy),
            depth=depth.path if depth else None,
            depth_kind="disparity" if depth and depth.role is Role.DISPARITY else "depth",
            infrared=infrared.path if infrared else None,
            # A scene with any file held out is held out whole, so that it cannot leak.
            split=next((split for split in reversed(SPLITS) if split in splits), None),
        )
    return sorted(scenes.values(), key=lambda scene: scene.name)


def _the_rest(entries: list[Entry], scenes: list[Scene], left_out: LeftOut, layout: str) -> LeftOut:
    """Every file that is neither in a scene nor explained yet."""
    accounted: set[Path | None] = {path for path, _ in left_out}
    for scene in scenes:
        accounted.update((scene.clear, scene.depth, scene.infrared, *scene.hazy))

    def reason(entry: Entry) -> str:
        if entry.role not in PHOTO_ROLES:
            return f"{entry.role} that no scene of layout {layout} uses"
        if layout == "clear":
            return f"{entry.hint} by its name (--layout clear keeps it)"
        return f"no {_PARTNER_NOUNS[layout]} has its name"

    return [(entry.path, reason(entry)) for entry in entries if entry.path not in accounted]


def _is_registered(root: Path, scene: Scene) -> bool:
    """Only on clear evidence, since a wrong yes would train on misaligned frames."""
    if scene.infrared is None:
        return False
    folders = (scene.clear.parent.name.lower(), scene.infrared.parent.name.lower())
    if folders == ("crop_lr_visible", "cropinfrared"):
        return True
    path = "/".join((root.resolve().name, *scene.infrared.parts[len(root.parts) : -1]))
    words = set(re.findall(r"[a-z0-9]+", path.lower()))
    return bool(words & _REGISTERED_WORDS) and not words & _UNREGISTERED_WORDS

"""Pairing the images of two folders whose roles the user has already given."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from components.data.layouts.names import composed, parse_stem
from components.data.layouts.result import LeftOut
from components.data.layouts.scanning import require_folder
from components.images import find_images


def pair_by_name(first: Path, second: Path) -> tuple[list[tuple[str, Path, Path]], LeftOut]:
    """(name, first's file, second's file) for each pair, and the leftovers with their reasons.

    Files pair on their relative path without its suffix, or failing that without a role word too
    (`01_vis`, `01_ir`). The name is the first file's relative path without its suffix.
    """
    firsts, seconds = _names(first, without=second), _names(second, without=first)
    pairs: list[tuple[str, Path, Path]] = []
    left_out: LeftOut = []
    for key in (str.casefold, _without_role):
        these, those = _grouped(firsts, key), _grouped(seconds, key)
        for shared in these.keys() & those.keys():
            ours, theirs = these[shared], those[shared]
            if len(ours) == len(theirs) == 1:
                pairs.append((firsts[ours[0]], ours[0], theirs[0]))
            else:
                left_out += [(path, "more than one image has this name") for path in ours + theirs]
            for path in ours:
                del firsts[path]
            for path in theirs:
                del seconds[path]
    left_out += [(path, f"no image in {second} has its name") for path in firsts]
    left_out += [(path, f"no image in {first} has its name") for path in seconds]
    return sorted(pairs), sorted(left_out)


def _names(folder: Path, without: Path) -> dict[Path, str]:
    require_folder(folder)
    is_nested = folder in without.parents
    return {
        path: composed("/".join((*path.parts[len(folder.parts) : -1], path.stem)))
        for path in find_images(folder)
        if not (is_nested and path.is_relative_to(without))
    }


def _without_role(name: str) -> str:
    folder, _, stem = name.rpartition("/")
    return f"{folder}/{parse_stem(stem)[1]}".casefold()


def _grouped(names: dict[Path, str], key: Callable[[str], str]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path, name in names.items():
        groups[key(name)].append(path)
    return groups

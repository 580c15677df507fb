"""Listing a folder's files, without what operating systems and archivers leave among them."""

import os
from collections.abc import Iterator
from pathlib import Path

from components.images.formats import SUFFIXES
from components.images.picture import ImageError

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "lost+found"}


def find_images(folder: Path) -> list[Path]:
    """Every file below `folder` that is named like an image, sorted."""
    return [path for path in find_files(folder) if path.suffix.lower() in SUFFIXES]


def find_files(folder: Path) -> list[Path]:
    """Every visible file below `folder`, sorted. Links are followed, except back up the tree."""
    try:
        real = folder.resolve()
        return list(_walk(folder, frozenset(real.parents)))
    except OSError as error:
        raise ImageError(f"{error.filename}: cannot be listed ({error.strerror})") from error


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
            continue
        path = folder / entry.name
        # A broken link counts as a file, so that it is reported when read rather than missed.
        if path.is_dir() if entry.is_symlink() else entry.is_dir():
            yield from _walk(path, ancestors | {real})
        elif entry.is_symlink() or entry.is_file():
            yield path

"""Finding the photo that each hazy image, depth map and infrared frame belongs to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from components.data.layouts.entries import Entry, Place
from components.data.layouts.names import Role, without_densities
from components.data.layouts.result import LeftOut, examples

Index = dict[tuple[Place, str], list[Entry]]


@dataclass
class Matches:
    partners: dict[Entry, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    unpaired: LeftOut = field(default_factory=list)
    ambiguity: str | None = None  # the first case in which the names allow two answers


class Photos:
    """The photos of a set, indexed so that each look-up takes constant time."""

    def __init__(self, photos: list[Entry]) -> None:
        self._here: Index = defaultdict(list)
        self._below: Index = defaultdict(list)
        self._numbered: set[tuple[Place, str]] = set()
        for photo in photos:
            place = photo.folder.place
            for key in photo.keys:
                self._here[place, key].append(photo)
                for outer in _outer_places(photo):
                    self._below[outer, key].append(photo)
                self._numbered.update((place, shorter) for shorter in without_densities(key))

    def match(self, partners: list[Entry]) -> Matches:
        matches = Matches()
        exact = [(partner, self._named(partner, *partner.keys)) for partner in partners]
        taken = {photo for _, photos in exact for photo in photos}
        for partner, photos in exact:
            if not photos and partner.role is Role.HAZY:
                photos = self._denser(partner, taken)
            if len(photos) == 1:
                matches.partners[photos[0]].append(partner)
            elif photos:
                options = examples([photo.path for photo in photos])
                matches.ambiguity = matches.ambiguity or (
                    f"{examples([partner.path])} could belong to any of {options}"
                )
                matches.unpaired.append((partner.path, "more than one photo has its name"))
            else:
                reason = f"{partner.role} without a photo of the same name"
                matches.unpaired.append((partner.path, reason))
        return matches

    def _named(self, partner: Entry, *keys: str) -> list[Entry]:
        """Either side may have sub-folders that the other lacks, but never different ones."""
        place = partner.folder.place
        for key in keys:
            if photos := self._here.get((place, key)) or self._below.get((place, key)):
                return _likeliest(photos, key)
            for outer in _outer_places(partner):
                if photos := self._here.get((outer, key)):
                    return _likeliest(photos, key)
        return []

    def _denser(self, hazy: Entry, taken: set[Entry]) -> list[Entry]:
        """Read `1400_3` as a density of `1400`, unless such numbers tell scenes apart here.

        They do when a photo is itself called `1400_2`, or `1400` has a hazy image of its own name.
        """
        for key in hazy.keys:
            for shorter in without_densities(key):
                if photos := self._named(hazy, shorter):
                    is_a_series = (photos[0].folder.place, shorter) in self._numbered
                    return [] if is_a_series or photos[0] in taken else photos
        return []


def _outer_places(entry: Entry) -> Iterator[Place]:
    place = entry.folder.place
    return (place[:length] for length in range(len(place) - 1, entry.folder.fixed - 1, -1))


def _likeliest(photos: list[Entry], key: str) -> list[Entry]:
    """A photo that is called clear or visible outranks a stray one, and a whole name a part."""
    if len(photos) == 1:
        return photos
    declared = [photo for photo in photos if photo.role is not Role.PHOTO] or photos
    return [photo for photo in declared if photo.keys[0] == key] or declared

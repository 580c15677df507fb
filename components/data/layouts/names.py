"""What the words in folder and file names mean. To support a new data set, add its words here."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from components.data.layouts.result import Split


class Role(StrEnum):
    PHOTO = "photo"  # the names do not say
    CLEAR = "clear image"
    VISIBLE = "visible frame"
    HAZY = "hazy image"
    DEPTH = "depth map"
    DISPARITY = "disparity map"
    INFRARED = "infrared frame"
    TRANSMISSION = "transmission map"
    LABEL = "label image"
    RESULT = "dehazed result"


PHOTO_ROLES = frozenset({Role.PHOTO, Role.CLEAR, Role.VISIBLE})
DEPTH_ROLES = frozenset({Role.DEPTH, Role.DISPARITY})

_WORDS = {
    Role.CLEAR: "clear clean gt gts groundtruth hazefree target targets reference",
    Role.VISIBLE: "visible vis vi rgb",
    Role.HAZY: "hazy haze hazed fog foggy input inputs",
    Role.DEPTH: "depth depths depthmap depthmaps",
    Role.DISPARITY: "disparity disparities disp",
    Role.INFRARED: "infrared ir thermal lwir tir",
    Role.TRANSMISSION: "trans transmission transmittance",
    Role.LABEL: "label labels mask masks annotation annotations seg segmentation semantic",
    Role.RESULT: "dehazed defogged",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
# Middlebury puts `view1` beside `disp1`, and `im0` beside `disp0`.
_FILE_ROLES = _ROLES | {"view": Role.PHOTO, "im": Role.PHOTO}
_SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
# Words that do not tell one folder's scenes from another's.
_FILLER = re.compile(
    r"im(age|g)s?|photos?|pictures|frames|scenes|maps?|colou?r|originals?|data|set|png|jpe?g"
    r"|[io]ts|crop|[lh]r|aligned|registered"
)
_PHRASES = (
    (re.compile(r"\b(no|non|without) (haz[ey]|fog)\b|\b(haze|fog) ?free\b"), "hazefree"),
    (re.compile(r"\bno(haze|fog)\b|\bground truths?\b"), "groundtruth"),
    (re.compile(r"\binfra red\b"), "infrared"),
    (re.compile(r"\bcrop(?=infrared)"), "crop "),
)
_SEPARATORS = " _-."
_MARKER = re.compile(rf"(?<![^\W\d_])({'|'.join(_FILE_ROLES)})(?![^\W\d_])", re.IGNORECASE)
_DENSITY = re.compile(
    r"[ _-](\d+(\.\d+)?|light|thin|medium|moderate|dense|thick|heavy|beta|haz[ey]|fog|foggy)$"
)
_RESIDE_HAZY = re.compile(r"\d+_[\d.]+_\d\.\d+")


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter, and other systems together with it."""
    return unicodedata.normalize("NFC", name)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", composed(name))
    text = " ".join(re.findall(r"[^\W\d_]+|\d+(?:\.\d+)?", spaced.casefold()))
    for phrase, replacement in _PHRASES:
        text = phrase.sub(replacement, text)
    return text.split()


@dataclass(frozen=True)
class FolderName:
    text: str
    role: Role
    split: Split | None
    rest: str  # what is left without role and filler: `hazy_indoor_images` gives `indoor`
    whole: str  # the same with the role kept, for a folder that turns out not to give one

    @property
    def is_only_role(self) -> bool:
        return self.role is not Role.PHOTO and self.rest in ("", self.split)


def parse_folder(name: str) -> FolderName:
    all_words = words_of(name)
    words = [_SPLITS.get(word, word) for word in all_words if not _FILLER.fullmatch(word)]
    roles = [_ROLES[word] for word in words if word in _ROLES]
    rest = [word for word in words if word not in _ROLES]
    # `train_hazy` and `train2017` are splits, and `train station` is not.
    lettered = [word for word in rest if word.isalpha()]
    split = next((_SPLITS[word] for word in lettered if word in _SPLITS), None)
    return FolderName(
        text=composed(name),
        role=_combined(roles),
        split=split if roles or len(lettered) == 1 else None,
        rest=" ".join(rest),
        whole=" ".join(words),
    )


def _combined(roles: list[Role]) -> Role:
    """`gt_depth` holds depth and `hazy_rgb` hazy images, but `haze_gt` holds clear ones."""
    for weaker in (PHOTO_ROLES | {Role.HAZY}, {Role.VISIBLE}, set()):
        if stronger := [role for role in roles if role not in weaker]:
            return stronger[-1]
    return Role.PHOTO


def parse_stem(stem: str) -> tuple[Role, str]:
    """The role that a file's name hints at, and the name without that word: `01_GT` gives `01`."""
    markers = list(_MARKER.finditer(stem))
    if not markers:
        return Role.HAZY if _RESIDE_HAZY.fullmatch(stem) else Role.PHOTO, stem
    marker = markers[-1]
    before, after = stem[: marker.start()].rstrip(_SEPARATORS), stem[marker.end() :]
    role = _FILE_ROLES.get(marker[0].casefold(), Role.PHOTO)
    return role, before + after if before else after.lstrip(_SEPARATORS)


def without_densities(key: str) -> Iterator[str]:
    """`1400_2_0.8` gives `1400_2`, then `1400`. `my_photo_1` gives `my_photo`, and never `my`."""
    while (density := _DENSITY.search(key)) and density.start():
        key = key[: density.start()]
        yield key

"""Names of data sets and models, which end up in paths, commands, queries and URLs."""

import re

from components.errors import UsageError

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"


def checked_name(name: str, kind: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise UsageError(
            f"{name!r} can't name a {kind}: use up to 64 letters, digits, '-' and '_', "
            "starting with a letter or digit."
        )
    return name

"""Typed settings from YAML, with errors that name the key and suggest the nearest one."""

import difflib
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.reader import ReaderError

from components.errors import UsageError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                known = list(cls.model_fields)
                nearest = difflib.get_close_matches(str(key), known, n=1)
                hint = f"did you mean '{nearest[0]}'?" if nearest else f"use {', '.join(known)}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return values


def added(default: Any, **limits: Any) -> Any:
    """A key that format 1 lacked. It is written only when set, so stored digests still match."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def _ascending(bounds: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= bounds[0] <= bounds[1]:
        raise ValueError("a range is [low, high], with 0 <= low <= high")
    return bounds


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Share = Annotated[float, Field(ge=0, le=1)]


def parse_yaml(text: str | bytes, origin: object) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)
    except ReaderError:
        raise UsageError(f"{origin} is not UTF-8 text; save it as that.") from None
    except (YAMLError, ValueError) as error:
        lines = (line.strip() for line in str(error).splitlines())
        problem = " ".join(line for line in lines if line).replace('in "<byte string>", ', "")
        raise UsageError(f"{origin} is not valid YAML: {problem[:300]}") from None


def read_mapping(path: Path) -> dict[str, Any]:
    values = parse_yaml(path.read_bytes(), path)
    if not isinstance(values, dict):
        raise UsageError(f"{path} must hold 'key: value' settings.")
    return values


def validated[S: BaseModel](kind: type[S], values: object, origin: object) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{origin}: {key + ': ' if key else ''}{problem}") from None


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, section by section."""
    result = dict(base)
    for key, value in changes.items():
        # A section whose keys are all commented out reads as null.
        nested = isinstance(value, dict | None) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value or {}) if nested else value
    return result

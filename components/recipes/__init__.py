"""Finding a recipe by name or path, and applying `KEY=VALUE` overrides to it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from components.errors import UsageError
from components.names import checked_name
from components.recipes.schema import Recipe
from components.settings import merged, parse_yaml, read_mapping, validated

__all__ = ["Recipe", "flattened", "load_recipe", "model_name", "parse_overrides"]

BUILT_IN = Path(__file__).parent / "built_in"


def find_file(reference: str, built_in: Path, kind: str, beside: Path = Path()) -> Path:
    names = {path.stem: path for path in sorted(built_in.glob("*.yaml"))}
    path = names.get(reference, beside / reference)
    if not path.is_file():
        raise UsageError(
            f"There is no {kind} '{reference}'. Give a YAML file, or one of: {', '.join(names)}."
        )
    return path


def load_recipe(reference: str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """`overrides` maps dotted keys, such as `train.steps`, to values."""
    values = _with_bases(find_file(reference, BUILT_IN, "recipe"), ())
    for key, value in (overrides or {}).items():
        for part in reversed(key.split(".")):
            value = {part: value}
        values = _extended(values, value)
    return validated(Recipe, values, f"Recipe {reference}")


def model_name(recipe: str, name: str | None) -> str:
    return checked_name(name or Path(recipe).stem, "model (--name)")


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, such as train.steps=100, not '{assignment}'.")
        overrides[key.strip()] = parse_yaml(text, f"--set {assignment}")
    return overrides


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _with_bases(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise UsageError(f"Recipe {path} extends itself.")
    values = read_mapping(path)
    if (base := values.pop("extends", None)) is None:
        return values
    base_path = find_file(str(base), BUILT_IN, "recipe", beside=path.parent)
    return _extended(_with_bases(base_path, (*children, path.resolve())), values)


def _extended(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    match base.get("network"), changes.get("network"):
        case {"name": old}, {"name": new} if old != new:
            # One network's settings mean nothing to another.
            base = {**base, "network": {}}
    return merged(base, changes)

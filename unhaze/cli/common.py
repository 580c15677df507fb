"""Options and output that several commands share."""

import json
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from components.workspace import Workspace


class DeviceName(StrEnum):
    cpu = "cpu"
    gpu = "gpu"


Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OnDevice = Annotated[DeviceName, typer.Option(help="Where the network runs.")]
Layout = Annotated[
    str | None, typer.Option(help="clear, depth, pairs or thermal. By default it is recognised.")
]
MODEL_HELP = "NAME@champion, NAME/7, a bundle's folder, dcp or starter."


def group(summary: str = "") -> typer.Typer:
    # Plain help prints in a fraction of the time that Rich takes to import.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def here() -> Workspace:
    from components.workspace import Workspace

    return Workspace.find()


def here_with_stack() -> Workspace:
    from components.stack.record import join_stack

    join_stack(workspace := here())
    return workspace


def report(as_json: bool, value: object, text: str, *, failed: bool = False) -> None:
    print(json.dumps(value, indent=1, default=str) if as_json else text, flush=True)
    if failed:
        raise typer.Exit(1)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[*header], *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)
    return "\n".join(lines)


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

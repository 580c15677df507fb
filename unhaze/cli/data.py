"""Commands for workspaces, data sets and their versions."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unhaze.cli.common import Json, Layout, group, here, report, table

if TYPE_CHECKING:
    from components.data.layouts import Scan

top_level, app = group(), group("Data sets and their versions.")
Name = Annotated[str, typer.Argument(help="The data set's name.")]
Remote = Annotated[str | None, typer.Option(metavar="URL", help="A folder, or s3://BUCKET/PREFIX.")]


class Registration(StrEnum):
    pair = "pair"
    rig = "rig"
    aligned = "aligned"


@top_level.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(),
    remote: Remote = None,
    as_json: Json = False,
) -> None:
    """Make a workspace, or change its remote."""
    from components.workspace.create import create_workspace

    root = create_workspace(folder, remote).root
    text = f"The workspace is {root}. In it, add data with `unhaze data add NAME PATH`."
    report(as_json, {"workspace": root}, text)


@top_level.command(hidden=True)
def stage(kind: str, name: Name) -> None:
    """Run one stage of dvc.yaml."""
    if kind == "fetch":
        import_module("components.data.fetch").fetch(here(), name)
        return
    from components.data.stages.outputs import Stage
    from components.workspace.params import read_params

    with Stage(here(), name, kind) as output:
        import_module(f"components.data.stages.{kind}").run(output, read_params(output.workspace))


@app.command()
def add(
    name: Name,
    path: Annotated[Path, typer.Argument(help="Its folder, which is never changed.")],
    layout: Layout = None,
    registration: Annotated[
        Registration | None, typer.Option(help="Fit each pair, fit one rig, or fit nothing.")
    ] = None,
    calibration: Annotated[Path | None, typer.Option(help="A matrix, or point pairs.")] = None,
    as_json: Json = False,
) -> None:
    """Record where a data set's files are."""
    from components.data.sources import add_dataset

    mode = registration and registration.value
    _report_scan(as_json, name, add_dataset(here(), name, path, layout, mode, calibration))


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="roadscene, or samples.")],
    mirror: Annotated[str | None, typer.Option(metavar="URL", help="Another git host.")] = None,
    as_json: Json = False,
) -> None:
    """Download a public data set, verify it, and add it."""
    from components.data.fetch import fetch_and_add

    _report_scan(as_json, name, fetch_and_add(here(), name, mirror))


def _report_scan(as_json: bool, name: str, found: Scan) -> None:
    left_out = {str(path): reason for path, reason in found.left_out}
    facts = {"name": name, "layout": found.layout, "scenes": len(found.scenes)}
    report(as_json, facts | {"left_out": left_out}, found.summary())


@app.command()
def remove(name: Name) -> None:
    """Drop a data set. Its source files and saved versions stay."""
    from components.data.sources import remove_dataset
    from components.progress import say

    remove_dataset(here(), name)
    say(f"Removed {name}. Its source files and saved versions stay.")


@app.command()
def prepare(as_json: Json = False) -> None:
    """Take the files into a new version: index, split, register and haze."""
    from components.data import preparation
    from components.progress import say
    from components.versions.history import SHORT, History

    results = preparation.prepare(here())
    for line in (line for result in results for line in result.problems()):
        say(line)
    version = History(here()).current()
    lines = [f"{result.summary()}; see {result.contact_sheet}" for result in results]
    lines.append(
        f"Version {version[:SHORT]}" if version else "Commit dvc.lock to name the version."
    )
    facts = {"version": version, "datasets": [vars(result) for result in results]}
    report(as_json, facts, "\n".join(lines), failed=any(result.unreadable for result in results))


@app.command("list")
def list_sets(as_json: Json = False) -> None:
    """List the data sets."""
    from components.data.preparation import saved_scene_counts
    from components.workspace.params import read_params

    rows = [
        {"name": name, "layout": one.layout, "source": one.source}
        | saved_scene_counts(here(), name)
        for name, one in read_params(here()).datasets.items()
    ]
    columns = ["name", "layout", "train", "val", "test", "source"]
    text = table([*map(str.title, columns)], ([*map(row.get, columns)] for row in rows))
    report(as_json, rows, text)


@app.command()
def versions(as_json: Json = False) -> None:
    """List the data versions, newest first."""
    from components.versions.history import SHORT, History

    found = History(here()).versions()
    rows = ([v.version[:SHORT] + " *" * v.current, v.date, v.description] for v in found)
    report(as_json, [vars(v) for v in found], table(["Version", "Date", "Description"], rows))


@app.command()
def checkout(version: str, as_json: Json = False) -> None:
    """Return to a data version. Unsaved changes are never lost."""
    from components.versions.history import History

    _report_version(as_json, History(here()).checkout(version))


@app.command()
def restore(
    reference: Annotated[str, typer.Argument(metavar="RUN_OR_VERSION")],
    remote: Remote = None,
    as_json: Json = False,
) -> None:
    """Get a run's data, or a version, from the remote. With --remote, an empty folder will do."""
    from components.versions import restoring

    _report_version(as_json, restoring.restore(reference, remote))


def _report_version(as_json: bool, version: str) -> None:
    from components.versions.history import SHORT

    report(as_json, {"version": version}, f"The data is at version {version[:SHORT]}.")


@app.command()
def push() -> None:
    """Copy every version, and the history that names them, to the remote."""
    from components.versions import remote

    remote.push(here(), every_version=True)
    print(f"Pushed to {remote.settings_of(here())['url']}")


@app.command()
def pull() -> None:
    """Get the current version's files, and the list of all versions, from the remote."""
    from components.versions import remote

    remote.pull(here())
    print(f"Pulled from {remote.settings_of(here())['url']}")

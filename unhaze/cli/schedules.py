"""Commands for scheduled retraining."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from unhaze.cli import training
from unhaze.cli.common import Json, group, here_with_stack, report, table

if TYPE_CHECKING:
    from components.workspace import Workspace

app = group("Scheduled retraining, which runs while `unhaze up` does.")
Name = Annotated[str, typer.Argument(help="The schedule's name, which is its model's.")]


@contextmanager
def _with_prefect() -> Iterator[Workspace]:
    from flows.launch import prefect_session

    with prefect_session(workspace := here_with_stack()):
        yield workspace


@app.command("set")
def set_schedule(
    recipe: training.Recipe,
    data: training.Data,
    cron: Annotated[str, typer.Option(metavar="EXPR", help="Such as '0 3 * * *'.")],
    timezone: Annotated[str, typer.Option(metavar="TZ", help="Such as Europe/Oslo.")] = "UTC",
    name: training.Name = None,
    assignments: training.Assignments = None,
    workers: training.Workers = None,
    webhook: training.Webhook = None,
    as_json: Json = False,
) -> None:
    """Retrain a model on a schedule, in place of any that it had."""
    from components.recipes import BUILT_IN, find_file, model_name
    from components.stack.record import StackRecord

    overrides = training.overrides_of(assignments, workers)
    training.check_arguments(recipe, data, name, overrides, webhook)
    name, path = model_name(recipe, name), find_file(recipe, BUILT_IN, "recipe")
    recipe = recipe if path.parent == BUILT_IN else str(path.resolve())
    with _with_prefect() as workspace:
        from flows import schedules

        parameters = {"recipe": recipe, "data": data, "name": name, "overrides": overrides}
        schedules.set_schedule(workspace, name, parameters | {"webhook": webhook}, cron, timezone)
    text = f"{name} is retrained at '{cron}' ({timezone}), as the deployment retrain/{name}."
    text += "" if StackRecord.read(workspace).supervisor() else " Start it with `unhaze up`."
    report(as_json, {"name": name, "deployment": f"retrain/{name}"}, text)


@app.command("list")
def list_schedules(as_json: Json = False) -> None:
    """List the schedules."""
    with _with_prefect() as workspace:
        from flows import schedules

        found = schedules.list_schedules(workspace)
    header = ["Name", "Recipe", "Data", "Cron", "Time zone", "Paused"]
    report(as_json, found, table(header, ([*one.values()] for one in found)))


@app.command()
def pause(
    name: Name, resume: Annotated[bool, typer.Option("--resume", help="Undo a pause.")] = False
) -> None:
    """Stop a schedule from firing."""
    with _with_prefect() as workspace:
        from flows import schedules

        schedules.pause_schedule(workspace, name, paused=not resume)


@app.command()
def remove(name: Name) -> None:
    """Delete a schedule. Its models stay."""
    with _with_prefect() as workspace:
        from flows import schedules

        schedules.remove_schedule(workspace, name)

"""The command line. Each command imports what it needs as it runs, so that all start quickly."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from components.errors import UnhazeError
from unhaze.cli import data, models, pictures, runs, schedules, services, training
from unhaze.cli.common import group

SYSTEMS = {"mlflow.exceptions": "MLflow", "botocore.exceptions": "S3"}

app = group("Image dehazing, from versioned data to a live endpoint.")
for commands in (pictures, training, services):
    app.add_typer(commands.app)
app.add_typer(data.top_level)
app.add_typer(data.app, name="data")
app.add_typer(runs.app, name="runs")
app.add_typer(models.app, name="models")
app.add_typer(schedules.app, name="schedule")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("unhaze"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Pictures are spread over the cores already, and a pool for each small product only spins.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Or else a fifth of a short command goes on searching the libraries' objects for garbage.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="unhaze")
    except UnhazeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        # By name, since importing them to catch their errors would slow every command.
        if not (system := SYSTEMS.get(type(error).__module__)):
            raise
        sys.exit(f"Error: {system}: {str(error).splitlines()[0]}")

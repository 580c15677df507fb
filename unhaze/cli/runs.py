"""Commands that show training runs."""

from typing import Annotated

import typer

from unhaze.cli.common import Json, group, report, table

app = group("Training runs.")


@app.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(min=1, help="At most this many.")] = 50,
    as_json: Json = False,
) -> None:
    """List the runs, newest first."""
    from itertools import islice

    from components.tracking.overview import facts_of
    from components.tracking.runs import search_runs
    from components.tracking.store import open_store
    from components.versions.history import SHORT

    runs = [facts_of(run) for run in islice(search_runs(open_store(None)), limit)]
    rows = (
        [
            *(run[key] for key in ("name", "status", "started", "data")),
            run["data_version"][:SHORT],
            next((score for key, score in run["metrics"].items() if key.startswith("best/")), None),
            run["gate"],
        ]
        for run in runs
    )
    header = ["Run", "Status", "Started", "Data", "Version", "Validation dB", "Gate"]
    report(as_json, runs, table(header, rows))


@app.command()
def compare(
    references: Annotated[list[str], typer.Argument(metavar="RUN...", help="Names or ids.")],
    as_json: Json = False,
) -> None:
    """Show the settings, data, code and scores in which runs differ."""
    from components.tracking.overview import differences
    from components.tracking.runs import find_run
    from components.tracking.store import open_store

    store = open_store(None)
    runs = [find_run(store, reference) for reference in references]
    names, rows = [run.info.run_name for run in runs], differences(runs)
    text = table(["", *names], ([key, *values] for key, values in rows.items()))
    report(as_json, {"runs": names, "differences": rows}, text)

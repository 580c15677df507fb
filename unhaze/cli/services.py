"""Commands that run servers."""

from typing import Annotated

import typer

from unhaze.cli.common import MODEL_HELP, Json, group, here, report, table
from unhaze.cli.training import Assignments

app = group()
Host = Annotated[
    str, typer.Option(help="Where the endpoint listens. Off loopback, set UNHAZE_TOKEN.")
]


@app.command()
def serve(
    references: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODEL_HELP)],
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    assignments: Assignments = None,
) -> None:
    """Serve models over HTTP until Ctrl-C; with RAY_ADDRESS, deploy them there and return."""
    import signal

    from components.catalogue import find_model
    from components.errors import UsageError
    from components.recipes import parse_overrides
    from components.stack.ray_cluster import named_cluster
    from components.workspace import Workspace
    from serving.endpoint import open_endpoint
    from serving.settings import serving_settings

    settings = serving_settings(Workspace.around(), parse_overrides(assignments or []))
    models = {model.name: model for model in map(find_model, references)}
    if len(models) < len(references):
        raise UsageError("Two of these models have the same name, and so the same URL.")
    with open_endpoint(settings, host, port) as endpoint:
        endpoint.serve(models, front=True)
        for name in models:
            print(f"POST {endpoint.url}/v1/models/{name}/dehaze")
        print(f"Try it in a browser: {endpoint.url}", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        while not named_cluster():
            signal.pause()


@app.command()
def up(
    host: Host = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, help="The endpoint's, if free. [default: 8000]", show_default=False
        ),
    ] = 0,
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Stay in front, under systemd or in a container.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Start MLflow, Prefect, Ray and the champions' endpoint in the background."""
    from components.progress import say
    from components.stack.control import bring_up
    from serving.client import require_token
    from serving.settings import serving_settings

    require_token(host)
    serving_settings(here())
    say("Starting the stack")
    if foreground:
        from flows.supervisor import supervise

        supervise(here(), host, port)
        return
    addresses = bring_up(
        here(), "unhaze", "up", "--foreground", f"--host={host}", f"--port={port}"
    ).addresses
    report(as_json, addresses, table(["Service", "Address"], addresses.items()))


@app.command()
def status(as_json: Json = False) -> None:
    """Show which services answer, and which models are served."""
    from contextlib import suppress

    from components.errors import UnhazeError
    from components.stack.control import health
    from components.stack.record import StackRecord, join_stack
    from serving.client import Client

    record = StackRecord.read(here())
    if not (record.supervisor() and record.ready):
        state = "starting" if record.supervisor() else "down. Start it with `unhaze up`"
        report(as_json, {"running": False, "services": {}, "models": {}}, f"The stack is {state}.")
        return
    join_stack(here())
    services, models = health(record), {}
    with suppress(UnhazeError), Client(record.addresses["endpoint"]) as client:
        models = {model["name"]: model["version"] for model in client.models()}
    rows = [[name, "up" if one["up"] else "DOWN", one["address"]] for name, one in services.items()]
    route = f"{record.addresses['endpoint']}/v1/models/{{}}/dehaze"
    rows += [[f"{name}/{number}", "served", route.format(name)] for name, number in models.items()]
    facts = {"running": True, "pid": record.pid, "services": services, "models": models}
    failed = not all(one["up"] for one in services.values())
    report(as_json, facts, table(["Service", "State", "Address"], rows), failed=failed)


@app.command()
def down(as_json: Json = False) -> None:
    """End what `up` started, and nothing else."""
    from components.stack.control import take_down

    ended = take_down(here())
    report(as_json, {"stopped": ended}, "The stack is down." if ended else "No stack was running.")


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check this machine, the workspace and the servers that the environment names."""
    from unhaze.doctor import examine

    findings = examine()
    rows = ([one.check, "ok" if one.ok else "FAILED", one.detail] for one in findings)
    text, failed = table(["Check", "Result", "Detail"], rows), not all(one.ok for one in findings)
    report(as_json, [vars(one) for one in findings], text, failed=failed)

"""Commands that run servers."""

from typing import Annotated

import typer

from unhaze.cli.common import MODEL_HELP, group
from unhaze.cli.training import Assignments

app = group()


@app.command()
def serve(
    references: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODEL_HELP)],
    host: Annotated[str, typer.Option(help="Any but loopback needs UNHAZE_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    assignments: Assignments = None,
) -> None:
    """Serve models over HTTP until Ctrl-C."""
    import signal

    from components.catalogue import find_model
    from components.errors import UsageError
    from components.recipes import parse_overrides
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
        while True:
            signal.pause()

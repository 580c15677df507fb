"""Commands for registered models."""

from typing import Annotated, Any

import typer

from unhaze.cli.common import MODEL_HELP, Json, group, report, table

app = group("Registered models.")
Model = Annotated[str, typer.Argument(help=MODEL_HELP)]


@app.command("list")
def list_models(as_json: Json = False) -> None:
    """List every version, with its aliases and the gate's decision."""
    from components.tracking.registry import DECISION_TAG, REASON_TAG, Registry
    from components.workspace import Workspace

    registry = Registry(Workspace.around())
    found: list[dict[str, Any]] = []
    for name in registry.names():
        aliases = registry.aliases(name)
        found += [
            {
                "name": name,
                "version": version.number,
                "aliases": sorted(key for key in aliases if aliases[key] == version.number),
                "run_id": version.run_id,
                "decision": version.tags.get(DECISION_TAG),
                "reason": version.tags.get(REASON_TAG),
            }
            for version in registry.versions(name)
        ]
    rows = (
        [f"{v['name']}/{v['version']}", ", ".join(v["aliases"]), v["decision"], v["reason"]]
        for v in found
    )
    report(as_json, found, table(["Model", "Aliases", "Decision", "Reason"], rows))


@app.command()
def show(model: Model, as_json: Json = False) -> None:
    """Show a model's network, metrics, data and recipe."""
    from components.catalogue import find_model
    from components.recipes import flattened

    facts = find_model(model).describe()
    report(as_json, facts, table(["Key", "Value"], flattened(facts).items()))

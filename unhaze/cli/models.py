"""Commands for registered models."""

from pathlib import Path
from typing import Annotated, Any

import typer

from unhaze.cli.common import MODEL_HELP, Json, group, here, here_with_stack, report, table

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


@app.command()
def promote(
    model: Annotated[str, typer.Argument(help="NAME/7 or NAME@challenger.")],
    data: Annotated[
        str | None, typer.Option(help="Judge on this set, not the model's own.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Skip the gate.")] = False,
    as_json: Json = False,
) -> None:
    """Make a version the champion, if it passes the gate and answers a request."""
    from components.catalogue import registered
    from components.tracking.registry import Registry
    from serving.governance import promote_by_hand

    registry = Registry(here())
    version = registry.find(*registered(model))
    decision = promote_by_hand(here_with_stack(), registry, version, data, force=force)
    verdict = "the champion" if decision.promote else "not promoted"
    facts = {"name": version.name, "version": version.number, "promoted": decision.promote}
    report(as_json, facts | {"gate": vars(decision)}, f"{version} is {verdict}: {decision.reason}.")


@app.command()
def rollback(name: str, as_json: Json = False) -> None:
    """Return to the champion before this one."""
    from components.tracking.registry import Registry
    from serving.governance import roll_back

    version = roll_back(here_with_stack(), Registry(here()), name.removesuffix("@champion"))
    report(
        as_json, {"name": version.name, "version": version.number}, f"{version} is the champion."
    )


@app.command("import")
def import_model(
    path: Annotated[Path, typer.Argument(exists=True, help="An FFA-Net checkpoint, or a bundle.")],
    name: Annotated[str | None, typer.Option(help="By default, the file's.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a bundle, and register nothing.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Register a model that was trained elsewhere, as the challenger."""
    from components.bundles import exchange
    from components.recipes import model_name
    from components.tracking.registry import Registry

    name = model_name(str(path), name)
    if output:
        exchange.check_vacant(output)
        exchange.import_model(path, name).write(output)
        report(as_json, {"name": name, "bundle": output}, f"Wrote the bundle {output}")
        return
    registry = Registry(here())
    version = registry.adopt(name, exchange.import_model(path, name), path)
    facts = {"name": name, "version": version.number, "bundle": registry.bundle_folder(version)}
    report(as_json, facts, f"{version} is the challenger.")


@app.command()
def export(
    model: Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")],
    as_json: Json = False,
) -> None:
    """Write a model as a bundle with ONNX and safetensors, and check them against PyTorch."""
    from components.bundles.exchange import export_model
    from components.catalogue import find_model
    from components.errors import UsageError

    if (bundle := find_model(model).bundle) is None:
        raise UsageError(f"{model} is no network, so it has nothing to export.")
    difference = export_model(bundle, output)
    text = f"Wrote {output}. ONNX is within {difference:.1e} of PyTorch."
    report(as_json, {"bundle": output, "max_difference": difference}, text)

"""Commands that train."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unhaze.cli.common import Json, group, here, here_with_stack, report, table

if TYPE_CHECKING:
    from components.tracking.registry import Registry, Version

app = group()
Recipe = Annotated[str, typer.Argument(help="A YAML file, or a built-in such as swift-cpu.")]
Data = Annotated[str, typer.Option(metavar="NAME", help="The data set.")]
Name = Annotated[str | None, typer.Option(help="The model's name. By default, the recipe's.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Such as train.steps=500.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Training processes; one for each GPU.")]
Webhook = Annotated[
    str | None, typer.Option(metavar="URL", help="Gets a POST on a promotion or a failure.")
]


def overrides_of(assignments: list[str] | None, workers: int | None) -> dict[str, Any]:
    from components.recipes import parse_overrides

    return parse_overrides(assignments or []) | ({"resources.workers": workers} if workers else {})


def check_arguments(
    recipe: str, data: str, name: str | None, overrides: dict[str, Any], webhook: str | None = None
) -> None:
    """A mistake is reported at once, and not after the servers have started."""
    from components.recipes import load_recipe, model_name
    from components.workspace.params import read_params
    from serving.client import checked_url

    if webhook:
        checked_url(webhook)
    load_recipe(recipe, overrides)
    model_name(recipe, name)
    read_params(here()).dataset(data)


@app.command()
def train(
    recipe: Recipe,
    data: Data,
    name: Name = None,
    assignments: Assignments = None,
    workers: Workers = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    as_json: Json = False,
) -> None:
    """Train a model, and register it as the challenger."""
    workspace, overrides = here_with_stack(), overrides_of(assignments, workers)
    check_arguments(recipe, data, name, overrides)
    from components.tracking.registry import Registry
    from components.training import launch

    registry = Registry(workspace)
    plan = launch.plan_training(workspace, recipe, data, name, overrides, refresh=not resume)
    version = (launch.resume if resume else launch.train_anew)(workspace, registry, plan)
    facts = _facts(registry, version)
    report(as_json, facts, f"{version} is the challenger. Its bundle is {facts['bundle']}")


@app.command()
def retrain(
    recipe: Recipe,
    data: Data,
    name: Name = None,
    assignments: Assignments = None,
    workers: Workers = None,
    webhook: Webhook = None,
    as_json: Json = False,
) -> None:
    """Prepare, train, compare with the champion, deploy and promote."""
    workspace, overrides = here_with_stack(), overrides_of(assignments, workers)
    check_arguments(recipe, data, name, overrides, webhook)
    from flows.launch import prefect_session

    with prefect_session(workspace):
        from flows.retrain import retrain as flow

        outcome = flow(str(workspace.root), recipe, data, name, overrides, webhook)
    from components.tracking.registry import Registry
    from serving.endpoint import lasting_url

    decision, champion, url = outcome.decision, outcome.champion, lasting_url()
    facts = _facts(Registry(workspace), outcome.version) | {
        "trained": outcome.trained,
        "promoted": bool(decision and decision.promote),
        "gate": decision and vars(decision),
        "champion": champion and champion.number,
        "endpoint": champion and url and f"{url}/v1/models/{champion.name}/dehaze",
    }
    lines = [outcome.summary()]
    if champion:
        serve = f"Serve it with: unhaze serve {champion.name}@champion"
        lines.append(f"It answers at {facts['endpoint']}" if url else serve)
    report(as_json, facts, "\n".join(lines))


@app.command()
def sweep(
    reference: Annotated[
        str,
        typer.Argument(metavar="SWEEP", help="A YAML file, or a built-in such as ipr-ablation."),
    ],
    data: Data,
    recipe: Annotated[str | None, typer.Option(help="Vary this one, not the sweep's own.")] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Runs of each variant.")] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Train variants of a recipe as MLflow runs, and compare them on the test split."""
    from components.recipes.sweeps import load_sweep
    from components.training.sweep import run_sweep

    changes = {key: value for key, value in {"recipe": recipe, "seeds": seeds}.items() if value}
    plan, name = load_sweep(reference).model_copy(update=changes), Path(reference).stem
    results = run_sweep(here_with_stack(), name, plan, data, overrides_of(assignments, workers))
    columns = {"psnr": "PSNR", "ssim": "SSIM", "spread": "Spread", "clear_psnr": "Clear photos"}
    rows = (
        [one["variant"], *map(one["mean"].get, columns), one["deviation"].get("psnr")]
        for one in results
    )
    report(as_json, results, table(["Variant", *columns.values(), "PSNR deviation"], rows))


def _facts(registry: Registry, version: Version) -> dict[str, Any]:
    bundle = registry.load(version).bundle
    assert bundle
    return {
        "name": version.name,
        "version": version.number,
        "run_id": version.run_id,
        "bundle": registry.bundle_folder(version),
        "weights_sha256": bundle.weights_sha256,
        "metrics": bundle.description.metrics,
        "data_version": bundle.description.data.get("version"),
    }


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("unhaze-demo"),
    as_json: Json = False,
) -> None:
    """Run the whole chain on sample photos, offline, in minutes."""
    from unhaze.demo import next_steps, run_demo

    result = run_demo(folder)
    report(as_json, result, next_steps(result))

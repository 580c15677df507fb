"""Commands that work on pictures, and need no workspace."""

from pathlib import Path
from typing import Annotated, Any

import typer

from unhaze.cli.common import MODEL_HELP, DeviceName, Json, Layout, OnDevice, group, report, table

app = group()
Output = Annotated[Path, typer.Option("--output", "-o", help="Where the results go.")]


@app.command()
def predict(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Files or folders.")],
    output: Output,
    model: Annotated[str | None, typer.Option(help=f"{MODEL_HELP} [default: starter]")] = None,
    endpoint: Annotated[str | None, typer.Option(help="Send the pictures to this URL.")] = None,
    ir: Annotated[
        Path | None, typer.Option(help="The thermal frame or clip, or a folder of frames.")
    ] = None,
    strength: Annotated[float, typer.Option(help="From 0, no change, to 2.")] = 1,
    device: OnDevice = DeviceName.cpu,
    as_json: Json = False,
) -> None:
    """Dehaze pictures and video clips."""
    from components.tuning import tune_for_pictures
    from unhaze import api

    tune_for_pictures()
    if endpoint:
        from components.inference.jobs import plan
        from serving.client import dehaze_remotely

        result = dehaze_remotely(plan(inputs, output, ir), endpoint, model, strength)
    else:
        result = api.predict(
            inputs,
            output,
            model or api.DEFAULT_MODEL,
            infrared=ir,
            device=device.value,
            strength=strength,
        )
    text = f"Dehazed {len(result.written)} into {output}"
    text += f"; {len(result.failed)} failed" if result.failed else ""
    report(as_json, vars(result), text, failed=bool(result.failed))


@app.command()
def evaluate(
    model: Annotated[str, typer.Argument(help=MODEL_HELP)],
    data: Annotated[str, typer.Argument(help="A data set's name, or a folder.")],
    page: Annotated[
        Path | None, typer.Option("--report", metavar="DIR", help="Write an HTML report here.")
    ] = None,
    fid: Annotated[bool, typer.Option("--fid", help="Add FID; downloads Inception-v3.")] = False,
    layout: Layout = None,
    device: OnDevice = DeviceName.cpu,
    as_json: Json = False,
) -> None:
    """Score a model on pictures whose ground truth is known."""
    from unhaze import api

    result = api.evaluate(model, data, report=page, fid=fid, layout=layout, device=device.value)
    report(as_json, result, _scores(result), failed=bool(result["failed"]))


def _scores(result: dict[str, Any]) -> str:
    levels = (result["levels"] if len(result["levels"]) > 1 else {}) | {"all": result}
    rows = [
        [
            name,
            level["count"],
            *(level["model"][key] for key in ("psnr", "ssim", "mse")),
            *(level["input"][key] for key in ("psnr", "ssim")),
        ]
        for name, level in levels.items()
    ]
    lines = [
        table(["Haze", "Images", "PSNR", "SSIM", "MSE", "Input PSNR", "Input SSIM"], rows),
        f"{result['name']}/{result['version']}: {result['parameters']:,} parameters, "
        f"{1000 * result['seconds_per_image']:.1f} ms an image",
    ]
    if result["objective"] == "fusion":
        after, before = result["model"]["score"], result["input"]["score"]
        lines.append(f"Its own objective, fusion: {after:.2f} dB (input {before:.2f})")
    if result.get("fid") is not None:
        lines.append(f"FID {result['fid']:.1f}")
    return "\n".join(filter(None, [*lines, *map(result.get, ("fid_note", "protocol", "report"))]))


@app.command()
def align(
    visible: Annotated[Path, typer.Argument(help="A file or a folder.")],
    infrared: Annotated[Path, typer.Argument(help="A file, or a folder with the same names.")],
    output: Output,
    rig: Annotated[bool, typer.Option("--rig", help="Fit once, for a fixed rig.")] = False,
    calibration: Annotated[Path | None, typer.Option(help="A matrix, or point pairs.")] = None,
    as_json: Json = False,
) -> None:
    """Register thermal frames to visible ones."""
    from components.progress import say
    from components.registration import TRUSTED, batch

    result = batch.align(visible, infrared, output, rig=rig, calibration=calibration)
    doubtful = [
        n for n, fit in result.fits.items() if fit.matrix is not None and fit.confidence < TRUSTED
    ]
    for line in [
        *(f"Left out {path}: {reason}" for path, reason in result.unpaired),
        *(f"Refused {name}: no fit that can be trusted" for name in result.refused),
        *(f"Doubtful {name}: the frames don't confirm the rig's matrix" for name in doubtful),
        *result.failures,
    ]:
        say(line)
    fits = {name: fit.as_json() for name, fit in result.fits.items()}
    aligned, total = len(fits) - len(result.refused), len(fits) + len(result.failures)
    doubts = f", {len(doubtful)} of them doubtfully" if doubtful else ""
    text = (
        f"Aligned {aligned} of {total} pairs{doubts}. Check the pictures in {output / 'overlays'}."
    )
    report(as_json, fits, text, failed=aligned < total)

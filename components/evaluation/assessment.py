"""A whole evaluation as users ask for it: the scores, and on request FID and a report."""

from pathlib import Path
from typing import Any

from components.errors import UsageError
from components.evaluation.cases import cases_of
from components.evaluation.scoring import evaluate
from components.inference.model import Device, Model


def assess(
    model: Model, data: str, report: Path | None, fid: bool, layout: str | None, device: Device
) -> dict[str, Any]:
    facts, features = model.describe(), None
    if fid:
        from components.metrics.fid import FID

        features = FID()
    with cases_of(data, layout) as (cases, failed):
        if "infrared" in facts["inputs"] and not any(case.thermal for case in cases):
            raise UsageError(f"This model needs infrared frames, and {data} has none.")
        evaluation = evaluate(
            model, cases, device=device, observe=features.add if features else None
        )
        evaluation.failed |= failed
        summary = {key: facts[key] for key in ("name", "version", "parameters")}
        summary |= {"objective": model.objective} | evaluation.summary()
        summary |= features.summary() if features else {}
        if report:
            from components.evaluation.report import write_report

            page = write_report(report, model, data, cases, evaluation, summary, device)
            summary["report"] = str(page)
            _log_report(model, Path(data).resolve().name, page)
    return summary


def _log_report(model: Model, data: str, page: Path) -> None:
    if model.run_id:
        from components.tracking.runs import TrackedRun
        from components.tracking.store import open_store

        run = TrackedRun(open_store(None), model.run_id)
        run.log_file(f"report-{data}.html", page.read_bytes())

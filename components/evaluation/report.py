"""One self-contained HTML page about a model on a set of pictures."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from components.data.dataset import Case, clear_cases
from components.evaluation.pictures import before_and_after
from components.evaluation.scoring import Evaluation, Score, evaluate
from components.files import write_bytes
from components.images import encode
from components.inference.model import DCP_MODEL, Device, Model

PAGE = "report.html"
PICTURED = 4


def write_report(
    folder: Path,
    model: Model,
    data: str,
    cases: list[Case],
    evaluation: Evaluation,
    summary: dict[str, Any],
    device: Device,
) -> Path:
    dehazer, baseline = model.load(device), evaluate(DCP_MODEL, cases)
    scored = clear_cases([score.case for score in evaluation.scores])
    ranked = sorted(evaluation.scores, key=lambda score: score.model.score - score.input.score)

    def pictured(scores: list[Score]) -> str:
        picture = before_and_after(dehazer, [score.case for score in scores[:PICTURED]])
        return base64.b64encode(encode(picture, "JPEG")).decode()

    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    page = templates.get_template(PAGE).render(
        data=data,
        summary=summary,
        facts=model.describe(),
        dcp=baseline.summary(),
        dcp_scores={score.case: score.model for score in baseline.scores},
        scores=ranked,
        harm=[evaluate(one, scored, device=device).summary() for one in (model, DCP_MODEL)],
        best=pictured(ranked[::-1]),
        worst=pictured(ranked),
    )
    write_bytes(folder / PAGE, page.encode())
    return folder / PAGE

"""One picture that shows what a data set holds, and what its haze looks like."""

from itertools import groupby
from pathlib import Path

from components.data.dataset import GIVEN
from components.data.loading import load_dataset
from components.images import Picture, read, write
from components.images.sheets import Cell, sheet
from components.pixels import shrink
from components.versions.snapshot import Snapshot

SCENES, GIVEN_COLUMNS, CELL_SIDE = 8, 4, 280


def write_contact_sheet(snapshot: Snapshot, path: Path) -> None:
    """Held-out scenes, one a row. It is drawn again only when the data has changed."""
    drawn_from = path.with_name(f".{path.stem}.digest")
    if path.exists() and drawn_from.exists() and drawn_from.read_text() == snapshot.digest:
        return
    data = load_dataset(snapshot)
    rows: list[list[Cell]] = []
    for scene, group in groupby(data.val + data.test, key=lambda case: case.scene):
        cases = list(group)
        cases = cases[:GIVEN_COLUMNS] if cases[0].level == GIVEN else cases
        arrays = [case.load(CELL_SIDE) for case in cases]
        row = [(scene, arrays[0].clear)]
        if (thermal := arrays[0].thermal) is not None:
            row.append(("thermal", thermal[..., [0, 0, 0]]))
        rows.append(row + [(c.level, a.hazy) for c, a in zip(cases, arrays, strict=True)])
        if len(rows) == SCENES:
            break
    if not rows:
        rows = [
            [(one.scene, shrink(read(one.clear).pixels, CELL_SIDE))] for one in data.train[:SCENES]
        ]
    if rows:
        write(Picture(sheet(rows, CELL_SIDE)), path)
        drawn_from.write_text(snapshot.digest)

"""Recording in `params.yaml` where a data set's files are."""

from functools import cache
from pathlib import Path
from typing import Any

from components.data.layouts import Scan, scan
from components.errors import UsageError
from components.haze.settings import HazeSettings
from components.names import checked_name
from components.registration import read_calibration
from components.settings import read_mapping
from components.workspace import PREPARED, TEMPLATE, Workspace
from components.workspace.params import editing_params, read_params

# Thermal pays where the visible camera is nearly blind, so such sets get denser haze as well as
# the infrared paper's fog.
THERMAL_HAZE = {
    "airlight": [0.6, 1.0],
    "patchy_share": 0.25,
    "levels": {
        "light": {"density": [0.3, 1.2], "weight": 0.7},
        "medium": {"density": [1.2, 3.0]},
        "dense": {"density": [3.0, 5.5]},
        "ground": {"model": "ground", "density": [2.0, 6.0], "weight": 1.5},
        "fog": {"model": "fog", "density": [0.4, 0.9], "weight": 2},
    },
}


@cache
def default_haze(layout: str) -> HazeSettings:
    """What a new workspace gives a set of this layout."""
    values = read_mapping(TEMPLATE / "params.yaml")["haze"]
    return HazeSettings(**values | (THERMAL_HAZE if layout == "thermal" else {}))


def add_dataset(
    workspace: Workspace,
    name: str,
    path: Path,
    layout: str | None = None,
    registration: str | None = None,
    calibration: Path | None = None,
) -> Scan:
    """Adding a name again points it at `path`, and keeps its own haze settings."""
    checked_name(name, "data set")
    source = path.expanduser().resolve()
    if workspace.root.is_relative_to(source) or source.is_relative_to(workspace.root / PREPARED):
        raise UsageError(f"{source} holds files that Unhaze writes; name the images' own folder.")
    found = scan(source, layout)
    thermal = found.layout == "thermal"
    if (registration or calibration) and not thermal:
        raise UsageError(f"{source} has no thermal frames, so there is nothing to register.")
    if registration and calibration:
        raise UsageError("Give --registration or --calibration, not both.")
    inside = source.is_relative_to(workspace.root)
    entry: dict[str, Any] = {
        "source": str(source.relative_to(workspace.root) if inside else source),
        "layout": found.layout,
        "registration": None,
        "haze": THERMAL_HAZE if thermal else {},
    }
    if calibration:
        entry["registration"] = read_calibration(calibration).tolist()
    elif thermal:
        entry["registration"] = registration or ("aligned" if found.aligned else "pair")
    with editing_params(workspace) as params:
        if (old := params["datasets"].get(name)) and old["layout"] == found.layout:
            entry["haze"] = old["haze"]
            if not (registration or calibration):
                entry["registration"] = old["registration"]
        params["datasets"][name] = entry
    return found


def remove_dataset(workspace: Workspace, name: str) -> None:
    """Its source folder and its saved versions stay as they are."""
    read_params(workspace).dataset(name)
    with editing_params(workspace) as params:
        del params["datasets"][name]

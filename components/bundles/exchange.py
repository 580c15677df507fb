"""Published FFA-Net checkpoints in; ONNX and safetensors out."""

import re
from pathlib import Path

from components.bundles import DESCRIPTION, Bundle
from components.bundles.packing import pack, whole_graph
from components.errors import UsageError
from components.files import write_bytes
from components.models.configs import FFAConfig
from components.models.pickled import read_pickled_weights

WHOLE_GRAPH = "model.onnx"
RENAMES = {
    r"^module\.": "",
    r"^pre\.0": "stem",
    r"^post": "head",
    r"^ca\.1": "group_gate.0",
    r"^ca\.3": "group_gate.2",
    r"calayer\.ca": "channel_gate",
    r"palayer\.pa": "pixel_gate",
    r"^g1\.gp": "groups.0",
    r"^g2\.gp": "groups.1",
    r"^g3\.gp": "groups.2",
}


def import_model(path: Path, name: str) -> Bundle:
    """A bundle's folder, or an FFA-Net checkpoint, whose pickle is never allowed to run code."""
    if path.is_dir():
        bundle = Bundle.read(path)
        renamed = bundle.description.model_copy(update={"name": name}).model_dump_json(indent=1)
        return Bundle(bundle.files | {DESCRIPTION: renamed.encode()})
    weights = {_renamed(key): tensor for key, tensor in read_pickled_weights(path).items()}
    try:
        blocks = sum(bool(re.fullmatch(r"groups\.0\.\d+\.conv1\.weight", key)) for key in weights)
        config = FFAConfig(width=len(weights["stem.weight"]), blocks=blocks, skip="normalised")
        return pack(name, config, weights)
    except (KeyError, RuntimeError, ValueError, AttributeError):
        raise UsageError(f"{path} does not hold FFA-Net's weights.") from None


def export_model(bundle: Bundle, folder: Path) -> float:
    """Write the bundle and a picture-to-picture graph. Gives the graph's distance from PyTorch."""
    check_vacant(folder)
    graph, difference = whole_graph(bundle)
    bundle.write(folder)
    write_bytes(folder / WHOLE_GRAPH, graph)
    return difference


def check_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        kind = "holds a model" if (folder / DESCRIPTION).exists() else "is not an empty folder"
        raise UsageError(f"{folder} {kind}; give -o a new one.")


def _renamed(key: str) -> str:
    for pattern, replacement in RENAMES.items():
        key = re.sub(pattern, replacement, str(key))
    return key

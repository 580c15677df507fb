"""What a MODEL argument means: `NAME@ALIAS`, `NAME/7`, a bundle's path, `dcp` or `starter`."""

import re
from pathlib import Path

from components.bundles import DESCRIPTION, Bundle
from components.errors import UsageError
from components.inference.model import DCP_MODEL, Model
from components.workspace import Workspace

STARTER = Path(__file__).with_name("starter")
DEFAULT_MODEL = "starter"
REGISTERED = re.compile(r"([\w-]+)(?:@([\w-]+)|/(\d+))")


def registered(reference: str) -> tuple[str, str]:
    """The name, and the alias or number."""
    if match := REGISTERED.fullmatch(reference):
        return match[1], match[2] or match[3]
    raise UsageError(f"'{reference}' is not a registered model, such as NAME@challenger or NAME/7.")


def find_model(reference: str, workspace: Workspace | None = None) -> Model:
    if reference == "dcp":
        return DCP_MODEL
    path = STARTER if reference == DEFAULT_MODEL else Path(reference).expanduser()
    is_registered = REGISTERED.fullmatch(reference)
    if (path / DESCRIPTION).exists() or (path.is_dir() and not is_registered):
        return Model.of(Bundle.read(path))
    if not is_registered:
        raise UsageError(
            f"There is no model '{reference}'. Give NAME@champion, NAME/7, a bundle's folder, "
            "dcp or starter."
        )
    from components.tracking.registry import Registry

    registry = Registry(workspace or Workspace.around())
    return registry.load(registry.find(*registered(reference)))

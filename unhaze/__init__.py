"""Image dehazing, from versioned data to a live endpoint."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unhaze.api import UnhazeError, evaluate, load, predict

__all__ = ["UnhazeError", "evaluate", "load", "predict"]


def __getattr__(name: str) -> Any:
    # On first use, so that the command line starts without NumPy.
    if name in __all__:
        return getattr(import_module("unhaze.api"), name)
    raise AttributeError(f"module 'unhaze' has no attribute '{name}'")

"""Record many small GPU ops once, and replay them fast and safely."""

import importlib
from types import ModuleType

from ._device import Device, Graph, Stream
from ._native import Error

__all__ = ["Device", "Error", "Graph", "Stream"]


def __getattr__(name: str) -> ModuleType:
    """Imports `reel.torch`, and so torch, only when it is used."""
    if name == "torch":
        return importlib.import_module("reel.torch")
    raise AttributeError(f"module 'reel' has no attribute {name!r}")

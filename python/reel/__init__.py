"""Record many small GPU ops once, and replay them fast and safely.

    device = reel.Device()
    axpy = device.compile(source)["axpy"]
    with device.capture() as graph:
        axpy[grid, block](reel.In(x), y, 2.0, n)
    graph.launch()
    device.sync()

Whatever Reel does to the ops, the result is that of running them in the order written, bit for bit.
"""

import importlib
from typing import TYPE_CHECKING

from . import _native
from ._arguments import Also, In, InOut, Named, Out
from ._buffer import Buffer
from ._device import Device, DeviceInfo, SpanStats, gpu_count
from ._foreign import ForeignKernel
from ._graph import Graph, GraphInfo, Plan, Tuning
from ._interop import import_graph, kernel
from ._kernel import Kernel, KernelInfo, Module
from ._native import ArgumentError, Error
from ._ops import Generator
from ._stream import Event, Stream

__version__: str = _native.text_of(_native.lib.reel_version())
__all__ = [
    "Also",
    "ArgumentError",
    "Buffer",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "ForeignKernel",
    "Generator",
    "Graph",
    "GraphInfo",
    "In",
    "InOut",
    "Kernel",
    "KernelInfo",
    "Module",
    "Named",
    "Out",
    "Plan",
    "SpanStats",
    "Stream",
    "Tuning",
    "gpu_count",
    "import_graph",
    "kernel",
]


if TYPE_CHECKING:
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        """Imports `reel.torch`, and so torch, only when it is used."""
        if name == "torch":
            return importlib.import_module("reel.torch")
        raise AttributeError(f"module 'reel' has no attribute {name!r}")

"""The two ways in for other libraries' code: their kernels, and their graphs."""

from __future__ import annotations

import sys
from typing import Any

from ._device import Device
from ._foreign import CupyKernel, ForeignKernel, default_device
from ._frameworks import is_instance
from ._graph import Graph
from ._importing import Accesses, Images, native_of
from ._native import ArgumentError, kind_of
from ._numba import NumbaKernel
from ._triton import TritonKernel


def kernel(original: Any, *, device: Device | None = None) -> ForeignKernel:
    """Takes a RawKernel of CuPy, or a function under triton.jit or numba.cuda.jit, and gives one that Reel launches.

    It is launched as in its own library, and arrays may be marked with reel.In, reel.Out and reel.InOut. By default it
    runs on the device whose capture or step is open, or else on the latest that was opened on its arrays' GPU.
    """
    if device is not None and not isinstance(device, Device):
        raise ArgumentError(f"the device must be a reel.Device, but is {kind_of(device)}")
    if is_instance(original, "cupy", "RawKernel"):
        return CupyKernel(original, device)
    if is_instance(original, "triton.runtime.jit", "KernelInterface"):
        return TritonKernel(original, device)
    if is_instance(original, "numba.cuda.dispatcher", "CUDADispatcher"):
        return NumbaKernel(original, device)
    raise ArgumentError(
        f"the kernel must be a cupy.RawKernel, or come from triton.jit or numba.cuda.jit, but is {kind_of(original)}"
    )


def import_graph(native: Any, *, images: Images = (), accesses: Accesses | None = None, plan: int = 0) -> Graph:
    """Device.import_graph on the latest GPU device that was opened, or on a new one. `graph.device` says which."""
    native_of(native)  # a wrong argument should not open a device
    ordinal = sys.modules["cupy"].cuda.runtime.getDevice() if is_instance(native, "cupy.cuda", "Graph") else None
    return default_device(ordinal).import_graph(native, images=images, accesses=accesses, plan=plan)

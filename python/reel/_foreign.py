"""What the kernels of CuPy, Triton and Numba share: finding a device, and loading their code on it once."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import _cupy
from ._arguments import plain
from ._arrays import is_array, read_array
from ._buffer import Buffer
from ._context import blocks
from ._device import Device, open_devices
from ._kernel import Kernel, Launchable, Module, with_cooperation
from ._native import Error
from ._stream import Stream
from ._values import Kind

opened_here: list[Device] = []
os.register_at_fork(after_in_child=opened_here.clear)


def default_device(ordinal: int | None = None) -> Device:
    """The device of the thread's innermost `with` block, or else the latest that is open on that GPU, or a new one."""
    for device in reversed([*(one() for one in open_devices), *blocks.devices]):
        if isinstance(device, Device) and device._is_gpu and ordinal in (None, device._hardware.ordinal):
            return device
    opened_here.append(Device("cuda:current" if ordinal is None else f"cuda:{ordinal}"))
    return opened_here[-1]


def load_code(device: Device, ptx: str | None, cubin: Callable[[], bytes]) -> Module:
    """The cubin serves if the PTX is newer than the driver. Reel then cannot start the kernel early or tune it."""
    if ptx is not None:
        try:
            return device.load(ptx)
        except Error as failure:
            if failure.status != "REEL_UNSUPPORTED":
                raise
    return device.load(cubin())


def retype(kernel: Kernel, known: Sequence[tuple[str, Kind, Any]]) -> None:
    """The library that compiled a kernel knows its parameters' names and types better than the PTX does."""
    if len(known) != len(kernel._parameters):
        raise Error(
            f'kernel "{kernel.name}" has {len(kernel._parameters)} parameters, but Reel expected {len(known)}; it does '
            "not know this version of the library that compiled it",
            "REEL_UNSUPPORTED",
        )
    pairs = zip(kernel._parameters, known, strict=True)
    kernel._parameters = [dataclasses.replace(parameter, role=role, kind=kind) for parameter, (role, kind, _) in pairs]


class ForeignKernel(Launchable):
    """A kernel of CuPy, Triton or Numba, from reel.kernel."""

    def __init__(self, original: Any, device: Device | None) -> None:
        self._original, self._device = original, device
        self._kernels: dict[object, Kernel] = {}

    def _device_for(self, stream: Any, arguments: Iterable[Any]) -> Device:
        if self._device or isinstance(stream, Stream):
            return self._device or stream.device
        for number, value in enumerate(map(plain, arguments), 1):
            if isinstance(value, Buffer) and isinstance(value._context, Device):
                return value._context
            if is_array(value) and (place := read_array(value, f"argument {number}").place) >= 0:
                return default_device(place)
        return default_device()

    def _loaded(self, device: Device, key: object, load: Callable[[], Kernel]) -> Kernel:
        if (device, key) not in self._kernels:
            self._kernels[device, key] = load()
        return self._kernels[device, key]


class CupyKernel(ForeignKernel):
    """`kernel[grid, block](*arguments)` launches it, and so does CuPy's `kernel(grid, block, arguments)`."""

    def __call__(self, grid: Any, block: Any, args: Sequence[Any], *, shared_mem: int = 0, stream: Any = None) -> None:
        self.configure(grid, block, stream, shared_mem)(*args)

    def _launch(self, shape: Any, stream: Any, /, *arguments: Any) -> None:
        device = self._device_for(stream, arguments)
        kernel = self._loaded(device, None, lambda: _cupy.load(self._original, device))
        shape = with_cooperation(shape) if self._original.enable_cooperative_groups else shape
        kernel._launch(shape, stream, *arguments)

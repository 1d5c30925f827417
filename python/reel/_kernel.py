"""Modules, kernels and their launches."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._arguments import Also, Named, also_arg, parameter_arg
from ._buffer import Buffer, own_buffer
from ._context import Context, Needs
from ._native import ArgumentError, Owner, c_text, ffi, integer, lib, result
from ._signatures import describe

Extent = int | Sequence[int]


class KernelInfo(NamedTuple):
    """A kernel's resources, and the largest and the advised size of a block."""

    registers: int
    static_shared_bytes: int
    max_block_threads: int
    best_block_threads: int


def three(extent: Any, role: str) -> list[int]:
    lengths = extent if isinstance(extent, (tuple, list)) else (extent,)
    if not 1 <= len(lengths) <= 3:
        raise ArgumentError(f"{role} must have one to three lengths, but has {len(lengths)}")
    return [integer(length, role, 0, 2**32 - 1) for length in lengths] + [1] * (3 - len(lengths))


@functools.cache
def lasting_name(name: str) -> Any:
    """A shape holds only the address of its grid's name, and may be kept."""
    return c_text(name, "the grid's name")


def shape_of(grid: Extent | Named, block: Extent, shared_bytes: int, cluster: Extent | None, cooperative: bool) -> Any:
    if isinstance(grid, Named):
        return lib.reel_named_grid(
            lasting_name(grid.name), shape_of(grid.value, block, shared_bytes, cluster, cooperative)
        )
    fields = (
        three(grid, "the grid"),
        three(block, "the block"),
        () if cluster is None else three(cluster, "the cluster"),
        integer(shared_bytes, "shared_bytes", 0, 2**32 - 1),
        lib.REEL_LAUNCH_COOPERATIVE if cooperative else 0,
    )
    return ffi.new("reel_shape *", fields)[0]


@functools.lru_cache(maxsize=256)
def row_shape(blocks: int, threads: int) -> Any:
    return shape_of(blocks, threads, 0, None, False)


def with_cooperation(shape: Any) -> Any:
    copied = ffi.new("reel_shape *", shape)[0]
    copied.flags |= lib.REEL_LAUNCH_COOPERATIVE
    return copied


class Launchable:
    """`kernel[grid, block](*arguments)` launches it. A stream and the bytes of dynamic shared memory may follow the
    block, as in `kernel[grid, block, None, 4096]`."""

    def __getitem__(self, configuration: Any) -> Callable[..., None]:
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise ArgumentError("a launch is written kernel[grid, block] or kernel[grid, block, stream, shared_bytes]")
        if len(configuration) == 2 and type(configuration[0]) is type(configuration[1]) is int:
            return functools.partial(self._launch, row_shape(*configuration), None)
        return self.configure(*configuration)

    def configure(
        self,
        grid: Extent | Named,
        block: Extent,
        stream: Any = None,
        shared_bytes: int = 0,
        *,
        cluster: Extent | None = None,
        cooperative: bool = False,
    ) -> Callable[..., None]:
        """Gives a function that launches the kernel with its arguments. It may be kept and called again."""
        if type(stream) is int and stream == 0:  # Numba's way to name none
            stream = None
        return functools.partial(self._launch, shape_of(grid, block, shared_bytes, cluster, cooperative), stream)

    def _launch(self, shape: Any, stream: Any, /, *arguments: Any) -> None:
        raise NotImplementedError


class Kernel(Launchable):
    """A kernel of a module, which it keeps alive. `kernel[grid, block](*arguments)` launches it."""

    def __init__(self, context: Context, handle: Any, owner: object, source: str = "") -> None:
        self._context, self._handle, self._owner = context, handle, owner
        self.name, self._parameters = describe(handle, context._is_gpu, source)
        self._alignment = 1

    def info(self) -> KernelInfo:
        """What it needs of the device."""
        found = result("reel_kernel_info", lib.reel_kernel_get_info, self._handle)
        return KernelInfo(*(getattr(found, name) for name in KernelInfo._fields))

    def _launch(self, shape: Any, stream: Any, /, *arguments: Any) -> None:
        context, needs = self._context, Needs()
        needs.objects.append(self)
        needs.alignment = self._alignment
        given = [one for one in arguments if type(one) is not Also]
        if len(given) != len(self._parameters):
            raise self._wrong_count(len(given))
        args = list(map(functools.partial(parameter_arg, context, needs), self._parameters, given))
        if len(given) != len(arguments):
            role = f'a reel.Also of kernel "{self.name}"'
            args += [also_arg(context, needs, one, role) for one in arguments if type(one) is Also]
        context._submit(lib.reel_launch, (self._handle, shape, args, len(args)), needs, stream)

    def _wrong_count(self, count: int) -> ArgumentError:
        wanted = len(self._parameters)
        first = f"{self._parameters[count].role} is missing" if count < wanted else f"argument {wanted + 1} is extra"
        return ArgumentError(f'kernel "{self.name}" takes {wanted} arguments, but was given {count}: {first}')

    def __repr__(self) -> str:
        return f"<reel.Kernel {self.name}>"


class Module(Owner):
    """Kernels and variables, from Device.compile or Device.load. `module[name]` is a kernel."""

    def __init__(self, context: Context, handle: Any, source: str = "") -> None:
        self._own(handle)
        self._context, self._source = context, source

    def __getitem__(self, name: str) -> Kernel:
        handle = result("reel_kernel", lib.reel_module_get_kernel, self._handle, c_text(name, "the kernel's name"))
        return Kernel(self._context, handle, self, self._source)

    def variable(self, name: str) -> Buffer:
        """A __device__ or __constant__ variable, as a buffer of bytes."""
        text = c_text(name, "the variable's name")
        handle = result("reel_buffer", lib.reel_module_get_variable, self._handle, text)
        return own_buffer(self._context, handle, (handle.size,), "uint8", 1, self)

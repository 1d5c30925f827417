"""Triton's kernels. Triton specialises and compiles one for its arguments, and Reel launches the result."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ._arguments import Also, InOut, Named, plain
from ._arrays import is_array
from ._buffer import Buffer, array_of
from ._device import Device
from ._foreign import ForeignKernel, load_code, retype
from ._frameworks import is_instance
from ._kernel import Kernel, shape_of, three
from ._native import ArgumentError, Error
from ._values import Kind

KINDS: dict[str, Kind] = {"i": "signed", "u": "unsigned", "fp": "float", "bf": "bfloat"}
SPECIALISED_ALIGNMENT = 16


class Pointer:
    """All that Triton asks of a tensor."""

    def __init__(self, value: Any, role: str) -> None:
        array = array_of(value, role)
        self.dtype, self.address = array.dtype, array.address

    def data_ptr(self) -> int:
        return self.address


def without_marks(value: Any) -> Any:
    return map_tuple(without_marks, value) if isinstance(value, tuple) else plain(value)


def map_tuple(function: Callable[[Any], Any], values: Any) -> Any:
    made = [function(value) for value in values]
    return values._make(made) if hasattr(values, "_make") else tuple(made)


def for_compiler(value: Any, role: str) -> Any:
    if isinstance(value, tuple):
        return map_tuple(lambda one: for_compiler(one, role), value)
    inner = plain(value)
    if isinstance(value, Named) and type(inner) is int:
        # Triton builds in that an integer is 1 or a multiple of 16. This one is neither, and has the same type.
        return inner | 3
    if is_instance(inner, "numpy", "generic"):
        return inner.item()
    if isinstance(inner, list):
        raise ArgumentError(f"{role} must be an array or a number, but is a list")
    is_other_array = not is_instance(inner, "torch", "Tensor") and (isinstance(inner, Buffer) or is_array(inner))
    return Pointer(inner, role) if is_other_array else inner


def flatten(role: str, kind: Any, value: Any) -> Iterator[tuple[str, Kind, Any]]:
    if isinstance(kind, tuple):
        for pair in zip(kind, value, strict=True):
            yield from flatten(role, *pair)
    elif kind == "constexpr":
        if isinstance(value, Named):
            raise ArgumentError(f"{role} is compiled into the kernel, so it cannot be named")
    elif kind.startswith("*"):
        yield role, "pointer", value
    elif (prefix := kind.rstrip("0123456789")) in KINDS:
        yield role, "bool" if kind in ("i1", "u1") else KINDS[prefix], value
    else:
        raise ArgumentError(f"{role} is a {kind}, which Reel cannot pass", "REEL_UNSUPPORTED")


class Options:
    """Stands for the kernel under triton.heuristics and triton.autotune, to learn the keywords that they add."""

    def run(self, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        return keywords


def refuse_tuning(*arguments: Any, **keywords: Any) -> None:
    raise Error("Triton has not tuned the kernel for these arguments; launch it through Triton once", "REEL_NOT_FOUND")


def take_apart(kernel: Any) -> tuple[Any, Any]:
    """The function under its decorators, and a copy of those that shares their choices and launches nothing."""
    if isinstance(kernel, sys.modules["triton"].JITFunction):
        return kernel, Options()
    if not hasattr(kernel, "fn"):
        raise ArgumentError("the kernel is not compiled, as under TRITON_INTERPRET", "REEL_UNSUPPORTED")
    if any(config.pre_hook for config in getattr(kernel, "configs", ())):
        raise ArgumentError("the kernel has a pre_hook, whose work Reel cannot record", "REEL_UNSUPPORTED")
    decorator = copy.copy(kernel)
    function, decorator.fn = take_apart(kernel.fn)
    decorator._bench = refuse_tuning
    return function, decorator


class TritonKernel(ForeignKernel):
    """`kernel[grid](*arguments, **keywords)` launches it, as in Triton."""

    def __init__(self, original: Any, device: Device | None) -> None:
        super().__init__(original, device)
        self._function, self._decorators = take_apart(original)

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        return lambda *arguments, **keywords: self._launch_grid(grid, arguments, keywords)

    def _launch(self, shape: Any, stream: Any, /, *arguments: Any) -> None:
        raise ArgumentError("Triton chooses the block, so its kernel is launched as kernel[grid](...)")

    def _role(self, name: str) -> str:
        return f'argument {self._function.arg_names.index(name) + 1} ({name}) of kernel "{self._function.__name__}"'

    def _bind(self, arguments: list[Any], keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments by name, and the compiler's options."""
        plain_keywords = {name: without_marks(value) for name, value in keywords.items()}
        keywords = {**self._decorators.run(*map(without_marks, arguments), **plain_keywords), **keywords}
        options = {name: keywords.pop(name) for name in [*keywords] if name not in self._function.arg_names}
        try:
            bound = self._function.signature.bind(*arguments, **keywords)
        except TypeError as failure:
            raise ArgumentError(f'kernel "{self._function.__name__}": {failure}') from None
        bound.apply_defaults()
        return bound.arguments, options

    def _launch_grid(self, grid: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        bound, options = self._bind([one for one in arguments if not isinstance(one, Also)], keywords)
        device = self._device_for(None, bound.values())
        stand_ins = {name: for_compiler(value, self._role(name)) for name, value in bound.items()}
        compiled = self._function.run(grid=None, warmup=True, **stand_ins, **options)
        flat = [one for name in bound for one in flatten(self._role(name), compiled.src.signature[name], bound[name])]
        kernel = self._loaded(device, compiled.hash, lambda: load(device, compiled, flat))

        metadata = compiled.metadata
        grid = grid({name: without_marks(value) for name, value in bound.items()}) if callable(grid) else grid
        x, y, z = three(grid, "the grid")
        blocks = (x * metadata.num_ctas, y, z) if y * z else (0, 1, 1)
        cluster = metadata.num_ctas if metadata.num_ctas > 1 else None
        shape = shape_of(blocks, 32 * metadata.num_warps, metadata.shared, cluster, metadata.launch_cooperative_grid)
        # The hidden parameters point to scratch memory, for tensor descriptors and then for the profiler.
        hidden: list[Any] = [None] * (len(kernel._parameters) - len(flat))
        if metadata.global_scratch_size:
            hidden[0] = InOut(device.buffer(metadata.global_scratch_size * math.prod(blocks)))
        also = [one for one in arguments if isinstance(one, Also)]
        kernel._launch(shape, None, *(value for _, _, value in flat), *hidden, *also)


def load(device: Device, compiled: Any, flat: list[tuple[str, Kind, Any]]) -> Kernel:
    metadata = compiled.metadata
    if getattr(metadata, "profile_scratch_size", 0):
        raise Error("Reel cannot launch a kernel that Triton's profiler has changed", "REEL_UNSUPPORTED")
    # The driver would assemble the PTX without these options.
    is_plain = metadata.enable_fp_fusion and not getattr(metadata, "ptx_options", None)
    kernel = load_code(device, compiled.asm["ptx"] if is_plain else None, lambda: compiled.asm["cubin"])[compiled.name]
    hidden: list[tuple[str, Kind, Any]] = [("Triton's scratch memory", "pointer", None)]
    retype(kernel, flat + hidden * min(2, len(kernel._parameters) - len(flat)))
    kernel._alignment = SPECIALISED_ALIGNMENT
    return kernel

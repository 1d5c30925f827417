"""Numba's kernels. Numba compiles one for its arguments' types, and Reel launches the result."""

from __future__ import annotations

import math
import sys
import types
from collections.abc import Iterator
from typing import Any

from ._arguments import Also, InOut, Named, plain
from ._arrays import is_array
from ._buffer import Buffer, array_of
from ._device import Device
from ._foreign import ForeignKernel, load_code, retype
from ._kernel import Kernel, with_cooperation
from ._native import ArgumentError, Error
from ._values import Kind

Flat = tuple[str, Kind, Any]


def is_a(numba_type: Any, name: str) -> bool:
    """By name, since numba-cuda's types may be its own or Numba's."""
    return any(base.__name__ == name for base in type(numba_type).__mro__)


def for_typing(value: Any, role: str) -> Any:
    """Numba can read neither a Buffer nor a tensor that requires a gradient, so an interface stands for those."""
    value = plain(value)
    if type(value) is tuple:
        return tuple(for_typing(one, role) for one in value)
    if isinstance(value, list):
        raise ArgumentError(f"{role} must be an array or a number, but is a list")
    if not (isinstance(value, Buffer) or is_array(value)):
        return value
    array = array_of(value, role)
    if array.dtype not in sys.modules["numpy"].sctypeDict:
        return value
    typestr, data = sys.modules["numpy"].dtype(array.dtype).str, (array.address, array.is_read_only)
    interface = {"shape": array.shape, "typestr": typestr, "data": data, "strides": None, "version": 3}
    return types.SimpleNamespace(__cuda_array_interface__=interface)


def flatten_array(role: str, wanted: Any, value: Any) -> Iterator[Flat]:
    """Numba passes two owners that kernels do not use, the sizes, the pointer, the shape and the strides."""
    array = array_of(plain(value), role)
    is_same_type = is_a(wanted.dtype, "Record") or str(wanted.dtype) == array.dtype or array.dtype[0] in "<|"
    if not is_same_type or len(array.shape) != wanted.ndim or (wanted.layout == "F" and wanted.ndim > 1):
        raise ArgumentError(f"{role} must be an {wanted}, but holds {array.dtype} in the shape {array.shape}")
    strides = [array.item_size * math.prod(array.shape[axis + 1 :]) for axis in range(wanted.ndim)]
    for number in 0, 0, math.prod(array.shape), array.item_size:
        yield role, "signed", number
    yield role, "pointer", value
    for number in *array.shape, *strides:
        yield role, "signed", number


def flatten(role: str, wanted: Any, value: Any) -> Iterator[Flat]:
    if is_a(wanted, "Array"):
        yield from flatten_array(role, wanted, value)
    elif is_a(wanted, "BaseTuple") and isinstance(value, tuple) and len(value) == len(wanted):
        for pair in zip(wanted, value, strict=True):
            yield from flatten(role, *pair)
    elif is_a(wanted, "Boolean"):
        yield role, "bool", value
    elif is_a(wanted, "Integer"):
        yield role, "signed" if wanted.signed else "unsigned", value
    elif is_a(wanted, "Float"):
        yield role, "float", value
    elif is_a(wanted, "Complex") and not isinstance(value, Named):
        yield role, "float", value.real
        yield role, "float", value.imag
    else:
        raise ArgumentError(f"{role} is a {wanted}, which Reel cannot pass", "REEL_UNSUPPORTED")


class NumbaKernel(ForeignKernel):
    """`kernel[grid, block](*arguments)` launches it, as in Numba."""

    def _compile(self, roles: list[str], arguments: list[Any]) -> Any:
        dispatcher, given = self._original, []
        if dispatcher.specialized:
            return next(iter(dispatcher.overloads.values()))
        for role, value in zip(roles, arguments, strict=True):
            stand_in = for_typing(value, role)
            try:
                given.append(dispatcher.typeof_pyval(stand_in))
            except ValueError as failure:
                raise ArgumentError(f"{role} has no type in Numba: {failure}") from None
        if dispatcher._can_compile:
            return dispatcher.compile(tuple(given))
        match = dispatcher.typingctx.resolve_overload(dispatcher.py_func, dispatcher.nopython_signatures, given, {})
        if match is None:
            raise ArgumentError(f'no signature of kernel "{dispatcher.py_func.__name__}" takes the arguments {given}')
        return dispatcher.overloads[tuple(match.args)]

    def _launch(self, shape: Any, stream: Any, /, *arguments: Any) -> None:
        code = self._original.py_func.__code__
        names, given = code.co_varnames[: code.co_argcount], [one for one in arguments if not isinstance(one, Also)]
        if len(given) != len(names):
            raise ArgumentError(f'kernel "{code.co_name}" takes the arguments {names}, but was given {len(given)}')
        roles = [f'argument {number} ({name}) of kernel "{code.co_name}"' for number, name in enumerate(names, 1)]
        device = self._device_for(stream, given)
        compiled = self._compile(roles, given)
        flat = [one for triple in zip(roles, compiled.argument_types, given, strict=True) for one in flatten(*triple)]
        kernel = self._loaded(device, compiled, lambda: load(device, compiled, flat))
        # A global array's address is compiled into the kernel.
        also = [Also(InOut(one)) for one in getattr(compiled.library, "referenced_objects", {}).values()]
        also += [one for one in arguments if isinstance(one, Also)]
        shape = with_cooperation(shape) if compiled.cooperative else shape
        kernel._launch(shape, stream, *(value for _, _, value in flat), *also)


def load(device: Device, compiled: Any, flat: list[Flat]) -> Kernel:
    library = compiled.library
    if compiled.debug or compiled.extensions or library._setup_functions:
        raise Error("Reel cannot launch a kernel with debug=True, extensions or a setup callback", "REEL_UNSUPPORTED")

    def cubin() -> bytes:
        linked = library.get_cubin()
        return bytes(getattr(linked, "code", linked))

    # The PTX is all of the kernel only if Numba links nothing to it, and gives its assembler no option.
    is_plain = not (library._linking_files or library.needs_cudadevrt or library._max_registers)
    ptx = None if not is_plain else library.get_lto_ptx() if library._lto else library.get_asm_str()
    kernel = load_code(device, ptx, cubin)[compiled.entry_name]
    retype(kernel, flat)
    return kernel

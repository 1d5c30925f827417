"""What a kernel is given: arrays with their accesses, numbers and named values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._arrays import is_array
from ._buffer import Buffer, use
from ._context import Context, Needs
from ._native import ArgumentError, c_text, ffi, kind_of, lib
from ._values import Parameter, bytes_of

# The types of array that a pointer to each type takes. Kernels often read floats through integers of their size, and
# NumPy keeps bfloat16 in integers.
FITTING_TYPES = {
    "float16": {"float16", "int16", "uint16"},
    "bfloat16": {"bfloat16", "int16", "uint16"},
    "float32": {"float32", "complex64"},
    "float64": {"float64", "complex128"},
    "int16": {"int16", "uint16", "float16", "bfloat16"},
    "int32": {"int32", "uint32", "float32"},
    "int64": {"int64", "uint64", "float64", "complex64"},
}
# Any pointer takes the other types, such as records, and uint8, which stands for plain bytes.
CHECKED_TYPES = {"bool", "int8"}.union(*FITTING_TYPES.values())


class Access:
    __slots__ = ("array",)
    _declare: Any

    def __init__(self, array: Any) -> None:
        self.array = array


class In(Access):
    """An array that the kernel only reads."""

    _declare = lib.reel_in


class Out(Access):
    """An array that the kernel only writes. What it leaves alone survives."""

    _declare = lib.reel_out


class InOut(Access):
    """An array that the kernel may read and write."""

    _declare = lib.reel_inout


@dataclass(frozen=True, eq=False)
class Also:
    """An In, Out or InOut that fills no parameter, for memory that the kernel reaches through a stored pointer."""

    access: Access


@dataclass(frozen=True, eq=False)
class Named:
    """In a capture, a value or a grid that Graph.set or set_grid can change. Elsewhere it is just the value."""

    name: str
    value: Any


def plain(argument: Any) -> Any:
    """The array or the number inside."""
    if isinstance(argument, Access):
        return argument.array
    return argument.value if isinstance(argument, Named) else argument


def value_arg(needs: Needs, parameter: Parameter, value: Any) -> Any:
    data = ffi.from_buffer(bytes_of(parameter, plain(value) if isinstance(value, Named) else value))
    needs.objects.append(data)
    arg = lib.reel_bytes(data, parameter.size)
    if not isinstance(value, Named):
        return arg
    name = c_text(value.name, f"the name of {parameter.role}")
    needs.objects.append(name)
    needs.names[value.name, parameter.kind, parameter.size] = parameter
    return lib.reel_named(name, arg)


def array_arg(context: Context, needs: Needs, parameter: Parameter, value: Any, declare: Any) -> Any:
    role = parameter.role
    if not parameter.takes_arrays:
        raise ArgumentError(f"{role} is not a pointer, but was given an array")
    buffer = use(context, needs, value, role, writes=declare is Out._declare or declare is InOut._declare)
    array = buffer._array
    if fitting := FITTING_TYPES.get(parameter.points_to):
        if array.dtype not in fitting and array.dtype in CHECKED_TYPES:
            raise ArgumentError(f"{role} points to {parameter.points_to}, but the array holds {array.dtype}")
        if array.address % parameter.alignment and array.size:
            raise ArgumentError(f"{role} points to {parameter.points_to}, but the array is not aligned for that")
    if array.is_read_only and declare is not In._declare:
        if parameter.may_be_written:
            raise ArgumentError(f"{role} is read-only, but may be written; if it is not, pass it as reel.In")
        declare = In._declare
    return declare(buffer._handle)


def parameter_arg(context: Context, needs: Needs, parameter: Parameter, value: Any) -> Any:
    usual_type, low, high, make = parameter.usual
    if type(value) is usual_type and low <= value <= high:
        return make(value)
    if isinstance(value, Access):
        return array_arg(context, needs, parameter, value.array, value._declare)
    if isinstance(value, Buffer) or is_array(value):
        return array_arg(context, needs, parameter, value, lib.reel_auto)
    if isinstance(value, Named) and (isinstance(value.value, (Access, Buffer)) or is_array(value.value)):
        raise ArgumentError(f"{parameter.role} is an array, which cannot be named; Graph.bind changes it")
    return value_arg(needs, parameter, value)


def also_arg(context: Context, needs: Needs, also: Also, role: str) -> Any:
    if not isinstance(also.access, Access):
        raise ArgumentError(f"{role} must hold a reel.In, reel.Out or reel.InOut, but holds {kind_of(also.access)}")
    return lib.reel_also(parameter_arg(context, needs, Parameter(role, "pointer", 8), also.access))

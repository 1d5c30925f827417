"""What a kernel is given: arrays with their accesses, numbers and named values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._arrays import is_array
from ._buffer import Buffer, use
from ._context import Context, Needs
from ._native import ArgumentError, c_text, ffi, kind_of, lib
from ._values import Parameter, bytes_of

# Python's default types are twice as wide as C's, which makes these the usual mistake.
OTHER_WIDTH = {"float32": "float64", "float64": "float32", "int32": "int64", "int64": "int32"}


@dataclass(frozen=True, eq=False)
class Access:
    array: Any


class In(Access):
    """An array that the kernel only reads."""


class Out(Access):
    """An array that the kernel only writes. What it leaves alone survives."""


class InOut(Access):
    """An array that the kernel may read and write."""


@dataclass(frozen=True, eq=False)
class Also:
    """An In, Out or InOut that fills no parameter, for memory that the kernel reaches through a stored pointer."""

    access: Access


@dataclass(frozen=True, eq=False)
class Named:
    """In a capture, a value that Graph.set can change. Elsewhere it is just the value."""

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
    needs.names[value.name] = parameter
    return lib.reel_named(name, arg)


def array_arg(context: Context, needs: Needs, parameter: Parameter, value: Any) -> Any:
    buffer = use(context, needs, plain(value), parameter.role, writes=isinstance(value, (Out, InOut)))
    array = buffer._array
    if parameter.points_to and OTHER_WIDTH.get(parameter.points_to) == array.dtype.removeprefix("u"):
        raise ArgumentError(f"{parameter.role} points to {parameter.points_to}, but the array holds {array.dtype}")
    if isinstance(value, Access):
        declare = lib.reel_in if isinstance(value, In) else lib.reel_out if isinstance(value, Out) else lib.reel_inout
        return declare(buffer._handle)
    if not array.is_read_only:
        return lib.reel_auto(buffer._handle)
    if parameter.may_be_written:
        raise ArgumentError(f"{parameter.role} is read-only, but may be written; if it is not, pass it as reel.In")
    return lib.reel_in(buffer._handle)


def parameter_arg(context: Context, needs: Needs, parameter: Parameter, value: Any) -> Any:
    if isinstance(value, (int, float)) or not (isinstance(value, (Access, Buffer)) or is_array(value)):
        if isinstance(value, Named) and (isinstance(value.value, (Access, Buffer)) or is_array(value.value)):
            raise ArgumentError(f"{parameter.role} is an array, which cannot be named; Graph.bind changes it")
        return value_arg(needs, parameter, value)
    if not parameter.takes_arrays:
        raise ArgumentError(f"{parameter.role} is not a pointer, but was given an array")
    return array_arg(context, needs, parameter, value)


def also_arg(context: Context, needs: Needs, also: Also, role: str) -> Any:
    if not isinstance(also.access, Access):
        raise ArgumentError(f"{role} must hold a reel.In, reel.Out or reel.InOut, but holds {kind_of(also.access)}")
    return lib.reel_also(array_arg(context, needs, Parameter(role, "pointer", 8), also.access))

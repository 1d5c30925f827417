"""Turns Python's numbers into the bytes of a parameter."""

from __future__ import annotations

import functools
import numbers
import struct
from dataclasses import dataclass
from typing import Any, Literal

from ._frameworks import is_instance
from ._native import ArgumentError, integer, kind_of, lib

# "number" is of unknown type, as in a cubin. On a GPU an "integer" of 8 bytes may be a pointer, and "bytes"
# may hold one, which a "vector" such as float2 cannot.
Kind = Literal[
    "signed", "unsigned", "integer", "bool", "float", "bfloat", "complex", "pointer", "number", "bytes", "vector"
]
FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
INTEGER_KINDS = ("signed", "unsigned", "integer", "bool", "number")


@dataclass(frozen=True)
class Parameter:
    role: str  # for messages
    kind: Kind
    size: int
    may_be_written: bool = True  # the memory behind a pointer
    points_to: str = ""  # a dtype
    alignment: int = 1  # of that dtype

    @functools.cached_property
    def takes_arrays(self) -> bool:
        return self.size == 8 and self.kind in ("pointer", "integer", "number", "bytes")

    @functools.cached_property
    def integers(self) -> tuple[int, int]:
        """The least and the greatest. Where the sign is not known, a number of either range passes."""
        count = 1 << 8 * self.size
        low = 0 if self.kind in ("unsigned", "bool") else -count // 2
        return low, 1 if self.kind == "bool" else count // 2 - 1 if self.kind == "signed" else count - 1

    @functools.cached_property
    def usual(self) -> tuple[Any, Any, Any, Any]:
        """The type and the range of the values that a function of the C interface takes as they are."""
        if self.kind == "float" and self.size >= 4:
            return float, -3e38, 3e38, lib.reel_f32 if self.size == 4 else lib.reel_f64
        if self.kind in INTEGER_KINDS and self.size >= 4:
            return int, 0, self.integers[1], lib.reel_u32 if self.size == 4 else lib.reel_u64
        return None, 0, 0, None


def element_of(dtype: str, size: int, role: str) -> Parameter:
    if size not in (1, 2, 4, 8):
        raise ArgumentError(f"{role} must have 1, 2, 4 or 8 bytes, but an element of {dtype} has {size}")
    kinds: dict[str, Kind] = {"int": "signed", "uint": "unsigned", "bool": "bool", "float": "float", "bfloat": "bfloat"}
    kinds["complex"] = "complex"
    return Parameter(role, kinds.get(dtype.rstrip("0123456789"), "bytes"), size)


def integer_bytes(parameter: Parameter, value: Any) -> bytes:
    number = integer(value, parameter.role, *parameter.integers)
    return number.to_bytes(parameter.size, "little", signed=number < 0)


def bfloat_bytes(value: float) -> bytes:
    bits = int.from_bytes(struct.pack("<f", value), "little")
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    if rounded & 0x7FFF == 0x7F80 and bits & 0x7FFFFFFF < 0x7F800000:
        raise OverflowError
    return rounded.to_bytes(2, "little")


def float_bytes(parameter: Parameter, value: Any) -> bytes:
    if not isinstance(value, (float, int, numbers.Real)):
        raise ArgumentError(f"{parameter.role} must be a real number, but is {kind_of(value)}")
    try:
        number = float(value)
        is_bfloat = parameter.kind == "bfloat"
        return bfloat_bytes(number) if is_bfloat else struct.pack(FLOAT_FORMATS[parameter.size], number)
    except OverflowError:
        raise ArgumentError(f"{parameter.role} is out of range for a float of {parameter.size} bytes") from None


def complex_bytes(parameter: Parameter, value: Any) -> bytes:
    if not isinstance(value, numbers.Complex):
        raise ArgumentError(f"{parameter.role} must be a number, but is {kind_of(value)}")
    part = Parameter(parameter.role, "float", parameter.size // 2)
    return float_bytes(part, value.real) + float_bytes(part, value.imag)


def raw_bytes(parameter: Parameter, value: Any) -> bytes:
    wanted = f"{parameter.role} must be {parameter.size} bytes, as in a NumPy scalar, a ctypes value or bytes"
    try:
        data = bytes(memoryview(value))
    except TypeError:
        raise ArgumentError(f"{wanted}, but is {kind_of(value)}") from None
    if len(data) != parameter.size:
        raise ArgumentError(f"{wanted}, but has {len(data)}")
    return data


def bytes_of(parameter: Parameter, value: Any) -> bytes:
    kind = parameter.kind
    if value is None and parameter.takes_arrays:
        return bytes(8)
    if kind == "pointer":
        raise ArgumentError(f"{parameter.role} must be an array or None, but is {kind_of(value)}")
    if kind == "number" and isinstance(value, int):
        return integer_bytes(parameter, value)
    if kind == "number" and isinstance(value, float) and parameter.size >= 4:
        return float_bytes(parameter, value)
    if kind == "vector" and isinstance(value, float):  # as NumPy's float64 is, which would give its bytes
        raise ArgumentError(f"{parameter.role} is a vector, but was given a float")
    if kind in ("bytes", "number", "vector"):
        return raw_bytes(parameter, value)
    if not isinstance(value, (int, float)):
        if is_instance(value, "numpy", "generic"):
            value = value.item()
        elif is_instance(value, "ctypes", "_SimpleCData"):
            value = value.value
        elif hasattr(value, "shape"):  # one of a single element would pass for a number
            raise ArgumentError(f"{parameter.role} must be a number, but is an array")
    if kind == "complex":
        return complex_bytes(parameter, value)
    return float_bytes(parameter, value) if kind in ("float", "bfloat") else integer_bytes(parameter, value)

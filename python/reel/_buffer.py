"""Buffers, and how any array becomes one."""

from __future__ import annotations

import math
from typing import Any

from ._arrays import HOST, PINNED, SOME_GPU, Array, read_array, wrap_memory
from ._context import Context, Needs
from ._native import ArgumentError, address_of, c_text, check, lib, releaser, result


class Buffer:
    """Memory with a shape and an element type, from Device.buffer, Device.wrap or Module.variable.

    Every op takes one in the place of an array. `buffer[start:stop]` is a part of it, along the first axis.
    """

    __slots__ = ("__weakref__", "_array", "_context", "_handle", "_owner")

    def __init__(self, context: Context, handle: Any, array: Array, owner: object) -> None:
        self._context, self._handle, self._array, self._owner = context, handle, array, owner

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._array.shape

    @property
    def dtype(self) -> str:
        """The elements' type, as in "float32"."""
        return self._array.dtype

    @property
    def nbytes(self) -> int:
        """Its size in bytes."""
        return self._array.size

    @property
    def address(self) -> int:
        """Of its first byte, as kernels see it."""
        return self._array.address

    def __getitem__(self, rows: slice) -> Buffer:
        array = self._array
        if not array.shape or not isinstance(rows, slice) or rows.step not in (None, 1):
            raise ArgumentError("a part of a buffer must be a slice of its first axis, with no step")
        start, stop, _ = rows.indices(array.shape[0])
        offset = start * math.prod(array.shape[1:]) * array.item_size
        part = array._replace(address=array.address + offset, shape=(max(stop - start, 0), *array.shape[1:]))
        return Buffer(self._context, lib.reel_slice(self._handle, offset, part.size), part, self._owner)

    def __repr__(self) -> str:
        return f"<reel.Buffer of {self.dtype}, shape {self.shape}>"


def array_of(value: object, role: str) -> Array:
    return value._array if isinstance(value, Buffer) else read_array(value, role)


def own_buffer(context: Context, handle: Any, shape: tuple[int, ...], dtype: str, size: int, owner: object) -> Buffer:
    """For memory that Reel allocated. `size` is that of an element."""
    address = address_of(result("void *", lib.reel_buffer_get_address, handle))
    place = context._queues.ordinal if context._is_gpu else HOST
    return Buffer(context, handle, Array(address, shape, dtype, size, place), owner)


def set_label(handle: Any, label: str | None) -> None:
    if label is not None:
        check(lib.reel_set_label(handle.id, c_text(label, "the label")))


def check_place(context: Context, array: Array, role: str) -> None:
    ordinal = context._queues.ordinal
    if array.place in ((ordinal, PINNED, SOME_GPU) if context._is_gpu else (HOST, PINNED)):
        return
    places = {HOST: "in the host's memory", SOME_GPU: "on a GPU"}
    device = f"cuda:{ordinal}" if context._is_gpu else "cpu"
    raise ArgumentError(f"{role} is {places.get(array.place, f'on cuda:{array.place}')}, but the device is {device}")


def wrap_afresh(context: Context, array: Array, role: str) -> Buffer:
    check_place(context, array, role)
    if array.stream and not context._is_gpu:
        array = array._replace(stream=None)
    handle = wrap_memory(context._handle, array, role)
    return Buffer(context, handle, array, releaser(handle))


def wrap_for_op(context: Context, value: object, role: str) -> Buffer:
    """A capture or a step wraps each array once."""
    array, thread = read_array(value, role), context._thread
    if not thread.capture:
        context._backlog.note(array.address, array.size)
    recorder = thread.capture or thread.step
    if not recorder:
        return wrap_afresh(context, array, role)
    key = id(value), array.address, array.shape, array.dtype, array.is_read_only
    if key not in recorder.wraps:
        recorder.wraps[key] = wrap_afresh(context, array, role)
    return recorder.wraps[key]


def use(context: Context, needs: Needs, value: object, role: str, *, writes: bool = False) -> Buffer:
    """Checks an op's array, and adds it to the op's needs."""
    buffer = value if isinstance(value, Buffer) else wrap_for_op(context, value, role)
    if buffer._context is not context:
        raise ArgumentError(f"{role} is a buffer of another Device")
    if writes and buffer._array.is_read_only:
        raise ArgumentError(f"{role} is written, but is read-only")
    if buffer._array.stream:
        needs.streams[buffer._array.stream] = None
    needs.objects.append(buffer)
    return buffer

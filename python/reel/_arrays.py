"""Reads where another library's array lies, and keeps it alive for as long as Reel uses it."""

from __future__ import annotations

import ctypes
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ._frameworks import StreamFinder, cupy_stream, default_stream, is_instance, torch_stream
from ._native import ArgumentError, Error, address_of, check, ffi, kind_of, lib, text_of
from ._queues import Queue, Queues

# Where memory is, unless it has a GPU's ordinal.
HOST, PINNED, SOME_GPU = -1, -2, -3


class Array(NamedTuple):
    address: int
    shape: tuple[int, ...]
    dtype: str  # NumPy's name, or "bfloat16"
    item_size: int
    place: int
    is_contiguous: bool = True
    is_read_only: bool = False
    stream: StreamFinder | None = None
    owner: object = None

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.item_size


def is_packed(shape: Sequence[int], strides: Sequence[int] | None, step: int) -> bool:
    """Whether the elements lie one after another in C's order. `step` is the stride of one."""
    if strides is None or 0 in shape:
        return True
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length != 1 and stride != step:
            return False
        step *= length
    return True


# ---- The array interfaces ----

KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


@dataclass(frozen=True)
class StreamOfArray:
    native: int
    owner: object = field(compare=False)

    def __call__(self, queues: Queues) -> Queue:
        return queues.wrap(self.native, self.owner)


@functools.cache
def element_type(typestr: str) -> tuple[str, int] | None:
    """Its name and size, if a kernel can read it."""
    kind, digits = typestr[1], typestr[2:].partition("[")[0]
    if kind in "OU" or not digits.isdigit() or typestr[0] == ">":
        return None
    return f"{KINDS[kind]}{8 * int(digits)}" if kind in KINDS else "bool" if kind == "b" else typestr, int(digits)


def from_interface(value: object, interface: dict[str, Any], place: int, role: str) -> Array:
    element, shape = element_type(interface["typestr"]), tuple(interface["shape"])
    if not element or interface.get("mask") is not None:
        raise ArgumentError(f"{role} has a mask, or elements that a kernel cannot read: {interface['typestr']}")
    address, is_read_only = interface["data"]
    native = interface.get("stream")
    stream = None if place == HOST else default_stream if native in (None, 1, 2) else StreamOfArray(native, value)
    is_contiguous = is_packed(shape, interface.get("strides"), element[1])
    return Array(address or 0, shape, *element, place, is_contiguous, is_read_only, stream, value)


def from_numpy(array: Any, role: str) -> Array:
    return from_interface(array, array.__array_interface__, HOST, role)


# ---- DLPack ----

ffi.cdef("""
    struct dl_tensor {
        char *data;
        int32_t device_type, device_id, ndim;
        uint8_t code, bits;
        uint16_t lanes;
        int64_t *shape, *strides;
        uint64_t byte_offset;
    };
    struct dl_versioned { uint32_t major, minor; void *manager, *deleter; uint64_t flags; struct dl_tensor tensor; };
""")
DL_TENSOR, DL_VERSIONED = ffi.typeof("struct dl_tensor *"), ffi.typeof("struct dl_versioned *")
DL_CPU, DL_CUDA, DL_CUDA_HOST, DL_CUDA_MANAGED = 1, 2, 3, 13
DL_READ_ONLY, DL_COPIED = 1, 2
DL_LEGACY_STREAM = 1
DL_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}


def python_function(name: str, *types: Any) -> Any:
    """Python's own functions need the GIL, which cffi would release."""
    return ctypes.PYFUNCTYPE(*types)((name, ctypes.pythonapi))


capsule_name = python_function("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)
capsule_pointer = python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)


class StreamOfProducer:
    """DLPack does not tell a library's stream, but the library makes the default stream wait for the array."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __call__(self, queues: Queues) -> Queue:
        self.array.__dlpack__(stream=DL_LEGACY_STREAM)
        return default_stream(queues)


def dlpack_place(value: Any, role: str) -> int:
    device_type, ordinal = value.__dlpack_device__()
    places = {DL_CPU: HOST, DL_CUDA: int(ordinal), DL_CUDA_HOST: PINNED, DL_CUDA_MANAGED: SOME_GPU}
    if device_type not in places:
        raise ArgumentError(f"{role} is on another kind of device, DLPack's type {int(device_type)}")
    return places[device_type]


def from_dlpack(value: Any, role: str) -> Array:
    """The capsule is not marked as used, so it frees the tensor when it is collected."""
    place = dlpack_place(value, role)
    is_on_gpu = place not in (HOST, PINNED)
    options = {"stream": DL_LEGACY_STREAM} if is_on_gpu else {}
    try:
        capsule = value.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        capsule = value.__dlpack__(**options)
    name, flags = capsule_name(capsule), 0
    if name == b"dltensor":
        tensor = ffi.cast(DL_TENSOR, capsule_pointer(capsule, name))
    else:
        versioned = ffi.cast(DL_VERSIONED, capsule_pointer(capsule, b"dltensor_versioned"))
        if versioned.major != 1:
            raise ArgumentError(f"{role} has version {versioned.major} of DLPack, but Reel knows only version 1")
        tensor, flags = versioned.tensor, versioned.flags
    if flags & DL_COPIED or tensor.bits * tensor.lanes % 8:
        raise ArgumentError(f"{role} gives only a copy by DLPack, or has elements that are not whole bytes")
    shape = tuple(tensor.shape[i] for i in range(tensor.ndim))
    strides = [tensor.strides[i] for i in range(tensor.ndim)] if tensor.strides else None
    kind = DL_KINDS.get(tensor.code) if tensor.lanes == 1 else None
    return Array(
        address_of(tensor.data) + tensor.byte_offset,
        shape,
        f"{kind}{tensor.bits}" if kind else "bool" if tensor.code == 6 else f"DLPack's type {tensor.code}",
        tensor.bits * tensor.lanes // 8,
        place,
        is_packed(shape, strides, 1),
        bool(flags & DL_READ_ONLY),
        StreamOfProducer(value) if is_on_gpu else None,
        (value, capsule),
    )


# ---- Libraries that have a current stream ----


@functools.cache
def name_of_type(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def from_torch(tensor: Any, role: str) -> Array:
    """Both protocols refuse a tensor that requires a gradient, as a model's weights do."""
    if not (tensor.is_cuda or tensor.is_cpu):
        raise ArgumentError(f"{role} is on another kind of device, {tensor.device}")
    if tensor.is_conj() or tensor.is_neg():
        raise ArgumentError(f"{role} is a conjugated or negated view, whose memory holds other values")
    place = tensor.get_device() if tensor.is_cuda else PINNED if tensor.is_pinned() else HOST
    owner = (tensor, tensor.untyped_storage())  # a tensor can be given another storage
    dtype, stream = name_of_type(tensor.dtype), None if place == HOST else torch_stream
    shape, is_contiguous = tuple(tensor.shape), tensor.is_contiguous()
    return Array(tensor.data_ptr(), shape, dtype, tensor.element_size(), place, is_contiguous, False, stream, owner)


def from_cupy(array: Any, role: str) -> Array:
    data, dtype, is_contiguous = array.data, name_of_type(array.dtype), array.flags.c_contiguous
    place = data.device_id if data.device_id >= 0 else SOME_GPU
    return Array(data.ptr, array.shape, dtype, array.itemsize, place, is_contiguous, False, cupy_stream, array)


# ---- Any array ----


def from_protocols(value: Any, role: str) -> Array:
    if not is_array(value):
        raise ArgumentError(f"{role} must be an array, but is {kind_of(value)}")
    interface = getattr(value, "__cuda_array_interface__", None)
    if interface is None or ("stream" not in interface and hasattr(value, "__dlpack__")):
        return from_dlpack(value, role)
    place = dlpack_place(value, role) if hasattr(value, "__dlpack_device__") else SOME_GPU
    return from_interface(value, interface, place, role)


KNOWN_TYPES = ("numpy", "ndarray", from_numpy), ("torch", "Tensor", from_torch), ("cupy", "ndarray", from_cupy)
readers: dict[type, Callable[[Any, str], Array]] = {}  # of those types and their subclasses, as they are met


def reader_of(value: object) -> Callable[[Any, str], Array]:
    for module, name, reader in KNOWN_TYPES:
        if is_instance(value, module, name):
            return readers.setdefault(type(value), reader)
    return from_protocols


def is_array(value: object) -> bool:
    if type(value) in readers:
        return True
    has_protocol = hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    return has_protocol and not is_instance(value, "numpy", "generic")


def read_array(value: object, role: str) -> Array:
    try:
        array = (readers.get(type(value)) or reader_of(value))(value, role)
    except Error:
        raise
    except (BufferError, RuntimeError, ValueError) as refusal:
        raise ArgumentError(f"{role} does not give its memory: {refusal}") from refusal
    if not array.is_contiguous:
        raise ArgumentError(f"{role} is not contiguous in C's order")
    return array


# ---- Keeping arrays alive ----

kept: dict[int, object] = {}
keys = itertools.count(1)
# No Python code runs in this callback, so it cannot swallow a KeyboardInterrupt.
drop_kept = ffi.callback("void(uintptr_t)", kept.__delitem__)
# Work may still run while the interpreter frees its modules, so these outlive it.
python_function("Py_IncRef", None, ctypes.py_object)(drop_kept)


# It takes addresses as integers, which saves making a pointer of each.
buffer_wrap = ffi.cast(
    "reel_status (*)(reel_device, uintptr_t, size_t, void (*)(uintptr_t), uintptr_t, reel_buffer *)",
    lib.reel_buffer_wrap,
)
BUFFER_OUT = ffi.typeof("reel_buffer *")


def wrap_memory(device_handle: Any, array: Array, role: str) -> Any:
    """Gives a reel_buffer. The array lives until that is released, and no graph or queued work uses it."""
    key, out = next(keys), ffi.new(BUFFER_OUT)
    kept[key] = array.owner
    if status := buffer_wrap(device_handle, array.address, array.size, drop_kept, key, out):
        del kept[key]
        if status == lib.REEL_INVALID:
            raise ArgumentError(f"{role} is not in this device's memory: {text_of(lib.reel_error())}")
        check(status)
    return out[0]

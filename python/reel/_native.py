"""The C interface, as cffi reads it from the headers, and what every handle shares."""

from __future__ import annotations

import operator
from pathlib import Path
from typing import Any

import cffi

FOLDER = Path(__file__).parent

ffi: Any = cffi.FFI()
ffi.cdef((FOLDER / "declarations.h").read_text() + "void free(void *);")
lib: Any = ffi.dlopen(str(FOLDER / "lib" / "libreel.so"))
# cffi would bind each name at its first use, and a KeyboardInterrupt at that moment breaks its types for good.
for name in dir(lib):
    getattr(lib, name)
# It would also parse each type at its first use, under a lock that a KeyboardInterrupt or a fork can leave held.
STRUCTS = """buffer capture_options compile_options device device_info device_options event fft_layout gemm_layout graph
    graph_info import_options kernel kernel_info module rng shape span_stats stream stream_options tuning"""
for name in STRUCTS.split():
    ffi.typeof(f"reel_{name} *")
for name in "char[]", "char *[]", "char * *", "double *", "int *", "uintptr_t", "void *", "void * *":
    ffi.typeof(name)
for name in "reel_access[]", "reel_image[]", "reel_kernel_description * *", "reel_node_accesses[]":
    ffi.typeof(name)
# The process's own symbols. Its free() is not the C library's if another allocator was preloaded.
process: Any = ffi.dlopen(None)


class Error(RuntimeError):
    """A failure. `status` is the name of the C interface's status, as in "REEL_INVALID"."""

    __module__ = "reel"

    def __init__(self, message: str, status: str = "REEL_INVALID") -> None:
        super().__init__(message)
        self.status = status


class ArgumentError(Error, TypeError, ValueError):
    """An argument that the call cannot take. The message names it, and nothing was queued."""

    __module__ = "reel"


def text_of(characters: Any) -> str:
    return str(ffi.string(characters), "utf-8", "replace")


def check(status: int) -> None:
    """Raises the failure of the call that this thread has just made."""
    if status:
        raise Error(text_of(lib.reel_error()), text_of(lib.reel_status_name(status)))


def result(ctype: str, function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is its `out`."""
    out = ffi.new(ctype + " *")
    check(function(*arguments, out))
    return out[0]


def text_result(function: Any, *arguments: Any) -> str:
    characters = result("char *", function, *arguments)
    try:
        return text_of(characters)
    finally:
        process.free(characters)


def pointer(address: int) -> Any:
    return ffi.cast("void *", address)


def address_of(c_pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", c_pointer))


def kind_of(value: object) -> str:
    """For messages, as in "a list"."""
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'aeioAEIO' else 'a'} {name}"


def c_text(text: str | bytes, role: str) -> Any:
    """C would stop at a NUL, and silently take the part before it."""
    if not isinstance(text, (str, bytes)):
        raise ArgumentError(f"{role} must be text, but is {kind_of(text)}")
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    if b"\0" in encoded.rstrip(b"\0"):
        raise ArgumentError(f"{role} holds a NUL character")
    return ffi.new("char[]", encoded)


def integer(value: Any, role: str, low: int = 0, high: int = 2**64 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentError(f"{role} must be an integer, but is {kind_of(value)}") from None
    if not low <= number <= high:
        raise ArgumentError(f"{role} must be from {low} to {high}, but is {number}")
    return number


HANDLE_ID = ffi.typeof("uint64_t")


def releaser(handle: Any) -> Any:
    """Releases the handle when it is collected. Queued work and graphs keep alive what they use, so that never waits.
    A __del__ would run Python code, in which a KeyboardInterrupt is lost."""
    return ffi.gc(ffi.cast(HANDLE_ID, handle.id), lib.reel_release)


class Owner:
    """Has a handle, which it releases when it is collected."""

    _handle: Any = None

    def _own(self, handle: Any) -> None:
        self._handle, self._releaser = handle, releaser(handle)

    def __reduce__(self) -> str:
        raise TypeError(f"{kind_of(self)} of Reel's cannot be copied or pickled")

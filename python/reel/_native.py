"""The C interface, as cffi reads it from the headers, and what every handle shares."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cffi

FOLDER = Path(__file__).parent

ffi: Any = cffi.FFI()
ffi.cdef((FOLDER / "declarations.h").read_text())
ffi.cdef("void free(void *);")
lib: Any = ffi.dlopen(str(FOLDER / "lib" / "libreel.so"))
# The process's own symbols. Its free() is not the C library's if another allocator was preloaded.
process: Any = ffi.dlopen(None)


class Error(RuntimeError):
    """A failure. `status` is the name of the C interface's status, as in "REEL_INVALID"."""

    def __init__(self, message: str, status: str = "REEL_INVALID") -> None:
        super().__init__(message)
        self.status = status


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

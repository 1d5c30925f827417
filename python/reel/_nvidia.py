"""Finds NVRTC, cuBLAS and cuFFT in NVIDIA's wheels, where the system's loader does not look.

The library asks the loader for each by its soname, and gets one that is loaded already.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
from pathlib import Path

# For each major version of CUDA, where the wheels put a library under nvidia/.
FILES = {
    "NVRTC": {13: "cu13/lib/libnvrtc.so.13", 12: "cuda_nvrtc/lib/libnvrtc.so.12"},
    "CUBLAS": {13: "cu13/lib/libcublas.so.13", 12: "cublas/lib/libcublas.so.12"},
    "CUFFT": {13: "cu13/lib/libcufft.so.12", 12: "cufft/lib/libcufft.so.11"},
}


def installed(name: str) -> Path | None:
    spec = importlib.util.find_spec("nvidia")
    folders = spec.submodule_search_locations if spec else None
    return next((path for folder in folders or () if (path := Path(folder, name)).exists()), None)


def folders() -> list[Path]:
    """Of all the libraries that are installed."""
    paths = [installed(name) for files in FILES.values() for name in files.values()]
    return list(dict.fromkeys(path.parent for path in paths if path))


def can_load(file: str, mode: int) -> bool:
    try:
        ctypes.CDLL(file, mode)
    except OSError:
        return False
    return True


@functools.cache
def load(library: str, newest_major: int) -> None:
    """Loads the newest that the driver can run, unless the user has named a file or one is loaded already."""
    if os.environ.get(f"REEL_{library}"):
        return
    for major, name in FILES[library].items():
        path = installed(name) if major <= newest_major else None
        if path and (can_load(path.name, os.RTLD_NOLOAD) or can_load(str(path), os.RTLD_LOCAL)):
            return

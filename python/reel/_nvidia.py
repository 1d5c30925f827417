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
# Those of CUDA 13 lie beside NVRTC, where the library finds them.
CUDA_12_HEADERS = ("cuda_runtime/include", "cuda_cccl/include", "cuda_nvcc/include")


def installed(name: str) -> Path | None:
    spec = importlib.util.find_spec("nvidia")
    folders = spec.submodule_search_locations if spec else None
    return next((path for folder in folders or () if (path := Path(folder, name)).exists()), None)


def folders() -> list[Path]:
    """Of all the libraries that are installed."""
    paths = [installed(name) for files in FILES.values() for name in files.values()]
    return list(dict.fromkeys(path.parent for path in paths if path))


@functools.cache
def load(library: str, newest_major: int) -> int | None:
    """Gives the major version of CUDA that the wheel is of, or None if none is used."""
    if os.environ.get(f"REEL_{library}"):
        return None
    for major, name in FILES[library].items():
        if major > newest_major or not (path := installed(name)):
            continue
        for file, mode in (path.name, os.RTLD_NOLOAD), (str(path), os.RTLD_LOCAL):
            try:
                ctypes.CDLL(file, mode)
            except OSError:
                continue
            return major
    return None


def load_compiler(newest_major: int) -> list[str]:
    """Gives the flags that NVRTC needs to find its headers."""
    if load("NVRTC", newest_major) != 12 or os.environ.get("CUDA_HOME"):
        return []
    return [f"-I{path}" for name in CUDA_12_HEADERS if (path := installed(name))]

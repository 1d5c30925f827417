"""Sees the launches of Triton's kernels, which pass by torch's dispatcher. Each gives its PTX, and those that Inductor
wrote give their accesses too."""

from __future__ import annotations

import contextlib
import functools
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from ._usage import Access, Listener, Usage

# The others are the user's own, or have blocks that wait for each other.
GENERATED_KINDS = frozenset({"POINTWISE", "REDUCTION", "PERSISTENT_REDUCTION", "TEMPLATE"})
SEMAPHORE = "sem_ptr"
MATMUL_OPERANDS = ("arg_A", "arg_B")


def has_default_assembly(metadata: Mapping[str, Any]) -> bool:
    """The driver assembles Reel's copy of a kernel with its default options, and others may round otherwise."""
    is_optimised = metadata.get("DISABLE_PTXAS_OPT", "false") == "false"
    return bool(metadata["enable_fp_fusion"] and not metadata.get("ptx_options") and is_optimised)


@functools.cache
def cached_ptx(folder: Path) -> bytes | None:
    """Triton's cache has a folder for each build of a kernel, which is named by the hash of all that went into it."""
    for path in folder.glob("*.ptx"):
        if has_default_assembly(json.loads(path.with_suffix(".json").read_bytes())):
            return path.read_bytes()
    return None


def inductor_accesses(kernel: Any, args: tuple[Any, ...]) -> list[tuple[torch.Tensor, bool]] | None:
    """Inductor names a parameter for its direction."""
    if kernel.heuristic_type.name not in GENERATED_KINDS:
        return None
    used = []
    for (name, kind), value in zip(kernel.triton_meta["signature"].items(), args, strict=False):
        if kind.startswith("*") and isinstance(value, torch.Tensor) and not name.startswith(SEMAPHORE):
            is_input = name.startswith("in_ptr") or name in MATMUL_OPERANDS
            used.append((value, not is_input or name in kernel.mutated_arg_names))
        elif kind.startswith("*") or not isinstance(value, int | float):
            return None
    return used if len(used) == sum(isinstance(value, torch.Tensor) for value in args) else None


def storage_of(tensor: torch.Tensor, writes: bool) -> Access:
    """Such a kernel has strides of its own, so the tensor's shape does not bound it."""
    storage = tensor.untyped_storage()
    return Access(storage.data_ptr(), storage.nbytes(), writes)


def inductor_usage(kernel: Any, args: tuple[Any, ...], _result: object) -> Usage:
    from torch._inductor.runtime.cache_dir_utils import triton_cache_dir

    (launcher,) = kernel.launchers
    ptx = cached_ptx(Path(triton_cache_dir(kernel.device_props.index), launcher.cache_hash))
    used = inductor_accesses(kernel, args)
    if used is None:
        return Usage(ptx=ptx)
    outputs = [(tensor, tensor.untyped_storage().nbytes()) for tensor, writes in used if writes]
    return Usage([storage_of(*pair) for pair in used], outputs, ptx=ptx)


def jit_usage(_function: object, _args: object, compiled: Any) -> Usage:
    """A user's kernel may touch anything, so Reel reads that from its PTX."""
    is_usable = compiled is not None and has_default_assembly(compiled.metadata._asdict())
    return Usage(ptx=compiled.asm["ptx"].encode() if is_usable else None)


@contextlib.contextmanager
def listening_to_runs(module: str, name: str, describe: Callable[..., Usage], listener: Listener) -> Iterator[None]:
    """A module that is not imported has no kernels that were warmed up."""
    if module not in sys.modules:
        yield
        return
    launcher_class = getattr(sys.modules[module], name)
    run = launcher_class.run

    @functools.wraps(run)
    def observed_run(self: object, *args: Any, **kwargs: Any) -> Any:
        return listener(functools.partial(run, self, *args, **kwargs), functools.partial(describe, self, args))

    # Behind a graph break, Dynamo would trace the listener.
    with mock.patch.object(launcher_class, "run", torch.compiler.disable(observed_run)):
        yield


listening_to_inductor = functools.partial(
    listening_to_runs, "torch._inductor.runtime.triton_heuristics", "CachingAutotuner", inductor_usage
)
listening_to_triton = functools.partial(listening_to_runs, "triton.runtime.jit", "JITFunction", jit_usage)

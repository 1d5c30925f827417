"""torch captures as always. Then Reel imports the graph, and empties torch's own."""

from __future__ import annotations

import functools
import warnings
from typing import Any

import torch

from .._device import Device, private_device
from .._graph import Graph
from .._native import Error, ffi, lib, result
from .._stream import Stream
from . import _driver
from ._declarations import Declarations, declare
from ._memory import Snapshot
from ._tracker import Tracker

HOLD_BYTES = 256 << 20
# A replay makes two launches, and a smaller graph cannot gain what the second costs the host.
FEWEST_NODES = 12


@functools.cache
def device_at(index: int) -> Device:
    return private_device(f"cuda:{index}")


@functools.cache
def stream_at(index: int, native: int) -> Stream:
    return device_at(index).wrap_stream(native)


def as_captured(cause: str) -> str:
    return f"It runs as torch captured it, because {cause}.\n"


class Faults:
    were_reported = False

    @classmethod
    def warn_once(cls, fault: str) -> None:
        if not cls.were_reported:
            cls.were_reported = True
            warnings.warn(
                f"Reel cannot follow every op of torch {torch.__version__}, so some keep their order ({fault})",
                RuntimeWarning,
                stacklevel=4,
            )


class CUDAGraph(torch.cuda.CUDAGraph):
    """A `torch.cuda.CUDAGraph` whose replays run Reel's plan of it.

    During the capture, up to `hold_bytes` of tensors are kept from being used again, so that independent ops share no
    memory. `held_bytes` then says how many were. With `keep_graph`, the graph is yours to edit and runs unchanged.
    """

    def __new__(cls, keep_graph: bool = False, *, hold_bytes: int = HOLD_BYTES, **options: Any) -> Any:
        return super().__new__(cls, True, **options)

    def __init__(self, keep_graph: bool = False, *, hold_bytes: int = HOLD_BYTES, **options: Any) -> None:
        if hold_bytes < 0:
            raise ValueError(f"hold_bytes must not be negative, but is {hold_bytes}")
        super().__init__(True, **options)  # type: ignore[call-arg]
        self.held_bytes = 0
        self._hold_bytes = hold_bytes
        self._is_users = keep_graph
        self._device_index = 0
        self._reel_tracker: Tracker | None = None
        self._imported: Graph | None = None
        self._notes = "Nothing has been captured.\n"

    def capture_begin(self, *args: Any, **kwargs: Any) -> None:
        super().capture_begin(*args, **kwargs)
        self._device_index = torch.cuda.current_device()
        self._notes = as_captured("keep_graph or the debug mode is on")
        if not self._is_users:
            self._reel_tracker = Tracker(self._device_index, self._hold_bytes)
            self._reel_tracker.start()

    def capture_end(self) -> None:
        """Blocks while Reel compiles its copies of Triton's kernels, unless they are in its cache."""
        tracker, self._reel_tracker = self._reel_tracker, None
        try:
            super().capture_end()
        finally:
            snapshot = tracker.stop() if tracker else None
        if not tracker:
            return
        self.held_bytes = tracker.holder.held_bytes if tracker.holder else 0
        self._notes = self._import(tracker, snapshot)
        self.instantiate()
        if tracker.faults:
            Faults.warn_once(tracker.faults[0])

    def _import(self, tracker: Tracker, snapshot: Snapshot | None) -> str:
        """Says what became of the graph."""
        native = super().raw_cuda_graph()
        nodes = _driver.nodes_of(native)
        if len(nodes) < FEWEST_NODES:
            return as_captured(f"it has fewer than {FEWEST_NODES} nodes")
        if not _driver.can_be_cloned(native):
            return as_captured("it has conditional or allocation nodes")
        images, accesses = tracker.attempt(lambda: declare(native, tracker.calls, snapshot)) or Declarations({}, {})
        try:
            imported = device_at(self._device_index).import_graph(native, images=images, accesses=accesses)
        except Error as error:
            tracker.faults.append(str(error))
            return as_captured(f"the import failed: {error}")
        notes = f"Kernels whose accesses torch's ops told: {len(accesses)}.\n"
        notes += "" if snapshot else "The allocator's history of the capture is not whole.\n"
        if imported.info().lanes == 1 and not imported.info().early_starts and all(map(_driver.is_kernel, nodes)):
            return as_captured("Reel found nothing to gain") + notes + imported.explain()
        _driver.destroy_nodes(native)
        self._imported = imported
        return notes

    def replay(self) -> None:
        """torch's own replay runs no node by now, but it advances the generators."""
        super().replay()
        if self._imported:
            index = self._device_index
            self._imported.launch(stream_at(index, torch.cuda.current_stream(index).cuda_stream))

    def reset(self) -> None:
        if self._imported:
            self._imported.close()
        self._imported, self.held_bytes, self._notes = None, 0, "Nothing has been captured.\n"
        super().reset()

    def explain(self) -> str:
        """What Reel did to the graph, what it left alone and why, and the memory that this took."""
        plan = self._imported.explain() if self._imported else ""
        return f"Extra memory: at most {self.held_bytes / 2**20:.1f} MiB of tensors.\n{self._notes}{plan}"

    def is_tuning(self) -> bool:
        """Whether further replays may still find a faster plan."""
        return self._imported is not None and self._imported.tuning().state != "settled"

    def enable_debug_mode(self) -> None:
        self._is_users = True
        super().enable_debug_mode()

    def raw_cuda_graph(self) -> int:
        if self._imported:
            raise RuntimeError("raw_cuda_graph needs a graph that was made with keep_graph=True")
        return super().raw_cuda_graph()

    def raw_cuda_graph_exec(self) -> int:
        """That of Reel's plan, which is then no longer tuned."""
        if not self._imported:
            return super().raw_cuda_graph_exec()
        return int(ffi.cast("uintptr_t", result("void *", lib.reel_graph_get_native, self._imported._handle, ffi.NULL)))


def graph(cuda_graph: CUDAGraph, *args: Any, **kwargs: Any) -> torch.cuda.graph:
    """`torch.cuda.graph`, for a `reel.torch.CUDAGraph`."""
    if not isinstance(cuda_graph, CUDAGraph):
        raise TypeError(f"reel.torch.graph needs a reel.torch.CUDAGraph, not {type(cuda_graph)}")
    return torch.cuda.graph(cuda_graph, *args, **kwargs)

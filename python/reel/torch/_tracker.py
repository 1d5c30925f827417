"""Notes during torch's capture which nodes each op makes and what it touches."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch

from . import _driver
from ._dispatch import listening_to_ops
from ._memory import Counts, Holder, Snapshot, counts_on, recording_history
from ._triton import listening_to_inductor, listening_to_triton
from ._usage import Access, Usage

T = TypeVar("T")

# The hooks are the whole process's, so they serve one capture at a time.
hooks_in_use = threading.Lock()


class Mark(NamedTuple):
    """A place in the capture."""

    last_nodes: frozenset[int]
    counts: Counts


class Call(NamedTuple):
    before: Mark
    after: Mark
    accesses: list[Access] | None
    calls_library: bool
    ptx: bytes | None


class Tracker:
    """It hooks into private parts of torch. Whatever fails there leaves some nodes unknown, and never fails the
    capture: `faults` then says why."""

    def __init__(self, device: int, hold_bytes: int) -> None:
        self.device = device
        self.calls: list[Call] = []
        self.faults: list[str] = []
        self.hooks = contextlib.ExitStack()
        self.first: Counts | None = None
        self.holder = self.attempt(lambda: Holder(device, hold_bytes))

    def attempt(self, action: Callable[[], T]) -> T | None:
        try:
            return action()
        except Exception as error:
            self.faults.append(f"{type(error).__name__}: {error}")
            return None

    def start(self) -> None:
        if not hooks_in_use.acquire(blocking=False):
            return
        self.hooks.callback(hooks_in_use.release)
        self.attempt(self.start_history)
        for listening in listening_to_ops, listening_to_inductor, listening_to_triton:
            self.attempt(functools.partial(self.hooks.enter_context, listening(self.observe)))

    def start_history(self) -> None:
        self.hooks.enter_context(recording_history())
        self.first = counts_on(self.device)

    def stop(self) -> Snapshot | None:
        """Gives the allocator's state, unless some allocation of the capture is missing from it."""
        with self.hooks:
            snapshot = self.attempt(functools.partial(Snapshot, self.device, self.first)) if self.first else None
        if self.holder:
            self.attempt(self.holder.release)
        return snapshot if snapshot and snapshot.is_whole else None

    def mark(self) -> Mark | None:
        nodes = _driver.last_nodes(torch.cuda.current_stream(self.device).cuda_stream)
        return None if nodes is None else Mark(nodes, counts_on(self.device))

    def observe(self, run: Callable[[], Any], describe: Callable[[Any], Usage]) -> Any:
        before = self.attempt(self.mark)
        result = run()
        if before:
            self.attempt(lambda: self.note(before, describe(result)))
        return result

    def note(self, before: Mark, usage: Usage) -> None:
        after = self.mark()
        if not after or after.last_nodes == before.last_nodes:
            return
        self.calls.append(Call(before, after, usage.accesses, usage.calls_library, usage.ptx))
        if self.holder:
            for output in usage.outputs:
                self.holder.hold(*output)
            self.holder.hold_temporaries(before.counts, after.counts)

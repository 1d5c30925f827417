"""What torch's caching allocator does during a capture."""

from __future__ import annotations

import bisect
import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from ._usage import Access

POOLS = ("small_pool", "large_pool")
SMALLEST_BLOCK = 512
# A tensor may take this share of the bound. The kernels of larger ones fill the GPU, and gain little from branches.
LARGEST_SHARE = 1 / 16


class Counts(NamedTuple):
    """Since the process began."""

    allocations: int
    requested_bytes: int
    freed_bytes: tuple[int, ...]  # in each of the pools


def counts_on(device: int) -> Counts:
    stats = torch.cuda.memory_stats_as_nested_dict(device)
    freed = tuple(stats["allocated_bytes"][pool]["freed"] for pool in POOLS)
    return Counts(stats["allocation"]["all"]["allocated"], stats["requested_bytes"]["all"]["allocated"], freed)


@contextlib.contextmanager
def recording_history() -> Iterator[None]:
    """Only the allocator's history shows where an op's temporaries were. One that the user is recording goes on."""
    if torch._C._cuda_isHistoryEnabled():
        yield
        return
    torch.cuda.memory._record_memory_history("all", context=None, stacks="python")
    try:
        yield
    finally:
        torch.cuda.memory._record_memory_history(None)


class Ranges:
    """Pairs of an address and a size, which do not overlap."""

    def __init__(self, ranges: list[tuple[int, int]]) -> None:
        self.ranges = sorted(ranges)

    def around(self, address: int) -> tuple[int, int] | None:
        index = bisect.bisect_right(self.ranges, address, key=lambda pair: pair[0]) - 1
        return self.ranges[index] if index >= 0 and address < sum(self.ranges[index]) else None


def blocks_of(segment: dict[str, Any]) -> list[tuple[int, int]]:
    return [(block["address"], block["size"]) for block in segment["blocks"]]


class Snapshot:
    """The allocator's memory on one device, and the allocations since `first`."""

    def __init__(self, device: int, first: Counts) -> None:
        last = counts_on(device)
        snapshot = torch.cuda.memory._snapshot()
        segments = [segment for segment in snapshot["segments"] if segment["device"] == device]
        self.segments = Ranges([(segment["address"], segment["total_size"]) for segment in segments])
        self.blocks = Ranges([block for segment in segments for block in blocks_of(segment)])
        entries = [entry for entry in snapshot["device_traces"][device] if entry["action"] == "alloc"]
        count = last.allocations - first.allocations
        self.allocations = [Access(entry["addr"], entry["size"], True) for entry in entries[len(entries) - count :]]
        self.first_number = first.allocations
        # The user may limit the history, clear it or reset the counts, and another thread may be allocating.
        self.is_whole = (
            0 <= count <= len(entries)
            and sum(allocation.size for allocation in self.allocations) == last.requested_bytes - first.requested_bytes
            and counts_on(device).allocations == last.allocations
        )

    def allocated_between(self, before: Counts, after: Counts) -> list[Access]:
        return self.allocations[before.allocations - self.first_number : after.allocations - self.first_number]


class Holder:
    """Keeps memory from being used again until the capture ends, up to a bound. Ops that share nothing else would
    otherwise conflict there."""

    def __init__(self, device: int, bound: int) -> None:
        self.device, self.bound = device, bound
        self.held_bytes = 0
        self.addresses: set[int] = set()
        self.blocks: list[torch.UntypedStorage] = []
        # A capture allocates from a private pool, so it never reuses these.
        segments = [segment for segment in torch.cuda.memory_snapshot() if not any(segment["segment_pool_id"])]
        self.general_pool = Ranges([(segment["address"], segment["total_size"]) for segment in segments])

    def take_room(self, size: int) -> bool:
        size += -size % SMALLEST_BLOCK
        has_room = 0 < size <= min(self.bound * LARGEST_SHARE, self.bound - self.held_bytes)
        self.held_bytes += size if has_room else 0
        return has_room

    def hold(self, tensor: torch.Tensor, storage_bytes: int) -> None:
        """The allocator puts off freeing what another stream has used. A reference would hold it too, but autograd
        takes other paths for a tensor that has several."""
        is_new = tensor.data_ptr() not in self.addresses and not self.general_pool.around(tensor.data_ptr())
        if tensor.is_cuda and is_new and self.take_room(storage_bytes):
            tensor.record_stream(torch.cuda.default_stream(self.device))
            self.addresses.add(tensor.data_ptr())

    def hold_temporaries(self, before: Counts, after: Counts) -> None:
        """An op has freed its temporaries by now, and the allocator gives out the block that fits best."""
        for earlier, later in zip(before.freed_bytes, after.freed_bytes, strict=True):
            if self.take_room(later - earlier):
                with contextlib.suppress(torch.OutOfMemoryError):
                    self.blocks.append(torch.UntypedStorage(later - earlier, device=f"cuda:{self.device}"))

    def release(self) -> None:
        """After the capture. The allocator frees what it has put off at its first allocation outside one."""
        self.blocks.clear()
        if self.addresses:
            torch.UntypedStorage(1, device=f"cuda:{self.device}")

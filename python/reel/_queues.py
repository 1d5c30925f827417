"""The C interface's streams, and the order between them."""

from __future__ import annotations

import weakref
from typing import Any, ClassVar

from ._native import Owner, check, ffi, lib, pointer, result
from ._waiting import wait_for

MAX_WRAPPERS = 64


class Mark(Owner):
    def __init__(self, device_handle: Any, flags: int = 0) -> None:
        self._own(result("reel_event", lib.reel_event_create, device_handle, flags))


class Queue(Owner):
    """A stream. It does not refer to its Device, which can therefore keep it without making a cycle."""

    def __init__(self, device_handle: Any, handle: Any) -> None:
        self._own(handle)
        self._device_handle = device_handle
        self._end: Mark | None = None

    def follow(self, other: Queue) -> None:
        """Makes later work here wait for what `other` has so far. Another thread can only move its mark further on."""
        end = other._end = other._end or Mark(self._device_handle)
        check(lib.reel_stream_record(other._handle, end._handle))
        check(lib.reel_stream_wait(self._handle, end._handle))


class Wrapper(Queue):
    """The object that owns the stream must outlive it. As an attribute it would not, since the objects of a cycle are
    finalised in any order."""

    owners: ClassVar[dict[int, object]] = {}

    def __init__(self, device_handle: Any, handle: Any, owner: object) -> None:
        super().__init__(device_handle, handle)
        self.owners[handle.id] = owner

    def __del__(self) -> None:
        self._releaser = None
        self.owners.pop(self._handle.id, None)


class Queues:
    """Makes a device's streams, and finds the one for a CUstream."""

    def __init__(self, device_handle: Any, ordinal: int) -> None:
        self.device_handle = device_handle
        self.ordinal = ordinal
        self.lasting: dict[int, Queue] = {}
        self.given_out: weakref.WeakValueDictionary[int, Queue] = weakref.WeakValueDictionary()

    def create(self, priority: int = 0, shared: bool = False) -> Queue:
        options = ffi.new("reel_stream_options *", {"priority": priority, "shared": shared})
        return Queue(self.device_handle, result("reel_stream", lib.reel_stream_create, self.device_handle, options))

    def find(self, native: int) -> Queue | None:
        return self.lasting.get(native) or self.given_out.get(native)

    def wrap(self, native: int, owner: object = None, lasts: bool = False) -> Queue:
        """Reel uses a wrapped stream until the wrapper is released. So the wrapper is kept for later only if `lasts`
        says that nothing can destroy the stream while `owner` lives."""
        # The legacy default stream is ordered with the per-thread one, which cannot be wrapped.
        if native in (0, 1, 2):
            native, owner, lasts = 0, None, True
        queue = self.find(native)
        if queue is None:
            handle = result("reel_stream", lib.reel_stream_wrap, self.device_handle, pointer(native))
            queue = Queue(self.device_handle, handle) if owner is None else Wrapper(self.device_handle, handle, owner)
            if lasts:
                if len(self.lasting) >= MAX_WRAPPERS:
                    self.lasting = {}
                self.lasting[native] = queue
        return queue


class Backlog:
    """Queued work keeps its arrays alive, so an allocator cannot reuse a loop's temporaries. This makes a thread that
    runs ahead wait, which bounds their memory. An array that is used all the time counts only once."""

    MAX_BYTES = 512 << 20
    SMALL_BYTES = 64 << 10  # the bound on a stream's ops is enough for these

    def __init__(self) -> None:
        self.new_bytes = 0
        self.addresses: set[int] = set()
        self.earlier_addresses: set[int] = set()
        self.mark: Mark | None = None

    def note(self, address: int, size: int) -> None:
        if size > self.SMALL_BYTES and address not in self.addresses:
            self.addresses.add(address)
            self.new_bytes += 0 if address in self.earlier_addresses else size

    def bound(self, queue: Queue) -> None:
        if self.new_bytes <= self.MAX_BYTES:
            return
        earlier, self.mark = self.mark, Mark(queue._device_handle)
        self.new_bytes, self.addresses, self.earlier_addresses = 0, set(), self.addresses
        check(lib.reel_stream_record(queue._handle, self.mark._handle))
        if earlier:
            wait_for(lib.reel_event_sync, earlier._handle)

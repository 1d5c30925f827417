"""Streams and events."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._context import blocks
from ._native import ArgumentError, address_of, check, kind_of, lib, result
from ._queues import Mark, Queue
from ._waiting import wait_for

if TYPE_CHECKING:
    from ._device import Device


class Event(Mark):
    """A point in a stream, from Stream.record."""

    def __init__(self, device: Device) -> None:
        super().__init__(device._handle, lib.REEL_EVENT_TIMED)
        self.device = device

    def sync(self) -> None:
        """Blocks until the work before it has finished."""
        wait_for(lib.reel_event_sync, self._handle)

    def has_passed(self) -> bool:
        """Whether the work before it has finished. Does not block."""
        status = lib.reel_event_poll(self._handle, 0)
        if status != lib.REEL_NOT_READY:
            check(status)
        return not status

    def seconds_until(self, end: Event) -> float:
        """The device time between two events that have passed."""
        if not isinstance(end, Event):
            raise ArgumentError(f"the end must be a reel.Event, but is {kind_of(end)}")
        return float(result("double", lib.reel_event_elapsed, self._handle, end._handle))


class Stream:
    """From Device.stream or Device.wrap_stream. Inside `with stream:` the thread's ops go there.

    On a GPU, other libraries take it by `__cuda_stream__`.
    """

    def __init__(self, device: Device, queue: Queue) -> None:
        self.device = device
        self._queue = queue

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, address_of(result("void *", lib.reel_get_native, self._queue._handle.id))

    def __enter__(self) -> Stream:
        self.device._thread.chosen += (self._queue,)
        blocks.devices += (self.device,)
        return self

    def __exit__(self, *failure: Any) -> None:
        self.device._thread.chosen = self.device._thread.chosen[:-1]
        blocks.devices = blocks.devices[:-1]

    def sync(self) -> None:
        """Blocks until the work queued so far has finished."""
        self.device._prepare_to_run("a wait for a stream")
        wait_for(lib.reel_stream_sync, self._queue._handle)

    def record(self) -> Event:
        """Gives an event at the end of the work queued so far."""
        self.device._prepare_to_run("an event")
        event = Event(self.device)
        check(lib.reel_stream_record(self._queue._handle, event._handle))
        return event

    def wait(self, event: Event) -> None:
        """Makes later work on this stream wait for the event. Does not block."""
        if not isinstance(event, Event):
            raise ArgumentError(f"the event must be a reel.Event, but is {kind_of(event)}")
        self.device._prepare_to_run("an event")
        check(lib.reel_stream_wait(self._queue._handle, event._handle))

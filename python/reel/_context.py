"""Where an op goes: into the thread's capture or step, or onto a stream, in order with the streams of its arrays."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ._frameworks import StreamFinder, torch_stream, wrap_stream
from ._native import ArgumentError, Error, check, lib
from ._queues import Backlog, Queue, Queues
from ._values import Kind, Parameter

if TYPE_CHECKING:
    from ._buffer import Buffer

MAX_WAITING_OPS = 1 << 16


class Needs:
    """What an op needs besides its C arguments. A graph has the needs of all its ops."""

    __slots__ = ("alignment", "imports", "names", "objects", "streams")

    def __init__(self) -> None:
        self.streams: dict[StreamFinder, None] = {}  # in order of first use
        self.names: dict[tuple[str, Kind, int], Parameter] = {}  # one name may fill parameters of several types
        self.objects: list[object] = []  # must live until the C call has returned
        self.imports: list[object] = []  # must live as long as any graph that holds the op
        self.alignment = 1  # that its kernels take for granted wherever an array has it now

    def add(self, other: Needs) -> None:
        self.streams.update(other.streams)
        self.names.update(other.names)
        self.imports += other.imports
        self.alignment = max(self.alignment, other.alignment)


class Capture:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.needs = Needs()
        self.wraps: dict[object, Buffer] = {}


class Step:
    """Its ops wait here, and not in the C interface's step. A wait for another stream would cut that, and the wait must
    come last, to cover the arrays that the other library fills inside the block."""

    def __init__(self, queue: Queue, backlog: Backlog, is_exclusive: bool) -> None:
        self.queue = queue
        self.backlog = backlog
        self.is_exclusive = is_exclusive
        self.ops: list[tuple[Any, Sequence[Any], Needs]] = []
        self.others: dict[Queue, None] = {}
        self.wraps: dict[object, Buffer] = {}

    def may_hold(self, needs: Needs) -> bool:
        """Only torch gives notice of its next op. That of another library would overtake one that waits here."""
        return self.is_exclusive or all(find is torch_stream for find in needs.streams)

    def launch(self) -> None:
        ops, others, self.ops, self.others, self.wraps = self.ops, self.others, [], {}, {}
        if not ops:
            return
        handle = self.queue._handle
        with ordered(self.queue, others):
            try:
                check(lib.reel_step_begin(handle))
                for function, arguments, _ in ops:
                    function(handle, *arguments)  # the first failure sticks, and the end reports it
            finally:
                status = lib.reel_step_end(handle)
            check(status)
        self.backlog.bound(self.queue)


@contextlib.contextmanager
def ending(end: Callable[[], None]) -> Iterator[None]:
    """Calls `end` after the block. If both fail, the block's exception is the one to see."""
    try:
        yield
    except BaseException:
        with contextlib.suppress(Error):
            end()
        raise
    end()


@contextlib.contextmanager
def ordered(queue: Queue, others: Iterable[Queue]) -> Iterator[None]:
    """What the block queues on `queue` runs as if it were on each of the others too."""
    others = [other for other in others if other is not queue]
    for other in others:
        queue.follow(other)

    def let_others_follow() -> None:
        for other in others:
            other.follow(queue)

    with ending(let_others_follow):
        yield


class ThreadState(threading.local):
    capture: Capture | None = None
    step: Step | None = None
    chosen: tuple[Queue, ...] = ()  # by `with stream` or a span, innermost last
    own: Queue | None = None


class Blocks(threading.local):
    """The devices of the thread's open `with` blocks, innermost last."""

    devices: tuple[Context, ...] = ()


blocks = Blocks()


class Context:
    """The part of a Device that queues work."""

    def __init__(self, handle: Any, is_gpu: bool, ordinal: int) -> None:
        self._handle = handle
        self._is_gpu = is_gpu
        self._queues = Queues(handle, ordinal)
        self._backlog = Backlog()
        self._thread = ThreadState()

    def _own_queue(self) -> Queue:
        """Each thread has one, which is never shared: a step on a shared stream makes no graph."""
        thread = self._thread
        thread.own = thread.own or self._queues.create()
        return thread.own

    def _queue_of(self, stream: Any) -> Queue:
        queue = getattr(stream, "_queue", None)
        if not isinstance(queue, Queue):
            return wrap_stream(self._queues, stream)
        if stream.device is not self:
            raise ArgumentError("the stream belongs to another Device")
        return queue

    def _queues_for(self, needs: Needs, stream: Any) -> list[Queue]:
        """The stream to run on, and then those to be in order with."""
        queues = [self._queue_of(stream)] if stream is not None else [*self._thread.chosen[-1:]]
        for find in needs.streams:
            queue = find(self._queues)
            if queue not in queues:
                queues.append(queue)
        return queues or [self._own_queue()]

    def _submit(self, function: Any, arguments: Sequence[Any], needs: Needs, stream: Any = None) -> None:
        """Makes the op function(stream, *arguments)."""
        thread = self._thread
        if capture := thread.capture:
            if stream is not None:
                self._queue_of(stream)  # it goes unused, but may be the bytes of shared memory in the wrong place
            check(function(capture.queue._handle, *arguments))
            capture.needs.add(needs)
            return
        queues = self._queues_for(needs, stream)
        if (step := thread.step) and step.may_hold(needs):
            step.ops.append((function, arguments, needs))
            step.others.update(dict.fromkeys(queues))
            if len(step.ops) >= MAX_WAITING_OPS:
                step.launch()
            return
        if step:
            step.others[queues[0]] = None
            step.launch()
            step.others.update(dict.fromkeys(queues))  # the step's later ops come after this one
        queue = queues[0]
        if len(queues) == 1:
            check(function(queue._handle, *arguments))
        else:
            with ordered(queue, queues):
                check(function(queue._handle, *arguments))
        self._backlog.bound(queue)

    def flush(self) -> None:
        """Launches the ops that this thread's open step has so far. It does not wait for them."""
        if step := self._thread.step:
            step.launch()

    def _prepare_to_run(self, what: str) -> None:
        """For a call that cannot be recorded."""
        if self._thread.capture:
            raise Error(f"a capture cannot hold {what}", "REEL_CAPTURE_FAILED")
        self.flush()

    @contextlib.contextmanager
    def _block(self, name: str, value: object) -> Iterator[None]:
        """Sets a field of the thread's state for a `with` block."""
        earlier, devices = getattr(self._thread, name), blocks.devices
        try:
            setattr(self._thread, name, value)
            blocks.devices = (*devices, self)
            yield
        finally:
            setattr(self._thread, name, earlier)
            blocks.devices = devices

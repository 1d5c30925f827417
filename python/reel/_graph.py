"""Graphs, captured or imported."""

from __future__ import annotations

import dataclasses
import enum
from typing import TYPE_CHECKING, Any, NamedTuple

from ._buffer import use
from ._context import Needs, ordered
from ._frameworks import StreamFinder, default_stream, streams_in_use
from ._kernel import Extent, three
from ._native import ArgumentError, Error, Owner, c_text, check, lib, result, text_result
from ._values import bytes_of
from ._waiting import interruptible

if TYPE_CHECKING:
    from ._device import Device


class Plan(enum.IntFlag):
    """Turns off passes for a capture or an import, as the C interface's REEL_PLAN flags do."""

    AS_WRITTEN = lib.REEL_PLAN_AS_WRITTEN
    NO_BRANCHES = lib.REEL_PLAN_NO_BRANCHES
    NO_EARLY_START = lib.REEL_PLAN_NO_EARLY_START
    NO_TUNING = lib.REEL_PLAN_NO_TUNING
    INFER = lib.REEL_PLAN_INFER


class GraphInfo(NamedTuple):
    """The sizes of a graph's first plan, and what has happened to it so far."""

    ops: int
    nodes: int
    lanes: int
    early_starts: int
    bytes_held: int
    launches: int
    patches: int
    rebuilds: int


class Tuning(NamedTuple):
    """`state` is "waiting", "trying" or "settled". The times are of one launch, and 0 if it was not timed."""

    state: str
    first_seconds: float
    best_seconds: float


class Graph(Owner):
    """Recorded ops, from Device.capture or import_graph. It keeps alive the arrays that it was captured with."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._needs = Needs()
        self._streams_by_range: dict[tuple[int, int] | None, dict[StreamFinder, None]] = {}  # None is the capture's

    def _ready(self) -> Any:
        if self._handle is None:
            raise Error("the graph is closed, or its capture has not ended well", "REEL_STALE")
        return self._handle

    def _needs_on(self, stream: Any) -> Needs:
        return self._needs

    def launch(self, stream: Any = None) -> None:
        """Queues its ops, by default on the current stream of its arrays' library. A capture or a step takes them in as
        they stand now."""
        needs = self._needs_on(stream)
        if self.device._thread.step:  # the launch waits there, and must keep the graph
            needs, own = Needs(), needs
            needs.add(own)
            needs.objects.append(self)
        self.device._submit(lib.reel_graph_launch, (self._ready(),), needs, stream)

    def set(self, name: str, value: Any) -> None:
        """Changes every reel.Named value of that name, from the next launch on."""
        handle, names, role = self._ready(), self._needs.names, f'the value "{name}"'
        parameters = [one for key, one in names.items() if key[0] == name]
        if not parameters:
            known = sorted({key[0] for key in names})
            raise ArgumentError(f"the graph has no value named {name!r}, only {known}", "REEL_NOT_FOUND")
        data, *others = {bytes_of(dataclasses.replace(one, role=role), value) for one in parameters}
        if others:
            places = " and ".join(one.role for one in parameters)
            raise ArgumentError(f"{role} fills {places}, whose types differ; give each type a name of its own")
        self.device.flush()
        check(lib.reel_graph_set(handle, c_text(name, "the name"), lib.reel_bytes(data, len(data))))

    def set_grid(self, name: str, grid: Extent) -> None:
        """Changes the grid of every launch `kernel[reel.Named(name, ...), block]`, from the next launch on."""
        self.device.flush()
        check(lib.reel_graph_set_grid(self._ready(), c_text(name, "the name"), *three(grid, "the grid")))

    def bind(self, captured: Any, replacement: Any) -> None:
        """Puts an array in the place of one that was captured, from the next launch on. `captured` is always the array
        as recorded, and views of it follow. The replacement has the same type, and may be longer."""
        handle, needs = self._ready(), Needs()
        old = use(self.device, Needs(), captured, "the captured array")
        new = use(self.device, needs, replacement, "the replacement", writes=not old._array.is_read_only)
        if new.dtype != old.dtype:
            raise ArgumentError(f"the replacement holds {new.dtype}, but the captured array holds {old.dtype}")
        if (new.address - old.address) % self._needs.alignment:
            raise ArgumentError(f"the replacement must be aligned as the captured array is, to {self._needs.alignment}")
        self.device.flush()
        check(lib.reel_graph_bind(handle, old._handle, new._handle))
        # A finder may keep its array alive, so that of the last replacement must go.
        by_range = self._streams_by_range
        by_range.setdefault(None, self._needs.streams)
        by_range[old.address, old.nbytes] = needs.streams
        self._needs.streams = {find: None for streams in [*by_range.values()] for find in streams}

    def explain(self) -> str:
        """What Reel did to the graph, what it left alone and why, and what you could change."""
        return text_result(lib.reel_graph_explain, self._ready())

    def dot(self) -> str:
        """A picture of its plan, in Graphviz's language."""
        return text_result(lib.reel_graph_dot, self._ready())

    def profile(self, stream: Any = None) -> str:
        """Has the effect of one launch, run op by op, and blocks for it. Gives a table of their times."""
        handle = self._ready()
        self.device._prepare_to_run("a profile")
        queues = self.device._queues_for(self._needs_on(stream), stream)
        with ordered(queues[0], queues):
            return interruptible(lambda: text_result(lib.reel_graph_profile, queues[0]._handle, handle))

    def info(self) -> GraphInfo:
        """Its sizes and counts."""
        found = result("reel_graph_info", lib.reel_graph_get_info, self._ready())
        return GraphInfo(*(getattr(found, name) for name in GraphInfo._fields))

    def tuning(self) -> Tuning:
        """How far Reel has come in rewriting its kernels. Only launches take that further."""
        found = result("reel_tuning", lib.reel_graph_get_tuning, self._ready())
        return Tuning(("waiting", "trying", "settled")[found.state], found.first_seconds, found.best_seconds)

    def close(self) -> None:
        """Releases it now, and not when it is collected. Launches that are queued still run."""
        self.device.flush()
        self._handle, self._releaser, self._needs, self._streams_by_range = None, None, Needs(), {}


class ImportedGraph(Graph):
    """Its arrays are not known. So it runs on the stream that is named, or else on its library's current one."""

    def __init__(self, device: Device, handle: Any, original: object, library_stream: StreamFinder | None) -> None:
        super().__init__(device)
        self._own(handle)
        self._needs.imports.append(original)
        self._library_stream = library_stream

    def _needs_on(self, stream: Any) -> Needs:
        if stream is not None:
            return self._needs
        needs = Needs()
        needs.add(self._needs)
        streams = (self._library_stream,) if self._library_stream else streams_in_use() or (default_stream,)
        needs.streams = dict.fromkeys(streams)
        return needs

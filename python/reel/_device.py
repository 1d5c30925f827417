"""Devices: what is made on one, and the blocks that record its ops."""

from __future__ import annotations

import contextlib
import math
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _importing, _nvidia
from ._arrays import read_array
from ._buffer import Buffer, own_buffer, set_label, wrap_afresh
from ._context import Capture, Needs, Step, ending
from ._frameworks import streams_in_use
from ._graph import Graph
from ._importing import Accesses, Images
from ._kernel import Module
from ._native import (
    ArgumentError,
    Error,
    c_text,
    check,
    ffi,
    integer,
    kind_of,
    lib,
    releaser,
    result,
    text_of,
    text_result,
)
from ._ops import Ops
from ._queues import Queue
from ._stream import Stream
from ._waiting import interruptible, wait_for
from ._watching import before_torch_ops

ITEM_SIZES = {
    **{f"{kind}{8 * size}": size for kind in ("int", "uint") for size in (1, 2, 4, 8)},
    **{"bool": 1, "float16": 2, "bfloat16": 2, "float32": 4, "float64": 8, "complex64": 8, "complex128": 16},
}

open_devices: list[weakref.ref[Device]] = []  # oldest first
# Closing waits for the whole GPU, which would break another library's capture. A collection can come at any moment,
# so its devices are closed by the next open, which may wait for the GPU anyway.
collected_handles: list[Any] = []
os.register_at_fork(after_in_child=open_devices.clear)


class DeviceInfo(NamedTuple):
    """The hardware, and what is held on it now. The versions are as in 90 and 12040."""

    name: str
    is_gpu: bool
    ordinal: int
    compute_capability: int
    multiprocessors: int
    driver_version: int
    memory_total: int
    memory_free: int
    memory_used: int
    memory_peak: int
    live_objects: int


class SpanStats(NamedTuple):
    """How many samples a span has and how many were lost, and their times in seconds."""

    samples: int
    dropped: int
    last: float
    total: float
    min: float
    max: float


def gpu_count() -> int:
    """Starts the driver and counts its GPUs. Without a driver there are 0."""
    return int(result("int", lib.reel_gpu_count))


def describe(handle: Any) -> DeviceInfo:
    found = result("reel_device_info", lib.reel_device_get_info, handle)
    return DeviceInfo(text_of(found.name), *(getattr(found, name) for name in DeviceInfo._fields[1:]))


def c_list(texts: Sequence[str], role: str) -> list[Any]:
    if isinstance(texts, (str, bytes)) or not isinstance(texts, Iterable):
        raise ArgumentError(f"{role} must be a list of texts, but is {kind_of(texts)}")
    return [c_text(text, f"each of {role}") for text in texts] + [ffi.NULL]


class Device(Ops):
    """A GPU or the CPU. Each stands alone: its buffers, kernels and graphs work with no other.

    `spec` is "cuda", "cuda:N", "cuda:current" or "cpu". By default it is REEL_DEVICE, else the first GPU, else the CPU.
    `check` runs each op alone, and tests what was declared for it.
    """

    def __init__(self, spec: str | None = None, *, check: bool = False) -> None:
        text = ffi.NULL if spec is None else c_text(spec, "the device's name")
        options = ffi.new("reel_device_options *", {"spec": text, "check": bool(check)})
        while collected_handles:
            interruptible(lambda: collected_handles and lib.reel_device_close(collected_handles.pop()))
        handle = result("reel_device", lib.reel_device_open, options)  # on this thread, for "cuda:current"
        self._forget = weakref.finalize(self, collected_handles.append, handle)
        self._forget.atexit = False
        self._hardware = hardware = describe(handle)
        super().__init__(handle, hardware.is_gpu, hardware.ordinal)
        self._newest_cuda = hardware.driver_version // 1000 if hardware.compute_capability >= 75 else 12
        self._idle_queues: list[Queue] = []
        open_devices[:] = [*(one for one in open_devices if one()), weakref.ref(self)]

    def __enter__(self) -> Device:
        return self

    def __exit__(self, kind: type[BaseException] | None, *failure: Any) -> None:
        """After Ctrl-C it does not wait again for the work that was interrupted."""
        if kind is None or issubclass(kind, Exception):
            with contextlib.suppress(Error) if kind else contextlib.nullcontext():
                self.close()

    def __repr__(self) -> str:
        return f"<reel.Device {f'cuda:{self._hardware.ordinal}' if self._is_gpu else 'cpu'}, {self._hardware.name}>"

    @property
    def is_gpu(self) -> bool:
        """False for the CPU device."""
        return self._is_gpu

    def info(self) -> DeviceInfo:
        """The hardware, and what is held on it now."""
        return describe(self._handle)

    def sync(self) -> None:
        """Blocks until all the work queued so far has finished, and lets go of the arrays that only it was keeping."""
        self.flush()
        wait_for(lib.reel_device_sync, self._handle)

    def close(self) -> None:
        """Blocks until queued work has finished, and then releases all that was made on it."""
        self.flush()
        if self._forget.detach():
            open_devices[:] = [one for one in open_devices if one() not in (self, None)]
            wait_for(lib.reel_device_close, self._handle)

    # ---- Modules ----

    def _module(self, function: Any, text: Any, source: str, name: str | None, flags: Any, kernels: Any) -> Module:
        if self._is_gpu:
            _nvidia.load("NVRTC", self._newest_cuda)
        flags, kernels = c_list(flags, "the flags"), c_list(kernels, "the kernels")
        label = ffi.NULL if name is None else c_text(name, "the name")

        def make() -> Module:
            lists = [ffi.new("char *[]", texts) for texts in (flags, kernels)]
            options = ffi.new("reel_compile_options *", [label, *lists])
            return Module(self, result("reel_module", function, self._handle, text, options), source)

        return interruptible(make, compiles=True)

    def compile(
        self, source: str, *, name: str | None = None, flags: Sequence[str] = (), kernels: Sequence[str] = ()
    ) -> Module:
        """Compiles CUDA source, or finds it in the disk cache. `name` is its file name in messages, `flags` are as in
        "-DN=4", and `kernels` are templates to instantiate, as in "scale<float>"."""
        text = c_text(source, "the source")
        return self._module(lib.reel_module_compile, text, text_of(text), name, flags, kernels)

    def open(self, path: str | os.PathLike[str], *, flags: Sequence[str] = (), kernels: Sequence[str] = ()) -> Module:
        """Reads a file of source, PTX, a cubin or a fatbin. Quoted includes are found beside it."""
        text = c_text(os.fspath(path), "the path")
        module = self._module(lib.reel_module_open, text, "", None, flags, kernels)
        if Path(path).is_file():
            module._source = Path(path).read_text(errors="replace")
        return module

    def load(self, image: bytes | str) -> Module:
        """Loads PTX, a cubin or a fatbin, on a GPU."""
        if not isinstance(image, (bytes, str)):
            raise ArgumentError(f"the image must be bytes or text, but is {kind_of(image)}")
        data = image.encode() if isinstance(image, str) else image
        arguments = lib.reel_module_load, self._handle, ffi.from_buffer(data), len(data)
        return interruptible(lambda: Module(self, result("reel_module", *arguments)), compiles=True)

    # ---- Memory and streams ----

    def buffer(self, shape: int | Sequence[int], dtype: Any = "uint8", *, label: str | None = None) -> Buffer:
        """Allocates zeroed memory. `dtype` is a name such as "float32", or a type of NumPy's or torch's."""
        name = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
        if name not in ITEM_SIZES:
            raise ArgumentError(f"the dtype must be one of {', '.join(ITEM_SIZES)}, but is {name}")
        lengths = tuple(integer(one, "the shape") for one in (shape if isinstance(shape, Sequence) else (shape,)))
        size = integer(math.prod(lengths) * ITEM_SIZES[name], "the size in bytes")

        def make() -> Buffer:
            handle = result("reel_buffer", lib.reel_buffer_create, self._handle, size, 0)
            return own_buffer(self, handle, lengths, name, ITEM_SIZES[name], releaser(handle))

        buffer = interruptible(make)
        set_label(buffer._handle, label)
        return buffer

    def wrap(self, array: Any, *, label: str | None = None) -> Buffer:
        """Checks an array once, where each op would do so again. `label` names it in errors and pictures."""
        buffer = wrap_afresh(self, read_array(array, "the array"), "the array")
        set_label(buffer._handle, label)
        return buffer

    def stream(self, *, priority: int = 0) -> Stream:
        """Makes a stream. A priority above 0 is more urgent."""
        stream = Stream(self, self._queues.create(integer(priority, "the priority", -100, 100), shared=self._is_gpu))
        if self._is_gpu:
            self._queues.given_out[stream.__cuda_stream__()[1]] = stream._queue
        return stream

    def wrap_stream(self, stream: Any) -> Stream:
        """Takes an object with `__cuda_stream__`, or a CUstream as an int, which must outlive the result."""
        if isinstance(stream, int):
            return Stream(self, self._queues.wrap(integer(stream, "the stream")))
        return Stream(self, self._queue_of(stream))

    # ---- Graphs ----

    @contextlib.contextmanager
    def capture(self, *, plan: int = 0, label: str | None = None) -> Iterator[Graph]:
        """Records the thread's ops on this device, and runs none. The graph is ready when the block ends.

        Other libraries' work inside the block runs at once, and is not recorded. Captures may nest, to make a body.
        """
        options = ffi.new("reel_capture_options *", {"plan": integer(plan, "the plan", 0, 2**32 - 1)})
        try:
            queue = self._idle_queues.pop()
        except IndexError:
            queue = self._queues.create()
        graph, capture = Graph(self), Capture(queue)

        def end() -> None:
            graph._own(result("reel_graph", lib.reel_capture_end, queue._handle))

        check(lib.reel_capture_begin(queue._handle, options))
        try:
            with self._block("capture", capture):
                yield graph
        except BaseException:
            lib.reel_capture_end(queue._handle, ffi.NULL)
            raise
        finally:
            capture.wraps.clear()  # a traceback may keep this frame
        graph._needs = capture.needs
        interruptible(end, compiles=True)
        self._idle_queues.append(queue)
        set_label(graph._handle, label)

    @contextlib.contextmanager
    def step(self, *, exclusive: bool = False) -> Iterator[None]:
        """Put it around a loop's body. The thread's ops are launched when the block ends, as a graph that Reel keeps
        and patches, so anything may change from round to round. After an exception, the ops before it still run.

        An op on a GPU array that is neither torch's nor Reel's is launched at once, to keep its order with that array's
        library. `exclusive` lets it join the graph: you promise that no library uses the array later in the block.
        """
        if self._thread.capture or self._thread.step:
            raise Error("a step cannot begin inside a capture or another step", "REEL_CAPTURE_FAILED")
        step = Step(self._own_queue(), self._backlog, exclusive)
        watch = before_torch_ops(step.launch) if self._is_gpu else contextlib.nullcontext()
        with ending(step.launch), self._block("step", step), watch:
            yield

    def import_graph(
        self, native: Any, *, images: Images = (), accesses: Accesses | None = None, plan: int = 0
    ) -> Graph:
        """Makes a graph with the effect of one of CuPy or cuda.core, or of a CUgraph given as an int.

        Its memory and modules stay yours to keep alive. `images` are the PTX or fatbins of its kernels, or CuPy's
        RawKernels, or a mapping to each from a CUfunction that was made of it. `accesses` gives, for a kernel's
        CUgraphNode, each (address, size, writes) that it touches.
        """
        return _importing.import_graph(self, native, images, accesses or {}, plan)

    # ---- Observing ----

    @contextlib.contextmanager
    def span(self, name: str) -> Iterator[None]:
        """Times the block's ops on the device, with no wait on the host. In a capture, every replay adds a sample."""
        text, chosen = c_text(name, "the span's name"), self._thread.chosen
        if not self._thread.capture:  # its two ends must be on one stream
            needs = Needs()
            needs.streams = dict.fromkeys(streams_in_use()[:1] if self._is_gpu else ())
            chosen = (self._queues_for(needs, None)[0],)
        with self._block("chosen", chosen):
            self._submit(lib.reel_span_begin, (text,), Needs())
            with ending(lambda: self._submit(lib.reel_span_end, (), Needs())):
                yield

    def span_stats(self, name: str) -> SpanStats:
        """The samples that have finished. After a sync, those are all that were queued before it."""
        self.flush()
        found = result("reel_span_stats", lib.reel_span_get_stats, self._handle, c_text(name, "the span's name"))
        return SpanStats(found.count, found.dropped, found.last, found.total, found.min, found.max)

    def metrics(self) -> str:
        """Its counters, memory and spans, as Prometheus text."""
        return text_result(lib.reel_device_metrics, self._handle)

    @contextlib.contextmanager
    def trace(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Writes the block's spans and graph launches to a file for Perfetto. Both ends wait for queued work."""

        def end() -> None:
            self.flush()
            file.write_text(interruptible(lambda: text_result(lib.reel_trace_end, self._handle)), "utf-8")

        file = Path(path).absolute()
        file.open("a").close()  # a bad path should fail before the work, and not after it
        self.flush()
        wait_for(lib.reel_trace_begin, self._handle)
        with ending(end):
            yield


def private_device(spec: str) -> Device:
    """One that reel.kernel and reel.import_graph never choose, since the user could not wait for it."""
    device = Device(spec)
    open_devices.remove(weakref.ref(device))
    return device

"""Devices, streams and imported graphs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ._native import check, ffi, lib, result, text_result


class Stream:
    def __init__(self, device: Device, handle: Any) -> None:
        self.device, self._handle = device, handle


class Graph:
    def __init__(self, device: Device, handle: Any) -> None:
        self.device, self._handle = device, handle

    def launch(self, stream: Stream | None = None) -> None:
        check(lib.reel_graph_launch((stream or self.device.wrap_stream(0))._handle, self._handle))

    def explain(self) -> str:
        return text_result(lib.reel_graph_explain, self._handle)

    def close(self) -> None:
        lib.reel_release(self._handle.id)


class Device:
    def __init__(self, spec: str | None = None) -> None:
        name = ffi.new("char[]", spec.encode()) if spec else ffi.NULL
        self._handle = result("reel_device", lib.reel_device_open, ffi.new("reel_device_options *", [name]))

    def wrap_stream(self, native: int) -> Stream:
        return Stream(self, result("reel_stream", lib.reel_stream_wrap, self._handle, ffi.cast("void *", native)))

    def import_graph(
        self,
        native: int,
        *,
        images: Sequence[bytes] | Mapping[int, bytes] = (),
        accesses: Mapping[int, Sequence[tuple[int, int, bool]]] | None = None,
        plan: int = 0,
    ) -> Graph:
        pairs = images.items() if isinstance(images, Mapping) else [(0, image) for image in images]
        views = [(ffi.from_buffer(image), ffi.cast("void *", function)) for function, image in pairs]
        lists = {
            node: ffi.new("reel_access[]", [(ffi.cast("void *", a), size, bool(writes)) for a, size, writes in touched])
            for node, touched in (accesses or {}).items()
        }
        image_list = ffi.new("reel_image[]", [(view, len(view), function) for view, function in views])
        nodes = ffi.new("reel_node_accesses[]", [(ffi.cast("void *", n), a, len(a)) for n, a in lists.items()])
        options = ffi.new("reel_import_options *", (plan, 0, image_list, len(views), nodes, len(lists)))
        handle = result("reel_graph", lib.reel_graph_import, self._handle, ffi.cast("void *", native), options)
        return Graph(self, handle)

    def sync(self) -> None:
        check(lib.reel_device_sync(self._handle))

"""Imports the CUDA graphs of other libraries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _cupy
from ._frameworks import cupy_stream, is_instance
from ._graph import Graph, ImportedGraph
from ._native import ArgumentError, ffi, integer, kind_of, lib, pointer, result
from ._waiting import interruptible

if TYPE_CHECKING:
    from ._device import Device

Images = Sequence[Any] | Mapping[int, Any]
Accesses = Mapping[int, Sequence[tuple[int, int, bool]]]


def native_of_cuda_core(graph: Any) -> Any:
    name = type(graph).__name__
    if name == "GraphDefinition":
        return graph.handle
    if name == "GraphBuilder" and graph.is_building:
        raise ArgumentError("the graph is a GraphBuilder that is still building; call its end_building() first")
    if name == "GraphBuilder" and hasattr(type(graph), "graph_definition"):
        return graph.graph_definition.handle
    raise ArgumentError(
        f"the graph is {kind_of(graph)} of cuda.core, which does not give its nodes; pass a GraphDefinition or, from "
        "cuda.core 1.1 on, the GraphBuilder itself and not the result of its complete()"
    )


def native_of(graph: Any) -> int:
    if is_instance(graph, "cupy.cuda", "Graph"):
        return int(graph.graph)
    if type(graph).__module__.startswith("cuda.core"):
        return int(native_of_cuda_core(graph))
    if type(graph).__name__ in ("CUgraph", "cudaGraph_t"):
        return int(graph)
    if not isinstance(graph, int):
        raise ArgumentError(f"the graph must be CuPy's, cuda.core's or a CUgraph, but is {kind_of(graph)}")
    return integer(graph, "the graph")


def read_image(function: int, image: Any, device: Device) -> tuple[int, bytes | None]:
    if is_instance(image, "cupy", "RawKernel"):
        return _cupy.function_of(image, device).ptr, _cupy.ptx_of(image, device)
    if not isinstance(image, (str, bytes, bytearray, memoryview)):
        raise ArgumentError(f"an image must be PTX, a fatbin or a RawKernel of CuPy, but is {kind_of(image)}")
    return function, image.encode() if isinstance(image, str) else bytes(image)


def import_graph(device: Device, graph: Any, images: Images, accesses: Accesses, plan: int) -> Graph:
    native = native_of(graph)
    plan = integer(plan, "the plan", 0, 2**32 - 1)
    if isinstance(images, (str, bytes)):
        raise ArgumentError("images must be a list of images, but is one image")
    pairs = images.items() if isinstance(images, Mapping) else [(0, image) for image in images]
    codes = [read_image(function, image, device) for function, image in pairs]
    lists = {
        node: ffi.new("reel_access[]", [(pointer(address), size, bool(writes)) for address, size, writes in touched])
        for node, touched in accesses.items()
    }

    def run() -> Graph:
        views = [(ffi.from_buffer(code), pointer(function)) for function, code in codes if code is not None]
        image_list = ffi.new("reel_image[]", [(view, len(view), function) for view, function in views])
        nodes = ffi.new("reel_node_accesses[]", [(pointer(node), one, len(one)) for node, one in lists.items()])
        fields = {"plan": plan, "images": image_list, "image_count": len(views)}
        options = ffi.new("reel_import_options *", {**fields, "nodes": nodes, "node_count": len(nodes)})
        handle = result("reel_graph", lib.reel_graph_import, device._handle, pointer(native), options)
        return ImportedGraph(device, handle, graph, cupy_stream if is_instance(graph, "cupy.cuda", "Graph") else None)

    # The caller may destroy a raw graph as soon as this ends, so that import cannot go on in the background.
    return run() if isinstance(graph, int) else interruptible(run, compiles=True)

"""The few calls of the CUDA driver that tell which nodes an op made. Handles are integers."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import cffi

from .._native import Error

ffi: Any = cffi.FFI()
ffi.cdef("""
    typedef uintptr_t handle;
    struct kernel_node { handle function; unsigned shape[7]; char **parameters, **extra; handle kernel, context; };
    int cuStreamGetCaptureInfo_v3(handle, int *, uint64_t *, handle *, handle **, uint64_t **, size_t *);
    int cuGraphGetNodes(handle, handle *, size_t *);
    int cuGraphGetEdges_v2(handle, handle *, handle *, uint64_t *, size_t *);
    int cuGraphNodeGetType(handle, int *);
    int cuGraphKernelNodeGetParams_v2(handle, struct kernel_node *);
    int cuGraphDestroyNode(handle);
    int cuGraphClone(handle *, handle);
    int cuGraphDestroy(handle);
    int cuKernelGetFunction(handle *, handle);
    int cuFuncGetParamInfo(handle, size_t, size_t *, size_t *);
    int cuMemGetAddressRange_v2(uintptr_t *, size_t *, uintptr_t);
""")
CAPTURE_ACTIVE, KERNEL_NODE, INVALID_VALUE = 1, 0, 1
BUFFER_POINTER, BUFFER_SIZE = 1, 2


@functools.cache
def driver() -> Any:
    return ffi.dlopen("libcuda.so.1")


def call(name: str, *arguments: Any) -> None:
    if status := getattr(driver(), name)(*arguments):
        raise Error(f"{name} failed with CUDA error {status}", "REEL_DRIVER_FAILED")


def last_nodes(stream: int) -> frozenset[int] | None:
    """The nodes that the stream's next work will follow, or None unless it is capturing."""
    status, nodes, count = ffi.new("int *"), ffi.new("handle **"), ffi.new("size_t *")
    failed = driver().cuStreamGetCaptureInfo_v3(
        stream, status, ffi.NULL, ffi.NULL, nodes, ffi.new("uint64_t **"), count
    )
    if failed or status[0] != CAPTURE_ACTIVE:
        return None
    return frozenset(nodes[0][index] for index in range(count[0]))


def nodes_of(graph: int) -> list[int]:
    count = ffi.new("size_t *")
    call("cuGraphGetNodes", graph, ffi.NULL, count)
    nodes = ffi.new("handle[]", count[0])
    if count[0]:
        call("cuGraphGetNodes", graph, nodes, count)
    return list(nodes)


def predecessors_in(graph: int) -> dict[int, list[int]]:
    """For each node."""
    count = ffi.new("size_t *")
    call("cuGraphGetEdges_v2", graph, ffi.NULL, ffi.NULL, ffi.NULL, count)
    starts, ends = ffi.new("handle[]", count[0]), ffi.new("handle[]", count[0])
    if count[0]:
        call("cuGraphGetEdges_v2", graph, starts, ends, ffi.new("uint64_t[]", count[0]), count)
    predecessors: dict[int, list[int]] = {node: [] for node in nodes_of(graph)}
    for start, end in zip(starts, ends, strict=True):
        predecessors[end].append(start)
    return predecessors


def is_kernel(node: int) -> bool:
    kind = ffi.new("int *")
    call("cuGraphNodeGetType", node, kind)
    return bool(kind[0] == KERNEL_NODE)


class Launch(NamedTuple):
    function: int
    arguments: list[bytes]


def parameter_sizes(function: int) -> list[int]:
    """The driver tells their number only by refusing the next."""
    sizes: list[int] = []
    offset, size = ffi.new("size_t *"), ffi.new("size_t *")
    while (status := driver().cuFuncGetParamInfo(function, len(sizes), offset, size)) == 0:
        sizes.append(size[0])
    if status != INVALID_VALUE:
        raise Error(f"cuFuncGetParamInfo failed with CUDA error {status}", "REEL_DRIVER_FAILED")
    return sizes


def packed_arguments(extra: Any) -> bytes:
    """`extra` is a list of tags, each followed by its value."""
    values = {}
    while tag := int(ffi.cast("uintptr_t", extra[0])):
        values[tag] = extra[1]
        extra += 2
    return bytes(ffi.unpack(values[BUFFER_POINTER], ffi.cast("size_t *", values[BUFFER_SIZE])[0]))


def launch_of(node: int) -> Launch:
    given = ffi.new("struct kernel_node *")
    call("cuGraphKernelNodeGetParams_v2", node, given)
    if not given.function:
        call("cuKernelGetFunction", ffi.addressof(given, "function"), given.kernel)
    if given.extra:
        return Launch(given.function, [packed_arguments(given.extra)])
    sizes = parameter_sizes(given.function)
    return Launch(given.function, [ffi.unpack(given.parameters[index], size) for index, size in enumerate(sizes)])


def allocation_at(address: int) -> tuple[int, int] | None:
    """Its first address and its size."""
    base, size = ffi.new("uintptr_t *"), ffi.new("size_t *")
    return None if driver().cuMemGetAddressRange_v2(base, size, address) else (base[0], size[0])


def can_be_cloned(graph: int) -> bool:
    clone = ffi.new("handle *")
    if driver().cuGraphClone(clone, graph):
        return False
    call("cuGraphDestroy", clone[0])
    return True


def destroy_nodes(graph: int) -> None:
    for node in nodes_of(graph):
        call("cuGraphDestroyNode", node)

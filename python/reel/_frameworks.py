"""The current streams of other libraries. None is imported here: a program that has its arrays has imported it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ._native import ArgumentError, kind_of
from ._queues import Queue, Queues

# Gives the stream on which a library would now queue work for an array.
StreamFinder = Callable[[Queues], Queue]


def is_instance(value: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def default_stream(queues: Queues) -> Queue:
    return queues.wrap(0)


def torch_stream(queues: Queues) -> Queue:
    torch = sys.modules["torch"]
    found = queues.find(torch._C._cuda_getCurrentRawStream(queues.ordinal))
    return found or wrap_stream(queues, torch.cuda.current_stream(queues.ordinal))


def cupy_stream(queues: Queues) -> Queue:
    stream = sys.modules["cupy"].cuda.get_current_stream(queues.ordinal)
    return queues.find(stream.ptr) or wrap_stream(queues, stream)


def torch_uses_cuda() -> bool:
    cuda = sys.modules.get("torch.cuda")
    return cuda is not None and bool(cuda.is_initialized())


def streams_in_use() -> tuple[StreamFinder, ...]:
    """For work whose arrays are not known."""
    return (torch_stream,) * torch_uses_cuda() + (cupy_stream,) * ("cupy" in sys.modules)


def wrap_stream(queues: Queues, stream: Any) -> Queue:
    if is_instance(stream, "torch.cuda", "Stream"):
        # The streams of torch's own pool, which it never destroys, have odd ids.
        return queues.wrap(stream.cuda_stream, stream, lasts=stream.stream_id % 2 == 1)
    if is_instance(stream, "cupy.cuda", "Stream"):
        return queues.wrap(stream.ptr, stream, lasts=getattr(stream, "_foreign_stream_ref", None) is None)
    if is_instance(stream, "cupy.cuda", "ExternalStream"):
        return queues.wrap(stream.ptr, stream)
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol is None:
        raise ArgumentError(f"the stream must have __cuda_stream__, but is {kind_of(stream)}")
    version, native = protocol() if callable(protocol) else protocol
    if version != 0:
        raise ArgumentError(f"the stream has version {version} of __cuda_stream__, but Reel knows only version 0")
    return queues.wrap(int(native), stream)

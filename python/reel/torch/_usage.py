"""What the hooks on torch's ops and on Triton's launches tell their listener."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch


class Access(NamedTuple):
    address: int
    size: int
    writes: bool


@dataclass
class Usage:
    """What one call did, apart from the memory that it allocated."""

    accesses: list[Access] | None = None  # None if they are not surely known
    outputs: list[tuple[torch.Tensor, int]] = field(default_factory=list)  # that may be new, with their storages' bytes
    calls_library: bool = False  # such as cuBLAS, which keeps a workspace from call to call
    ptx: bytes | None = None  # of its one kernel


# It is given a function that makes the call, and one that describes the call from its result. It returns that result.
Listener = Callable[[Callable[[], Any], Callable[[Any], Usage]], Any]


def elements_of(tensor: torch.Tensor, writes: bool) -> Access:
    """From its first element to its last. Its storage is not asked for, since that counts as a reference to it, and
    autograd takes other paths for a storage that has several."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return Access(tensor.data_ptr(), (last + 1) * tensor.element_size(), writes)


def fills_storage(tensor: torch.Tensor) -> bool:
    """For the same reason, this only tries whether a view with one more element fits."""
    try:
        tensor.detach().as_strided([tensor.numel() + 1], [1], 0)
    except RuntimeError:
        return True
    return False

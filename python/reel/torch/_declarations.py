"""Turns the calls that were noted in a capture into what an import takes: the accesses and the PTX of its nodes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from . import _driver
from ._memory import Snapshot
from ._tracker import Call
from ._usage import Access

# The addresses of a GPU's memory lie between these.
LOWEST_ADDRESS, HIGHEST_ADDRESS = 1 << 32, 1 << 57


class Declarations(NamedTuple):
    images: dict[int, bytes]  # by function
    accesses: dict[int, list[Access]]  # by node


def nodes_between(predecessors: Mapping[int, list[int]], before: frozenset[int], after: frozenset[int]) -> set[int]:
    """The nodes that a stream gained between two of its states. None, if they are not all behind the first state, as
    when the stream has waited for another, or if they belong to another graph."""
    nodes, unseen = set(), set(after - before)
    while unseen:
        node = unseen.pop()
        if node not in predecessors or (before and not predecessors[node]):
            return set()
        nodes.add(node)
        unseen |= set(predecessors[node]) - before - nodes
    return nodes


def addresses_in(arguments: Iterable[bytes]) -> set[int]:
    """Every word that could be one, also in a packed struct."""
    words = {int.from_bytes(data[at : at + 8], "little") for data in arguments for at in range(0, len(data) - 7, 4)}
    return {word for word in words if LOWEST_ADDRESS <= word < HIGHEST_ADDRESS}


def workspaces_of(kernels: list[int], known: list[Access], snapshot: Snapshot) -> list[Access]:
    """A library's calls share memory that no argument of the op names. Only some of them use it, and a kernel that does
    is given its address. A word that only looks like one costs an edge."""
    addresses = addresses_in(data for node in kernels for data in _driver.launch_of(node).arguments)
    unknown = [word for word in addresses if not any(0 <= word - access.address < access.size for access in known)]
    ranges = {snapshot.blocks.around(word) or _driver.allocation_at(word) for word in unknown}
    return [Access(*found, True) for found in ranges if found]


def accesses_of(call: Call, kernels: list[int], snapshot: Snapshot) -> list[Access] | None:
    """Memory that is not the allocator's may be pinned, a peer's or mapped twice, and others may be watching it."""
    if call.accesses is None or not all(snapshot.segments.around(a.address) for a in call.accesses if a.size):
        return None
    accesses = call.accesses + snapshot.allocated_between(call.before.counts, call.after.counts)
    if call.calls_library:
        accesses += workspaces_of(kernels, accesses, snapshot)
    return sorted(set(accesses))


def declare(graph: int, calls: list[Call], snapshot: Snapshot | None) -> Declarations:
    """Reel sees for itself what a memset or a copy touches, so only kernels are declared."""
    predecessors = _driver.predecessors_in(graph)
    declared = Declarations({}, {})
    for call in calls:
        nodes = nodes_between(predecessors, call.before.last_nodes, call.after.last_nodes)
        kernels = [node for node in nodes if _driver.is_kernel(node)]
        if call.ptx and len(nodes) == len(kernels) == 1:
            declared.images[_driver.launch_of(kernels[0]).function] = call.ptx
        if snapshot and (accesses := accesses_of(call, kernels, snapshot)):
            declared.accesses.update(dict.fromkeys(kernels, accesses))
    return declared

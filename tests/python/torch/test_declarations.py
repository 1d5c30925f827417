"""From noted calls to declared nodes, on made-up graphs and memory."""

import struct
from types import SimpleNamespace

import pytest
import torch

from reel.torch import _declarations, _driver, _memory, _triton
from reel.torch._declarations import accesses_of, nodes_between
from reel.torch._memory import Counts, Snapshot
from reel.torch._tracker import Call, Mark
from reel.torch._usage import Access

BASE, FOREIGN = 1 << 40, 1 << 41
# 1 -> 2 -> (3, 4) -> 5, and another stream's 6 -> 7, which 8 joins with 5.
GRAPH = {1: [], 2: [1], 3: [2], 4: [2], 5: [3, 4], 6: [], 7: [6], 8: [5, 7]}


@pytest.mark.parametrize(
    ("before", "after", "nodes"),
    [((), (2,), {1, 2}), ((2,), (5,), {3, 4, 5}), ((3, 4), (5,), {5}), ((5,), (8,), set()), ((5,), (9,), set())],
)
def test_a_call_owns_the_nodes_between_its_marks_unless_it_joined_others(before, after, nodes):
    assert nodes_between(GRAPH, frozenset(before), frozenset(after)) == nodes


def counts(allocations):
    return Counts(allocations, 100 * allocations, (0, 0))


def snapshot_of(monkeypatch, kept):
    """Of an allocator that has made 5 allocations of 100 bytes, the last 3 in the capture, and recorded `kept`."""
    blocks = [{"address": BASE + 1000 * i, "size": 1000} for i in range(10)]
    segment = {"device": 0, "address": BASE, "total_size": 10000, "blocks": blocks}
    trace = [{"action": action, "addr": BASE + 1000 * i, "size": 100} for i in kept for action in ("alloc", "free")]
    monkeypatch.setattr(_memory, "counts_on", lambda device: counts(5))
    monkeypatch.setattr(torch.cuda.memory, "_snapshot", lambda: {"segments": [segment], "device_traces": [trace]})
    return Snapshot(0, counts(2))


def call_of(*accesses, calls_library=False):
    return Call(Mark(frozenset(), counts(3)), Mark(frozenset(), counts(4)), list(accesses), calls_library, None)


def test_a_history_that_lacks_an_allocation_of_the_capture_is_not_whole(monkeypatch):
    assert [snapshot_of(monkeypatch, range(first, 5)).is_whole for first in (0, 2, 3)] == [True, True, False]


def test_a_call_writes_what_it_allocated(monkeypatch):
    read = Access(BASE, 8, False)
    assert accesses_of(call_of(read), [], snapshot_of(monkeypatch, range(5))) == [read, Access(BASE + 3000, 100, True)]


def test_a_call_on_memory_that_is_not_the_allocators_is_not_declared(monkeypatch):
    assert accesses_of(call_of(Access(FOREIGN, 8, False)), [], snapshot_of(monkeypatch, range(5))) is None


def test_a_library_call_writes_all_other_memory_that_its_kernels_point_into(monkeypatch):
    arguments = {1: [struct.pack("<QQ", BASE + 4, 77)], 2: [b"1234" + struct.pack("<QQ", BASE + 7500, FOREIGN + 16)]}
    monkeypatch.setattr(_driver, "launch_of", lambda node: _driver.Launch(0, arguments[node]))
    monkeypatch.setattr(_driver, "allocation_at", lambda word: (FOREIGN, 64) if word == FOREIGN + 16 else None)
    found = _declarations.workspaces_of([1, 2], [Access(BASE, 8, False)], snapshot_of(monkeypatch, range(5)))
    assert sorted(found) == [Access(BASE + 7000, 1000, True), Access(FOREIGN, 64, True)]


def directions(signature, args, kind="POINTWISE", mutated=()):
    kernel = SimpleNamespace(
        heuristic_type=SimpleNamespace(name=kind), triton_meta={"signature": signature}, mutated_arg_names=mutated
    )
    used = _triton.inductor_accesses(kernel, args)
    return used and [writes for _, writes in used]


def test_inductors_kernels_write_all_but_their_unchanged_inputs():
    x = torch.ones(1)
    signature = dict.fromkeys(["in_out_ptr0", "in_ptr0", "in_ptr1", "out_ptr0"], "*fp32") | {"xnumel": "i32"}
    assert directions(signature, (x, x, x, x, 1), mutated=["in_ptr1"]) == [True, False, True, True]


def test_other_kernels_that_inductor_launches_are_not_declared():
    x = torch.ones(1)
    assert directions({"in_ptr0": "*fp32"}, (x,), kind="USER_AUTOTUNE") is None
    assert directions({"sem_ptr": "*u32"}, (x,)) is None
    assert directions({"in_ptr0": "*fp32"}, (BASE,)) is None
    assert directions({"in_ptr0": "*fp32"}, (x, x)) is None
    assert directions({"descriptor": "nvTmaDesc"}, (object(),)) is None


@pytest.mark.parametrize("change", [{"enable_fp_fusion": False}, {"ptx_options": "-O1"}, {"DISABLE_PTXAS_OPT": "true"}])
def test_a_kernel_that_was_assembled_with_other_options_gives_no_ptx(change):
    default = {"enable_fp_fusion": True, "ptx_options": None}
    assert _triton.has_default_assembly(default)
    assert not _triton.has_default_assembly(default | change)

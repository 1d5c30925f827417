"""reel.torch on a GPU: what it gains, and the hazards of torch's graphs."""

import re
from pathlib import Path

import pytest
import torch
from torch.nn import functional as F

import reel.torch
from reel.torch import _graph

from .replaying import capture, declared, early_starts, lanes, same_bits

pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.filterwarnings("error:Reel")]


def chain(x, length=8):
    for _ in range(length):
        x = x.sin()
    return x


def branches(x):
    return chain(x) + chain(x.cos())


def random(*shape, dtype=torch.float32):
    return torch.randn(shape, device="cuda", dtype=dtype)


def test_independent_ops_run_side_by_side_within_the_bound_on_memory():
    x = random(4096)
    graph = same_bits(lambda: branches(x), [x])
    assert (declared(graph), lanes(graph), graph.held_bytes) == (18, 2, 18 * x.nbytes)
    assert same_bits(lambda: branches(x), [x], hold_bytes=16 * x.nbytes).held_bytes == 16 * x.nbytes
    assert same_bits(lambda: branches(x), [x], hold_bytes=0).held_bytes == 0


def pool_bytes(graph):
    return sum(s["total_size"] for s in torch.cuda.memory_snapshot() if s["segment_pool_id"] == graph.pool())


def test_a_write_to_a_part_of_a_large_tensor_does_not_hold_it():
    def step():
        y = x
        for _ in range(16):
            y = y + 1
            y[0] = 0
        return y

    x = random(2048, 4096)
    assert pool_bytes(capture(reel.torch, step)[0]) == pool_bytes(capture(torch.cuda, step)[0])


def test_the_next_capture_in_the_pool_reuses_what_was_held():
    x, graphs, pool, sizes = random(1 << 20), [], torch.cuda.graph_pool_handle(), []
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            graphs.append(reel.torch.CUDAGraph())
            graphs[-1].capture_begin(pool)
            branches(x)
            graphs[-1].capture_end()
            sizes.append(pool_bytes(graphs[-1]))
    assert sizes[0] == sizes[-1] >= 18 * x.nbytes


def test_the_model_runs_once_and_only_in_the_capture():
    calls, count = [], torch.zeros((), device="cuda")
    graph, _ = capture(reel.torch, lambda: calls.append(1) or branches(count.add_(1)))
    assert (calls, count.item()) == ([1], 0)
    graph.replay()
    assert (calls, count.item()) == ([1], 1)


def test_random_numbers_are_torchs_also_from_a_registered_generator():
    def draw(module):
        generator, graph = torch.Generator("cuda").manual_seed(3), module.CUDAGraph()
        graph.register_generator_state(generator)
        with module.graph(graph):
            y = branches(torch.rand(64, device="cuda", generator=generator)) + F.dropout(torch.rand(64, device="cuda"))
        torch.manual_seed(2)
        return [graph.replay() or y.tolist() for _ in range(3)]

    found = draw(reel.torch)
    assert found == draw(torch.cuda)
    assert found[0] != found[1]


def test_writes_through_views_keep_their_order():
    x, table = random(64), torch.zeros(8, 64, device="cuda")

    def step():
        for row in range(8):
            table[row].copy_(chain(x + table[row - 1], 2))
            table[:, row].mul_(0.5)
            table.t()[8:16].add_(table.view(8, 8, 8)[row])
            table.clamp_(-2, 2) if row % 4 == 0 else table[row, ::2].neg_()
        return table

    same_bits(step, [x], lambda: [table])


def test_a_batch_norm_that_two_branches_share_updates_its_statistics_in_order():
    x, norm = random(8, 4, 16, 16), torch.nn.BatchNorm2d(4).cuda().requires_grad_(False)
    same_bits(lambda: norm(chain(x, 12)) + norm(x * 3) + norm.running_mean.sum(), [x], norm.buffers)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_products_that_share_the_workspace_keep_their_order(dtype):
    """Their long inner dimension makes cuBLAS add up partial sums there."""
    x, matrices, bias = random(32, 16384, dtype=dtype), random(12, 16384, 64, dtype=dtype), random(64, dtype=dtype)
    same_bits(lambda: [x @ m for m in matrices] + [torch.addmm(bias, x, m) for m in matrices], [x])


def test_temporaries_that_the_allocator_reuses_keep_their_order():
    x = random(8, 1 << 16)
    same_bits(
        lambda: [f(row) for row in x for f in (torch.sum, lambda r: r.sort()[0][::99], lambda r: r.topk(9)[0])],
        [x],
        hold_bytes=0,
    )


def test_copies_through_pinned_memory_keep_their_order():
    x, host = random(1 << 16), torch.zeros(1 << 16).pin_memory()

    def step():
        host.copy_(chain(x), non_blocking=True)
        back = host.to("cuda", non_blocking=True)
        host.copy_(x, non_blocking=True)
        return branches(back)

    same_bits(step, [x])


def test_a_kernel_of_other_code_keeps_its_place():
    cupy = pytest.importorskip("cupy")
    hidden = cupy.RawKernel('extern "C" __global__ void k(float **p) { p[1][threadIdx.x] = p[0][threadIdx.x]; }', "k")
    x, source, target = random(64), random(64), random(64)
    table = torch.tensor([source.data_ptr(), target.data_ptr()], device="cuda")

    def step():
        source.copy_(chain(x, 16))
        with cupy.cuda.Stream.from_external(torch.cuda.current_stream()):
            hidden((1,), (64,), (cupy.uint64(table.data_ptr()),))
        return target * 2

    assert "Nodes that nothing moves past" in same_bits(step, [x]).explain()


def test_nccl_keeps_its_place():
    torch.distributed.init_process_group("nccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
    x, gathered = random(1024), random(1024)

    def step():
        y = branches(x)
        torch.distributed.all_reduce(y, torch.distributed.ReduceOp.AVG)
        torch.distributed.all_gather_into_tensor(gathered, y)
        return branches(gathered)

    try:
        same_bits(step, [x]).reset()
    finally:
        torch.distributed.destroy_process_group()


def test_a_capture_that_forks_keeps_its_joins():
    x, side = random(4096), torch.cuda.Stream()

    def step():
        y = chain(x)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            z = branches(y)
        w = chain(y)
        torch.cuda.current_stream().wait_stream(side)
        return z + w

    assert lanes(same_bits(step, [x])) > 1


def test_compiled_kernels_start_early_and_nothing_is_compiled_again():
    x, matrix = random(16, 64), random(64, 64)

    @torch.compile(fullgraph=True)
    def layers(y):
        for _ in range(8):
            y = (y.softmax(0) * 9).softmax(1) @ matrix
        return y

    layers(x)
    with torch.compiler.set_stance("fail_on_recompile"):
        graph = same_bits(lambda: layers(x), [x])
    assert declared(graph) >= 24
    assert early_starts(graph) >= 15


def test_a_users_triton_kernels_start_early():
    triton, language = pytest.importorskip("triton"), pytest.importorskip("triton.language")
    globals()["tl"] = language

    @triton.jit
    def shift(source, target):
        index = tl.arange(0, 128)  # noqa: F821
        tl.store(target + index, tl.load(source + (index + 1) % 128) + 1)  # noqa: F821

    x, rows = random(128), random(2, 128)

    def step():
        for i in range(16):
            shift[(1,)](rows[i % 2] if i else x, rows[1 - i % 2])
        return rows

    assert early_starts(same_bits(step, [x])) == 15


def test_replays_follow_the_current_stream():
    x = random(1 << 20)
    graph, (y,) = capture(reel.torch, lambda: branches(x))
    for stream in torch.cuda.Stream(), torch.cuda.default_stream(), torch.cuda.Stream():
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(1 << 22)
            x.normal_()
            graph.replay()
            assert torch.equal(y, branches(x))


def test_graphs_that_share_a_pool_give_their_results():
    x, first, second = random(4096), reel.torch.CUDAGraph(), reel.torch.CUDAGraph()
    with reel.torch.graph(first):
        y = branches(x)
    with reel.torch.graph(second, pool=first.pool()):
        z = branches(y)
    first.replay()
    second.replay()
    assert torch.equal(z, branches(branches(x)))


def test_an_exception_in_the_capture_leaves_torch_as_it_was():
    x = random(64)
    with pytest.raises(ZeroDivisionError):
        capture(reel.torch, lambda: branches(x) + 1 / 0)
    assert not torch._C._cuda_isHistoryEnabled()
    assert lanes(same_bits(lambda: branches(x), [x])) == 2


def test_a_graph_can_be_reset_and_captured_again():
    x = random(64)
    graph, _ = capture(reel.torch, lambda: branches(x))
    graph.reset()
    with pytest.raises(RuntimeError):
        graph.replay()
    with reel.torch.graph(graph):
        y = branches(x * 2)
    graph.replay()
    assert torch.equal(y, branches(x * 2))


def test_a_kept_graph_a_tiny_one_and_a_mere_line_run_as_captured():
    x = random(64)
    kept = same_bits(lambda: branches(x), [x], keep_graph=True)
    assert "keep_graph" in kept.explain()
    assert len(_graph._driver.nodes_of(kept.raw_cuda_graph())) == 18
    assert "fewer than" in same_bits(x.sin, [x]).explain()
    assert "nothing to gain" in same_bits(lambda: chain(x, 16), [x]).explain()


@pytest.mark.parametrize(("entries", "kernels"), [(10000, 18), (5, 0)])
def test_the_users_memory_history_goes_on_and_serves_if_it_is_long_enough(entries, kernels):
    x = random(64)
    torch.cuda.memory._record_memory_history(max_entries=entries, stacks="python")
    try:
        assert declared(same_bits(lambda: branches(x), [x])) == kernels
        assert torch._C._cuda_isHistoryEnabled()
    finally:
        torch.cuda.memory._record_memory_history(None)


@pytest.mark.parametrize("hook", ["_cuda_isHistoryEnabled", "_IncludeDispatchKeyGuard"])
def test_a_torch_with_other_hooks_warns_once_and_keeps_the_order(monkeypatch, hook):
    x = random(64)
    monkeypatch.delattr(torch._C, hook)
    monkeypatch.setattr(_graph.Faults, "were_reported", False)
    with pytest.warns(RuntimeWarning, match=hook) as caught:
        graphs = [same_bits(lambda: branches(x), [x]) for _ in range(2)]
    assert len(caught) == 1
    assert [(declared(graph), lanes(graph)) for graph in graphs] == [(0, 1)] * 2


def test_the_manuals_program_gets_branches(run_python):
    page = (Path(__file__).parents[3] / "docs/pytorch.md").read_text()
    explanation = run_python(page.partition("```python\n")[2].partition("```")[0])
    assert re.search(r"in [2-8] lanes", explanation), explanation

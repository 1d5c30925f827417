"""Triton's kernels, against Triton's own launches."""

import pytest

import reel

if not reel.gpu_count():
    pytest.skip("no GPU", allow_module_level=True)
torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language
N = 1024


@triton.jit
def smooth(source, to, rate, n, shift, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    here = tl.load(source + i, mask=i < n)
    tl.store(to + i, here + rate * (tl.load(source + (i + shift) % n) - here), mask=i < n)


@triton.jit
def product(a, b, c, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at)))


def fields():
    return list(torch.randn(4, N, generator=torch.Generator().manual_seed(1)).cuda())


def smooth_all(kernel, arrays, shift=1, mark=lambda array: array, **keywords):
    for turn in range(10):
        for field in 0, 2:
            source, to = mark(arrays[field + turn % 2]), arrays[field + 1 - turn % 2]
            kernel[lambda meta: (triton.cdiv(meta["n"], meta["BLOCK"]),)](source, to, 0.1, N, shift, **keywords)


@pytest.mark.parametrize("options", [{}, {"enable_fp_fusion": False}], ids=["ptx", "cubin"])
def test_a_kernel_keeps_its_bits_and_gets_branches(gpu, options):
    wanted, found = fields(), fields()
    smooth_all(smooth, wanted, BLOCK=256, **options)
    with gpu.capture() as graph:
        smooth_all(reel.kernel(smooth), found, mark=reel.In, BLOCK=256, **options)
    graph.launch()
    assert torch.equal(torch.stack(found), torch.stack(wanted))
    assert options or graph.info().lanes >= 2, graph.explain()


def test_a_named_integer_is_not_compiled_in(gpu):
    wanted, found = fields(), fields()
    smooth_all(smooth, wanted, 5, BLOCK=256)
    with gpu.capture() as graph:
        smooth_all(reel.kernel(smooth), found, reel.Named("shift", 1), BLOCK=256)
    graph.set("shift", 5)
    graph.launch()
    assert torch.equal(torch.stack(found), torch.stack(wanted))


def test_a_product_gets_its_shared_memory(gpu):
    a, b = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(2)).half().cuda()
    wanted, found = torch.empty(64, 64, device="cuda"), torch.empty(64, 64, device="cuda")
    product[(1,)](a, b, wanted, 64, num_warps=8)
    reel.kernel(product)[(1,)](a, b, reel.Out(found), 64, num_warps=8)
    assert torch.equal(found, wanted)


def test_a_tuned_kernel_runs_as_triton_chose(gpu):
    configs = [triton.Config({"BLOCK": 128}), triton.Config({"BLOCK": 256})]
    tuned = triton.autotune(configs, key=["n"], do_bench=lambda call, quantiles: [1.0])(smooth)
    wanted, found = fields(), fields()
    with pytest.raises(reel.Error, match="has not tuned"):
        smooth_all(reel.kernel(tuned), found)
    smooth_all(tuned, wanted)
    smooth_all(reel.kernel(tuned), found)
    assert torch.equal(torch.stack(found), torch.stack(wanted))

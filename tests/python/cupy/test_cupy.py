"""CuPy's arrays, streams, kernels and graphs."""

import gc

import numpy as np
import pytest

import reel

cp = pytest.importorskip("cupy")

SMOOTH = """
extern "C" __global__ void smooth(const float *from, float *to, float rate, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[i] + rate * sinf(from[(i + 1) % n] - from[i]);
}
"""
N = 1024


@pytest.fixture(params=["default", "blocking", "non-blocking", "per-thread"])
def stream(request, gpu):
    fixed = {"default": cp.cuda.Stream.null, "per-thread": cp.cuda.Stream.ptds}
    with fixed.get(request.param) or cp.cuda.Stream(non_blocking=request.param == "non-blocking") as current:
        yield current


def fields():
    """Some are subnormal, which CuPy's kernels flush to zero."""
    values = np.random.default_rng(1).standard_normal((4, N), np.float32)
    values[:, : N // 2] *= np.float32(1e-39)
    return list(cp.asarray(values))


def smooth_all(kernel, arrays):
    for turn in range(10):
        for field in 0, 2:
            kernel((4,), (256,), (arrays[field + turn % 2], arrays[field + 1 - turn % 2], np.float32(0.1), np.int32(N)))


def bits(arrays):
    return [array.get().tobytes() for array in arrays]


@pytest.mark.parametrize("way", ["eager", "graph", "step", "other stream"])
def test_work_is_in_order_with_the_current_stream(gpu, source, stream, way):
    add_late, total = gpu.compile(source)["add_late"][1, 1], cp.zeros(1, cp.float32)
    raw_late = cp.RawKernel(source, "add_late")
    with gpu.capture() as graph:
        add_late(total, 1)
    other = gpu.stream()
    for _ in range(4):
        raw_late((1,), (1,), (total, np.float32(10)))
        if way == "graph":
            graph.launch()
        else:
            with {"eager": gpu.span("eager"), "step": gpu.step(), "other stream": other}[way]:
                add_late(total, 1)
    assert total.get()[0] == 44


def test_its_ops_inside_a_step_keep_their_place(gpu, source, stream):
    add_late, total = gpu.compile(source)["add_late"][1, 1], cp.zeros(1, cp.float32)
    for _ in range(3):
        with gpu.step():
            add_late(total, 1)
            total *= 2
            add_late(total, 1)
    assert total.get()[0] == 21


def test_an_exclusive_step_follows_what_is_made_inside_it_and_becomes_a_graph(gpu, source, stream):
    axpy, y = gpu.compile(source)["axpy"], cp.zeros(N, cp.float32)
    before = gpu.metrics()
    for turn in range(8):
        with gpu.step(exclusive=True):
            for _ in range(3):
                axpy[4, 256](cp.full(N, turn, cp.float32), y, 1, N)
    assert (y.get() == 3 * 28).all()
    hits = [
        next(line for line in text.splitlines() if line.startswith("reel_step_hits"))
        for text in (before, gpu.metrics())
    ]
    assert hits[0] != hits[1]


def test_the_pool_does_not_reuse_what_a_graph_holds(gpu, source):
    axpy, y = gpu.compile(source)["axpy"], cp.zeros(N, cp.float32)
    with gpu.capture() as graph:
        axpy[4, 256](cp.ones(N, cp.float32), y, 2, N)
    later = [cp.zeros(N, cp.float32) for _ in range(8)]
    graph.launch()
    assert (y.get() == 2).all() and not any(one.get().any() for one in later)


def test_streams_are_given_and_taken(gpu, source):
    add_late, total = gpu.compile(source)["add_late"], cp.zeros(1, cp.float32)
    cp.cuda.Stream.null.synchronize()
    with cp.cuda.Stream.from_external(gpu.stream()):
        add_late[1, 1](total, 1)
        assert total.get()[0] == 1
    for _ in range(70):  # more than Reel keeps wrappers for
        add_late[1, 1, cp.cuda.Stream(non_blocking=True)](total, 1)
    gc.collect()
    assert total.get()[0] == 71


def test_wrong_arrays_are_named(gpu, source):
    axpy, x = gpu.compile(source)["axpy"][1, 1], cp.zeros(8, cp.float32)
    with pytest.raises(reel.Error, match=r"argument 2 \(y\).* host's memory"):
        axpy(x, np.zeros(8, np.float32), 1, 8)
    with pytest.raises(reel.Error, match=r"argument 1 \(x\).* not contiguous"):
        axpy(x[::2], x, 1, 4)
    with reel.Device("cpu") as cpu, pytest.raises(reel.Error, match="on cuda:0, but the device is cpu"):
        cpu.fill(x, 0)


def test_a_raw_kernel_keeps_its_bits_and_gets_branches(gpu):
    raw, wanted, found = cp.RawKernel(SMOOTH, "smooth"), fields(), fields()
    smooth_all(raw, wanted)
    with gpu.capture() as graph:
        smooth_all(reel.kernel(raw), found)
    graph.launch()
    assert bits(found) == bits(wanted)
    assert graph.info().lanes >= 2, graph.explain()


def test_a_template_of_a_raw_module_takes_plain_numbers(gpu):
    code = "template <class T> __global__ void put(T *to, T value) { *to = value; }"
    put = cp.RawModule(code=code, name_expressions=["put<double>"]).get_function("put<double>")
    to = cp.zeros(1)
    reel.kernel(put)[1, 1](reel.Out(to), 3)
    assert to.get()[0] == 3


def test_a_kernel_sees_the_variables_of_its_raw_module(gpu):
    code = '__constant__ float gain; extern "C" __global__ void scale(float *x, int by) { *x *= gain * by; }'
    module, x = cp.RawModule(code=code), cp.ones(1, cp.float32)
    cp.ndarray(1, cp.float32, module.get_global("gain")).set(np.float32([5]))
    reel.kernel(module.get_function("scale"))[1, 1](x, 2)
    assert x.get()[0] == 10


@pytest.mark.parametrize("has_images", [False, True])
def test_an_imported_graph_keeps_its_bits(gpu, has_images):
    raw, wanted, found = cp.RawKernel(SMOOTH, "smooth"), fields(), fields()
    smooth_all(raw, wanted)
    cp.cuda.Stream.null.synchronize()
    with cp.cuda.Stream(non_blocking=True) as current:
        current.begin_capture()
        smooth_all(raw, found)
        graph = reel.import_graph(current.end_capture(), images=[raw] * has_images)
        graph.launch()
        assert bits(found) == bits(wanted)
    assert graph.device is gpu
    if has_images and gpu.info().compute_capability >= 90:
        assert graph.info().early_starts, graph.explain()

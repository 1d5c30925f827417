"""Each feature on each device, against NumPy."""

import json

import numpy as np
import pytest

import reel


def put(device, array):
    buffer = device.buffer(array.shape, array.dtype)
    device.upload(buffer, array)
    return buffer


def get(device, buffer):
    return np.frombuffer(device.download(buffer), buffer.dtype).reshape(buffer.shape)


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def metric(device, name):
    return next(float(line.split()[-1]) for line in device.metrics().splitlines() if line.startswith(name))


@pytest.fixture
def axpy(device, source):
    return device.compile(source)["axpy"][1, 8]


@pytest.fixture
def xy(device):
    return put(device, np.ones(8, np.float32)), device.buffer(8, "float32")


def test_a_capture_runs_nothing_and_each_launch_runs_all(device, axpy, xy):
    x, y = xy
    with device.capture(label="twice") as graph:
        axpy(reel.In(x), y, 2.0, 8)
        axpy(x, reel.InOut(y), 1, 4)
    assert not get(device, y).any()
    graph.launch()
    graph.launch()
    assert get(device, y).tolist() == [6] * 4 + [4] * 4
    assert (graph.info().ops, graph.info().launches) == (2, 2)
    assert graph.explain() and graph.tuning().state in ("waiting", "trying", "settled")
    assert graph.dot().startswith("digraph") and "axpy" in graph.dot()
    assert "axpy" in graph.profile() and get(device, y)[0] == 9


def test_declarations_give_branches_unless_the_plan_says_no(device, source):
    axpy, x = device.compile(source)["axpy"][1, 256], device.buffer(256, "float32")
    outputs, lanes = device.buffer((2, 256), "float32"), []
    for plan in 0, reel.Plan.AS_WRITTEN:
        with device.capture(plan=plan) as graph:
            for turn in range(1000):
                axpy(reel.In(x), reel.InOut(outputs[turn % 2 : turn % 2 + 1]), 1, 256)
        lanes.append(graph.info().lanes)
    assert lanes == [min(2, device.info().multiprocessors), 1]


def test_a_step_becomes_a_graph_that_is_patched(device, axpy, xy):
    hits = metric(device, "reel_step_hits_total")
    for turn in range(8):
        with device.step():
            for _ in range(3):
                axpy(reel.In(xy[0]), xy[1], turn, 8)
    assert get(device, xy[1])[0] == 3 * 28
    assert metric(device, "reel_step_hits_total") >= hits + 4


def test_a_step_keeps_its_order_with_downloads_uploads_and_changes(device, axpy, xy):
    x, y = xy
    data = np.full(8, 10, np.float32)
    with device.capture() as graph:
        axpy(x, y, reel.Named("a", 1), 8)
    with device.step():
        graph.launch()
        assert get(device, y)[0] == 1
        device.upload(x, data)
        data[:] = 0
        graph.launch()
        graph.set("a", 10)
        graph.launch()
        del graph
    assert get(device, y)[0] == 111


def test_a_named_grid_changes(device, source, xy):
    x, y = xy
    axpy = device.compile(source)["axpy"]
    with device.capture() as graph:
        axpy[reel.Named("blocks", 1), 2](x, y, 1.0, 8)
    graph.launch()
    graph.set_grid("blocks", 3)
    graph.launch()
    assert get(device, y).tolist() == [2, 2, 1, 1, 1, 1, 0, 0]
    with pytest.raises(reel.Error, match="no blocks"):
        graph.set_grid("blocks", 0)


def test_named_values_take_their_parameters_types_also_in_an_outer_graph(device, axpy, xy):
    x, y = xy
    with device.capture() as outer:
        with device.capture() as inner:
            device.fill(x, reel.Named("x", 1))
            axpy(x, y, reel.Named("a", 0.0), reel.Named("n", 8))
        inner.launch()
    for name, value in ("x", 0.5), ("a", 6), ("n", 2):
        outer.set(name, value)
    outer.launch()
    assert get(device, y)[:3].tolist() == [3, 3, 0]
    with pytest.raises(reel.Error, match='"n" must be an integer'):
        outer.set("n", 1.5)
    with pytest.raises(reel.Error, match=r"no value named 'b'.*'a'"):
        outer.set("b", 1)


def test_a_binding_replaces_a_buffer(device, axpy, xy):
    x, y = xy
    other = device.buffer(8, "float32")
    with device.capture() as graph:
        axpy(x, y, 1, 8)
    graph.bind(y, other)
    graph.launch()
    assert (get(device, y)[0], get(device, other)[0]) == (0, 1)
    with pytest.raises(reel.Error, match="replacement holds int32"):
        graph.bind(y, device.buffer(8, "int32"))


def test_loops_and_branches_are_decided_on_the_device(device, source):
    state = put(device, np.uint32([10, 0]))
    with device.capture() as body:
        device.compile(source)["count_down"][1, 1](state)
    device.loop(state, body, 4)
    assert get(device, state).tolist() == [6, 4]
    with device.capture() as graph:
        device.branch(state, body)
        device.switch(state, [None] * 5 + [body])
        device.branch(state, None, body)
        device.switch(state, [body])
    graph.launch()
    assert get(device, state).tolist() == [4, 6]
    device.loop(state, body, 100)
    assert get(device, state).tolist() == [0, 10]
    with pytest.raises(reel.Error, match="selector must hold int32"):
        device.loop(device.buffer(1, "int64"), body, 1)


def test_gemm_takes_its_layout_from_the_shapes(device):
    a, b, c = noise(2, 3, 4), noise(5, 4), noise(2, 3, 5)
    out = put(device, c)
    device.gemm(put(device, a), put(device, b), out, alpha=2, beta=1, transpose_b=True)
    np.testing.assert_allclose(get(device, out), 2 * a @ b.T + c, atol=1e-5)
    a, b = noise(4, 3, dtype=np.float16), noise(2, 4, 5, dtype=np.float16)
    device.gemm(put(device, a), put(device, b), out, transpose_a=True)
    np.testing.assert_allclose(get(device, out), a.T.astype(float) @ b, atol=1e-4)
    with pytest.raises(reel.Error, match=r"b, \(2, 4, 5\).* does not fit"):
        device.gemm(put(device, a), put(device, b), out)
    with pytest.raises(reel.Error, match=r"c must have the shape \(2, 3, 5\)"):
        device.gemm(put(device, a), put(device, b), out[:1], transpose_a=True)


def test_fft_takes_its_kind_from_the_types(device):
    signal = noise(3, 4, 6)
    spectrum, back = device.buffer((3, 4, 4), "complex64"), device.buffer((3, 4, 6), "float32")
    device.fft(spectrum, put(device, signal), axes=2)
    np.testing.assert_allclose(get(device, spectrum), np.fft.rfft2(signal), atol=1e-4)
    device.fft(back, spectrum, axes=2)
    np.testing.assert_allclose(get(device, back), 24 * signal, atol=1e-4)
    before = get(device, spectrum)
    device.fft(spectrum, spectrum, inverse=True)
    np.testing.assert_allclose(get(device, spectrum), 4 * np.fft.ifft(before), atol=1e-4)
    with pytest.raises(reel.Error, match=r"destination must have the shape \(3, 4, 4\)"):
        device.fft(spectrum[1:], back)


def test_replays_draw_on_and_a_seek_repeats(device):
    generator, numbers = device.generator(7), device.buffer(4096, "float32")
    with device.capture() as graph:
        generator.uniform(numbers)
    draws = [(graph.launch(), get(device, numbers))[1] for _ in range(2)]
    assert not (draws[0] == draws[1]).all() and abs(draws[0].mean() - 0.5) < 0.05
    words = device.buffer(4096, "uint32")
    generator.seek(7)
    generator.bits(words)
    np.testing.assert_allclose(get(device, words) / 2**32, draws[0], atol=1e-6)
    generator.normal(numbers, mean=10, deviation=2)
    np.testing.assert_allclose([get(device, numbers).mean(), get(device, numbers).std()], [10, 2], atol=0.2)


def test_spans_count_in_each_mode_and_reach_a_trace(device, axpy, xy, tmp_path):
    def timed():
        with device.span("work"):
            axpy(*xy, 1, 8)

    with device.trace(tmp_path / "trace.json"):
        timed()
        with device.capture() as graph:
            timed()
        graph.launch()
        with device.step():
            timed()
        with device.span("work"), device.step():
            axpy(*xy, 1, 8)
    device.sync()
    assert device.span_stats("work").samples == 4
    assert '"work"' in json.dumps(json.loads((tmp_path / "trace.json").read_text()))


def test_streams_and_events(device, source):
    add_late, total = device.compile(source)["add_late"], device.buffer(1, "float32")
    first, second = device.stream(), device.stream(priority=1)
    start = first.record()
    with first:
        add_late[1, 1](total, 1)
    end = first.record()
    second.wait(end)
    second.sync()
    assert end.has_passed() and start.seconds_until(end) > 0
    add_late[1, 1, second](total, 1)
    second.record().sync()
    assert get(device, total)[0] == 2


def test_flags_templates_variables_and_shared_memory(device, tmp_path):
    (tmp_path / "scale.cu").write_text("""
        __constant__ float gain;
        template <class T> __global__ void scale(T *data) {
            extern __shared__ float both[];
            both[threadIdx.x] = data[threadIdx.x];
            __syncthreads();
            data[threadIdx.x] = both[1 - threadIdx.x] * gain + BIAS;
        }""")
    module = device.open(tmp_path / "scale.cu", flags=["-DBIAS=1"], kernels=["scale<float>"])
    data = put(device, np.float32([1, 2]))
    device.upload(module.variable("gain"), np.float32(10))
    module["scale<float>"][1, 2, None, 8](data)
    assert get(device, data).tolist() == [21, 11]
    assert module["scale"].info().max_block_threads >= 2


@pytest.mark.parametrize("block", ["capture", "step", "span", "stream"])
def test_an_exception_in_a_block_leaves_the_device_usable(device, axpy, xy, block):
    enter = {"span": lambda: device.span("broken")}.get(block) or getattr(device, block)
    with pytest.raises(KeyError), enter():
        axpy(*xy, 1, 8)
        raise KeyError
    with device.capture() as graph:
        axpy(*xy, 10, 8)
    with device.step():
        graph.launch()
    assert get(device, xy[1])[0] == (10 if block == "capture" else 11)


@pytest.mark.parametrize("block", ["capture", "step"])
def test_a_failed_op_fails_its_block_and_no_later_one(device, source, xy, block):
    axpy = device.compile(source)["axpy"]
    with pytest.raises(reel.Error, match="1024 threads") as failure, getattr(device, block)():
        axpy[1, 2000](*xy, 1, 8)
    assert failure.value.status == "REEL_INVALID"
    with getattr(device, block)() as graph:
        axpy[1, 8](*xy, 1, 8)
    if graph:
        graph.launch()
    assert get(device, xy[1])[0] == 1


def test_a_capture_refuses_what_it_cannot_hold(device, xy):
    with device.capture() as graph:
        with pytest.raises(reel.Error, match="cannot hold a download"):
            device.download(xy[0])
        with pytest.raises(reel.Error, match="inside a capture"), device.step():
            pass
        with pytest.raises(reel.Error, match="capture has not ended"):
            graph.launch()

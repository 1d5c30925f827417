"""What only a GPU device takes, over the stand-in driver, whose device memory is the host's."""

import ctypes
import gc
import os
import struct
import types
import weakref
from pathlib import Path

import numpy as np
import pytest

import reel
from reel import _cupy

PTX = Path(__file__).parents[2] / "cuda/kernels.ptx"
STANDIN = os.environ.get("REEL_LIBCUDA", "")
pytestmark = pytest.mark.skipif("standin" not in STANDIN, reason="REEL_LIBCUDA does not name the stand-in driver")


class Stream:
    def __init__(self, stream):
        self.stream, self.__cuda_stream__ = stream, stream.__cuda_stream__


class Array:
    """Has only the CUDA array interface."""

    def __init__(self, device, value, stream=None):
        self.memory = device.buffer(1, "int32")
        self.word = ctypes.c_int.from_address(self.memory.address)
        self.word.value = value
        data = (self.memory.address, False)
        self.__cuda_array_interface__ = {"shape": (1,), "typestr": "<i4", "data": data, "version": 3, "stream": stream}


class Producer:
    """Has only DLPack, and notes the streams that it is asked to order."""

    def __init__(self, array, ordinal=0):
        self.array, self.ordinal, self.streams = np.ctypeslib.as_array(array.word), ordinal, []

    def __dlpack_device__(self):
        return 2, self.ordinal

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.array.__dlpack__()


@pytest.fixture
def add(gpu):
    return gpu.open(PTX)["add"]


@pytest.fixture
def other():
    """Its streams are foreign to the device under test."""
    with reel.Device("cuda") as device:
        yield device


def test_arrays_come_by_either_protocol_and_a_producer_is_asked_at_each_launch(gpu, other, add):
    stream = other.stream()
    first, second = Array(gpu, 1, stream.__cuda_stream__()[1]), Array(gpu, 0)
    producer = Producer(second)
    with gpu.capture() as graph:
        add[1, 1](producer, reel.In(first), 10)
    producer.streams.clear()
    graph.launch()
    graph.launch(Stream(stream))
    assert second.word.value == 11 and producer.streams == [1, 1]


def test_a_graph_forgets_a_producer_that_a_later_binding_has_replaced(gpu, add):
    captured, arrays, alive = Array(gpu, 0), [Array(gpu, 0) for _ in range(3)], []
    with gpu.capture() as graph:
        add[1, 1](captured, captured, 1)
    for array in arrays:
        producer = Producer(array)
        alive.append(weakref.ref(producer))
        graph.bind(captured, producer)
        graph.launch()
    del producer
    gpu.sync()
    assert [array.word.value for array in arrays] == [1, 1, 1]
    assert [one() is not None for one in alive] == [False, False, True]


def test_arrays_that_are_elsewhere_are_named(gpu, add):
    here = Array(gpu, 0)
    for array, words in (Producer(here, 1), "on cuda:1"), (np.zeros(1, np.int32), "in the host's memory"):
        with pytest.raises(
            reel.ArgumentError, match=f'argument 2 of kernel "add" is {words}, but the device is cuda:0'
        ):
            add[1, 1](here, array, 1)
    with pytest.raises(reel.ArgumentError, match='argument 3 of kernel "add" must be an integer'):
        add[1, 1](here, here, 1.0)


def test_a_wrapper_keeps_its_stream_alive_and_no_longer(gpu, other):
    foreign = Stream(other.stream())
    alive, native, wrapper = weakref.ref(foreign), foreign.__cuda_stream__(), gpu.wrap_stream(foreign)
    del foreign
    gc.collect()
    assert alive() and wrapper.__cuda_stream__() == native == gpu.wrap_stream(native[1]).__cuda_stream__()
    del wrapper
    assert not alive()


def test_a_step_with_a_foreign_stream_becomes_a_graph(other):
    with reel.Device("cuda") as device:
        stream, add = other.stream(), device.open(PTX)["add"]
        array = Array(device, 0, stream.__cuda_stream__()[1])
        for turn in range(6):
            with device.step(exclusive=True):
                add[1, 1](array, array, turn)
                add[1, 1](array, array, 1)
        assert array.word.value == 21
        hits = next(line for line in device.metrics().splitlines() if line.startswith("reel_step_hits_total"))
        assert int(hits.split()[-1]) >= 3


def build_chain(device, arrays):
    """A CUgraph that adds 1 to each array in turn, its nodes and their CUfunction."""
    driver, module, function, graph = ctypes.CDLL(STANDIN), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    reel._native.check(reel._native.lib.reel_device_make_current(device._handle))
    assert driver.cuModuleLoadData(ctypes.byref(module), PTX.read_bytes()) == 0
    assert driver.cuModuleGetFunction(ctypes.byref(function), module, b"add") == 0
    assert driver.cuGraphCreate(ctypes.byref(graph), 0) == 0
    nodes, node = [], ctypes.c_void_p()
    for array in arrays:
        values = np.uint64([array.memory.address, array.memory.address, 1])
        pointers = np.uint64([values.ctypes.data + 8 * i for i in range(3)])
        launch = struct.pack("P7I4P", function.value, *[1] * 6, 0, pointers.ctypes.data, 0, 0, 0)
        after, count = ctypes.byref(ctypes.c_void_p(node.value)), ctypes.c_size_t(len(nodes[-1:]))
        assert driver.cuGraphAddKernelNode(ctypes.byref(node), graph, after, count, launch) == 0
        nodes.append(node.value)
    return graph.value, nodes, function.value


def test_a_raw_graph_is_imported_with_images_and_accesses(gpu):
    arrays = [Array(gpu, 0), Array(gpu, 100)]
    native, nodes, function = build_chain(gpu, arrays * 20)
    accesses = {node: [(array.memory.address, 4, True)] for node, array in zip(nodes, arrays * 20, strict=True)}
    plain, declared = gpu.import_graph(native), gpu.import_graph(native, accesses=accesses)
    with_code = gpu.import_graph(native, images=[PTX.read_bytes()])
    assert (plain.info().lanes, declared.info().lanes) == (1, 2)
    assert with_code.info().early_starts > plain.info().early_starts == 0, with_code.explain()
    assert gpu.import_graph(native, images={function: PTX.read_text()}).info() == with_code.info()
    plain.launch()
    declared.launch(gpu.wrap_stream(0))
    with gpu.step():
        with_code.launch()
    assert [array.word.value for array in arrays] == [60, 160]


def test_an_op_of_torch_launches_the_step_so_far_and_a_view_does_not(gpu, add):
    torch = pytest.importorskip("torch")
    array = Array(gpu, 0)
    tensor = torch.frombuffer(array.word, dtype=torch.int32)
    with gpu.step(exclusive=True):
        add[1, 1](array, array, 1)
        view = tensor[:1]
        assert array.word.value == 0
        view *= 10
        add[1, 1](array, array, 1)
    assert array.word.value == 11


def test_a_triton_kernel_gets_its_hidden_arguments_and_its_heuristics(gpu, monkeypatch):
    """The stand-in knows what a kernel of this name does."""
    triton = pytest.importorskip("triton")
    target = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    calls = {"get_current_device": lambda: 0, "get_current_stream": lambda _: 0, "get_current_target": lambda: target}
    monkeypatch.setattr(triton.runtime.driver, "_active", types.SimpleNamespace(**calls))
    globals()["tl"] = triton.language

    @triton.heuristics({"UNUSED": lambda arguments: 2})
    @triton.jit
    def add(to, source, UNUSED: tl.constexpr, amount):  # noqa: F821
        tl.store(to, tl.load(source) + amount)  # noqa: F821

    to, source = Array(gpu, 0), Array(gpu, 100)
    with gpu.capture() as graph:
        reel.kernel(add)[(1,)](to, reel.In(source), amount=reel.Named("amount", 1))
    graph.set("amount", 16)
    graph.launch()
    assert to.word.value == 116
    with pytest.raises(reel.ArgumentError, match="aligned"):
        graph.bind(to, gpu.buffer(2, "int32")[1:])
    with pytest.raises(reel.ArgumentError, match=r"argument 3 \(UNUSED\).* cannot be named"):
        reel.kernel(add.fn)[(1,)](to, source, reel.Named("unused", 2), 5)


def test_a_cupy_kernel_is_loaded_from_ptx_unless_it_has_variables(gpu):
    cupy = pytest.importorskip("cupy")
    code = 'extern "C" __global__ void add(int *to, const int *from, int amount) { *to = *from + amount%s; }'
    to, source = Array(gpu, 0), Array(gpu, 100)
    reel.kernel(cupy.RawKernel("__device__ int unused;" + code % "", "add"))((1,), (1,), (to, source, 5))
    assert to.word.value == 105
    assert _cupy.uses_variables(_cupy.ptx_of(cupy.RawKernel("__constant__ int more;" + code % "+ more", "add"), gpu))

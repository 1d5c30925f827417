"""What a launch takes, and what it says to the rest."""

import copy
import ctypes

import numpy as np
import pytest

import reel

KINDS = """
struct pair { float a; int b; };
typedef int count_t;
extern "C" __global__ void kinds(double *to, signed char c, short s, unsigned u, long long l, size_t z, bool b,
                                 float f, double d, pair p, /* a comment, with a comma */ count_t n, const int *maybe) {
    double all[] = {double(c), double(s), double(u), double(l), double(z), double(b), f, d, p.a, double(p.b), double(n),
                    maybe ? 1.0 : 0.0};
    for (int i = 0; i < 12; i++) to[i] = all[i];
}
"""
GOOD = {"c": -128, "s": np.int64(-3), "u": 2**32 - 1, "l": -(2**40), "z": 2**63, "b": np.True_, "f": 3, "d": 0.1}
GOOD |= {"p": np.array([(1.5, 4)], "f4, i4")[0], "n": ctypes.c_int(-5), "maybe": None}


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldDlpack(OnlyDlpack):
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = lambda: array.__dlpack__(), array.__dlpack_device__


class OnGpu:
    @property
    def __cuda_array_interface__(self):
        return {"shape": (8,), "typestr": "<f4", "data": (4096, False), "version": 3}


def floats(count=8):
    return np.ones(count, np.float32)


def read_only():
    array = floats()
    array.flags.writeable = False
    return array


def test_numbers_take_their_parameters_types(device):
    to = device.buffer(12, np.float64)
    device.compile(KINDS)["kinds"][1, 1](to, *GOOD.values())
    found = np.frombuffer(device.download(to)).tolist()
    assert found == [-128, -3, 2**32 - 1, -(2**40), 2**63, 1, 3, 0.1, 1.5, 4, -5, 0]


def test_a_value_that_does_not_fit_is_named(device):
    to, kinds = device.buffer(12, np.float64), device.compile(KINDS)["kinds"][1, 1]
    for name, value, words in [
        ("c", 128, "from -128 to 127"),
        ("s", 2.0, "an integer, but is a float"),
        ("s", np.float32(2), "an integer, but is a float"),
        ("u", -1, "from 0 to 4294967295"),
        ("l", 2**63, "but is 9223372036854775808"),
        ("l", to, "not a pointer"),
        ("l", None, "an integer, but is None"),
        ("b", 2, "from 0 to 1"),
        ("f", 1e39, "out of range"),
        ("f", "1", "a real number, but is a str"),
        ("d", 10**400, "out of range"),
        ("d", 1j, "a real number"),
        ("p", 1.0, "8 bytes"),
        ("p", b"abc", "but has 3"),
        ("n", 2**32, "to 4294967295"),
        ("maybe", 4096, "an array or None, but is an int"),
        ("maybe", reel.Named("m", to), "cannot be named"),
    ]:
        with pytest.raises(reel.ArgumentError, match=rf'argument \d+ \({name}\) of kernel "kinds" .*{words}'):
            kinds(to, *{**GOOD, name: value}.values())


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: [1.0, 2.0], "but is a list"),
        (lambda: reel.Out([1.0]), "must be an array, but is a list"),
        (lambda: floats(16)[::2], "not contiguous"),
        (lambda: floats()[::-1], "not contiguous"),
        (lambda: OnlyDlpack(floats().reshape(2, 4).T), "not contiguous"),
        (read_only, "read-only"),
        (lambda: reel.Out(read_only()), "read-only"),
        (lambda: reel.InOut(OnlyDlpack(read_only())), "read-only|does not give"),
        (OnGpu, "on a GPU, but the device is cpu"),
        (lambda: np.ones(8), "points to float32, but the array holds float64"),
        (lambda: np.arange(8), "points to float32, but the array holds int64"),
        (lambda: np.ones(8, np.int32), "holds int32"),
        (lambda: np.ones(8, np.float16), "holds float16"),
        (lambda: np.ones(8, bool), "holds bool"),
        (lambda: np.zeros(33, np.uint8)[1:], "not aligned"),
        (lambda: np.ones(8, ">f4"), "cannot read"),
        (lambda: np.ones(8, object), "cannot read"),
        (lambda: reel.Device("cpu").buffer(8, "float32"), "another Device"),
    ],
)
def test_an_array_that_does_not_fit_is_named(cpu, source, make, words):
    with pytest.raises(reel.ArgumentError, match=rf'argument 2 \(y\) of kernel "axpy" .*({words})'):
        cpu.compile(source)["axpy"][1, 8](floats(), make(), 1, 8)


def test_a_pointer_takes_bytes_complex_numbers_and_floats_as_integers(cpu):
    move = cpu.compile("__global__ void move(unsigned to[], const float *from, int i = 0) { *to = from[i]; }")["move"]
    to = floats(2)
    move[1, 1](to, np.complex64([1 + 2j]), 1)
    move[1, 1](to[1:], np.float32([3]).view(np.uint8), 0)
    cpu.sync()
    assert to.view(np.uint32).tolist() == [2, 3]
    with pytest.raises(reel.ArgumentError, match=r"\(to\) .* points to int32, but the array holds float64"):
        move[1, 1](np.zeros(1), floats(), 0)
    with pytest.raises(reel.ArgumentError, match=r"\(i\) .* to 2147483647"):
        move[1, 1](to, floats(), 2**31)


def test_a_vector_of_eight_bytes_is_not_taken_for_a_pointer_or_a_double(cpu):
    to, put = floats(2), cpu.compile("__global__ void put(float2 *to, float2 pair) { *to = pair; }")["put"][1, 1]
    for wrong in floats(2), np.float64(1), None:
        with pytest.raises(reel.ArgumentError, match=r"\(pair\)"):
            put(to, wrong)
    put(to, np.float32([3, 4]).tobytes())
    cpu.sync()
    assert to.tolist() == [3, 4]


@pytest.mark.parametrize("value", [0, np.float64(1), 2 - 3j, np.complex64(1j)])
def test_a_complex_array_is_filled_with_any_number(cpu, value):
    array = np.full(2, 9, np.complex64)
    cpu.fill(array, value)
    cpu.sync()
    assert array.tolist() == [value] * 2


def test_a_name_is_set_only_to_a_value_that_all_its_parameters_read_alike(cpu):
    signed, unsigned, real = np.zeros(1, np.int32), np.zeros(1, np.uint32), floats(1)
    with cpu.capture() as graph:
        for array, name in (unsigned, "count"), (signed, "count"), (real, "mixed"), (np.zeros(1, np.int32), "mixed"):
            cpu.fill(array, reel.Named(name, 1))
    graph.set("count", 5)
    for name, value, words in ("count", -1, "from 0"), ("mixed", 3, "types differ"):
        with pytest.raises(reel.ArgumentError, match=f'"{name}" .*{words}'):
            graph.set(name, value)
    graph.launch()
    cpu.sync()
    assert (signed[0], unsigned[0], real[0]) == (5, 5, 1)


def test_a_wrong_count_names_the_first_argument_that_differs(cpu, source):
    axpy = cpu.compile(source)["axpy"][1, 8]
    with pytest.raises(TypeError, match=r"takes 4 arguments, but was given 3: argument 4 \(n\)"):
        axpy(floats(), floats(), 1)
    with pytest.raises(TypeError, match="argument 5 is extra"):
        axpy(floats(), floats(), 1, 8, 0)


@pytest.mark.parametrize("take", [lambda array: array, OnlyDlpack, OldDlpack])
def test_views_are_taken_where_they_lie(cpu, source, take):
    y = np.zeros((3, 4), np.float32)
    axpy = cpu.compile(source)["axpy"]
    axpy[1, 8](read_only(), take(y[1:2, 1:3]), 5, 2)
    axpy[0, 8](floats(0), take(floats(0)), 5, 0)
    cpu.sync()
    assert y.ravel().tolist() == [0] * 5 + [5, 5] + [0] * 5


def test_a_source_that_hides_its_kernel_in_a_macro_gives_numbers_for_names(cpu):
    put = cpu.compile("#define KERNEL(name) __global__ void name(int *to, int n)\nKERNEL(put) { *to = n; }")["put"]
    with pytest.raises(reel.Error, match='argument 2 of kernel "put" must be an integer'):
        put[1, 1](np.zeros(1, np.int32), 0.5)


def test_also_orders_memory_behind_a_stored_pointer(cpu, source):
    total, later = floats(1), floats(1)
    double = cpu.compile("__global__ void twice(float **table) { **table *= 2; }")["twice"]
    with cpu.stream():
        cpu.compile(source)["add_late"][1, 1](total, 1)
    double[1, 1](reel.In(np.uint64([total.ctypes.data])), reel.Also(reel.InOut(total)))
    cpu.copy(later, total)
    cpu.sync()
    assert later[0] == 4


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d, k: k[1], r"kernel\[grid, block\]"),
        (lambda d, k: k[1.5, 1], "the grid must be an integer"),
        (lambda d, k: k[1, -1], "the block must be from 0"),
        (lambda d, k: k[(1, 1, 1, 1), 1], "one to three lengths"),
        (lambda d, k: k[1, 1, 64](floats(), floats(), 1, 8), "the stream must have __cuda_stream__"),
        (lambda d, k: k[1, 1, reel.Device("cpu").stream()](floats(), floats(), 1, 8), "another Device"),
        (lambda d, k: d.compile("", flags="-DA"), "list of texts"),
        (lambda d, k: d.compile("a\0b"), "NUL"),
        (lambda d, k: d.compile("nonsense"), "nonsense"),
        (lambda d, k: d.open("absent.cu"), "absent.cu"),
        (lambda d, k: d.buffer(-1), "the shape"),
        (lambda d, k: d.buffer(1, "float"), "the dtype must be one of"),
        (lambda d, k: d.buffer(4)[::2], "no step"),
        (lambda d, k: d.upload(floats(), [1.0]), "bytes or a NumPy array"),
        (lambda d, k: d.upload(floats(), np.ones(8, ">f4")), "big-endian"),
        (lambda d, k: d.fill(np.zeros(1, np.complex128), 1), "complex128 has 16"),
        (lambda d, k: d.fill(np.zeros(1, np.uint8), 256), "from 0 to 255"),
        (lambda d, k: reel.Device("abacus"), "abacus"),
        (lambda d, k: d.compile("", flags=None), "the flags must be a list"),
        (lambda d, k: d.switch(np.zeros(1, np.int32), 1), "the cases must be a list"),
        (lambda d, k: d.stream().record().seconds_until(1), "the end must be a reel.Event"),
        (lambda d, k: reel.kernel(print), "RawKernel"),
        (lambda d, k: reel.kernel(print, device="cuda"), "the device must be a reel.Device"),
        (lambda d, k: reel.import_graph("graph"), "CuPy's"),
    ],
)
def test_other_mistakes_are_errors_of_reels(cpu, source, call, words):
    with pytest.raises(reel.Error, match=words):
        call(cpu, cpu.compile(source)["axpy"])


def test_a_handle_cannot_be_copied(cpu):
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(cpu.generator(1))


@pytest.mark.parametrize("block", ["stream", "step", "capture"])
def test_a_launchs_stream_may_be_zero_but_no_other_number(cpu, source, block):
    axpy, y = cpu.compile(source)["axpy"], floats()
    with getattr(cpu, block)() as made:
        with pytest.raises(reel.ArgumentError, match="the stream must have"):
            axpy[1, 8, 4096](floats(), y, 1, 8)
        axpy[1, 8, 0, 4096](floats(), y, 1, 8)
    if block == "capture":
        made.launch()
    cpu.sync()
    assert y.tolist() == [2] * 8


def test_a_trace_refuses_a_bad_path_before_its_block(cpu, tmp_path):
    with pytest.raises(FileNotFoundError), cpu.trace(tmp_path / "absent/trace.json"):
        pytest.fail("the block ran")

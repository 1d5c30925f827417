"""Numba's arrays and kernels, against Numba's own launches."""

import numpy as np
import pytest

import reel

pytestmark = pytest.mark.filterwarnings("ignore:.*Grid size")


@pytest.fixture
def cuda(gpu, monkeypatch):
    # Some releases of numba-cuda look for names that later ones of NumPy have dropped.
    for old, new in ("row_stack", "vstack"), ("trapz", "trapezoid"), ("in1d", "isin"):
        if not hasattr(np, old):
            monkeypatch.setattr(np, old, getattr(np, new), raising=False)
    return pytest.importorskip("numba.cuda")


def smooth_all(kernel, arrays):
    for turn in range(10):
        for field in 0, 2:
            kernel[(2, 1), (16, 8)](arrays[field + turn % 2], arrays[field + 1 - turn % 2], np.float32(0.1), 3)


@pytest.mark.parametrize("options", [{}, {"max_registers": 32}], ids=["ptx", "cubin"])
def test_a_kernel_keeps_its_bits_and_gets_branches(gpu, cuda, options):
    @cuda.jit(**options)
    def smooth(source, to, rate, shift):
        row, column = cuda.grid(2)
        here = source[row, column]
        to[row, column] = here + rate * (source[(row + shift) % source.shape[0], column] - here)

    values = np.random.default_rng(1).standard_normal((4, 32, 8), np.float32)
    wanted, found = [cuda.to_device(one) for one in values], [cuda.to_device(one) for one in values]
    smooth_all(smooth, wanted)
    with gpu.capture() as graph:
        smooth_all(reel.kernel(smooth), found)
    graph.launch()
    assert [one.copy_to_host().tobytes() for one in found] == [one.copy_to_host().tobytes() for one in wanted]
    assert graph.info().lanes >= 2, graph.explain()


def test_a_signature_gives_numbers_their_types(gpu, cuda):
    @cuda.jit("void(float64[::1], int16, boolean, float32, complex64, UniTuple(int32, 2))")
    def put(to, short, flag, real, both, pair):
        to[0], to[1], to[2], to[3], to[4], to[5] = short, flag, real, both.imag, pair[1], to.size

    to = cuda.device_array(6, stream=cuda.stream())
    reel.kernel(put)[1, 1](reel.Out(to), -2, True, 3, 1 + 4j, (0, 5))
    to.stream.synchronize()
    assert to.copy_to_host().tolist() == [-2, 1, 3, 4, 5, 6]
    with pytest.raises(reel.Error, match=r"argument 2 \(short\).* 32767"):
        reel.kernel(put)[1, 1](to, 40000, True, 3, 4j, (0, 5))
    with pytest.raises(reel.Error, match=r"argument 1 \(to\).* float32"):
        reel.kernel(put)[1, 1](cuda.device_array(6, np.float32), 1, True, 3, 4j, (0, 5))

"""Diffuses heat along two rods eagerly, by a graph and in steps, and compares the results with NumPy's.

Usage: python3 heat.py
"""

import time
from collections.abc import Callable

import numpy as np

import reel

SOURCE = """
extern "C" __global__ void diffuse(const float *from, float *to, float rate, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[i] + rate * (from[(i + 1) % n] + from[(i + n - 1) % n] - 2 * from[i]);
}
"""
CELLS, THREADS, SWEEPS, ROUNDS, RATE = 4096, 256, 20, 20, 0.25

device = reel.Device()
diffuse = device.compile(SOURCE)["diffuse"][CELLS // THREADS, THREADS]
start = np.random.default_rng(0).random((2, CELLS), np.float32)
# With CuPy or PyTorch, or with NumPy on the CPU device, these could be that library's arrays.
rods, spare = device.buffer(start.shape, "float32"), device.buffer(start.shape, "float32")


def advance() -> None:
    """The rods share no memory, so in a graph they run side by side."""
    for rod in slice(0, 1), slice(1, 2):
        here, there = rods[rod], spare[rod]
        for _ in range(SWEEPS):
            diffuse(reel.In(here), reel.Out(there), RATE, CELLS)
            here, there = there, here


def advance_in_a_step() -> None:
    with device.step():
        advance()


def run(name: str, one_round: Callable[[], None]) -> bytearray:
    device.upload(rods, start)
    device.sync()
    began = time.perf_counter()
    for _ in range(ROUNDS):
        one_round()
    result = device.download(rods)
    print(f"{name}: {(time.perf_counter() - began) / ROUNDS * 1e6:.0f} us a round")
    return result


with device.capture() as graph:
    advance()
eager, replayed, stepped = run("eager", advance), run("graph", graph.launch), run("steps", advance_in_a_step)
print(graph.explain())

wanted = start.astype(np.float64)
for _ in range(ROUNDS * SWEEPS):
    wanted += RATE * (np.roll(wanted, 1, axis=1) + np.roll(wanted, -1, axis=1) - 2 * wanted)
if not (eager == replayed == stepped and np.allclose(np.frombuffer(eager, np.float32), wanted.ravel(), atol=1e-4)):
    raise SystemExit("the results differ")
print(f"On {device.info().name}, all three have the same bits, and agree with NumPy.")

"""Replays kernels of your own on PyTorch's tensors, between torch's ops, and compares the result with torch alone.

Usage: python3 replay.py
"""

import torch  # type: ignore[import-not-found, unused-ignore]

import reel

SOURCE = """
extern "C" __global__ void blend(float *state, const float *input, float rate) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    state[i] = tanhf(state[i] + rate * input[i]);
}
"""
COUNT, THREADS = 4096, 256
RATES = [1 / (layer + 1) for layer in range(20)]

state, values = torch.zeros(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda")
device = reel.Device("cuda:current")
blend = device.compile(SOURCE)["blend"]
with device.capture() as graph:
    for rate in RATES:
        blend[COUNT // THREADS, THREADS](state, reel.In(values), rate)

for name, stream in ("the default stream", torch.cuda.default_stream()), ("a stream", torch.cuda.Stream()):
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(10):
            values.normal_()
            wanted = state.clone()
            graph.launch()  # on torch's current stream
            found = state * 2
            for rate in RATES:
                wanted = torch.tanh(wanted + rate * values)
            torch.testing.assert_close(found, wanted * 2, rtol=0, atol=1e-4)
    print(f"10 replays between torch ops on {name} agree with torch")

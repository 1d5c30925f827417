"""Times reel.torch.CUDAGraph against torch.cuda.CUDAGraph: torch_graphs.py [WORD...] runs the rows with such a word.

Each row has a process of its own. They build and compile side by side, and then have the GPU one at a time.
"""

from __future__ import annotations

import functools
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import torch
import workloads
from workloads import Compiler, Workload

import reel.torch

ROUNDS, ROUND_SECONDS, COMPARED_REPLAYS, MOST_TUNING_SECONDS = 9, 0.01, 200, 20


def eager(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    return function


compiled = functools.partial(torch.compile, fullgraph=True)
with_pdl = functools.partial(torch.compile, fullgraph=True, options={"triton.enable_pdl": True})


class Row(NamedTuple):
    make: Callable[[Compiler], Workload]
    compiler: Compiler
    target: float = 0.98


ROWS = {
    "Llama 135M, eager": Row(workloads.llama, eager, 1.15),
    "Llama 135M, compiled": Row(workloads.llama, compiled, 1.22),
    "Llama 135M in Triton": Row(workloads.triton_llama, compiled),
    "Llama 135M in Triton, enable_pdl": Row(workloads.triton_llama, with_pdl, 1.15),
    "BERT-base, eager": Row(workloads.bert, eager, 1.08),
    "BERT-base, compiled": Row(workloads.bert, compiled, 1.12),
    "GoogLeNet, eager": Row(workloads.googlenet, eager, 1.4),
    "GoogLeNet, compiled": Row(workloads.googlenet, compiled, 1.45),
    "MLP training": Row(functools.partial(workloads.training, [256, 512, 512, 512, 10], 64), eager, 1.08),
    "Large MLP training": Row(functools.partial(workloads.training, [2048] * 5, 4096), eager),
    "ResNet-18": Row(functools.partial(workloads.vision, "resnet18", 1), eager),
    "ResNet-50, 64 images": Row(functools.partial(workloads.vision, "resnet50", 64), eager),
    "Chain of 4": Row(functools.partial(workloads.short_chain, 4), eager),
    "Chain of 16": Row(functools.partial(workloads.short_chain, 16), eager),
    "Chain of 64": Row(functools.partial(workloads.short_chain, 64), eager),
}


class Captured(NamedTuple):
    graph: Any
    output: torch.Tensor
    seconds: float  # that the capture took


def capture(module: Any, workload: Workload) -> Captured:
    graph, start = module.CUDAGraph(), time.perf_counter()
    with module.graph(graph):
        output = workload.step()
    return Captured(graph, output, time.perf_counter() - start)


def seconds_for(captured: Captured, replays: int, waits: bool) -> float:
    """For one of them, by the host's clock."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(replays):
        captured.graph.replay()
        if waits:
            torch.cuda.synchronize()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / replays


def microseconds(both: list[Captured], waits: bool) -> list[float]:
    """They take turns, so that a drift meets both."""
    replays = max(3, int(ROUND_SECONDS / seconds_for(both[0], 3, waits)))
    rounds = [[seconds_for(captured, replays, waits) for captured in both] for _ in range(ROUNDS)]
    return [1e6 * statistics.median(column) for column in zip(*rounds, strict=True)]


def settle(captured: Captured) -> None:
    deadline = time.perf_counter() + MOST_TUNING_SECONDS
    while captured.graph.is_tuning() and time.perf_counter() < deadline:
        seconds_for(captured, 10, waits=True)


def bytes_after_replays(captured: Captured, workload: Workload, first_state: list[torch.Tensor]) -> torch.Tensor:
    for tensor, first in zip(workload.state, first_state, strict=True):
        tensor.copy_(first)
    torch.manual_seed(1)
    outputs = []
    for _ in range(COMPARED_REPLAYS):
        workload.feed()
        captured.graph.replay()
        outputs.append(captured.output.clone())
    if not outputs[-1].isfinite().all() or torch.equal(outputs[0], outputs[-1]):
        raise RuntimeError("the output is not finite, or does not change with the input")
    return torch.cat([tensor.flatten().view(torch.uint8) for tensor in outputs + workload.state])


def measure(name: str, workload: Workload, both: list[Captured]) -> tuple[str, bool]:
    settle(both[1])
    first_state = [tensor.clone() for tensor in workload.state]
    agrees = torch.equal(*(bytes_after_replays(captured, workload, first_state) for captured in both))
    (plain, planned), waited = microseconds(both, waits=False), microseconds(both, waits=True)
    is_met = plain / planned >= ROWS[name].target
    line = (
        f"{name:33}|{plain:8.1f} |{planned:8.1f} |{plain / planned:6.2f} |{ROWS[name].target:6.2f} |"
        f"{waited[0] / waited[1]:7.2f} |{both[1].graph.held_bytes / 2**20:6.1f} |{both[1].seconds:9.1f} |"
        f"{'' if is_met else ' MISS'}{'' if agrees else ' OTHER BITS'}"
    )
    return line + (f"\n{both[1].graph.explain()}" if os.environ.get("REEL_BENCH_EXPLAIN") else ""), is_met and agrees


def run_row(name: str, all_built: Any, gpu: Any) -> tuple[str, bool]:
    try:
        torch.manual_seed(0)
        torch.set_num_threads(1)
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "3")
        with torch.device("cuda"):
            workload = ROWS[name].make(ROWS[name].compiler)
        for _ in range(3):
            workload.step()
        both = [capture(module, workload) for module in (torch.cuda, reel.torch)]
    finally:
        all_built.wait()
    with gpu:
        return measure(name, workload, both)


def main() -> int:
    names = [name for name in ROWS if any(word in name for word in sys.argv[1:] or [""])]
    if not names:
        sys.exit(f"no row has any of these words: {', '.join(ROWS)}")
    print(f"PyTorch {torch.__version__}, us a replay; the speed is also given with a wait after each")
    print(f"{'':33}|   torch |    Reel | speed | least | waited |   MiB | capture s |", flush=True)
    context, met = multiprocessing.get_context("spawn"), 0
    with context.Manager() as manager, ProcessPoolExecutor(len(names), context) as pool:
        shared = manager.Barrier(len(names)), manager.Lock()
        for name, row in [(name, pool.submit(run_row, name, *shared)) for name in names]:
            line, is_met = (f"{name:33}| FAILED: {row.exception()!r}", False) if row.exception() else row.result()
            print(line, flush=True)
            met += is_met
    print(f"{met} of {len(names)} PyTorch rows meet their target with the same bits")
    return met != len(names)


if __name__ == "__main__":
    sys.exit(main())

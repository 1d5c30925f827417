"""Compares the replays of Reel's graph with those of torch's own."""

import re

import torch

import reel.torch


def capture(module, step, **options):
    graph = module.CUDAGraph(**options)
    with module.graph(graph):
        outputs = step()
    return graph, outputs if isinstance(outputs, list | tuple) else [outputs]


def as_bytes(tensor):
    return tensor.detach().flatten().contiguous().view(torch.uint8)


def bytes_over_replays(graph, outputs, inputs, replays):
    """The same generator draws the inputs, so they also show whether a replay has advanced it."""
    torch.manual_seed(1)
    rows = []
    for _ in range(replays):
        for tensor in inputs:
            tensor.normal_() if tensor.is_floating_point() else tensor.random_(1, 100)
        graph.replay()
        rows.append(torch.cat([as_bytes(output) for output in outputs]))
    assert all(output.isfinite().all() for output in outputs)
    assert not torch.equal(rows[0], rows[-1])
    return torch.stack(rows)


def same_bits(step, inputs, state=list, replays=200, **options):
    """Gives Reel's graph. `state` lists the tensors that a step changes, once it has run."""
    for _ in range(2):
        step()
    first, found = [(tensor.detach(), tensor.detach().clone()) for tensor in state()], []
    for graph, outputs in capture(torch.cuda, step), capture(reel.torch, step, **options):
        for tensor, copy in first:
            tensor.copy_(copy)
        found.append([bytes_over_replays(graph, outputs, inputs, replays), *(as_bytes(t).clone() for t, _ in first)])
    print(graph.explain())
    assert all(map(torch.equal, *found))
    return graph


def figure(graph, pattern):
    return int(re.search(pattern, graph.explain())[1])


def lanes(graph):
    return figure(graph, r"in (\d+) lane")


def declared(graph):
    return figure(graph, r"torch's ops told: (\d+)")


def early_starts(graph):
    return figure(graph, r"start early: (\d+)")

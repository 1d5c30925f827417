"""Stand-ins for `torch.cuda.CUDAGraph` and `torch.cuda.graph`, which give the same bits sooner.

    g = reel.torch.CUDAGraph()
    with reel.torch.graph(g):
        y = model(x)
    g.replay()

torch keeps its capture and its memory pool. `_tracker` notes what each node touches meanwhile, and `_graph` hands the
finished graph to Reel.
"""

from ._graph import CUDAGraph, graph

__all__ = ["CUDAGraph", "graph"]

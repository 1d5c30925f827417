"""The graphs and streams of cuda.core."""

import numpy as np
import pytest

import reel


@pytest.fixture
def core(gpu):
    module = pytest.importorskip("cuda.core")
    module.Device(0).set_current()
    return module


def test_a_builder_is_imported_and_runs_on_its_stream(gpu, core, source):
    options = core.ProgramOptions(arch=f"compute_{gpu.info().compute_capability}")
    code = core.Program(source, "c++", options).compile("ptx")
    kernel, state, stream = code.get_kernel("count_down"), gpu.buffer(2, "int32"), core.Device().create_stream()
    builder = stream.create_graph_builder().begin_building()
    for _ in range(5):
        core.launch(builder, core.LaunchConfig(grid=1, block=1), kernel, state.address)
    with pytest.raises(reel.Error, match="still building"):
        reel.import_graph(builder)
    graph = reel.import_graph(builder.end_building(), images=[code.code])
    graph.launch(stream)
    graph.launch(stream)
    stream.sync()
    assert np.frombuffer(gpu.download(state), np.int32).tolist() == [-10, 10], graph.explain()
    with pytest.raises(reel.Error, match="GraphBuilder itself"):
        reel.import_graph(builder.complete())


def test_it_takes_a_stream_of_reels(gpu, core):
    stream = gpu.stream()
    assert int(core.Device().create_stream(stream).handle) == stream.__cuda_stream__()[1]

"""What keeps arrays and handles alive, and what lets them go."""

import gc
import threading
import weakref

import numpy as np
import pytest

import reel
from reel import _queues


@pytest.fixture
def gate(cpu):
    """Holds up the kernel `hold` until it is set."""
    flag = np.zeros(1, np.int32)
    yield flag
    flag[0] = 1


@pytest.fixture(autouse=True)
def no_collector():
    """An array must go with its last reference, and not wait for the collector of cycles."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("way", ["eager", "step", "graph"])
def test_queued_work_keeps_its_arrays_until_it_ends(cpu, source, gate, way):
    array = np.zeros(1, np.float32)
    alive = weakref.ref(array)
    with {"eager": cpu.stream, "step": cpu.step, "graph": cpu.capture}[way]() as block:
        cpu.compile(source)["hold"][1, 1](reel.In(gate), array)
        del array
    if way == "graph":
        block.launch()
    del block
    cpu.buffer(1)  # a call that frees what it can
    assert alive() is not None
    gate[0] = 1
    cpu.sync()
    assert alive() is None


def test_an_outer_graph_keeps_the_arrays_of_an_inner_one(cpu):
    array = np.zeros(4, np.int32)
    alive = weakref.ref(array)
    with cpu.capture() as inner:
        cpu.fill(array, 3)
    with cpu.capture() as outer:
        inner.launch()
    del array, inner
    outer.launch()
    cpu.sync()
    assert alive().tolist() == [3] * 4
    outer.close()
    cpu.sync()
    assert alive() is None
    with pytest.raises(reel.Error, match="closed"):
        outer.launch()


def test_a_binding_finds_an_array_and_its_views_and_keeps_the_replacement(cpu):
    captured, replacement = np.zeros(4, np.int32), np.zeros(4, np.int32)
    alive = weakref.ref(replacement)
    with cpu.capture() as graph:
        cpu.fill(captured[2:], 3)
    graph.bind(captured, replacement)
    del replacement
    graph.launch()
    cpu.sync()
    assert alive().tolist() == [0, 0, 3, 3] and not captured.any()


def test_a_failed_capture_keeps_nothing(cpu):
    array = np.zeros(4, np.int32)
    alive = weakref.ref(array)
    with pytest.raises(KeyError), cpu.capture():
        cpu.fill(array, 3)
        raise KeyError
    del array
    cpu.sync()
    assert alive() is None


def test_a_loop_that_runs_ahead_does_not_pile_up_its_temporaries(cpu, source, monkeypatch):
    monkeypatch.setattr(_queues.Backlog, "MAX_BYTES", 2 << 20)
    add_late, made, most = cpu.compile(source)["add_late"][1, 1], [], 0
    for _ in range(50):
        array = np.zeros(1 << 18, np.float32)
        made.append(weakref.ref(array))
        add_late(array, 1)
        most = max(most, sum(one() is not None for one in made))
    assert most <= 12


def test_objects_that_are_dropped_leave_nothing_behind(cpu, source):
    def work():
        data = cpu.buffer(8, "float32")
        with cpu.capture() as graph, cpu.span("span"):
            cpu.compile(source)["axpy"][1, 8](np.ones(8, np.float32), data, 1, 8)
            cpu.generator(1).uniform(data)
        with cpu.stream() as stream:
            graph.launch()
            stream.record().sync()

    counts = []
    for _ in range(3):
        work()
        cpu.sync()
        counts.append(cpu.info().live_objects)
    assert counts[1] == counts[2]


def test_a_collection_inside_a_capture_or_a_release_harms_nothing(cpu):
    class Owner(np.ndarray):
        def __del__(self):
            gc.collect()

    with cpu.capture() as old:
        cpu.fill(np.zeros(1).view(Owner), 1)
    old.cycle, array = old, np.zeros(2)
    del old
    with cpu.capture() as graph:
        cpu.fill(array[:1], 1)
        gc.collect()
        cpu.fill(array[1:], 2)
    graph.launch()
    cpu.sync()
    assert array.tolist() == [1, 2]


def test_devices_that_are_dropped_do_not_use_up_the_limit():
    array = np.zeros(1)
    for turn in range(300):
        reel.Device("cpu").fill(array, turn)
    reel.Device("cpu").close()
    assert array[0] == 299


def test_closing_waits_and_lets_go_and_later_calls_are_stale(source):
    device, total = reel.Device("cpu"), np.zeros(1, np.float32)
    add_late = device.compile(source)["add_late"][1, 1]
    add_late(total, 1)
    device.close()
    device.close()
    assert total[0] == 1
    with pytest.raises(reel.Error) as failure:
        add_late(total, 1)
    assert failure.value.status == "REEL_STALE"


def test_a_capture_takes_only_its_own_threads_ops(cpu):
    mine, theirs = np.zeros(1), np.zeros(1)
    with cpu.capture() as graph:
        cpu.fill(mine, 1)
        other = threading.Thread(target=cpu.fill, args=(theirs, 2))
        other.start()
        other.join()
    cpu.sync()
    assert (mine[0], theirs[0], graph.info().ops) == (0, 2, 1)

"""The order with another library's stream, on the CPU device, which is asynchronous.

The library's kernel reaches its memory through an address that Reel cannot see, so only events can order the two.
"""

import numpy as np
import pytest

import reel

SOURCE = """
extern "C" __global__ void twice_late(size_t address) {
    float before = *(float *)address;
    for (int i = 0; i < 20; i++) __nanosleep(100000);
    *(float *)address = 2 * before;
}
"""


class Library:
    def __init__(self, device):
        self.device, self.current = device, device.stream()
        self.kernel = device.compile(SOURCE)["twice_late"]

    def array(self, memory):
        buffer = self.device.wrap(memory)
        buffer._array = buffer._array._replace(stream=lambda queues: self.current._queue)
        return buffer

    def double(self, array):
        """Goes past the thread's capture or step, as another library's op does."""
        with self.device._block("step", None), self.device._block("capture", None):
            self.kernel[1, 1, self.current](array.address)

    def change_stream(self):
        event, self.current = self.current.record(), self.device.stream()
        self.current.wait(event)


@pytest.mark.parametrize("way", ["eager", "graph", "step", "span", "named stream", "loop"])
def test_work_comes_between_the_librarys_ops_on_whichever_stream_is_current(cpu, source, way):
    library, memory, other = Library(cpu), np.ones(1, np.float32), cpu.stream()
    total, add_late = library.array(memory), cpu.compile(source)["add_late"]
    with cpu.capture() as graph:
        add_late[1, 1](total, 1)
    for _ in range(3):
        library.double(total)
        if way == "graph":
            graph.launch()
        elif way == "loop":
            cpu.loop(np.ones(1, np.int32), graph, 1)
        else:
            with {"eager": library.current, "step": cpu.step(), "span": cpu.span("a"), "named stream": other}[way]:
                add_late[1, 1](total, 1)
        library.change_stream()
    library.double(total)
    library.current.sync()
    assert memory[0] == 30


def test_the_librarys_ops_inside_a_step_keep_their_place(cpu, source):
    library, memory, amount = Library(cpu), np.ones(1, np.float32), cpu.buffer(1, "float32")
    total, module = library.array(memory), cpu.compile(source)
    with cpu.step():
        for _ in range(3):
            module["add_late"][1, 1](amount, 1)
            module["axpy"][1, 1](amount, total, 1, 1)
            library.double(total)
    library.current.sync()
    assert memory[0] == 30


def test_an_exclusive_step_follows_the_librarys_ops_inside_it_until_a_flush(cpu, source):
    library, first, second = Library(cpu), np.ones(1, np.float32), np.ones(1, np.float32)
    arrays, add_late = [library.array(first), library.array(second)], cpu.compile(source)["add_late"][1, 1]
    with cpu.step(exclusive=True):
        for array in arrays:
            library.double(array)
            add_late(array, 1)
        cpu.flush()
        library.double(arrays[1])
    library.current.sync()
    assert (first[0], second[0]) == (3, 6)


def test_a_graph_follows_the_library_of_a_replacement(cpu, source):
    library, memory, captured = Library(cpu), np.ones(1, np.float32), np.ones(1, np.float32)
    with cpu.capture() as graph:
        cpu.compile(source)["add_late"][1, 1](reel.InOut(captured), 1)
    replacement = library.array(memory)
    graph.bind(captured, replacement)
    library.double(replacement)
    graph.launch()
    assert np.frombuffer(cpu.download(replacement), np.float32)[0] == 3

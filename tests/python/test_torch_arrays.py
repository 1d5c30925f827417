"""Tensors as the arguments of ops, and the order with torch's current stream."""

import weakref

import pytest

import reel
from reel._watching import before_torch_ops

torch = pytest.importorskip("torch")


@pytest.fixture(params=["default", "side"])
def stream(request, gpu):
    with torch.cuda.stream(torch.cuda.Stream() if request.param == "side" else None):
        yield


class OnlyDlpack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


def test_weights_and_bfloat16_are_taken(device, source):
    place = "cuda" if device.is_gpu else "cpu"
    x, y = torch.nn.Parameter(torch.ones(8, device=place)), torch.zeros(8, device=place)
    halves = torch.zeros(3, dtype=torch.bfloat16, device=place)
    device.compile(source)["axpy"][1, 8](x, y, 2, 8)
    device.fill(halves, 0.3)
    device.sync()
    assert y.tolist() == [2] * 8 and halves.tolist() == [torch.tensor(0.3).bfloat16().item()] * 3


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: torch.zeros(2, 3).T, "not contiguous"),
        (lambda: torch.zeros(2, device="meta"), "another kind of device"),
        (lambda: torch.zeros(2, dtype=torch.complex64).conj(), "conjugated"),
        (lambda: torch.zeros(2).to_sparse(), "does not give its memory"),
    ],
)
def test_odd_tensors_are_refused(cpu, make, words):
    with pytest.raises(reel.ArgumentError, match=f"the destination .*{words}"):
        cpu.fill(make(), 0)


def test_a_graph_keeps_the_storage_that_a_tensor_has_given_up(cpu):
    tensor = torch.zeros(8)
    storage = weakref.ref(tensor.untyped_storage())
    with cpu.capture() as graph:
        cpu.fill(tensor, 1)
    tensor.set_(torch.zeros(8))
    assert storage() is not None
    graph.close()
    cpu.sync()
    assert storage() is None


@pytest.mark.parametrize("way", ["eager", "graph", "step"])
def test_work_is_in_order_with_the_current_stream(gpu, source, stream, way):
    add_late, total = gpu.compile(source)["add_late"][1, 1], torch.zeros(1, device="cuda")
    with gpu.capture() as graph:
        add_late(total, 1)
    for _ in range(4):
        torch.cuda._sleep(1_000_000)
        total *= 2
        if way == "step":
            with gpu.step():
                add_late(total, 1)
        else:
            graph.launch() if way == "graph" else add_late(total, 1)
    assert total.item() == 15


def test_torch_ops_inside_a_step_keep_their_place(gpu, source, stream):
    add_late, total = gpu.compile(source)["add_late"][1, 1], torch.zeros(2, device="cuda")
    for _ in range(3):
        with gpu.step():
            add_late(total[:1], 1)
            total *= 2
            add_late(total[:1], 1)
    assert total[0].item() == 21


def test_compiled_work_and_printing_inside_a_step_keep_their_place(gpu, source):
    add_late, total = gpu.compile(source)["add_late"][1, 1], torch.zeros(2, device="cuda")
    double = torch.compile(lambda tensor: tensor.mul_(2))
    double(total)
    with gpu.step():
        add_late(total[:1], 3)
        double(total)
        add_late(total[:1], 1)
        assert "7." in repr(total)


def test_printing_gives_notice_only_inside_the_block():
    notices, tensor = [], torch.zeros(1)
    with before_torch_ops(lambda: notices.append(1)):
        repr(tensor)
    assert notices
    notices.clear()
    repr(tensor)
    assert not notices


def test_a_dlpack_producer_is_waited_for(gpu, stream):
    tensor = torch.zeros(1, dtype=torch.uint8, device="cuda")
    torch.cuda._sleep(10_000_000)
    tensor += 5
    assert gpu.download(OnlyDlpack(tensor)) == b"\5"


def test_pinned_tensors_are_taken_and_others_of_the_host_are_not(gpu):
    pinned = torch.zeros(4).pin_memory()
    gpu.copy(pinned, torch.ones(4, device="cuda"))
    torch.cuda.current_stream().synchronize()
    assert pinned.tolist() == [1] * 4
    with pytest.raises(reel.ArgumentError, match="host's memory"):
        gpu.fill(torch.zeros(4), 0)

"""Listening changes nothing that torch computes, and hears an op only if its arguments tell the whole story."""

import contextlib
import threading

import pytest
import torch
from torch._dispatch.python import enable_python_dispatcher
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode

from reel.torch import _ops
from reel.torch._dispatch import listening_to_ops

from . import samples


@contextlib.contextmanager
def hearing():
    """Gives the list of the ops that it hears."""
    heard = []

    def note(run, describe):
        heard.append(_ops.family_of(run.func.__self__))
        return run()

    with listening_to_ops(note):
        yield heard


def test_matmul_takes_the_path_that_it_takes_unheard():
    with hearing() as heard:
        torch.empty(3, 2, 2) @ torch.empty(1, 2, 2)
    assert heard == ["bmm"]


def test_a_training_step_has_the_same_bits_and_strides(device):
    def train():
        torch.manual_seed(1)
        layers = torch.nn.TransformerEncoderLayer(16, 2, 32, device=device), torch.nn.Conv1d(4, 4, 3, device=device)
        model = torch.nn.Sequential(*layers)
        optimiser = torch.optim.AdamW(model.parameters(), foreach=True)
        model(torch.rand(2, 4, 16, device=device)).square().mean().backward()
        optimiser.step()
        return [(p.tolist(), p.grad.tolist(), p.grad.stride()) for p in model.parameters()]

    with hearing() as heard:
        found = train()
    assert found == train()
    assert {"addmm", "convolution_backward", "addcdiv"} <= set(heard)


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
def test_numbers_keep_their_part_in_promotion(mode):
    def compute():
        half, whole = torch.tensor(3, dtype=torch.half), torch.arange(3)
        results = half * 0.1, whole % 1.5, 2 - whole, (whole > 1) * True, half.float() * 2j, whole.byte() & 3
        return [(result.dtype, result.tolist()) for result in results]

    with mode(), hearing() as heard:
        found = compute()
    assert found == compute()
    assert {"mul", "remainder", "sub"} <= set(heard)


def test_listening_adds_no_reference_to_a_storage():
    x = torch.ones(4)
    with listening_to_ops(lambda run, describe: describe(run()).outputs[0][0]):
        y = x + 1
    assert [torch._C._storage_Use_Count(torch._C._storage_address(t)) for t in (x, y)] == [1, 1]


def test_autocast_is_heard_as_its_casts_and_the_op_on_their_results():
    x = torch.ones(4, 4)
    with torch.autocast("cpu"), hearing() as heard:
        x @ x
    assert heard == ["copy", "copy", "mm"]


def test_a_custom_op_is_heard_only_in_the_trusted_ops_that_it_calls():
    @torch.library.custom_op("reel_test::twice", mutates_args=())
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x + x

    x = torch.ones(4)
    with hearing() as heard:
        twice(x)
    assert heard == ["add"]


def test_an_op_under_a_mode_is_heard_as_what_the_mode_calls():
    class Negating(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            return args[0].neg()

    x = torch.ones(4)
    with hearing() as heard, Negating():
        x.sin()
    assert "sin" not in heard


@contextlib.contextmanager
def replaced_gpu_kernel():
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("sin", torch.cos, "CUDA")
        yield


@pytest.mark.filterwarnings("ignore:Warning only once")
@pytest.mark.parametrize(
    "context",
    [
        lambda: torch.autograd.graph.saved_tensors_hooks(lambda t: t, lambda t: t),
        replaced_gpu_kernel,
    ],
    ids=["hooks", "replaced"],
)
def test_an_op_that_may_run_other_code_is_not_heard(context):
    x = torch.ones(4, requires_grad=True)
    with hearing() as heard:
        with context():
            x.sin()
        x.cos()
    assert heard == ["cos"]


def test_forward_mode_is_not_heard_and_keeps_the_type_of_its_tangents():
    def tangent():
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(forward_ad.make_dual(x, x) * 2.5).tangent

    x = torch.tensor(1.0)
    with hearing() as heard:
        assert tangent().dtype == torch.float32
    with forward_ad.dual_level(), hearing() as later:
        x.sin()
    assert heard == later == []


def test_higher_order_ops_and_the_python_dispatcher_work():
    x = torch.ones(4)
    with hearing():
        assert torch.equal(torch.ops.higher_order.cond(True, torch.sin, torch.cos, (x,)), x.sin())
        with enable_python_dispatcher():
            assert (x * 2 + 1).tolist() == [3] * 4


def test_a_function_that_is_compiled_meanwhile_is_compiled_once():
    graphs = []
    function = torch.compile(lambda y: y * 2 + 1, backend=lambda graph, inputs: graphs.append(graph) or graph)
    x = torch.ones(4)
    with hearing() as heard:
        function(x)
    assert (function(x).tolist(), len(graphs), heard) == ([3] * 4, 1, ["mul", "add"])


def test_other_threads_and_later_ops_are_not_heard():
    x = torch.ones(4)
    with hearing() as heard:
        thread = threading.Thread(target=x.sin)
        thread.start()
        thread.join()
    x.cos()
    assert heard == []


def test_an_error_in_an_op_reaches_the_caller_and_listening_goes_on():
    x = torch.ones(4)
    with hearing() as heard:
        with pytest.raises(RuntimeError, match="must match the size"):
            x + x[:3]
        x.cos()
    assert heard == ["add", "cos"]


def test_a_compiled_function_is_not_compiled_again_and_its_graphs_are_heard():
    graphs = []

    @torch.compile(backend=lambda graph, inputs: graphs.append(graph) or graph)
    def two_graphs(x):
        y = x.sin()
        torch._dynamo.graph_break()
        return y.cos()

    x = torch.ones(4)
    two_graphs(x)
    with hearing() as heard:
        two_graphs(x).neg()
    assert (len(graphs), heard) == (2, ["sin", "cos", "neg"])


def test_the_samples_run_under_a_default_device():
    with torch.device("cpu"), hearing() as heard:
        samples.run_without_gradients("cpu")
    assert "index_copy" in heard

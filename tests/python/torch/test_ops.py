"""The accesses that are noted for torch's ops are true."""

import pytest
import torch

from reel.torch import _ops
from reel.torch._dispatch import listening_to_ops
from reel.torch._usage import Access

from . import samples

GPU_ONLY = {name for name in _ops.TRUSTED if name.startswith(("cudnn_", "_scaled_dot_product", "_fused_rms_norm"))}


def bytes_of(tensor):
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


class Auditor:
    """Compares the whole storage of every argument before and after each op."""

    def __init__(self):
        self.families, self.lies = set(), set()

    def __call__(self, run, describe):
        op = run.func.__self__
        storages = [bytes_of(t) for value in (*run.args, *run.keywords.values()) for t in _ops.tensors_in(value)]
        copies = [storage.clone() for storage in storages]
        result = run()
        accesses = describe(result).accesses
        self.families.add(_ops.family_of(op))
        for storage, copy in zip(storages, copies, strict=True):
            for address in ((storage != copy).nonzero().flatten() + storage.data_ptr()).tolist():
                if not any(a.writes and 0 <= address - a.address < a.size for a in accesses):
                    self.lies.add(_ops.family_of(op))
        return result


def audit(run, device):
    auditor = Auditor()
    with listening_to_ops(auditor):
        run(device)
    return auditor


def test_every_trusted_op_is_run_and_writes_only_what_is_noted(device):
    auditor = audit(samples.run_all, device)
    assert auditor.lies == set()
    assert _ops.TRUSTED - auditor.families <= (GPU_ONLY if device == "cpu" else set())


def test_the_audit_catches_batch_norm_if_only_its_schema_is_trusted(monkeypatch):
    monkeypatch.setattr(_ops, "WRITTEN_UNSAID", frozenset())
    assert audit(samples.run_layers, "cpu").lies == {"native_batch_norm"}


def usages_of(run):
    usages = []

    def note(call, describe):
        result = call()
        usages.append(describe(result))
        return result

    with listening_to_ops(note):
        run()
    return usages


def test_a_view_covers_its_first_to_its_last_element():
    x = torch.zeros(4, 10)
    (usage,) = usages_of(lambda: x[0].add_(x[1:3, 5].unsqueeze(1).expand(2, 10)[1]))
    assert set(usage.accesses) == {Access(x.data_ptr(), 40, True), Access(x.data_ptr() + 100, 4, False)}
    (usage,) = usages_of(lambda: x[1:3, 2:5].neg_())
    assert set(usage.accesses) == {Access(x.data_ptr() + 48, 52, True)}


def test_an_out_that_is_resized_counts_with_its_new_memory():
    x, out = torch.ones(8), torch.empty(0)
    (usage,) = usages_of(lambda: torch.neg(x, out=out))
    assert set(usage.accesses) == {Access(x.data_ptr(), 32, False), Access(out.data_ptr(), 32, True)}


def test_each_tensor_of_a_list_counts():
    targets, sources = list(torch.ones(2, 4)), list(torch.ones(2, 4))
    (usage,) = usages_of(lambda: torch._foreach_add_(targets, sources))
    assert set(usage.accesses) == {Access(t.data_ptr(), 16, any(t is u for u in targets)) for t in targets + sources}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_only_an_output_that_fills_its_storage_may_be_held(mode):
    with mode():
        x = torch.ones(4, 8)
        usages = usages_of(lambda: (x + 1, x.t().neg_(), x[0].neg_(), x[3].neg_(), x[:, ::2].neg_()))
    assert [[size for _, size in usage.outputs] for usage in usages] == [[128], [128], [], [], []]


def test_only_library_calls_may_share_a_workspace():
    x = torch.ones(4, 4)
    assert [usage.calls_library for usage in usages_of(lambda: (x @ x).relu())] == [True, False]


def test_a_number_on_the_host_is_an_access_only_if_it_is_pinned(gpu):
    x, pageable, pinned = torch.ones(4, device="cuda"), torch.tensor(2.0), torch.tensor(2.0).pin_memory()
    first, second = usages_of(lambda: (x.mul_(pageable), x.mul_(pinned)))
    assert {access.address for access in first.accesses} == {x.data_ptr()}
    assert {access.address for access in second.accesses} == {x.data_ptr(), pinned.data_ptr()}

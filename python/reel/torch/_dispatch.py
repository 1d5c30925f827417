"""Sees the trusted ops of this thread and of its backward passes, without changing what torch runs.

A `TorchDispatchMode` would be the usual way. But under one, ops that are made of others choose other parts, and so give
other bits: `matmul` may call `mm` in the place of `bmm`. So the trusted ops get a kernel for a dispatch key that torch
leaves to outside code, and the key is switched on for the thread. All other ops fall through it.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ._ops import trusted_ops, usage_of
from ._usage import Listener

KEY_NAME = "DeferredInit"
# Any other key stands for code that may touch more than the arguments, as autocast, a subclass or vmap does. The ops
# that such code calls come by again. An absent tensor has "AutogradOther".
PLAIN_KEY_NAMES = (
    KEY_NAME,
    "CPU",
    "CUDA",
    "AutogradCPU",
    "AutogradCUDA",
    "AutogradOther",
    "ADInplaceOrView",
    "BackendSelect",
)


def key_set(*names: str) -> Any:
    return functools.reduce(operator.or_, (torch.DispatchKeySet(torch._C._dispatch_key_parse(name)) for name in names))


def as_wrapped_number(number: complex) -> torch.Tensor:
    """A number that C++ passed as a tensor reaches Python as a number. Only autograd gives out such a tensor, whose
    type counts for less than other tensors' in promotion."""
    with torch.inference_mode(False), torch._C._ForceDispatchKeyGuard(key_set("BackendSelect"), key_set(KEY_NAME)):
        product: Any = torch.ones((), device="cpu", requires_grad=True) * number
        tensor: torch.Tensor = product.grad_fn._saved_other
        return tensor


def has_saved_tensor_hooks() -> bool:
    """Autograd runs below the key, and such a hook may do anything."""
    return torch._C._autograd._top_saved_tensors_default_hooks(True) is not None


class Kernels:
    """They stay registered, since that cannot be undone safely while other threads run ops."""

    def __init__(self) -> None:
        self.key = torch._C._dispatch_key_parse(KEY_NAME)
        self.own_keys, self.plain_keys = key_set(KEY_NAME), key_set(*PLAIN_KEY_NAMES)
        self.listener: Listener | None = None
        if torch.result_type(torch.ones((), dtype=torch.half, device="cpu"), as_wrapped_number(1.0)) != torch.half:
            raise RuntimeError("autograd does not save numbers as it did")
        if torch._C._dispatch_has_backend_fallback(self.key):
            raise RuntimeError(f"other code uses the dispatch key {KEY_NAME}")
        self.libraries = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
        self.libraries[0].fallback(torch.library.fallthrough_kernel, KEY_NAME)
        for op in trusted_ops():
            self.libraries[1].impl(op, self.kernel_for(op), KEY_NAME, with_keyset=True)

    def kernel_for(self, op: torch._ops.OpOverload) -> Callable[..., Any]:
        takes_tensor = [str(parameter.type) in ("Tensor", "Optional[Tensor]") for parameter in op._schema.arguments]
        # torch.library notes under this name a GPU kernel that was put in the place of the tested one.
        replacement = f"{op.name().replace('::', '/')}/CUDA"

        def kernel(keys: Any, *args: Any, **kwargs: Any) -> Any:
            with torch._C.DisableTorchFunction():
                args = tuple(
                    as_wrapped_number(value) if is_tensor and isinstance(value, int | float | complex) else value
                    for value, is_tensor in zip(args, takes_tensor, strict=False)
                )
            run = functools.partial(op.redispatch, keys - self.own_keys, *args, **kwargs)
            if keys.has(torch.DispatchKey.PythonDispatcher):  # It would hand the op to this kernel again.
                with torch._C._ExcludeDispatchKeyGuard(self.own_keys):
                    return run()
            listener = self.listener
            is_plain = (keys | self.plain_keys).raw_repr() == self.plain_keys.raw_repr()
            if not listener or not is_plain or replacement in torch.library._impls or has_saved_tensor_hooks():
                return run()
            with torch._C._ExcludeDispatchKeyGuard(self.own_keys), torch._C.DisableTorchFunction():
                return listener(run, functools.partial(usage_of, op, args, kwargs))

        return kernel


@functools.cache
def kernels() -> Kernels:
    return Kernels()


@contextlib.contextmanager
def listening_to_ops(listener: Listener) -> Iterator[None]:
    """There is one listener at a time."""
    from ._hiding import switched_on  # It imports Dynamo, which takes a second.

    registered = kernels()
    has_saved_tensor_hooks()  # If torch lacks what this needs, it fails here and not inside an op.
    with switched_on(registered.key):
        registered.listener = listener
        try:
            yield
        finally:
            registered.listener = None

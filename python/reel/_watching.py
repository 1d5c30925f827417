"""Gives a step notice of torch's work, so that the ops which are waiting in it can be launched first."""

from __future__ import annotations

import contextlib
import functools
import operator
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

# These touch no element. Others that a schema calls views, such as reshape, may copy.
HARMLESS_TORCH_OPS = frozenset(
    ("alias", "as_strided", "detach", "empty_like", "expand", "is_pinned", "narrow", "new_empty", "permute", "select",
     "slice", "split", "split_with_sizes", "squeeze", "t", "transpose", "unbind", "unsqueeze", "view")
)  # fmt: skip


@functools.cache
def torch_watcher() -> Any:
    dispatch_mode: Any = sys.modules["torch.utils._python_dispatch"].TorchDispatchMode
    leaves, tensor = sys.modules["torch.utils._pytree"].tree_leaves, sys.modules["torch"].Tensor

    class Watcher(dispatch_mode):  # type: ignore[misc]
        supports_higher_order_operators = True

        def __init__(self, notify: Callable[[], None]) -> None:
            super().__init__()
            self.notify = notify

        @classmethod
        def ignore_compile_internals(cls) -> bool:
            """Otherwise torch.compile would fall back to eager ops, whose bits may differ."""
            return True

        def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            is_harmless = op.namespace == "aten" and op.__name__.partition(".")[0] in HARMLESS_TORCH_OPS
            if not is_harmless and any(isinstance(leaf, tensor) for leaf in leaves((args, kwargs))):
                self.notify()
            return op(*args, **kwargs or {})

    return Watcher


# These use tensors where no dispatch mode sees it. Each is a module, and the path to a function in it.
UNSEEN_USERS = (
    ("torch._inductor.runtime.triton_heuristics", "CachingAutotuner.run"),
    ("triton.runtime.jit", "JITFunction.run"),
    ("torch", "Tensor.__repr__"),
)


class Watchers(threading.local):
    notifiers: tuple[Callable[[], None], ...] = ()


watchers = Watchers()


@functools.cache
def notify_before(module: str, path: str) -> None:
    """The wrapper stays, since other threads may be inside it. With `warmup`, Triton only compiles."""
    owner, name = path.split(".")
    function = operator.attrgetter(path)(sys.modules[module])

    @functools.wraps(function)
    def notify_and_call(*args: Any, **kwargs: Any) -> Any:
        for notify in () if kwargs.get("warmup") else watchers.notifiers:
            notify()
        return function(*args, **kwargs)

    setattr(getattr(sys.modules[module], owner), name, notify_and_call)


@contextlib.contextmanager
def before_torch_ops(notify: Callable[[], None]) -> Iterator[None]:
    """Inside it, `notify` runs before each op of torch that touches a tensor, even the one that starts CUDA, and before
    each kernel of Triton's."""
    if "torch.utils._python_dispatch" not in sys.modules:
        yield
        return
    for module, path in UNSEEN_USERS:
        if module in sys.modules:
            notify_before(module, path)
    earlier, watchers.notifiers = watchers.notifiers, (*watchers.notifiers, notify)
    try:
        with torch_watcher()(notify):
            yield
    finally:
        watchers.notifiers = earlier

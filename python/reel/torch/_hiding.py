"""Hides a dispatch key from the parts of torch that it would disturb. Their ops then go unheard, which is safe."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
import torch._dynamo

eval_frame: Any = torch._dynamo.eval_frame
forward_ad: Any = torch.autograd.forward_ad


@contextlib.contextmanager
def hidden_from_dynamo(key: Any) -> Iterator[None]:
    """Its guards compare the thread's keys, and would compile again. So the key is off while it looks at frames or
    compiles. It stops looking while a compiled graph runs."""
    current_compilation = torch._guards.CompileContext.try_get

    def with_key(set_callback: Callable[[object], object]) -> Callable[[object], object]:
        def set_key_and_callback(callback: object) -> object:
            earlier = set_frame_callback(None)  # or Dynamo would look at the frames below
            torch._C._dispatch_tls_set_dispatch_key_excluded(key, callback is not None or bool(current_compilation()))
            set_callback(callback)
            return earlier

        eval_frame.skip_code(set_key_and_callback.__code__)
        return set_key_and_callback

    set_frame_callback = eval_frame.set_eval_frame
    setters = with_key(set_frame_callback), with_key(eval_frame._maybe_set_eval_frame)
    torch._C._dispatch_tls_set_dispatch_key_excluded(key, False)
    with mock.patch.multiple(eval_frame, set_eval_frame=setters[0], _maybe_set_eval_frame=setters[1]):
        yield


def hidden_from_higher_order_ops(key: Any) -> Any:
    """Those, such as `torch.cond`, are dispatched in Python, where no key falls through unless they list it."""
    keys_of: Any = torch._ops.key_extractor
    return mock.patch.object(torch._ops, "key_extractor", lambda *args: keys_of(*args).remove(key))


@contextlib.contextmanager
def hidden_from_forward_mode(key: Any) -> Iterator[None]:
    """Its ops touch tangents that are not among their arguments, and a number's tangent does not survive the way
    through Python. So the key is off from the first dual level on."""
    enter_dual_level = forward_ad.enter_dual_level

    def enter_unheard() -> Any:
        torch._C._dispatch_tls_set_dispatch_key_included(key, False)
        return enter_dual_level()

    if forward_ad._current_level >= 0:
        torch._C._dispatch_tls_set_dispatch_key_included(key, False)
    with mock.patch.object(forward_ad, "enter_dual_level", enter_unheard):
        yield


@contextlib.contextmanager
def switched_on(key: Any) -> Iterator[None]:
    """For this thread, and for the backward passes that it starts."""
    with (
        hidden_from_dynamo(key),
        hidden_from_higher_order_ops(key),
        torch._C._IncludeDispatchKeyGuard(key),
        hidden_from_forward_mode(key),
    ):
        yield

"""Lets Ctrl-C end a blocking call.

Python runs a signal's handler only on the main thread, and only outside C. So that thread hands such a call to a worker
and waits for it. An interrupted call goes on in the background, and its result is dropped.
"""

from __future__ import annotations

import atexit
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._native import check

T = TypeVar("T")

# A signal wakes the main thread at once, but one that another thread received does not.
POLL_SECONDS = 0.05


class Call:
    def __init__(self, function: Callable[[], Any], compiles: bool) -> None:
        self.function = function
        self.compiles = compiles
        self.outcome: list[Any] = []
        self.has_failed = False
        self.running = threading.Lock()
        self.running.acquire()

    def run(self) -> None:
        if self.compiles:
            compiling.add(self)
        try:
            self.outcome.append(self.function())
        except BaseException as failure:
            self.outcome.append(failure)
            self.has_failed = True
        compiling.discard(self)
        del self.function

    def wait(self) -> None:
        while not self.running.acquire(timeout=POLL_SECONDS):
            pass


idle_workers: list[queue.SimpleQueue[Call]] = []
compiling: set[Call] = set()


def work(calls: queue.SimpleQueue[Call]) -> None:
    while True:
        call = calls.get()
        call.run()
        idle_workers.append(calls)
        call.running.release()
        del call


def take_worker() -> queue.SimpleQueue[Call]:
    if idle_workers:
        return idle_workers.pop()
    calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
    threading.Thread(target=work, args=(calls,), name="reel-wait", daemon=True).start()
    return calls


def interruptible(function: Callable[[], T], *, compiles: bool = False) -> T:
    """Gives function(). It should wrap any handle that it makes, so that a dropped result is released."""
    main = threading.main_thread()
    call = Call(function, compiles)
    if threading.get_ident() == main.ident and main.is_alive():  # no thread can start once the exit has begun
        take_worker().put(call)
        call.wait()
    else:
        call.run()
        call.running.release()
    if call.has_failed:
        raise call.outcome.pop()
    return cast(T, call.outcome.pop())


def wait_for(function: Any, *arguments: Any) -> None:
    """Makes a blocking call of the C interface."""
    interruptible(lambda: check(function(*arguments)))


@atexit.register
def finish_compiling() -> None:
    """A compiler's exit handlers free what it is using. After an uncaught Ctrl-C, Python ends without running them."""
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        for call in list(compiling):
            call.wait()


os.register_at_fork(after_in_child=idle_workers.clear)
os.register_at_fork(after_in_child=compiling.clear)

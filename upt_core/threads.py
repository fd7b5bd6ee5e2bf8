"""Work on several cores. It gains where NumPy, SciPy, Arrow or a kernel lets go of the GIL.

Each call starts threads of its own, because a pool that was kept would have none after a fork.
"""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from threading import Event
from typing import Any, TypeVar

from upt_core.progress import Advance, step, watched_by

A = TypeVar("A")
B = TypeVar("B")

_GLANCE_SECONDS = 0.05
_abandoned: ContextVar[Event] = ContextVar("abandoned")


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def on_cores(work: Callable[[A], B], parts: Iterable[A]) -> list[B]:
    """The work's result for each part, in their order."""
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, parts))


def stretches(starts: Any) -> list[slice]:
    """The rows that begin at `starts`, in a stretch of about as many entries for each core."""
    cuts = [bisect_left(starts, int(starts[-1]) * core // cores()) for core in range(cores())]
    return [slice(*ends) for ends in pairwise([*cuts, len(starts) - 1])]


def both(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Do two things at once. If the first fails, the second is stopped as in `aside`."""
    with aside(second) as result:
        return first(), result()


@contextmanager
def aside(work: Callable[[], B]) -> Iterator[Callable[[], B]]:
    """Start some work in a thread. Yields a function that waits for its result, or its error.

    Work that is still going on at the end of the `with` is stopped when it next reports progress,
    or calls `stop_if_abandoned`.
    """
    callers, abandoned = copy_context(), Event()

    @contextmanager
    def watcher(description: str, total: int | None) -> Iterator[Advance]:
        with callers.copy().run(step, description, total) as advance:

            def advance_or_stop(done: int) -> None:
                if abandoned.is_set():
                    raise CancelledError
                advance(done)

            yield advance_or_stop

    def watched() -> B:
        _abandoned.set(abandoned)
        with watched_by(watcher):
            return work()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(watched)

        def result() -> B:
            while not wait([future], _GLANCE_SECONDS).done:
                stop_if_abandoned()  # the one who waits may be work aside too
            return future.result()

        try:
            yield result
        finally:
            if not future.done():  # or what it has itself started, to outlast it, would stop too
                abandoned.set()


def stop_if_abandoned() -> None:
    """For long work that has no progress to report."""
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise CancelledError

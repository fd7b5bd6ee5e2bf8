import os
import threading
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import cumsum

from upt_core import progress
from upt_core.threads import aside, both, on_cores, stop_if_abandoned, stretches


def test_both_run_at_once():
    meeting = threading.Barrier(2, timeout=30)

    def arrive(name):
        meeting.wait()
        return name

    assert both(lambda: arrive("first"), lambda: arrive("second")) == ("first", "second")


def test_the_seconds_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        both(lambda: 1, lambda: 1 / 0)


def test_ctrl_c_in_the_first_stops_an_endless_second():
    threads, started = threading.active_count(), threading.Event()

    def interrupted():
        started.wait()
        raise KeyboardInterrupt

    def endless():
        with progress.step("Counting") as advance:
            for _ in count():
                started.set()
                advance(1)

    with pytest.raises(KeyboardInterrupt):
        both(interrupted, endless)
    assert threading.active_count() == threads


def test_ctrl_c_stops_work_that_waits_for_other_endless_work():
    def endless():
        while True:
            stop_if_abandoned()

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt), aside(endless) as result, aside(result):
        raise KeyboardInterrupt
    assert threading.active_count() == threads


def test_work_that_finished_work_started_goes_on():
    go = threading.Event()

    def later():
        go.wait()
        with progress.step("Counting") as advance:
            advance(1)
        return "done"

    with ExitStack() as stack:
        _, result = both(list, lambda: stack.enter_context(aside(later)))
        go.set()
        assert result() == "done"


def test_the_callers_watcher_sees_the_seconds_progress():
    seen = []

    @contextmanager
    def watcher(description, total):
        yield lambda done: seen.append((description, total, done))

    def second():
        with progress.step("Reading", 9) as advance:
            advance(4)

    with progress.watched_by(watcher):
        both(list, second)
    assert seen == [("Reading", 9, 4)]


@given(lengths=st.lists(st.integers(0, 9), max_size=20), cores=st.integers(1, 7))
def test_stretches_hold_every_row_once_and_in_order(lengths, cores):
    rows = list(range(len(lengths)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
        parts = on_cores(rows.__getitem__, stretches(cumsum([0, *lengths])))
    assert len(parts) == cores
    assert [row for part in parts for row in part] == rows

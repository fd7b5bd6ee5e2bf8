import multiprocessing
import os
import signal
import threading
from contextlib import contextmanager

import pytest

from tests.itemsets.test_mining import ALGORITHMS, mine_rows, random_rows
from upt_core import progress
from upt_core.errors import SearchLimitError
from upt_core.itemsets import workers

ROWS = random_rows(3, 400, 60, 0.3)
SPARSE = random_rows(4, 1500, 100, 0.06)
# Any 20 of the 40 items are frequent, and no 21 are: 137 billion maximal sets.
ENDLESS = [[item for item in range(40) if item != missing] for missing in range(40)]


def ends(rows, algorithm, min_count, max_work):
    try:
        mine_rows(rows, algorithm, min_count=min_count, max_work=max_work)
    except SearchLimitError:
        return False
    return True


def use_cores(monkeypatch, count):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(count), raising=False)


@contextmanager
def watching(advance, totals=None):
    @contextmanager
    def watcher(description, total):
        if totals is not None:
            totals.append(total)
        yield advance

    with progress.watched_by(watcher):
        yield


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_any_number_of_cores_gives_the_same_result(algorithm, monkeypatch):
    results = []
    for cores in (1, 2, 7):
        use_cores(monkeypatch, cores)
        results.append(mine_rows(ROWS, algorithm, min_count=12))
    assert len(results[0]) >= 100
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("min_count", [1, 2])
def test_any_number_of_cores_gives_the_same_result_at_a_low_count(min_count, monkeypatch):
    results = []
    for cores in (1, 2, 7):
        use_cores(monkeypatch, cores)
        results.append(mine_rows(SPARSE, min_count=min_count))
    assert len(results[0]) >= 1000
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("algorithm", "data", "min_count"),
    [("dofia", ROWS, 12), ("domafia", ROWS, 12), ("domafia", SPARSE, 2), ("domafia", SPARSE, 1)],
)
def test_the_limit_falls_on_the_same_step_whatever_the_cores_and_the_row_order(
    algorithm, data, min_count, monkeypatch
):
    too_little, enough = 0, 2**26
    while enough - too_little > 1:
        middle = (too_little + enough) // 2
        if ends(data, algorithm, min_count, middle):
            enough = middle
        else:
            too_little = middle
    for cores, rows in ((1, data), (7, data), (2, data[::-1])):
        use_cores(monkeypatch, cores)
        assert ends(rows, algorithm, min_count, enough)
        assert not ends(rows, algorithm, min_count, too_little)


def test_an_endless_search_stops_and_says_what_to_raise():
    with pytest.raises(SearchLimitError, match=r"20 of the 40 .* Raise --min-support or"):
        mine_rows(ENDLESS, min_count=20, max_work=10**7)


def test_a_search_stops_before_its_results_fill_the_memory(monkeypatch):
    monkeypatch.setattr(workers, "MAX_HELD", 10**5)
    with pytest.raises(SearchLimitError, match="100,000 numbers"):
        mine_rows(ENDLESS, min_count=20, max_work=10**18)


def test_ctrl_c_ends_the_search_and_its_threads():
    threads = threading.active_count()
    # Under this size limit the search is as endless, but keeps nothing.
    with watching(lambda _: os.kill(os.getpid(), signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        mine_rows(ENDLESS, min_count=20, min_size=21, max_work=10**18)
    assert threading.active_count() == threads


@pytest.mark.parametrize(("algorithm", "min_count"), [("dofia", 12), ("domafia", 12), ("mafia", 1)])
def test_progress_adds_up_to_its_total(algorithm, min_count):
    done, totals = [], []
    with watching(done.append, totals):
        mine_rows(ROWS, algorithm, min_count=min_count)
    assert totals == [sum(done)] == [60]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_forked_after_a_search_can_search_too():
    expected = mine_rows(ROWS, min_count=12)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mine_rows, (ROWS,), {"min_count": 12}).get(60) == expected

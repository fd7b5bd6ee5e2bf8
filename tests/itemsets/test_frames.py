import datetime
import gc
import json
import pickle
from itertools import groupby, permutations

import numpy as np
import pandas as pd
import pytest

from upt_core import mine_itemsets
from upt_core.errors import InputError, SettingError

TABLE_III = ["abd", "abce", "bc", "abde", "abe"]


def counts(frame):
    return {"".join(items): count for items, count in frame[["items", "count"]].to_numpy()}


def test_dofia_ranks_the_papers_example():
    frame = mine_itemsets(TABLE_III, "dofia", min_support=0.6)
    assert list(counts(frame)) == ["abe", "ab", "b", "ae", "be", "a", "e"]
    assert frame["quality"].round(4).tolist() == [
        *(1.4333, 1.3833, 1.3333, 1.1556, 1.1556, 1.0917, 0.8778)
    ]


@pytest.mark.parametrize(("mean", "share"), [("arithmetic", 5 / 6), ("harmonic", 9 / 11)])
def test_domafia_keeps_the_papers_one_maximal_set_even_at_its_own_occupancy(mean, share):
    frame = mine_itemsets(TABLE_III, min_support=0.6, min_occupancy=share, occupancy=mean)
    assert frame.to_dict("records") == [
        {
            "items": ["a", "b", "e"],
            "count": 3,
            "support": 0.6,
            "occupancy": share,
            "quality": pytest.approx(0.6 + share),
        }
    ]


def test_a_set_of_too_little_occupancy_still_keeps_its_subsets_from_being_maximal():
    rows = ["abwx", "abyz", "a", "a", "a", "a"]
    assert counts(mine_itemsets(rows, "dofia", min_count=2, min_occupancy=0.6)) == {"a": 6}
    assert counts(mine_itemsets(rows, "domafia", min_count=2, min_occupancy=0.6)) == {}
    assert counts(mine_itemsets(rows, "mafia", min_count=2, min_occupancy=0.6)) == {"ab": 2}


@pytest.mark.parametrize("algorithm", ["mafia", "domafia"])
@pytest.mark.parametrize(
    ("rows", "threshold", "expected"),
    [
        (["ab"] * 7 + ["c"] * 93, {"min_support": 0.07}, {"ab": 7, "c": 93}),
        (["a", "b"], {"min_support": 0.5}, {"a": 1, "b": 1}),
        (["ab", "ab", "ac", "c", "c"], {"min_count": 1}, {"ab": 2, "ac": 1}),
        (["a", "b", "c"], {"min_count": 2}, {}),
        ([], {"min_count": 2}, {}),
        ([], {"min_support": 0.5}, {}),
        (["", ""], {"min_count": 1}, {}),
        (["aab", "bc", "c"], {"min_count": 2}, {"b": 2, "c": 2}),
        (["ab", "ac", "ad"], {"min_count": 2}, {"a": 3}),
        (["ab", "ab", "c", "", "", ""], {"min_support": 0.5}, {}),
        (["ab"], {"min_count": 10**30}, {}),
    ],
)
def test_cases_that_miners_often_get_wrong(algorithm, rows, threshold, expected):
    assert counts(mine_itemsets(rows, algorithm, **threshold)) == expected


@pytest.mark.parametrize("rows", [["aab", "bc", "c"], [[0, 0, 1], [1, 2], [2]]])
def test_a_rows_length_counts_infrequent_items_but_no_repeats(rows):
    assert mine_itemsets(rows, min_count=2)["occupancy"].tolist() == [3 / 4, 1 / 2]


def test_a_long_row_given_twice_is_one_set_at_once():
    frame = mine_itemsets([range(30), range(30), ["z"]], min_count=2, max_work=10**5)
    assert frame["items"].tolist() == [list(range(30))]


@pytest.mark.parametrize("lambda_", [0, 1])
def test_dofia_finds_the_best_of_a_billion_sets_at_once_even_when_all_tie(lambda_):
    rows = [range(30), range(30), ["z"]]
    frame = mine_itemsets(rows, "dofia", min_count=2, lambda_=lambda_, max_work=10**8)
    assert frame["items"].map(len).tolist() == [30] + [29] * 30 + [28] * 69
    assert frame["items"][31] == list(range(28))


def test_the_longest_rows_are_found_at_once_however_many_ways_they_intersect():
    rows = [[item for item in range(100) if item != missing] for missing in range(100)]
    frame = mine_itemsets([*rows, range(50), rows[7]], min_count=1, max_work=10**7)
    assert frame["items"].tolist() == [rows[7], *rows[:7:-1], *rows[6::-1]]


def test_every_set_of_a_large_result_gets_its_own_list():
    rows = [[f"{row:05}{letter}" for letter in "abcde"[: 4 + row % 2]] for row in range(40_000)]
    assert mine_itemsets(rows, min_count=1)["items"].tolist() == rows[1::2] + rows[::2]


def test_many_rare_items_cost_next_to_nothing():
    frame = mine_itemsets(([0, i] for i in range(1, 200_001)), min_count=2, max_work=10**4)
    assert frame[["items", "count", "occupancy"]].to_numpy().tolist() == [[[0], 200_000, 0.5]]


@pytest.mark.parametrize(
    "items",
    [
        [False, True],
        [-5, 0, 2**70],
        [3, 4_000_000_000],
        [1, 2.5, "2", "007", "7", "10", "a", (1, "x"), ("x", 1), frozenset("a"), frozenset("b")],
        [None, b"a", datetime.date(2020, 2, 1), datetime.date(2020, 10, 1)],
        [np.int64(1), np.int64(2)],
    ],
)
def test_items_come_back_as_they_were_given_and_in_one_order(items):
    for row in (items, items[::-1]):
        [found] = mine_itemsets([row], min_count=1)["items"]
        assert [(item, type(item)) for item in found] == [(item, type(item)) for item in items]


def test_ties_do_not_follow_the_order_of_the_rows():
    frames = [mine_itemsets(rows, min_count=1) for rows in permutations([["b"], [2], [None], [()]])]
    assert all(frame["items"].tolist() == [[2], ["b"], [()], [None]] for frame in frames)


@pytest.mark.parametrize(
    "rows",
    [
        lambda: np.array([[1, 2], [2, 1]]),
        lambda: (iter(row) for row in [[1, 2], [2, 1]]),
        lambda: [{1, 2}, {2: "x", 1: "y"}],
        lambda: pd.Series([1, 2, 2, 1]).groupby(list("uuvv")).agg(list),
    ],
)
def test_any_iterable_of_iterables_will_do(rows):
    assert mine_itemsets(rows(), min_count=2)["items"].tolist() == [[1, 2]]


def test_transactions_that_last_only_until_the_next_one_are_read_in_time():
    groups = (group for _, group in groupby([1, 2, 11, 12], lambda item: item > 10))
    assert mine_itemsets(groups, min_count=1)["items"].tolist() == [[1, 2], [11, 12]]


def test_the_callers_lists_and_garbage_collector_are_left_as_they_were():
    rows = [[2, 1, 1], [], [1, 2]]
    gc.freeze()
    try:
        assert mine_itemsets(rows, min_count=2)["items"].tolist() == [[1, 2]]
        assert gc.get_freeze_count() > 0
    finally:
        gc.unfreeze()
    assert rows == [[2, 1, 1], [], [1, 2]]


def test_the_frame_is_an_ordinary_one():
    frame = mine_itemsets(TABLE_III, "dofia", min_count=3, top_k=2)
    assert [row["items"] for row in json.loads(frame.to_json(orient="records"))] == [
        ["a", "b", "e"],
        ["a", "b"],
    ]
    assert frame["items"].map(type).tolist() == [list, list]
    assert pickle.loads(pickle.dumps(frame)).equals(frame)
    assert frame.dtypes.equals(mine_itemsets([], min_count=1).dtypes)
    frame.loc[0, "count"] = 0
    assert gc.isenabled()


def test_no_variable_changes_the_result(monkeypatch):
    monkeypatch.setenv("UPT_TOP_K", "1")
    assert len(mine_itemsets(["a", "b"], min_count=1)) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_support": 0}, "min_support: must be above 0 and at most 1"),
        ({"min_support": 5}, "min_support: must be above 0 and at most 1"),
        ({"min_support": float("nan")}, "min_support"),
        ({}, "Give --min-support"),
        ({"min_support": 0.5, "min_count": 2}, "not both"),
        ({"min_count": 0}, "min_count: must be at least 1"),
        ({"min_count": 0.5}, "min_count"),
        ({"min_count": 1, "algorithm": "apriori"}, "'mafia', 'dofia' or 'domafia'"),
        ({"min_count": 1, "occupancy": "mean"}, "'arithmetic' or 'harmonic'"),
        ({"min_count": 1, "min_occupancy": 2}, "min_occupancy"),
        ({"min_count": 1, "lambda_": -1}, "lambda"),
        ({"min_count": 1, "top_k": 0}, "top_k"),
        ({"min_count": 1, "min_size": 0}, "min_size"),
        ({"min_count": 1, "max_work": 0}, "max_work"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SettingError, match=message):
        mine_itemsets(TABLE_III, **settings)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("baskets.txt", "type str"),
        (None, "type NoneType"),
        ({"ann": ["a"]}, "type dict"),
        (pd.DataFrame({"item": ["a"]}), "type DataFrame"),
        ([["a"], None], "Transaction 2 is None"),
        ([1, 2], "Transaction 1 is 1"),
        ([[["a"]]], "hashable"),
    ],
)
def test_what_is_not_a_collection_of_transactions_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        mine_itemsets(rows, min_count=1)

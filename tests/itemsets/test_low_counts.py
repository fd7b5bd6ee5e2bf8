"""Sparse rows over too many items for brute force: the data that `narrow` and `whole` are for."""

import random
from collections import defaultdict

import numpy as np
import pytest
from scipy import sparse

from tests.itemsets.test_mining import mine_rows, random_rows


def maximal_sets(rows, min_count):
    """Grow every frequent set one item at a time. Give the rows of those that lie in no other."""
    level, maximal = {(): rows}, {}
    while level:
        larger = defaultdict(list)
        for itemset, holders in level.items():
            for row in holders:
                for item in row:
                    if not itemset or item > itemset[-1]:
                        larger[(*itemset, item)].append(row)
        larger = {itemset: held for itemset, held in larger.items() if len(held) >= min_count}
        inside = {each[:at] + each[at + 1 :] for each in larger for at in range(len(each))}
        maximal |= {each: held for each, held in level.items() if each and each not in inside}
        level = larger
    return maximal


def assert_equals_slow_search(rows, min_count, min_size=1):
    expected = maximal_sets(rows, min_count)
    found = mine_rows(rows, min_count=min_count, min_size=min_size).to_pylist()
    assert found
    assert sorted(tuple(each["items"]) for each in found) == sorted(
        itemset for itemset in expected if len(itemset) >= min_size
    )
    for each in found:
        shares = [len(each["items"]) / len(row) for row in expected[tuple(each["items"])]]
        assert each["count"] == len(shares)
        assert abs(each["occupancy"] - sum(shares) / len(shares)) < 1e-11


def baskets(seed, n_rows=900, n_items=150):
    """Most of a shared pattern and some stray items each. Some rows are there many times over."""
    chance, rows = random.Random(seed), []
    patterns = [chance.sample(range(n_items), 5) for _ in range(5)]
    for _ in range(n_rows):
        row = {item for item in chance.choice(patterns) if chance.random() < 0.8}
        row |= {int(n_items * chance.random() ** 2) for _ in range(chance.randrange(5))}
        rows += [list(row)] * chance.choices([1, 2, 7], [30, 3, 1])[0]
    return rows


@pytest.mark.parametrize("min_count", [1, 2, 3, 5, 12])
@pytest.mark.parametrize(("seed", "min_size"), [(0, 1), (1, 1), (2, 4)])
def test_maximal_sets_of_baskets_equal_the_slow_search(seed, min_size, min_count):
    assert_equals_slow_search(baskets(seed), min_count, min_size)


@pytest.mark.parametrize("min_count", [2, 30])
@pytest.mark.parametrize("n_times", [63, 64, 65])
def test_a_merged_row_may_fill_a_word_or_just_overflow_it(n_times, min_count):
    common = [[0, 2], [1, 2], [0, 1, 2], *([0, item] for item in range(4, 20))] * 200
    rows = [[0, 1, 3]] * n_times + [[2, 3]] * 70 + [[3, item] for item in range(4, 20)] * 80
    assert_equals_slow_search(common + rows, min_count)


def test_a_branch_may_have_many_thousands_of_different_rows():
    rows = random_rows(5, 24_000, 22, 0.35)
    assert_equals_slow_search(rows, 2800)


@pytest.mark.parametrize("occupancy", ["arithmetic", "harmonic"])
@pytest.mark.parametrize("min_count", [1, 2, 4])
def test_the_short_cuts_change_no_bit_of_what_the_plain_search_finds(min_count, occupancy):
    rows, options = baskets(3, 5000, 400), {"min_count": min_count, "occupancy": occupancy}
    every_pair = sparse.csr_array(np.ones((400, 400), bool))
    plain = mine_rows(rows, n_items=400, allowed=every_pair, **options)
    assert len(plain) > 1000
    assert mine_rows(rows, n_items=400, **options).equals(plain)

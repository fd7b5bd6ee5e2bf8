import random

import numpy as np
import pytest

from upt_core.itemsets.database import Rows, starts_of
from upt_core.itemsets.extended import are_extended
from upt_core.itemsets.measures import Goal
from upt_core.itemsets.ranking import rank
from upt_core.itemsets.workers import Found


def as_rows(sets):
    items = np.array([item for each in sets for item in each], np.uint32)
    return Rows(starts_of([*map(len, sets)]).astype(np.uint32), items)


def test_a_set_is_extended_only_if_it_is_another_without_its_root():
    """These are so many sets that some unequal ones share the half of a hash that is sorted."""
    chance = np.random.default_rng(0)
    drawn = zip(
        chance.integers(300, size=(250_000, 4)).tolist(), [2, 3, 3, 4] * 62_500, strict=True
    )
    sets = sorted({tuple(sorted(set(items[:size]))) for items, size in drawn})
    roots = [each[at % len(each)] for at, each in enumerate(sets)]
    rootless = {
        tuple(item for item in each if item != root) for each, root in zip(sets, roots, strict=True)
    }
    extended = are_extended(as_rows(sets), np.array(roots, np.uint32))
    assert extended.tolist() == [each in rootless for each in sets]
    assert 1000 < extended.sum() < len(sets)


@pytest.mark.parametrize("by_quality", [True, False])
@pytest.mark.parametrize(
    ("n_shared", "n_items", "counts"),
    [
        (0, 20, [3, 4, 5]),
        (0, 2**31 - 1, [3]),  # one item is more than a key holds
        (70, 90, [3, 4]),  # the sets agree for longer than a key reaches
        (0, 1000, [3, 2**31, 2**32 - 2, 2**32 - 1]),  # so is a count
    ],
)
def test_sets_are_ranked_as_a_plain_sort_would(n_shared, n_items, counts, by_quality):
    chance = random.Random(n_items)
    ends = (chance.sample(range(n_shared, n_items), chance.randint(1, 5)) for _ in range(3000))
    sets = list({(*range(n_shared), *sorted(end)) for end in ends})
    count = chance.choices(counts, k=len(sets))
    quality = chance.choices([0.0, 0.5, 1.0, 1 + 2e-16, 1 + 1e-14, 1e300], k=len(sets))
    occupancy = [chance.random() for _ in sets]
    found = Found(
        as_rows(sets), np.array(quality), np.array(count, np.uint32), np.array(occupancy), None
    )
    goal = Goal(3, 1, len(sets), 0.1, 1.0, 2**32, False, 1.0)
    ranked = rank(found, goal, by_quality=by_quality, top_k=len(sets)).drop_columns("support")

    def merit(each):
        items, count, _, quality = each
        return -(quality if by_quality else count), -count, -len(items), items

    expected = sorted(zip(map(list, sets), count, occupancy, quality, strict=True), key=merit)
    assert [tuple(each.values()) for each in ranked.to_pylist()] == [
        each for each in expected if each[2] >= 0.1
    ]

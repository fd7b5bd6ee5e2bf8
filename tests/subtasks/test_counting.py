"""The kernels that count, each beside a slow and obvious twin."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from tests.subtasks.small import log_of
from upt_core.model import TAG_LISTS
from upt_core.settings.mining import MiningSettings
from upt_core.subtasks import find_subtasks
from upt_core.subtasks.incidence import from_lists, relabel, row_of_entry, to_lists, weighted
from upt_core.subtasks.tag_lists import cooccurrence, tag_lists
from upt_core.subtasks.usage import coverage, distinct_users

WIDE = 2**19
# At the edges of the words of each level of a rising set.
far_apart = st.sampled_from([0, 1, 63, 64, 4095, 4096, 2**18 - 1, 2**18, WIDE - 1])
visits = st.lists(st.tuples(st.integers(0, 5), st.sampled_from("abcde")), min_size=1, max_size=30)


def table(rows, columns):
    return from_lists(pa.array(rows, pa.list_(pa.int32())), columns)


@given(st.lists(st.tuples(st.lists(far_apart, unique=True), st.integers(0, 3)), max_size=8))
def test_tags_meet_once_for_each_site_of_each_list_times_their_weights(given_lists):
    lists = table([row for row, _ in given_lists], WIDE)
    sites = np.array([count for _, count in given_lists], np.int64)
    graph = cooccurrence(weighted(lists, lists.indices % 3), sites)
    expected = Counter()
    for row, count in given_lists:
        for a, b in permutations(row, 2):
            expected[a, b] += count * (a % 3) * (b % 3)
    found = zip(zip(row_of_entry(graph), graph.indices, strict=True), graph.data, strict=True)
    assert list(found) == sorted((+expected).items())


@given(
    st.lists(st.lists(st.integers(0, 7), unique=True), max_size=6),
    st.lists(st.integers(-1, 3), min_size=8, max_size=8),
)
def test_relabelled_rows_keep_their_order_without_repeats(rows, new):
    expected = [list(dict.fromkeys(new[old] for old in row if new[old] >= 0)) for row in rows]
    assert to_lists(relabel(table(rows, 8), np.array(new), 4)).to_pylist() == expected


@given(st.lists(st.lists(st.text("ab é", min_size=1), min_size=1, unique=True), min_size=1))
def test_lists_and_tags_are_in_text_order_and_unused_tags_are_dropped(rows):
    found = tag_lists(pa.chunked_array([pa.array([["unused"], *rows], TAG_LISTS)[1:]]))
    tags = found.tags.to_pylist()
    lists = [tuple(tags[tag] for tag in row) for row in to_lists(found.lists).to_pylist()]
    assert tags == sorted({tag for row in rows for tag in row})
    assert lists == sorted(set(map(tuple, rows)))
    assert [list(lists[at]) for at in found.list_of_subject] == rows


@given(visits, st.integers(1, 9))
def test_users_count_once_for_a_group_or_an_untagged_site(visits, chunk):
    log, tagging = log_of(visits, {"a": ["x"], "b": ["x"], "c": ["x"]}, chunk)

    def users(sites):
        return len({user for user, site in visits if site in sites})

    counted = distinct_users(log, tagging.subject_of_page, table([[0, 1], [1], []], 3))
    assert counted.tolist() == [users("a"), users("ab"), 0]
    by_source, untagged = coverage(log, tagging)
    assert sum(by_source.values()) == sum(site in "abc" for _, site in visits)
    assert sorted(filter(None, untagged)) == sorted(filter(None, map(users, "de")))


@given(visits, st.sampled_from(["default", "paper"]))
def test_knowing_that_a_log_is_whole_changes_no_subtask(visits, method):
    log, tagging = log_of(visits, {"a": ["x", "y"], "b": ["y", "x"], "c": ["z"], "f": ["x", "z"]})
    told, counted = (
        find_subtasks(replace(log, whole=whole), tagging, MiningSettings(method=method))
        for whole in (True, False)
    )
    assert (told.table, told.counts) == (counted.table, counted.counts)
    assert told.subtasks_of_subject == counted.subtasks_of_subject

from collections import Counter
from itertools import permutations
from math import log

import networkx
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.subtasks.small import clustered, log_of
from upt_core.settings.mining import MiningSettings
from upt_core.subtasks import find_subtasks, tag_edges

tag_lists = st.lists(
    st.lists(st.sampled_from("abcdefghijklmn"), min_size=1, max_size=6, unique=True),
    min_size=1,
    max_size=25,
)

TABLE_II = {
    "auto-europe.co.uk": "car travel car-rental rental car-hire holiday cheap carhire hire",
    "easyjet.com": "travel flights europe lowcost airlines cheap tickets transport",
    "travelodge.co.uk": "hotel uk accommodation london travelodge übernachtung",
}


def literal_edges(lists):
    """Equations 1 and 3, term by term."""
    c = Counter(pair for tags in lists for pair in permutations(tags, 2))
    tags = sorted({tag for each in lists for tag in each})

    def v(i, j):
        return c[i, j] / sum(c[i, k] for k in tags if k != i)

    def half(p, q):
        return sum(x * log(2 * x / (p + q)) for x in (p, q) if x) / 2

    def distance(i, j):
        others = (half(v(i, k), v(j, k)) for k in tags if k not in (i, j))
        return half(v(i, j), v(j, i)) + sum(others)

    return {(i, j): (c[i, j], distance(i, j)) for i, j in sorted(c) if i < j}


@given(tag_lists)
def test_every_edge_has_the_distance_of_equation_3(lists):
    edges = tag_edges(pa.table({"tags": lists})).to_pylist()
    expected = literal_edges(lists)
    assert [(edge["tag_a"], edge["tag_b"]) for edge in edges] == list(expected)
    for edge, literal in zip(edges, expected.values(), strict=True):
        assert (edge["count"], edge["distance"]) == pytest.approx(literal, abs=1e-12)


@given(tag_lists, st.sampled_from([None, 0, 0.05, 0.1, 0.2, 0.3, 0.5, 1]))
def test_subtasks_are_the_components_that_the_cut_leaves(lists, eta):
    graph = networkx.Graph()
    graph.add_nodes_from(tag for each in lists for tag in each)
    cut = (0.35 if eta is None else eta) + 1e-12
    graph.add_edges_from(pair for pair, (_, far) in literal_edges(lists).items() if far <= cut)
    sites = {f"s{n}": each for n, each in enumerate(lists)}

    subtasks, added = clustered(sites, method="paper", eta=eta)

    assert set(map(frozenset, subtasks.values())) == set(
        map(frozenset, networkx.connected_components(graph))
    )
    frequency = Counter(tag for each in lists for tag in each)
    for label, tags in subtasks.items():
        assert tags == sorted(tags, key=lambda tag: (-frequency[tag], tag))
        assert label == tags[0]
    label_of = {tag: label for label, tags in subtasks.items() for tag in tags}
    for site, tags in sites.items():
        assert added[site] == list(dict.fromkeys(label_of[tag] for tag in tags))


def test_the_papers_domains_part_into_car_hire_flights_and_hotels():
    sites = {site: tags.split() for site, tags in TABLE_II.items()}
    subtasks, added = clustered(sites, method="paper", eta=0.1)
    assert sorted(map(sorted, subtasks.values())) == [
        ["accommodation", "hotel", "london", "travelodge", "uk", "übernachtung"],
        ["airlines", "europe", "flights", "lowcost", "tickets", "transport"],
        ["car", "car-hire", "car-rental", "carhire", "hire", "holiday", "rental"],
        ["cheap", "travel"],
    ]
    assert added["easyjet.com"] == ["cheap", "airlines"]


def test_tags_are_not_merged_for_their_spelling():
    subtasks, _ = clustered({"a": ["hotel"], "b": ["hotels"], "c": ["toread"]}, method="paper")
    assert set(subtasks) == {"hotel", "hotels", "toread"}


def test_sites_that_the_log_never_touches_do_not_count():
    tags = {"used": ["a"], "unused": ["a", "b"]}
    assert clustered(tags, [(1, "used")], method="paper") == (
        {"a": ["a"]},
        {"unused": [], "used": ["a"]},
    )


def test_users_are_counted_once_and_untagged_events_are_counted_apart():
    visits = [(1, "a"), (1, "a"), (1, "b"), (2, "b"), (2, "c"), (3, "untagged")]
    log, tagging = log_of(visits, {"a": ["x"], "b": ["x"], "c": ["y"]}, chunk=2)
    found = find_subtasks(log, tagging, MiningSettings(method="paper"))
    assert found.table.select(["label", "users"]).to_pylist() == [
        {"label": "x", "users": 2},
        {"label": "y", "users": 1},
    ]
    counts = [found.counts[name] for name in ("events", "tagged_events", "sites", "tagged_sites")]
    assert counts == [6, 5, 4, 3]

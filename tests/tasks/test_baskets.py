import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.subtasks.small import DAY, log_of
from upt_core.model import NO_TIME
from upt_core.settings.mining import MiningSettings
from upt_core.subtasks import find_subtasks
from upt_core.tasks import make_baskets

TAGS = {"a": ["x"], "b": ["x"], "c": ["y"], "d": ["z"]}
seconds = st.none() | st.integers(0, 90 * DAY)


def spelt_out(baskets, labels):
    held = baskets.subtasks
    entries = list(zip(*(each.tolist() for each in baskets.entries), strict=True))
    return [
        {labels[held.indices[at]]: entries[at] for at in range(*held.indptr[row : row + 2])}
        for row in range(len(baskets))
    ]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abcde"), seconds), min_size=1),
    st.integers(1, 9),
)
def test_a_basket_knows_when_each_step_was_taken_and_its_most_popular_site(visits, chunk):
    log, tagging = log_of(visits, TAGS, chunk)
    subtasks = find_subtasks(log, tagging, MiningSettings(method="paper"))
    baskets = make_baskets(log, subtasks, bursts=False)

    def entry(own, tag):
        last = max((second for _, second in own if second is not None), default=0)
        times = [second for site, second in own if TAGS[site] == [tag] and second is not None]
        ages = {last // DAY - second // DAY for second in times}
        sites = {site for site, _ in own if TAGS[site] == [tag]}
        return (
            sum(1 << age for age in ages if age < 64),
            max(len({user for user, other, _ in visits if other == site}) for site in sites),
            min(times) * 10**6 if times else NO_TIME,
        )

    histories = ([v[1:] for v in visits if v[0] == user and v[1] in TAGS] for user in range(5))
    expected = [{TAGS[s][0]: entry(own, TAGS[s][0]) for s, _ in own} for own in histories if own]
    labels = subtasks.table["label"].to_pylist()
    assert spelt_out(baskets, labels) == expected
    assert baskets.subtasks.has_sorted_indices
    assert spelt_out(baskets.take(np.arange(len(baskets))[::-2]), labels) == expected[::-2]

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from sqlalchemy import text

import upt_core
from tests.recommend.errands import END, PEOPLE, Mined, frame, log, url, visits
from upt_core.settings import Settings
from upt_core.stages import curation, erasure, nightly


def members(mined, step="hotels", **settings):
    with mined.recommender(**settings) as recommender:
        return recommender.audience(mined.task(step)).set_index("user")


def table(store, name):
    with store.read() as connection:
        return pd.DataFrame(connection.execute(text(f"SELECT * FROM {name}")).mappings().all())


def users_in(store):
    tables = (table(store, name) for name in ("recommendations", "audiences"))
    return [set(rows.get("user_name", ())) for rows in tables]


def test_an_audience_is_those_whose_latest_burst_is_part_of_the_task(mined):
    found = members(mined)
    assert list(found.index) == ["ann", "bob", "again", "untimed"]
    assert sorted(found.steps_done["ann"]) == ["flights", "hotels"]
    assert found.steps_missing["ann"] == ["car hire"]
    assert found.missing_ids["ann"] == [mined.ids["car hire"]]
    assert found.steps_done["again"] == ["hotels"]
    assert found.last_seen["bob"] == END
    assert list(found.days_idle[:3]) == [1, 0, 2]
    assert pd.isna(found.last_seen["untimed"])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"min_steps": 2}, {"ann"}),
        ({"active_days": 50, "min_steps": 2}, {"ann", "idle"}),
        ({"as_of": "today"}, {"untimed"}),
        ({"as_of": "2026-03-25"}, {"moved on", "untimed"}),
        ({"include_sensitive": True}, {"ann", "bob", "again", "untimed", "discreet"}),
        ({"exclude_users": ["a*"]}, {"bob", "untimed"}),
    ],
)
def test_settings_move_the_edges_of_an_audience(mined, settings, expected):
    assert set(members(mined, **settings).index) == expected


def test_a_sensitive_task_has_an_audience_only_if_asked(mined):
    with pytest.raises(upt_core.UptError, match="sensitive"):
        members(mined, "symptoms")
    assert list(members(mined, "symptoms", include_sensitive=True).index) == ["=ill"]


def test_a_task_whose_bland_step_is_a_sensitive_site_has_no_audience(tmp_path):
    rows = [(f"p{n}", url("dodos", 9), f"Living with HIV, part {n}", None) for n in range(60)]
    rows += [(f"p{n}", url("tides"), None, None) for n in range(60)]
    with pytest.raises(upt_core.UptError, match="sensitive"):
        members(Mined({"home": tmp_path}, log(rows)), "dodos")


def test_one_wrong_clock_expires_nobody(tmp_path):
    late = [("late", url("maps"), None, datetime.now(UTC) + timedelta(days=300))]
    assert "ann" in members(Mined({"home": tmp_path}, log(*PEOPLE, late))).index


def test_nightly_tables_hold_what_was_chosen_and_follow_the_store(own, store):
    settings, task = Settings(), own.task("hotels")
    assert nightly.refresh(store, settings) == []
    assert users_in(store) == [set(), set()]

    nightly.choose(store, Settings(min_steps=2), task)
    nightly.choose(store, settings, None, top_k=3)
    active = {rows[0][0] for rows in PEOPLE} - {"idle"}
    assert users_in(store) == [active, {"ann"}]
    columns = ["kind", "rank", "item", "reason"]
    stored = table(store, "recommendations").sort_values(["user_name", "kind", "rank"])
    with own.recommender() as recommender:
        asked = recommender.for_log(log(*PEOPLE), top_k=3).sort_values(["user", "kind", "rank"])
    assert (
        stored[columns].values.tolist() == asked[asked.user.isin(active)][columns].values.tolist()
    )

    own.add(frame(visits("ann", "car hire") + visits("cat", "hotels", "car hire")))
    done = nightly.refresh(store, settings)
    assert [(each.table, each.rows) for each in done] == [("recommendations", 54), ("audiences", 1)]
    assert users_in(store) == [active | {"cat"}, {"cat"}]
    before = table(store, "nightly_choices")
    assert nightly.refresh(store, settings) == done
    assert table(store, "nightly_choices").equals(before)

    curation.label(store, task, hidden=True)
    assert "hidden" in nightly.refresh(store, settings)[1].note
    assert nightly.drop(store, None)
    assert users_in(store) == [set(), set()]


def test_erasures_reach_the_nightly_tables_at_once(own, store):
    own.add(frame(visits("cat", "hotels")))
    for task in (None, own.task("hotels")):
        nightly.choose(store, Settings(), task)
    keeps_ten_days = Settings(retention_days=(datetime.now(UTC) - END).days + 10)
    for user, erase in [
        ("ann", lambda: erasure.forget(store, "ann")),
        ("cat", lambda: erasure.remove_dump(store, 2)),
        ("again", lambda: erasure.expire(store, keeps_ten_days)),
    ]:
        before = users_in(store)
        erase()
        assert all(user in each for each in before)
        assert users_in(store) == [each - {user} for each in before]
    nightly.refresh(store, Settings())
    assert users_in(store)[1] == {"bob", "again", "untimed"}

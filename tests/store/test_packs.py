import itertools
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.stores import contents, load, write_log
from upt_core.settings import Settings
from upt_core.stages import erasure, status
from upt_core.stages.mining import rebuild
from upt_core.stages.tags import import_tags
from upt_core.store import chunks, open_store, packs, scanning
from upt_core.store.tables.events import event_packs, events

names = (f"{n}.csv" for n in itertools.count())
times = st.sampled_from(["", "2024-03-05 12:00", "2024-03-06 12:00"])
rows = st.tuples(st.sampled_from("abcdefgh"), st.sampled_from(["x.org", "y.org", "z.org"]), times)


@pytest.fixture(autouse=True)
def _small_packs(monkeypatch):
    monkeypatch.setattr(packs, "_LEAST_EVENTS", 1)


def scanned(store, **selection):
    with store.read() as connection, scanning.open_log(connection, Settings(**selection)) as log:
        found = [list(zip(c.user, c.time, c.page, strict=True)) for c in log.scan()]
    users = [{event[0] for event in chunk} for chunk in found]
    assert sum(map(len, users)) == len(set().union(*users))
    assert all([e[:2] for e in chunk] == sorted(e[:2] for e in chunk) for chunk in found)
    return sorted(event for chunk in found for event in chunk)


def pieces(store):
    with store.read() as connection:
        return [row.piece for row in connection.execute(event_packs.select())]


@settings(max_examples=25)
@given(st.lists(st.lists(rows, min_size=1, max_size=25) | st.none(), max_size=7))
def test_packs_hold_what_the_rows_do_through_ingests_and_removals(
    store, tmp_path, monkeypatch, steps
):
    monkeypatch.setattr(chunks, "CHUNK_EVENTS", 5)
    monkeypatch.setattr(packs, "_MOST_ADDED", 1 / 2)
    for dump in status.dumps(store):
        erasure.remove_dump(store, dump.id)
    for step in steps:
        if step:
            log = write_log(tmp_path / next(names), [(u, url, "", t) for u, url, t in step])
            load(store, log, feed=log.stem)
            assert pieces(store)
        elif held := status.dumps(store):
            erasure.remove_dump(store, held[0].id)
        with store.read() as connection:
            stored = sorted(row[:3] for row in connection.execute(events.select()))
        assert scanned(store) == stored


def test_nights_over_packs_give_what_a_rebuild_from_nothing_does(
    store, planted, tmp_path, monkeypatch
):
    monkeypatch.setattr(chunks, "CHUNK_EVENTS", 3_000)
    header, *lines = (planted / "log.csv").read_text().splitlines(keepends=True)

    def mined(store, *dumps):
        for dump in dumps:
            (path := tmp_path / next(names)).write_text("".join([header, *dump]))
            load(store, path)
        import_tags(store, [planted / "tags.csv"])
        rebuild(store, Settings(sources=("files",)))
        return contents(store) | {"dumps": None}

    packed = mined(store, lines[:5_000], lines[:-400], lines[-500:-200], lines[-200:])
    assert pieces(store).count(0) > 1 and max(pieces(store)) == 2
    monkeypatch.setattr(packs, "_LEAST_EVENTS", 10**9)
    with open_store(Settings(home=tmp_path / "afresh")) as afresh:
        assert mined(afresh, lines) == packed
        assert not pieces(afresh)


def test_a_window_or_a_feed_still_selects(store, tmp_path):
    load(store, write_log(tmp_path / "a.csv", [("a", "x.org", "", "2024-03-05")]), feed="print")
    load(store, write_log(tmp_path / "b.csv", [("b", "x.org", "", "2024-04-05")]), feed="proxy")
    first, second = scanned(store)
    assert (scanned(store, feeds=["print"]), scanned(store, since="2024-04-01")) == (
        [first],
        [second],
    )
    assert scanned(store, exclude_users=["a"]) == [second]


def test_no_pack_outlasts_an_erasure_and_none_is_made_under_retention(store, tmp_path):
    old = (datetime.now(UTC) - timedelta(days=40)).isoformat()
    load(store, write_log(tmp_path / "a.csv", [("a", "x.org"), ("b", "x.org", "", old)]))
    erasure.forget(store, "a")
    assert not pieces(store)
    load(store, write_log(tmp_path / "b.csv", [("c", "x.org")]))
    assert pieces(store)
    erasure.expire(store, Settings(retention_days=30))
    load(store, write_log(tmp_path / "c.csv", [("d", "x.org")]), retention_days=30)
    assert not pieces(store) and len(scanned(store)) == 2


def test_a_store_from_before_packs_opens_whole_and_gets_them_at_its_next_ingest(
    store, place, planted, tmp_path
):
    load(store, planted / "log.csv")
    import_tags(store, [planted / "tags.csv"])
    rebuild(store, Settings(sources=("files",)))
    before, stored = contents(store), scanned(store)
    with store.write() as connection:
        event_packs.drop(connection)
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0008'")
    with open_store(Settings(**place)) as migrated:
        assert (contents(migrated), scanned(migrated)) == (before, stored)
        load(migrated, write_log(tmp_path / "a.csv", [("newcomer", "x.org")]))
        assert pieces(migrated) and scanned(migrated)[:-1] == stored

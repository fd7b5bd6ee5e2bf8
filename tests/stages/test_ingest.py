import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.stores import exported, load, write_log
from upt_core.errors import InputError
from upt_core.logs import numbering
from upt_core.settings import Settings
from upt_core.settings.logs import LogSettings
from upt_core.settings.selection import ExclusionSettings
from upt_core.stages import erasure, status
from upt_core.store import chunks, scanning, user_keys
from upt_core.store.tables.events import dumps

T = "2024-03-05T12:00:00Z"
A, B, C = "https://a.example/x", "https://b.example/y", "https://c.example/z"


def keys(store, **settings):
    return [(e["user"], e["url"]) for e in exported(store, "events", **settings)]


def test_an_event_is_its_user_url_title_and_time(store, tmp_path):
    distinct = [("u", A, "t", T), ("v", A, "t", T), ("u", B, "t", T), ("u", A, "s", T)]
    distinct += [("u", A, "t", "2024-03-05T12:00:01Z"), ("u", A, "t"), ("u", A), ("u", "", "t")]
    [dump] = load(store, write_log(tmp_path / "a.csv", distinct * 2))
    assert (dump.read, dump.stored, dump.duplicate) == (16, 8, 8)
    assert exported(store, "events")[0] == {
        "user": "u",
        "time": None,
        "url": None,
        "site": None,
        "title": "t",
    }


def test_a_repeated_dump_adds_nothing_even_renamed_and_compressed(store, tmp_path):
    log = write_log(tmp_path / "a.csv", [("u", A), ("v", B)])
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(log.read_bytes()))
    first, again = load(store, log, tmp_path / "b.csv.gz")
    assert load(store, log) == [first] == [again]
    assert status.status(store).sizes == {
        "dumps": 1,
        "events": 2,
        "users": 2,
        "sites": 2,
        "pages": 2,
    }


def test_a_log_that_has_grown_adds_only_its_new_rows(store, tmp_path):
    load(store, write_log(tmp_path / "a.csv", [("u", A), ("v", B)]))
    [dump] = load(store, write_log(tmp_path / "a.csv", [("u", A), ("v", B), ("w", C)]))
    assert (dump.stored, dump.duplicate) == (1, 2)
    load(store, write_log(tmp_path / "a.csv", [("u", A), ("v", B), ("w", C), ("x", C)]))
    with store.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM event_copies").scalar() == 0


def test_other_settings_for_a_stored_dump_are_not_ignored_in_silence(store, tmp_path, caplog):
    log = write_log(tmp_path / "a.csv", [("u", A, "", "2024-03-05 12:00")])
    load(store, log)
    load(store, log, timezone="Europe/Rome")
    assert "upt dumps remove 1" in caplog.text


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ((), ("b.example",), "not erased"),
        (("a.example",), ("b.example", "a.example"), "not erased"),
        (("a.example", "b.example"), ("b.example", "a.example"), None),
        (("c.example",), (), None),
        (("a.example",), ("b.example",), "upt dumps remove 1"),
    ],
    ids=["first rule", "further rule", "same rules", "idle rule lifted", "rule lifted"],
)
def test_a_stored_dump_needs_reading_again_only_if_an_exclusion_of_its_rows_was_lifted(
    store, tmp_path, caplog, before, after, told
):
    log = write_log(tmp_path / "a.csv", [("u", A), ("v", B)])
    load(store, log, exclude_hosts=before)
    with caplog.at_level("INFO", "upt_core"):
        load(store, log, exclude_hosts=after)
    assert {each for each in ("not erased", "upt dumps remove 1") if each in caplog.text} == (
        {told} - {None}
    )


def test_a_dump_that_version_0_1_stored_under_the_same_rules_draws_no_warning(
    store, tmp_path, caplog
):
    rules = {"exclude_hosts": ("a.example",)}
    load(store, log := write_log(tmp_path / "a.csv", [("u", A), ("v", B)]), **rules)
    with store.write() as connection:
        whole = json.dumps(Settings(**rules).part(LogSettings, ExclusionSettings))
        connection.execute(dumps.update().values(reading=user_keys.hasher(connection)(whole)))
    load(store, log, **rules)
    assert "a.csv" not in caplog.text


def test_one_bad_file_leaves_the_store_as_it_was(store, tmp_path):
    (tmp_path / "bad.csv").write_text("colour,size\nred,3\n")
    with pytest.raises(InputError, match=r"bad\.csv"):
        load(store, write_log(tmp_path / "a.csv", [("u", A)]), tmp_path / "bad.csv")
    assert not any(status.status(store).sizes.values())


def test_every_row_is_accounted_for(store, tmp_path):
    rows = [(f"u{n}", A, "", T) for n in range(30)]
    rows += [("u0", A, "", T), ("svc-print", A), ("u1", "https://wiki.corp.example/"), ("", A)]
    rows += [("u2", "", "My Payslip")]
    rules = {"exclude_users": ["SVC-*"], "exclude_hosts": ["corp.example"]}
    [dump] = load(store, write_log(tmp_path / "a.csv", rows), **rules, exclude_titles=["*payslip"])
    assert (dump.read, dump.stored, dump.duplicate, dump.rejected) == (35, 30, 1, 1)
    assert dump.skipped == {"excluded user": 1, "excluded host": 1, "excluded title": 1}
    assert [reject["line"] for reject in exported(store, "rejects")] == [35]


def test_exclusions_apply_to_events_stored_before_them(store, tmp_path):
    rows = [("CORP\\kiosk", A), ("u", "https://x.b.example/"), ("u", "https://notb.example/")]
    load(store, write_log(tmp_path / "a.csv", [*rows, ("u", "", "Payslip (May)")]))
    rules = {"exclude_users": ["kiosk"], "exclude_hosts": ["www.B.example"]}
    rules["exclude_titles"] = ["payslip (*)"]
    assert keys(store, **rules) == [("u", "https://notb.example/")]
    assert [row["site"] for row in exported(store, "sites", **rules)] == [
        "a.example",
        "notb.example",
    ]
    with store.read() as connection, scanning.open_log(connection, Settings(**rules)) as log:
        assert sum(len(chunk.user) for chunk in log.scan()) == 1
    assert len(keys(store)) == 4


def test_feeds_and_dates_select_events(store, tmp_path):
    shared = ("u", A, "", "2024-03-05T23:59:59Z")
    load(store, write_log(tmp_path / "a.csv", [shared, ("v", B)]), feed="print")
    load(store, write_log(tmp_path / "b.csv", [shared, ("w", C, "", "2024-03-06")]), feed="proxy")
    assert keys(store, feeds=["proxy"]) == [("u", A), ("w", C)]
    assert keys(store, until="2024-03-05") == [("u", A)]
    assert keys(store, since="2024-03-06") == [("w", C)]


events = st.tuples(
    st.sampled_from("uv"), st.sampled_from([A, B]), st.just(""), st.sampled_from([T, ""])
)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sets(events, min_size=1, max_size=3), st.booleans()), max_size=5),
    st.permutations(range(5)),
)
def test_removing_a_dump_removes_only_what_no_other_holds(store, tmp_path, dumps, order):
    held, rows = {}, set()
    for more, grown in dumps:
        rows = rows | more if grown else more
        [dump] = load(store, write_log(tmp_path / "a.csv", sorted(rows)))
        held[dump.id] = {(user, url, bool(time)) for user, url, _, time in rows}
    for dump_id in [dump_id for _, dump_id in sorted(zip(order, held, strict=False))]:
        mine = held.pop(dump_id)
        left = set().union(*held.values())
        assert erasure.remove_dump(store, dump_id) == len(mine - left)
        assert {(e["user"], e["url"], bool(e["time"])) for e in exported(store, "events")} == left
    assert not any(status.status(store).sizes.values())


def test_retention_drops_old_events_and_backfills_respect_it(store, tmp_path):
    def day(ago):
        return (datetime.now(UTC) - timedelta(days=ago)).isoformat()

    first = write_log(
        tmp_path / "a.csv", [("old", A, "", day(40)), ("new", B, "", day(3)), ("x", B)]
    )
    load(store, first)
    assert erasure.expire(store, Settings(retention_days=30)) == 1
    second = write_log(tmp_path / "b.csv", [("older", A, "", day(90)), ("newer", B, "", day(1))])
    _, backfill = load(store, first, second, retention_days=30)
    assert backfill.skipped == {"past retention": 1}
    assert keys(store) == [("new", B), ("newer", B), ("x", B)]


@pytest.mark.parametrize("newer", [[("v", B)], [("u", A), ("v", B), ("w", C)]])
def test_an_untimed_event_is_as_old_as_the_newest_dump_that_holds_it(store, tmp_path, newer):
    load(store, write_log(tmp_path / "a.csv", [("u", A), ("v", B)]))
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE dumps SET ingested_at = '2020-01-01 00:00:00.000000'")
    load(store, write_log(tmp_path / "b.csv", newer))
    erasure.expire(store, Settings(retention_days=30))
    assert keys(store) == newer


def test_two_ingests_of_one_dump_at_once_store_it_once(store, planted):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: load(store, planted / "log.csv"), range(2))
    assert first == second
    assert status.status(store).sizes["events"] == first[0].stored > 11_000


def test_small_parts_and_chunks_change_nothing(store, planted, tmp_path, monkeypatch):
    lines = (planted / "log.csv").read_text().splitlines(keepends=True)
    (tmp_path / "a.csv").write_text("".join(lines + lines[1:] * 4))
    monkeypatch.setattr(numbering, "_PART_BYTES", 1)
    monkeypatch.setattr(chunks, "CHUNK_EVENTS", 40)
    monkeypatch.setattr("upt_core.store.sqlite._BATCH_ROWS", 777)
    [dump] = load(store, tmp_path / "a.csv")
    assert dump.stored == len(set(lines)) - 1
    with store.read() as connection, scanning.open_log(connection, Settings()) as log:
        users = [set(chunk.user.tolist()) for chunk in log.scan()]
        sizes = [len(chunk.user) for chunk in log.scan()]
    assert sum(sizes) == dump.stored and max(sizes) > 40
    assert sum(map(len, users)) == len(set().union(*users)) == 2_000


def test_events_that_wait_on_disk_equal_those_held_in_memory(store, planted, monkeypatch):
    load(store, planted / "log.csv")
    monkeypatch.setattr(chunks, "CHUNK_EVENTS", 999)
    scans = []
    for room in (10**9, 3_000):
        monkeypatch.setattr(scanning, "_EVENTS_IN_MEMORY", room)
        with store.read() as connection, scanning.open_log(connection, Settings()) as log:
            scans += ([[each.tolist() for each in chunk] for chunk in log.scan()] for _ in "12")
    assert len(scans[0]) > 4 and scans == [scans[0]] * 4

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import upt_core
from tests.stores import contents, exported, load, write_log
from upt_core.errors import CollapseError, InputError, SearchLimitError, StoreError
from upt_core.settings import Settings
from upt_core.stages import erasure, mining, publishing, status, subtask_sets
from upt_core.stages.mining import build_subtasks, build_tasks, rebuild
from upt_core.stages.publishing import Intent
from upt_core.stages.tags import import_tags
from upt_core.store import open_store, results, runs
from upt_core.synthetic import generate

NIGHTLY = Intent(scheduled=True)


def settings(**given):
    return Settings(sources=("files",), **given)


def states(store):
    return {run.id: state for run, state in status.runs_by_state(store)}


@pytest.fixture
def loaded(store, planted):
    load(store, planted / "log.csv")
    import_tags(store, [planted / "tags.csv"])
    return store


@pytest.mark.parametrize("method", ["default", "paper"])
def test_row_order_dumps_and_database_change_no_result(postgres, planted, tmp_path, method):
    header, *rows = (planted / "log.csv").read_text().splitlines(keepends=True)
    random.Random(0).shuffle(rows)
    (tmp_path / "a.csv").write_text("".join([header, *rows[:8_000]]))
    (tmp_path / "b.csv").write_text("".join([header, *rows[5_000:]]))
    found = []
    for place, logs in [
        ({"home": tmp_path / "home"}, [planted / "log.csv"]),
        ({"database_url": postgres.new_database()}, [tmp_path / "b.csv", tmp_path / "a.csv"]),
    ]:
        with open_store(Settings(**place)) as store:
            load(store, *logs)
            import_tags(store, [planted / "tags.csv"])
            rebuild(store, settings(method=method))
            found.append(contents(store) | {"dumps": None, "edges": exported(store, "edges")})
    assert found[0] == found[1]

    in_memory = upt_core.run(
        planted / "log.csv", planted / "tags.csv", sources="files", method=method
    )
    columns = ["label", "users", "support", "occupancy", "quality", "lift"]
    assert len(in_memory.tasks) >= 8
    assert in_memory.tasks[columns].to_dict("records") == [
        {name: task[name] for name in columns} for task in found[0]["tasks"]
    ]


def test_the_stages_one_by_one_equal_a_rebuild(loaded):
    build_subtasks(loaded, settings(method="paper", eta=0.3))
    with pytest.raises(InputError, match="No run is published"):
        exported(loaded, "tasks")
    run = build_tasks(loaded, settings())
    assert (run.settings["method"], run.settings["eta"]) == ("paper", 0.3)
    assert rebuild(loaded, settings(method="paper", eta=0.3)) == run
    with pytest.raises(InputError, match="upt subtasks --method default"):
        build_tasks(loaded, settings(method="default"))


def test_only_new_data_or_a_changed_setting_causes_mining(loaded, planted, tmp_path):
    first = rebuild(loaded, settings(), NIGHTLY)
    load(loaded, planted / "log.csv")
    import_tags(loaded, [planted / "tags.csv"])
    assert rebuild(loaded, settings(), NIGHTLY) == first
    second = rebuild(loaded, settings(lambda_=2), NIGHTLY)
    assert (second.id, second.set_id) == (2, first.set_id)
    load(loaded, write_log(tmp_path / "a.csv", [("u", "https://new.example/")]))
    assert rebuild(loaded, settings(lambda_=2), NIGHTLY).set_id == 2


def test_a_trial_changes_nothing_until_it_is_published(loaded):
    rebuild(loaded, settings())
    before = exported(loaded, "tasks"), exported(loaded, "subtasks")
    trial = rebuild(loaded, settings(method="paper"), Intent(trial=True))
    assert build_tasks(loaded, settings(), NIGHTLY).id == 1
    assert (exported(loaded, "tasks"), exported(loaded, "subtasks")) == before
    assert states(loaded) == {1: "published", 2: "trial"}
    publishing.publish(loaded, trial.id)
    assert exported(loaded, "tasks") == exported(loaded, "tasks", trial.id) != before[0]


def test_a_quiet_night_does_not_undo_a_rollback(loaded):
    rebuild(loaded, settings())
    rebuild(loaded, settings(top_k=4))
    assert publishing.roll_back(loaded).id == 1
    rebuild(loaded, settings(top_k=4), NIGHTLY)
    assert states(loaded) == {1: "published", 2: "kept"}
    with pytest.raises(InputError, match="No run was published before run 1"):
        publishing.roll_back(loaded)
    rebuild(loaded, settings(top_k=4))
    assert states(loaded) == {1: "kept", 2: "published"}


def test_a_collapse_is_held_back_every_night_until_it_is_accepted(loaded, tmp_path):
    rebuild(loaded, settings())
    untagged = [(f"n{n}", f"https://unknown{n % 7}.example/") for n in range(13_000)]
    load(loaded, write_log(tmp_path / "a.csv", untagged))
    for _ in range(2):
        with pytest.raises(CollapseError, match=r"with tags fell from .*upt runs publish 2"):
            rebuild(loaded, settings(), NIGHTLY)
    assert states(loaded) == {1: "published", 2: "held"}
    rebuild(loaded, settings(), Intent(accept=True, scheduled=True))
    assert states(loaded) == {1: "kept", 2: "published"}
    assert status.status(loaded).untagged_sites[0] == ("unknown0.example", 1_858)


def test_losing_all_tasks_is_a_collapse_only_when_nobody_is_watching(loaded):
    rebuild(loaded, settings())
    with pytest.raises(CollapseError, match="number of tasks fell"):
        rebuild(loaded, settings(min_count=5_000), NIGHTLY)
    run = rebuild(loaded, settings(min_count=5_001))
    assert run.notes and exported(loaded, "subtasks") and not exported(loaded, "tasks")


def test_a_search_that_would_explode_publishes_nothing(loaded):
    rebuild(loaded, settings())
    before = exported(loaded, "subtasks")
    with pytest.raises(SearchLimitError, match=r"min.(count|support)"):
        rebuild(loaded, settings(method="paper", min_count=1, max_work=1_000))
    assert states(loaded) == {1: "published"}
    assert exported(loaded, "subtasks") == before


def test_old_runs_are_pruned_but_never_the_published_one(loaded):
    for k in range(1, 5):
        rebuild(loaded, settings(top_k=k, keep_runs=2))
    for eta in (0.1, 0.2, 0.3):
        rebuild(loaded, settings(method="paper", eta=eta, keep_runs=2), Intent(trial=True))
    assert states(loaded) == {3: "kept", 4: "published", 6: "trial", 7: "trial"}
    with loaded.read() as connection:
        sets = connection.exec_driver_sql("SELECT DISTINCT set_id FROM subjects").scalars()
        assert sorted(sets) == [1, 3, 4]


def test_ids_outlast_more_events_and_a_look_at_the_other_method(store, tmp_path):
    generate(50_500, 8_000, seed=77).write(tmp_path)
    header, *rows = (tmp_path / "log.csv").read_text().splitlines(keepends=True)
    (tmp_path / "a.csv").write_text("".join([header, *rows[:50_000]]))
    import_tags(store, [tmp_path / "tags.csv"])
    ids = []
    for log in ("a.csv", "log.csv"):
        load(store, tmp_path / log)
        rebuild(store, settings(method="paper"))
        rebuild(store, settings())
        subtasks = {row["subtask_id"] for row in exported(store, "subtasks")}
        ids.append((subtasks, {row["task_id"] for row in exported(store, "tasks")[:30]}))
    for before, after in zip(*ids, strict=True):
        assert len(before & after) >= 0.9 * len(before) > 20


def test_a_look_at_other_days_costs_no_id(loaded):
    def ids(**window):
        rebuild(loaded, settings(**window))
        return [(row["task_id"], row["subtask_ids"]) for row in exported(loaded, "tasks")]

    before = ids()
    assert ids(until="2026-01-07") != before
    assert ids(since="2030-01-01") == []
    assert ids() == before != []


def test_a_run_records_what_is_new_and_gone_and_reuses_no_id(loaded, tmp_path):
    (tmp_path / "tags.csv").write_text("site,tag\nbees.example,beekeeping\n")
    import_tags(loaded, [tmp_path / "tags.csv"])
    log = write_log(tmp_path / "a.csv", [(f"n{n}", "https://bees.example/") for n in range(9)])

    def changes():
        rebuild(loaded, settings(method="paper"))
        rows = exported(loaded, "changes")
        return [(row["change"], row["id"]) for row in rows if row["label"] == "beekeeping"]

    assert changes() == []
    [dump] = load(loaded, log)
    [(change, first_id)] = changes()
    erasure.remove_dump(loaded, dump.id)
    assert (change, changes()) == ("new", [("gone", first_id)])
    load(loaded, log)
    [(change, second_id)] = changes()
    assert change == "new" and second_id > first_id


def test_the_views_show_the_published_run_and_nothing_rare(loaded, tmp_path):
    (tmp_path / "tags.csv").write_text("site,tag\nbees.example,beekeeping\n")
    import_tags(loaded, [tmp_path / "tags.csv"])
    load(loaded, write_log(tmp_path / "a.csv", [(n, "https://bees.example/") for n in "abcd"]))
    rebuild(loaded, settings(method="paper"))
    rebuild(loaded, settings(), Intent(trial=True))
    with loaded.read() as connection:
        query = connection.exec_driver_sql
        tasks = query("SELECT task_id, label FROM current_tasks ORDER BY rank").all()
        assert tasks == [(task["task_id"], task["label"]) for task in exported(loaded, "tasks")]
        for table in ("sites", "subtasks"):
            assert query(f"SELECT min(users) FROM current_{table}").scalar() >= 5
        shown = query("SELECT count(*) FROM current_subtasks").scalar()
    users = [row["users"] for row in exported(loaded, "subtasks")]
    assert shown == sum(count >= 5 for count in users) < len(users)


def test_mining_needs_a_log_and_a_feed_that_exists(store, tmp_path):
    with pytest.raises(InputError, match="upt ingest"):
        rebuild(store, settings())
    load(store, write_log(tmp_path / "a.csv", [("u", "https://a.example/")]), feed="print")
    with pytest.raises(InputError, match=r"no feed 'proxy'\. The store has: print"):
        rebuild(store, settings(feeds=["proxy"]))
    with pytest.raises(InputError, match="upt subtasks"):
        build_tasks(store, settings())
    empty = rebuild(store, settings(since="2030-01-01"))
    assert empty.counts["events"] == 0 and "no event to mine" in empty.notes[0]


def test_tasks_over_older_subtasks_count_the_events_that_they_mine(loaded, tmp_path):
    first = rebuild(loaded, settings())
    load(loaded, write_log(tmp_path / "a.csv", [("newcomer", "https://new.example/")]))
    later = build_tasks(loaded, settings())
    names = ["events", "users", "tagged_events"]
    assert [later.counts[name] - first.counts[name] for name in names] == [1, 1, 0]
    assert later.counts["sources"] == first.counts["sources"]
    assert "`upt subtasks`" in later.notes[-1]
    assert later.notes[-1] not in first.notes + rebuild(loaded, settings()).notes


def test_a_set_that_cannot_be_stored_leaves_no_run_and_the_next_try_works(loaded, monkeypatch):
    def full(*_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="full"):
        patch.setattr(results, "add_subjects", full)
        rebuild(loaded, settings())
    with loaded.read() as connection:
        assert runs.every_set(connection) == runs.every_run(connection) == []
    assert rebuild(loaded, settings()).counts["tasks"] >= 8


def test_a_set_is_stored_whole_though_its_tasks_fail(loaded):
    with pytest.raises(SearchLimitError):
        rebuild(loaded, settings(method="paper", min_count=1, max_work=10))
    assert build_tasks(loaded, settings()).counts["tasks"] >= 8


def test_a_set_that_cannot_be_stored_is_reported_though_its_tasks_fail_too(loaded, monkeypatch):
    def full(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(results, "add_subjects", full)
    with pytest.raises(StoreError, match="full"):
        rebuild(loaded, settings(method="paper", min_count=1, max_work=10))


def test_ctrl_c_does_not_wait_for_a_writer_that_holds_up_the_set(planted, tmp_path, monkeypatch):
    writing, done, take_ids = threading.Event(), threading.Event(), subtask_sets._take_ids

    def long_ingest():
        with store.write():
            writing.set()
            return done.wait(20)

    def take_ids_and_lose_the_lock(*arguments):
        taken = take_ids(*arguments)
        ingests.append(other.submit(long_ingest))
        writing.wait()
        return taken

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(subtask_sets, "_take_ids", take_ids_and_lose_the_lock)
    monkeypatch.setattr(mining, "_make_run", interrupted)
    with open_store(Settings(home=tmp_path)) as store, ThreadPoolExecutor(1) as other:
        ingests = []
        load(store, planted / "log.csv")
        with pytest.raises(KeyboardInterrupt):
            rebuild(store, settings())
        done.set()
        assert ingests[0].result(), "the rebuild outwaited the ingest"
        with store.read() as connection:
            assert runs.every_set(connection) == []


def test_a_dump_that_arrives_as_a_rebuild_starts_is_mined_whole(loaded, tmp_path, monkeypatch):
    first = rebuild(loaded, settings())
    late = tmp_path / "late.csv"
    late.write_text("user,url\nlate,https://late.example/\n")
    spare = loaded.spare

    def spare_after_an_ingest():
        with loaded.read() as connection, ThreadPoolExecutor(1) as other:
            runs.every_run(connection)  # which fixes this connection's snapshot
            other.submit(load, loaded, late).result()
        return spare()

    monkeypatch.setattr(loaded, "spare", spare_after_an_ingest)
    second = rebuild(loaded, settings())
    assert (first.dumps, second.dumps) == ([1], [1, 2])
    assert second.counts["events"] == first.counts["events"] + 1

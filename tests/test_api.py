import pandas as pd
import pytest

import upt_core


def test_frames_give_what_files_give_and_nothing_is_written(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = upt_core.run(planted / "log.csv", planted / "tags.csv", sources="files")
    log = pd.read_csv(planted / "log.csv", parse_dates=["time"])
    frames = upt_core.run(
        [log[:7_000], log[5_000:]], pd.read_csv(planted / "tags.csv"), sources="files"
    )
    pd.testing.assert_frame_equal(files.tasks, frames.tasks)
    pd.testing.assert_frame_equal(files.subtasks, frames.subtasks)
    assert isinstance(files.tasks.subtask_ids[0], list)
    assert list(tmp_path.iterdir()) == []


def test_with_a_store_a_frame_is_a_dump_like_any_other(planted, place, monkeypatch):
    monkeypatch.setenv("UPT_HOME", str(place["home"]))
    log, tags = pd.read_csv(planted / "log.csv"), pd.read_csv(planted / "tags.csv")
    store = place.get("database_url", place["home"])
    first, again = (upt_core.run(log, tags, store=store, sources=["files"]) for _ in range(2))
    assert first.run_id == again.run_id == 1
    assert first.report.is_file()
    in_memory = upt_core.run(log, tags, sources=["files"])
    curated = ["category", "hidden"]
    pd.testing.assert_frame_equal(first.tasks.drop(columns=curated), in_memory.tasks)
    pd.testing.assert_frame_equal(first.subtasks.drop(columns=curated), in_memory.subtasks)


def test_a_log_without_tags_or_rows_gives_no_task_and_says_why():
    log = pd.DataFrame({"user": ["u"], "url": ["https://a.example/"]})
    for frame in (log, log[:0]):
        result = upt_core.run(frame, sources="files")
        assert result.tasks.empty and result.notes
        assert "subtask_ids" in result.tasks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"min_suport": 1}, "Did you mean min_support"), ({"trial": True}, "give `store`")],
)
def test_bad_arguments_are_explained(planted, arguments, message):
    with pytest.raises(upt_core.UptError, match=message):
        upt_core.run(planted / "log.csv", **arguments)


def test_in_memory_a_subtask_is_sensitive_by_its_tags_or_its_sites():
    tags = pd.DataFrame(
        {"site": ["webmd.com", "xqz.org", "plain.org"], "tag": ["reading", "casino", "tools"]}
    )
    log = pd.DataFrame({"user": "ann", "url": tags["site"]})
    found = upt_core.run(log, tags, sources="files", method="paper").subtasks
    assert found.set_index("label")["sensitive"].to_dict() == {
        "casino": True,
        "reading": True,
        "tools": False,
    }

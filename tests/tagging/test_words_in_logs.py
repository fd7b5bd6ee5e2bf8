import json

import pyarrow as pa
import pytest

import upt_core
from benchmarks.quality.office_log import DEPARTMENTS, TASKS, UNSEEN_TASKS, office_log
from tests.stores import write_log
from tests.tagging.models import model_folder
from upt_core import embedding
from upt_core.tagging.catalog import open_catalog
from upt_core.tagging.settling import settle

LOG = "user,url,title\nann,https://ryanair.com/,\nbob,,The best places to go camping in Wales\n"


def settled(rows, titles):
    tags, roles = zip(*rows, strict=True)
    sites = pa.nulls(len(rows), pa.int32())
    table = pa.table({"tags": tags, "role": pa.array(roles, pa.string()), "site_id": sites})
    return [(row["tags"], row["role"]) for row in settle(table, titles).to_pylist()]


def labels(upt):
    return {row["label"] for row in json.loads(upt("export", "subtasks", "--format", "json").out)}


def test_a_log_of_mostly_paperwork_yields_its_planted_tasks_and_no_others():
    found = upt_core.run(office_log(TASKS, users=1000, seed=3)).tasks["label"]
    assert sorted(sorted(label.split(" + ")) for label in found) == sorted(map(sorted, TASKS))


def test_no_title_of_that_log_is_an_example_of_the_vocabulary():
    examples = {text.lower() for e in open_catalog().vocabulary.entries for text in e.examples}
    lists = DEPARTMENTS + [titles for task in TASKS + UNSEEN_TASKS for titles in task.values()]
    assert examples & {title.lower() for titles in lists for title in titles} == set()


def test_a_doubtful_title_is_dropped_only_among_paperwork():
    rows = [(["hotels"], None), (["taxis"], "doubtful")]
    assert settled(rows, titles=5) == [(["hotels"], None), (["taxis"], None)]
    assert settled(rows * 50, titles=130) == [(["hotels"], None), (["taxis"], None)] * 50
    assert settled(rows, titles=50) == [(["hotels"], None)]
    assert settled(rows[1:], titles=50) == []


def test_a_near_tie_goes_to_the_entry_that_the_log_has_much_more_of():
    sofas, torn = ["furniture", "sofas"], ["restaurants", "?unused", "?furniture"]
    assert settled([(torn, None), (sofas, None)], 2)[0] == (["restaurants"], None)
    assert settled([(torn, None), (sofas, None), (sofas, None)], 3) == [(sofas, None)] * 3


def test_without_the_model_a_run_says_so_once_and_a_later_run_catches_up(
    upt, tmp_path, monkeypatch
):
    (tmp_path / "log.csv").write_text(LOG + "cy,https://lakeview.golf/,\n")
    monkeypatch.setenv("UPT_MODEL", str(tmp_path / "model"))
    assert upt("run", "log.csv").err.count("Going on without the tag source words") == 1
    assert labels(upt) == {"flights"}

    model_folder(tmp_path / "model")
    assert "Going on without" not in upt("run", "log.csv").err
    assert labels(upt) == {"flights", "camping", "golf"}


def test_the_model_is_not_loaded_when_all_is_cached_or_listed(upt, tmp_path, monkeypatch):
    (tmp_path / "first.csv").write_text(LOG)
    upt("run", "first.csv")
    monkeypatch.setattr(embedding, "load", lambda _: pytest.fail("the model was loaded"))
    (tmp_path / "second.csv").write_text(LOG + "cy,https://hilton.com/rome,Rooms\n")
    upt("run", "second.csv")
    assert labels(upt) == {"flights", "camping", "hotels"}


def test_a_users_own_entry_tags_pages_even_paperwork(upt, tmp_path):
    (tmp_path / "log.csv").write_text(LOG + "cy,,Forklift licence renewal form\n")
    (tmp_path / "ours.toml").write_text('[forklifts]\nexamples = ["Renew a forklift licence"]\n')
    (tmp_path / "upt.toml").write_text('vocabulary = ["ours.toml"]\n')
    upt("run", "log.csv")
    assert labels(upt) == {"flights", "camping", "forklifts"}


def test_a_guessed_site_is_exported_with_the_subtask_of_most_of_its_pages_use(upt, tmp_path):
    pages = [
        ("cheapflightsfinder.net/a", "Cheap flights to Rome", 3),
        ("cheapflightsfinder.net/b", "Easy lasagna recipe", 1),
        ("cheapflightsfinder.net/c", "Easy lasagna recipe", 1),
        ("en.wikipedia.org/wiki/Lasagna", "Easy lasagna recipe", 6),
    ]
    rows = [(f"u{n}", url, title) for url, title, users in pages for n in range(users)]
    upt("run", write_log(tmp_path / "log.csv", rows))
    sites, pages = (
        json.loads(upt("export", t, "--format", "json").out) for t in ("sites", "pages")
    )
    assert None is not pages[0]["subtask_id"] != pages[1]["subtask_id"]
    assert [(site["source"], site["subtask_id"]) for site in sites] == [
        ("words", pages[0]["subtask_id"]),
        ("catalog", None),  # a broad site has no subtask of its own
    ]

import json
import re

import pytest

from tests.stores import use, write_log
from upt_core.evaluation.checks import overlap
from upt_core.evaluation.known import matched
from upt_core.synthetic import generate

TAGS = [["flights", "airfare"], ["hotels"], ["cars"], ["maps", "weather"]]


@pytest.mark.parametrize(
    ("steps", "itemsets", "found"),
    [
        (["airfare", "hotels", "cars"], [[0, 1]], True),
        (["airfare", "hotels"], [[0, 1, 2]], True),
        (["airfare", "hotels"], [[0, 1, 2, 3]], False),
        (["airfare", "hotels", "unseen"], [[0, 1, 2]], False),
        (["maps", "weather", "cars"], [[3, 1]], False),
    ],
)
def test_a_known_task_needs_a_jaccard_index_of_two_thirds(steps, itemsets, found):
    assert bool(matched({"trip": [[step] for step in steps]}, TAGS, itemsets)) == found


def test_one_task_matches_one_known_task():
    known = {"a": [["flights"], ["hotels"]], "b": [["flights"], ["hotels"], ["cars"]]}
    assert len(matched(known, TAGS, [[0, 1]])) == 1
    assert matched(known, TAGS, [[0, 1], [1, 2]]) == ["a", "b"]


def test_overlap_compares_each_task_with_the_better_ones():
    [row] = overlap([[1, 2, 3], [1, 2, 4], [5, 6]]).rows
    assert row == {"tasks": 3, "subtasks": 6, "mean_overlap": 0.5 / 3, "near_repeats": 1}


def sections(upt, *arguments):
    found = json.loads(upt("evaluate", *arguments, "--format", "json").out)
    return {section["name"]: section["rows"] for section in found}


def test_evaluation_tells_the_two_methods_apart(upt, tmp_path, place, monkeypatch):
    planted = tmp_path / "planted"  # large enough for its rarest task to beat chance
    generate(30_000, 5_000, seed=11, sites=1_500, tags=900, tasks=10).write(planted)
    use(place, monkeypatch)
    found = {}
    for method in ("paper", "default"):
        files = [planted / "log.csv", "--tags", planted / "tags.csv", "--sources", "files"]
        upt("run", *files, "--method", method)
        found[method] = sections(upt, "--known", planted / "tasks.json")
    paper, default = found.values()
    assert default["known_tasks"][0]["recall"] >= 0.8 > paper["known_tasks"][0]["recall"]
    assert default["shuffled"][0]["tasks_in_shuffled_log"] <= 1
    assert paper["shuffled"][0]["tasks_in_shuffled_log"] > 10
    assert all(half["lift_above_1"] >= 0.9 for half in default["replication"])
    assert {row["miner"] for row in paper["top_tasks"]} == {"mafia", "dofia", "domafia", "this_run"}
    subtasks = [row["subtasks"] for row in paper["eta_sweep"]]
    assert subtasks == sorted(subtasks, reverse=True)
    assert paper["statistics"][0]["subtasks"] in subtasks
    assert "Would noise give tasks too?" in upt("evaluate").out
    assert "Would noise give tasks too?" in (place["home"] / "report.html").read_text()


def test_the_mafia_baseline_ignores_a_runs_least_occupancy(upt, planted):
    files = [planted / "log.csv", "--tags", planted / "tags.csv", "--sources", "files"]
    tops = []
    for least in ("0", "0.9"):
        upt("run", *files, "--method", "paper", "--min-occupancy", least, "--accept")
        rows = sections(upt)["top_tasks"]
        tops.append({m: [row for row in rows if row["miner"] == m] for m in ("mafia", "domafia")})
    assert tops[0]["mafia"] == tops[1]["mafia"] != []
    assert tops[0]["domafia"] != tops[1]["domafia"]


def test_the_text_gives_shares_as_percentages(upt, planted):
    upt("run", planted / "log.csv", "--tags", planted / "tags.csv", "--sources", "files")
    text = upt("evaluate").out
    assert re.search(r"first +\d+ +\d+\.\d% +\d+\.\d%\n", text)
    assert re.search(r" 0\.35 +\d+ ", text)
    assert not re.search(r"\.\d000\b", text)


def test_a_store_without_tasks_can_be_evaluated(upt, tmp_path):
    upt("run", write_log(tmp_path / "a.csv", [("u", "https://a.example/")]), "--sources", "files")
    assert sections(upt)["overlap"][0]["tasks"] == 0


def test_a_bad_file_of_known_tasks_shows_the_right_form(upt, tmp_path):
    (tmp_path / "known.json").write_text('[{"name": "trip"}]')
    assert "known.json: task 1" in upt("evaluate", "--known", "known.json", code=1).err

import gzip
import json
import re
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

TABLE_III = "a b d\na b c e\nb c\na b d e\na b e\n"


@pytest.fixture
def itemsets(upt, tmp_path):
    def run(content, *flags, code=0):
        (tmp_path / "rows").write_bytes(content.encode() if isinstance(content, str) else content)
        output = upt("itemsets", "rows", "--format", "json", *flags, code=code)
        return output.err if code else json.loads(output.out)

    return run


@pytest.mark.parametrize(
    "content",
    [
        TABLE_III,
        TABLE_III.rstrip(),
        TABLE_III.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE_III.encode("utf-16"),
        TABLE_III.replace(" ", " \t ").replace("\na", " \n  a a"),
        gzip.compress(TABLE_III.encode(), mtime=0),
    ],
    ids=["plain", "no last line end", "windows", "utf-16", "loose", "gzip"],
)
def test_a_file_gives_the_same_result_however_it_was_saved(itemsets, content):
    assert itemsets(content, "--min-support", 0.6) == [
        {
            "items": ["a", "b", "e"],
            "count": 3,
            "support": 0.6,
            "occupancy": 5 / 6,
            "quality": 1.433333333333,
        }
    ]


def test_items_are_text_and_empty_lines_count(itemsets):
    [found] = itemsets("10 007 7 é 2 1,5\n\n \n\n", "--min-count", 1)
    assert found["items"] == ["2", "007", "7", "10", "1,5", "é"]
    assert found["support"] == 0.25


def test_every_mining_flag_reaches_the_search(itemsets):
    flags = "--algorithm dofia --min-count 3 --occupancy harmonic --lambda 0 --min-size 2"
    found = itemsets(TABLE_III, *flags.split(), "--min-occupancy", 0.55, "--top-k", 2)
    assert [(each["items"], each["occupancy"], each["quality"]) for each in found] == [
        (["a", "b"], 8 / 14, 0.8),
        (["a", "b", "e"], 9 / 11, 0.6),
    ]


def test_dofia_alone_stops_at_a_hundred(itemsets):
    rows = "\n".join(map(str, range(150)))
    assert len(itemsets(rows, "--min-count", 1, "--algorithm", "dofia")) == 100
    assert len(itemsets(rows, "--min-count", 1, "--algorithm", "mafia")) == 150


@pytest.mark.parametrize("content", ["", "\n", "a\nb\n"])
def test_finding_nothing_is_no_failure(itemsets, content):
    assert itemsets(content, "--min-count", 2) == []


def test_results_go_to_the_screen_or_a_file_and_no_store_is_made(upt, tmp_path):
    (tmp_path / "rows").write_text(TABLE_III)
    assert "a, b, e" in upt("itemsets", "rows", "--min-count", 3).out
    upt("itemsets", "rows", "--min-count", 3, "-o", "sets.parquet")
    assert pq.read_table(tmp_path / "sets.parquet")["items"].to_pylist() == [["a", "b", "e"]]
    assert {path.name for path in tmp_path.iterdir()} == {"rows", "sets.parquet"}


def test_standard_input_is_read():
    command = [sys.executable, "-m", "upt_core", "itemsets", "-", "--min-count=3", "--format=json"]
    done = subprocess.run(command, input=TABLE_III, capture_output=True, text=True, check=True)
    assert [each["items"] for each in json.loads(done.stdout)] == [["a", "b", "e"]]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (TABLE_III, "", "Give --min-support"),
        (TABLE_III, "--min-support 5", "above 0 and at most 1"),
        (TABLE_III, "--min-support 0.5 --min-count 2", "not both"),
        (TABLE_III, "--min-count 1 --max-work 10", "Raise --min-support or --min-count"),
        ("whole milk,bread,eggs\nbread\nbread, jam\n", "--min-count 1", "separated by commas"),
        ("1;2;3\n", "--min-count 1", "separated by semicolons"),
        (gzip.compress(TABLE_III.encode(), mtime=0)[:-9], "--min-count 1", "cut short"),
    ],
)
def test_a_refusal_names_its_cause(itemsets, content, flags, message):
    assert message in itemsets(content, *flags.split(), code=1)


def test_a_missing_file_is_named(upt):
    assert "nowhere.dat" in upt("itemsets", "nowhere.dat", "--min-count", 1, code=1).err


def test_the_help_speaks_of_transactions_and_itemsets(upt):
    text = upt("itemsets", "--help").out
    assert "share of transactions" in text
    assert not re.search(r"basket|task|\blog", text)
    assert "share of baskets" in upt("run", "--help").out

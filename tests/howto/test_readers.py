import gzip
import json

import pytest

from upt_core.errors import InputError
from upt_core.files import File
from upt_core.howto.model import Guide
from upt_core.howto.readers.guides import read_guides
from upt_core.howto.readers.queries import read_queries
from upt_core.howto.screening import admitted

TITLE, STEPS = "How to Brew Café Coffee", ("Grind the beans.", "Add water, then wait.")
HOW_TO = {
    "@type": "HowTo",
    "name": TITLE,
    "step": [
        {"@type": "HowToSection", "itemListElement": [{"@type": "HowToStep", "text": STEPS[0]}]},
        {"@type": "HowToStep", "name": "Step 2", "text": f"<p>{STEPS[1]}</p>"},
    ],
}
LIST = f"<ol><li>{STEPS[0]}<li>{STEPS[1]}</ol>"
GUIDES = {
    "all.csv": f'headline,title,text\n"\n{STEPS[0]},\n{STEPS[1]}",{TITLE},Long text\n',
    "methods.csv": f'headline,title\n{STEPS[0]},{TITLE}1\n"{STEPS[1]}",{TITLE}2\nOrphan,\n',
    "sep.csv": f'overview,headline,title\nx,{STEPS[0]},{TITLE}\nx,"{STEPS[1]}",{TITLE}\n',
    "excel.csv": f"Guides\r\n\r\nTitle;Step\r\n<b>{TITLE}</b>;{STEPS[0]}\r\n{TITLE};{STEPS[1]}\r\n",
    "guides.jsonl": json.dumps({"title": TITLE, "steps": STEPS}),
    "rows.json": json.dumps([{"Title": TITLE, "Step": step} for step in STEPS]),
    "howto.json": json.dumps({"@graph": [{"@type": "WebSite", "name": "x"}, HOW_TO]}, indent=1),
    "marked.html": f'<script type="application/ld+json">{json.dumps(HOW_TO)}</script><h1>x</h1>',
    "page.html": f"<title>{TITLE} | Help</title><nav><ol><li>Home</ol></nav>"
    f"<ol><li>{STEPS[0]}</li><li>{STEPS[1]}</li></ol><h2>Related</h2><ol><li>Tea</ol>",
    "unclosed.html": f"<h1>{TITLE}</h1><ol><li>{STEPS[0]}<li>{STEPS[1]}</ol>",
    "banner.html": f"<header><h1>Acme</h1></header><h1>{TITLE}</h1>{LIST}",
    "banner_only.html": f"<title>{TITLE} | Acme</title><header><h1>Acme</h1></header>{LIST}",
    "second_level.html": f"<title>Acme | {TITLE}</title><h2>{TITLE}</h2>{LIST}",
    "in_header.html": f"<header><h1>{TITLE}</h1></header><main>{LIST}</main>",
    "teaser.html": f"<aside><article><h1>Tea</h1><p>Hot</article></aside><h1>{TITLE}</h1>{LIST}",
    "form.html": f"<form><h1>{TITLE}</h1>{LIST}</form><form><p>Was this helpful?</form>",
    "folded.md": f"---\ntitle: >-\n  {TITLE[:11]}\n  {TITLE[12:]}\ndraft: no\n---\n{LIST}",
    "index.md": f"## {TITLE}\n{LIST}",
    "list.md": f"# {TITLE}\n\n1. {STEPS[0]}\n2. Add **water**, then wait\n",
    "headings.md": f"---\ntitle: {TITLE}\n---\n## Step 1: {STEPS[0]}\n## Step 2: {STEPS[1]}\n",
}


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return File(folder / name)


def counts(file):
    rows = (row for batch in read_queries(file) for row in admitted(batch)[0].to_pylist())
    return {row["text"]: row["count"] for row in rows}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", GUIDES)
def test_every_form_of_a_guide_reads_the_same(tmp_path, name, encoding):
    assert list(read_guides(saved(tmp_path, name, GUIDES[name], encoding))) == [Guide(TITLE, STEPS)]


def test_a_step_may_begin_like_a_section_that_is_left_out(tmp_path):
    text = "# Blog\n## Comments need approval\n## Comments (2)\nNice!\n## Sources and credits\nMe"
    assert list(read_guides(saved(tmp_path, "g.md", text))) == [
        Guide("Blog", ("Comments need approval.",))
    ]


def test_an_error_code_is_not_taken_for_a_telephone_number(tmp_path):
    codes = ["fix 0x80070057 with sfc", "remove kb5034441", "fix error 80072030"]
    assert [*counts(saved(tmp_path, "q.txt", "\n".join([*codes, "call tel8675309"])))] == codes


def test_a_digit_or_brackets_that_belong_to_the_text_stay(tmp_path):
    file = saved(tmp_path, "g.csv", "title,step\nHow to Install Python3,Press <enter>.\n")
    assert list(read_guides(file)) == [Guide("How to Install Python3", ("Press <enter>.",))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fix a tap\n\nFix a  TAP?\r\nsalt, then ice\n", (2, 1)),
        ("query\nfix a tap\nsalt, then ice\n", (1, 1)),
        ("9001\tfix a tap\n9002\tsalt, then ice\n", (1, 1)),
        ("fix a tap\t1200\nsalt, then ice\t3\n", (1200, 3)),
        ('Top queries,Clicks,Impressions\nfix a tap,4,"1,200"\n"salt, then ice",0,3\n', (1200, 3)),
        ("Site search\n\nSearch Term;Count\nfix a tap;1.200\nsalt, then ice;3\n;\n", (1200, 3)),
        ('{"query": "fix a tap", "count": 7}\n{"query": "salt, then ice"}\n', (7, 1)),
    ],
)
def test_every_form_of_queries_keeps_its_counts(tmp_path, text, expected):
    wanted = dict(zip(["fix a tap", "salt, then ice"], expected, strict=True))
    assert counts(saved(tmp_path, "queries", text)) == wanted
    (tmp_path / "q.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert counts(File(tmp_path / "q.gz")) == wanted


@pytest.mark.parametrize(
    ("read", "name", "text", "cause"),
    [
        (read_queries, "q.csv", "query,count\na,1\nb,1.5K\n", 'line 3: the count "1.5K"'),
        (read_queries, "q.csv", "phrase,n\na,1\nb,2\n", "found no query column"),
        (read_guides, "g.csv", "name,body\na,b\n", "found no title column"),
        (read_guides, "g.jsonl", '{"title": "a", "steps": []}\n{"title"\n', "line 2: this is not"),
        (read_guides, "g.jsonl", '{"name": "a"}\n', "line 1: found no guide"),
        (read_guides, "g.json", "[" * 100_000, "nested too deeply"),
        (read_guides, "g.md", f"# {'a' * 301}\n\n1. Go\n", "past the limit of 300"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read(saved(tmp_path, name, text)))


@pytest.mark.parametrize(
    ("form", "word"),
    [
        ("{}\n", "query"),
        ("{}\n\n", "query"),
        ("{}\n", "search, replace"),
        ("7\t{}\n", "query"),
        ("{}\t1\n", "keyword"),
    ],
)
def test_a_query_that_looks_like_a_header_is_a_query_and_costs_no_other(tmp_path, form, word):
    queries = ["fix a tap", "melt ice", word, "tie a knot"]
    file = saved(tmp_path, "q.txt", "".join(map(form.format, queries)))
    assert counts(file) == dict.fromkeys(queries, 1)


def test_a_list_with_counts_may_begin_with_a_query_that_looks_like_a_header(tmp_path):
    file = saved(tmp_path, "q.txt", "search\t90\nfix a tap\t12\n")
    assert counts(file) == {"search": 90, "fix a tap": 12}


def test_a_title_that_is_set_apart_from_a_lone_header_is_left_out_aloud(tmp_path, caplog):
    assert counts(saved(tmp_path, "q.csv", "Site search\n\nQuery\nfix a tap\n")) == {"fix a tap": 1}
    assert "q.csv, line 3" in caplog.text


@pytest.mark.parametrize(
    "above", ['Report\n""', "# Exported: May\n# Site: ours", "sep=,", "```csv"]
)
def test_what_exporters_put_above_a_lone_header_is_no_query(tmp_path, above):
    assert counts(saved(tmp_path, "q.csv", f"{above}\nquery\nfix a tap\n")) == {"fix a tap": 1}


def test_a_count_may_have_an_exponent_as_spreadsheets_write_it(tmp_path):
    file = saved(tmp_path, "q.csv", "query,count\na,1.2E+03\nb,3E+00\nc,1.200\n")
    assert counts(file) == {"a": 1200, "b": 3, "c": 1200}


@pytest.mark.parametrize("name", ["guides.jsonl", "rows.json"])
@pytest.mark.parametrize("form", ["```json\n{}\n```", "// exported in May\n{}\n"])
def test_guides_in_json_may_have_a_fence_or_a_comment_around_them(tmp_path, name, form):
    file = saved(tmp_path, name, form.format(GUIDES[name]))
    assert list(read_guides(file)) == [Guide(TITLE, STEPS)]


def test_a_record_of_an_array_that_gives_no_guide_is_pointed_out(tmp_path, caplog):
    text = json.dumps([{"title": TITLE, "steps": STEPS}, {"title": None, "steps": STEPS}])
    assert list(read_guides(saved(tmp_path, "g.json", text))) == [Guide(TITLE, STEPS)]
    assert "record 2" in caplog.text


def test_no_break_spaces_in_markdown_are_spaces(tmp_path):
    file = saved(tmp_path, "g.md", GUIDES["list.md"].replace(" ", "\xa0"))
    assert list(read_guides(file)) == [Guide(TITLE, STEPS)]

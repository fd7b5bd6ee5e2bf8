"""The rules and the cache, with a source of words whose every question can be seen."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

from tests.tagging.logs import add_pages, by_page, stored_log, tag_file
from upt_core.errors import InputError
from upt_core.settings import Settings
from upt_core.stages.erasure import remove_dump
from upt_core.stages.tags import (
    MAX_BATCHES,
    fetch_tags,
    import_tags,
    imported_files,
    load_tagging,
    plan_batches,
    remove_tags,
    tags_version,
)
from upt_core.store.tables import metadata
from upt_core.tagging import words
from upt_core.tagging.memory import TagFiles, tag_log
from upt_core.tagging.source import Unavailable, answers

FILES = Settings(sources=["files"])
BOTH = Settings(sources=["files", "words"])


class Keywords:
    version = "1"
    down = False

    def __init__(self):
        self.known = ["hotel", "tent", "diabetes"]
        self.asked = []

    def tag_sites(self, hosts):
        return self._match(hosts.to_pylist())

    def tag_pages(self, pages):
        return self._match([page["title"] or page["url"] for page in pages.to_pylist()])

    def _match(self, texts):
        if self.down:
            raise Unavailable("The model is away.")
        self.asked += texts
        found = [[word for word in self.known if word in text] for text in texts]
        return answers(pa.array(found, pa.list_(pa.string())))


@pytest.fixture
def keywords(monkeypatch):
    source = Keywords()
    monkeypatch.setattr(words, "open_source", lambda settings: source, raising=False)
    return source


def tagged(store, settings, *columns):
    fetch_tags(store, settings)
    return by_page(store, load_tagging(store, settings), *(columns or ["tags"]))


PAGES = [
    ("https://shop.myhotel.org/a", "known site, tent"),
    ("https://amazon.com/a", "broad site, tent"),
    ("https://amazon.com/b", "broad site, nothing"),
    ("https://bighotel.org/a", "guessed site, tent"),
    ("https://bighotel.org/b", "guessed site, nothing"),
    ("https://xqz.org/a", "unknown site, tent"),
    "https://xqz.org/",
    ("", "only a title, tent"),
    ("", "only a title, nothing"),
]
TAGS = "myhotel.org,mine\namazon.com,shop\n"


@pytest.mark.parametrize("method", ["default", "paper"])
def test_store_and_memory_follow_the_same_rules(store, tmp_path, keywords, method):
    settings = Settings(sources=["files", "words"], method=method, tag_batch_size=2)
    add_pages(store, tmp_path, PAGES)
    import_tags(store, [path := tag_file(tmp_path, TAGS)])
    tent, shop, hotel = (["tent"], "words"), (["shop"], "files"), (["hotel"], "words")
    assert tagged(store, settings, "tags", "source") == {
        "known site, tent": (["mine"], "files"),
        "broad site, tent": tent if method == "default" else shop,
        "broad site, nothing": shop,
        "guessed site, tent": tent if method == "default" else hotel,
        "guessed site, nothing": hotel,
        "unknown site, tent": tent if method == "default" else None,
        "https://xqz.org/": None,
        "only a title, tent": tent,
        "only a title, nothing": None,
    }
    assert not {"known site, tent", "shop.myhotel.org", "https://xqz.org/"} & set(keywords.asked)
    stored, direct = (
        load_tagging(store, settings),
        tag_log(*stored_log(store), TagFiles([path]), settings).judged(),
    )
    assert stored.subjects.schema == direct.subjects.schema
    assert stored.subjects.to_pylist() == direct.subjects.to_pylist()
    assert stored.subject_of_page.tolist() == direct.subject_of_page.tolist()
    assert stored.subjects.equals(stored.subjects.sort_by("name"))


def test_roles_and_sensitivity_hold_whichever_source_gave_the_tags(store, tmp_path, keywords):
    hosts = ["google.com", "webmd.com", "xqz.org", "plain.org"]
    add_pages(store, tmp_path, [*((f"https://{h}/", h) for h in hosts), ("", "my diabetes")])
    text = "google.com,tools\nwebmd.com,reading\nxqz.org,reading\nxqz.org,casino\nplain.org,tools"
    import_tags(store, [tag_file(tmp_path, text)])
    expected = {
        "google.com": ("portal", False),
        "webmd.com": (None, True),
        "xqz.org": (None, True),
        "plain.org": (None, False),
    }
    assert tagged(store, FILES, "role", "sensitive") == {**expected, "my diabetes": None}
    assert tagged(store, BOTH, "role", "sensitive") == {**expected, "my diabetes": (None, True)}


def test_a_night_asks_only_about_what_is_new_and_misses_are_remembered(store, tmp_path, keywords):
    add_pages(store, tmp_path, PAGES)
    fetch_tags(store, BOTH)
    version = tags_version(store, BOTH)
    keywords.asked.clear()
    assert plan_batches(store, BOTH) == []
    assert not any(fetch_tags(store, BOTH).values())
    assert (keywords.asked, tags_version(store, BOTH)) == ([], version)

    add_pages(store, tmp_path, [*PAGES, ("https://new.org/", "a hotel"), ("https://xqz.org/", "b")])
    counts = fetch_tags(store, BOTH)
    assert sorted(keywords.asked) == ["a hotel", "b", "new.org"]
    assert [counts[n] for n in ("sites", "sites_tagged", "pages", "pages_tagged")] == [1, 0, 2, 1]
    assert tags_version(store, BOTH) != version


def test_a_changed_source_is_asked_again_and_only_other_answers_count(store, tmp_path, keywords):
    add_pages(store, tmp_path, PAGES)
    first, version = tagged(store, BOTH), tags_version(store, BOTH)
    keywords.version = "2"
    assert fetch_tags(store, BOTH)["pages"] == len(PAGES)
    assert tags_version(store, BOTH) == version

    keywords.version, keywords.known = "3", ["nothing"]
    assert tagged(store, BOTH)["only a title, nothing"] == (["nothing"],)
    assert tags_version(store, BOTH) != version
    keywords.version, keywords.known = "1", Keywords().known
    assert tagged(store, BOTH) == first


def test_without_the_model_its_pages_stay_pending(store, tmp_path, keywords, caplog):
    settings = Settings(sources=["files", "words"], tag_batch_size=2)
    add_pages(store, tmp_path, PAGES)
    import_tags(store, [tag_file(tmp_path, TAGS)])
    keywords.down = True
    counts = fetch_tags(store, settings)
    assert caplog.text.count("The model is away.") == 1
    assert (counts["sites_tagged"], counts["sites_pending"], counts["pages_pending"]) == (2, 2, 7)
    found = by_page(store, load_tagging(store, settings), "tags")
    assert (found["broad site, tent"], found["only a title, tent"]) == ((["shop"],), None)

    keywords.down = False
    complete = tagged(store, settings)
    assert complete["broad site, tent"] == complete["only a title, tent"] == (["tent"],)
    keywords.down, keywords.version = True, "2"
    assert tagged(store, settings) == complete


def test_pages_come_to_need_their_words_when_their_site_loses_its_tags(store, tmp_path, keywords):
    add_pages(store, tmp_path, PAGES)
    without = tagged(store, BOTH)
    import_tags(store, [path := tag_file(tmp_path, TAGS)])
    add_pages(store, tmp_path, [("https://myhotel.org/b", "later, tent")])
    assert tagged(store, BOTH)["known site, tent"] == (["mine"],)
    remove_tags(store, [str(path)])
    assert tagged(store, BOTH) == {**without, "later, tent": (["tent"],)}


def test_batches_taken_at_once_and_twice_do_all_the_work(store, tmp_path, keywords):
    settings = Settings(sources=["files", "words"], tag_batch_size=3)
    add_pages(store, tmp_path, PAGES)
    batches = json.loads(json.dumps(plan_batches(store, settings)))
    assert len(batches) == 3
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(lambda batch: fetch_tags(store, settings, batch), batches[::-1] * 2))
    assert plan_batches(store, settings) == []
    direct = tag_log(*stored_log(store), TagFiles([]), settings).judged()
    assert load_tagging(store, settings).subjects.to_pylist() == direct.subjects.to_pylist()


def test_there_are_never_too_many_batches(store, tmp_path):
    add_pages(store, tmp_path, [f"https://site{n}.org/" for n in range(2000)])
    settings = Settings(sources=["files"], tag_batch_size=1)
    bounds = [batch["sites"] for batch in plan_batches(store, settings)]
    assert len(bounds) == MAX_BATCHES
    assert [n for start, stop in bounds for n in range(start, stop)] == list(range(1, 2001))


def test_an_empty_store_has_no_tags_and_no_work(store, keywords):
    assert plan_batches(store, BOTH) == []
    assert tagged(store, BOTH) == {}


def test_tags_go_with_their_sites_and_pages(store, tmp_path, keywords):
    add_pages(store, tmp_path, PAGES)
    fetch_tags(store, BOTH)
    version = tags_version(store, BOTH)
    remove_dump(store, 1)
    with store.read() as connection:
        for name in ("site_tags", "page_tags"):
            assert connection.execute(metadata.tables[name].select()).all() == []
    assert tags_version(store, BOTH) != version


def test_a_file_is_imported_once_and_an_edit_replaces_it(store, tmp_path):
    def outcome(path):
        return import_tags(store, [path])[0].outcome

    add_pages(store, tmp_path, ["https://a.org/"])
    assert outcome(tag_file(tmp_path, "a.org,x\n")) == "new"
    assert outcome(tag_file(tmp_path, "a.org,w\n", "other.csv")) == "new"
    assert tagged(store, FILES) == {"https://a.org/": (["w", "x"],)}
    version = tags_version(store, FILES)

    assert outcome(tmp_path / ".." / tmp_path.name / "tags.csv") == "unchanged"
    assert outcome(tag_file(tmp_path, "a.org,x\n", "copy.csv")) == "copy"
    assert not any(fetch_tags(store, FILES).values())
    assert tags_version(store, FILES) == version

    assert outcome(tag_file(tmp_path, "a.org,y\n")) == "replaced"
    assert tagged(store, FILES) == {"https://a.org/": (["w", "x", "y"],)}
    remove_tags(store, [str(tmp_path / "copy.csv")])
    assert tagged(store, FILES) == {"https://a.org/": (["w", "y"],)}


def test_a_frame_is_known_by_its_contents(store):
    frames = [pd.DataFrame({"site": ["a.org"], "tag": [tag]}) for tag in "xxy"]
    assert [import_tags(store, [f])[0].outcome for f in frames] == ["new", "unchanged", "new"]


def test_one_bad_file_leaves_the_store_as_it_was(store, tmp_path):
    import_tags(store, [tag_file(tmp_path, "a.org,x\n")])
    before = imported_files(store)
    files = [tag_file(tmp_path, "a.org,y\nb.org,y\n"), tag_file(tmp_path, "no host,x\n", "bad.csv")]
    with pytest.raises(InputError, match=r"bad\.csv, line 2"):
        import_tags(store, files)
    assert imported_files(store).equals(before)


def test_of_a_bookmark_only_the_site_and_tags_are_stored(store, tmp_path):
    path = tmp_path / "bookmarks.html"
    path.write_text('<DT><A HREF="https://ann:hush@a.org/hush?q=hush#hush" TAGS="x">hush</A>')
    import_tags(store, [path])
    with store.read() as connection:
        names = sa.inspect(connection).get_table_names()
        rows = str([connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names])
    assert "'a.org', 'x'" in rows
    assert "hush" not in rows

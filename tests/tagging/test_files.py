import gzip
import io
import json
import tarfile
from collections import Counter

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upt_core.errors import InputError
from upt_core.files import text
from upt_core.settings import Settings
from upt_core.tagging.files import curlie, open_tag_files
from upt_core.tagging.memory import TagFiles, tag_log
from upt_core.tagging.votes import VOTE_SCHEMA, VotedTags


def tags_from(files, *hosts):
    votes = [
        pa.concat_tables([VOTE_SCHEMA.empty_table(), *file.votes()])
        for file in open_tag_files(files)
    ]
    return VotedTags(votes).tag_sites(pa.array(hosts))["tags"].to_pylist()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="tags"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


PLAIN = "site,tag\nrenfe.com,trains\nrenfe.com,españa\nkayak.com,air travel\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        gzip.compress(PLAIN.encode()),
        "\ufeffMy tags\r\n\r\n" + PLAIN.upper().replace(",", ";").replace("\n", "\r\n\r\n"),
        "Topic,Domain\nTrains,WWW.Renfe.com.\n España ,renfe.com:443\nair travel,//kayak.com/a\n",
        'site,tags\nrenfe.com,"trains, españa"\nkayak.com,air travel\n',
        'site,category,tags\nrenfe.com,x,"[""trains"", ""españa""]"\nkayak.com,x,[\'air travel\']',
        '[{"site": "renfe.com", "tags": ["trains", "españa"]},\n'
        '{"site": "kayak.com", "tags": ["air travel"]}]',
        'site,tag,count\nrenfe.com,españa,90\nrenfe.com,trains,"1,200"\nkayak.com,air travel,1E+1',
        "site,tag,rank\nrenfe.com,españa,2.0\nrenfe.com,trains,1\nkayak.com,air travel,\n",
    ],
    ids=lambda _: "",
)
def test_a_table_gives_the_same_tags_however_it_is_saved(saved, content):
    assert tags_from([saved(content)], "renfe.com", "kayak.com", "other.com") == [
        ["trains", "españa"],
        ["air travel"],
        [],
    ]


def test_tags_are_found_under_parents_down_to_the_registrable_domain():
    names = ["bbc.co.uk", "news.bbc.co.uk", "co.uk", "github.io", "amazonaws.com", "пример.рф"]
    frame = pd.DataFrame({"site": names, "tag": names})
    expected = {
        "a.b.bbc.co.uk": ["bbc.co.uk"],
        "live.news.bbc.co.uk": ["news.bbc.co.uk"],
        "other.co.uk": [],
        "a.github.io": [],
        "github.io": ["github.io"],
        "mine.s3.amazonaws.com": [],
        "xn--e1afmkfd.xn--p1ai": ["пример.рф"],
    }
    assert tags_from([frame], *expected) == list(expected.values())


def test_one_busy_person_does_not_outvote_two(saved):
    rows = ["ann,https://a.com/1,mine ours"] * 9 + ["bob,https://a.com/2,ours theirs"]
    rows += ["cy,https://a.com/3,theirs"]
    assert tags_from([saved("\n".join(["user,url,tags", *rows]))], "a.com") == [
        ["ours", "theirs", "mine"]
    ]


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("abcdefghijklmn")), max_size=40),
        max_size=3,
    )
)
def test_the_top_ten_are_those_of_a_literal_count_in_any_order_of_files(files):
    def top(site):
        votes, place = Counter(), {}
        for rows in files:
            own = [(at, tag) for at, (host, tag) in enumerate(rows) if host == site]
            for at, tag in own:
                votes[tag] += 1
                place[tag] = min(place.get(tag, at), at - own[0][0])
        return sorted(votes, key=lambda tag: (-votes[tag], place[tag], tag))[:10]

    frames = [pd.DataFrame(rows, columns=["site", "tag"]) for rows in files]
    assert tags_from(frames, "a", "b") == [top("a"), top("b")] == tags_from(frames[::-1], "a", "b")


def test_bad_rows_are_left_out_and_the_first_is_named(saved, caplog):
    path = saved(f"site,tag\na.com,x\nnot a host,y\nb.com,{'z' * 300}\nc.com,x,y\nd.com,x\n")
    assert tags_from([path], "a.com", "b.com", "c.com", "d.com") == [["x"], [], [], ["x"]]
    assert "Rows left out: 3. The first is line 3: the site is not a host" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("user,url\nann,https://a.com/\n", "found no tag or tags column"),
        ("site,tag\nno host,x\n", "line 2: the site is not a host"),
        ("site,tag,count\na.com,x,many\n", "line 2: the count is not a whole number"),
        ('[{"href": "https://a.com", "tags": "x"}, {"href', "cut short"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        tags_from([saved(content)], "a.com")


BOOKMARKS = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><p>
<DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Barre</H3>
<DL><p>
  <DT><A HREF="https://a.com/" ADD_DATE="1709640000000" TAGS="html,Web Design">The <script> tag</A>
  <DD>See <a href="https://note.com/" tags="no">this</a>
  <DT><A HREF="javascript:alert("a>b)" TAGS="bookmarklet">Broken quotes</A>
  <DT><A HREF="place:type=6" TAGS="no">Recent</A><DT><A HREF="?a1b" TAGS="no">A note</A>
  <DT><H3>Travel</H3>
  <DL><p>
    <DT><H3>Bed &amp; breakfast</H3>
    <DL><p><DT><A HREF="https://b.com/">The </DL> tag</A></DL><p>
    <dt><a tags='España' href=https://c.com/x>No date</a>
    <DT><A HREF="https://d.com/">Only a folder</A>
  </DL><p>
  <DT><A HREF="https://e.com/">In the toolbar</A>
</DL><p></DL>
"""


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("block", [37, 1 << 20])
def test_every_bookmark_is_read_whatever_comes_before_it(saved, monkeypatch, encoding, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    hosts = "a.com", "b.com", "c.com", "d.com", "e.com", "note.com"
    assert tags_from([saved(BOOKMARKS.encode(encoding))], *hosts) == [
        ["html", "web design"],
        ["bed & breakfast", "travel"],
        ["españa"],
        ["travel"],
        [],
        [],
    ]


def test_a_bookmark_file_is_one_person(saved):
    def export(name, *tag_lists):
        posts = [{"href": "https://a.com/", "description": False, "tags": t} for t in tag_lists]
        return saved(json.dumps(posts), name)

    files = [export("ann", "mine .secret", "mine", "mine ours"), export("bob", "", "ours a,b")]
    assert tags_from(files, "a.com") == [["ours", "mine", "a,b"]]


def curlie_dump(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"curlie-rdf/{name}")
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return packed.getvalue()


CURLIE = {
    "rdf-Top-c.tsv": 'http://a.com/x\t"Deep\t\t2\nhttp://a.com/y\tDeep\t\t2\n'
    "http://www.a.com/\tHome\tAbout\t1\nhttp://b.com/page\tB\t\t2\nhttp://c.com/\tC\t\t99\n",
    "rdf-Top-s.tsv": "1\tRecreation/Travel/Air_Travel\t3\t\n2\tHome/Cooking\t1\t\n",
    "LICENSE.txt": "CC BY 3.0",
}


def test_curlie_puts_the_category_of_a_home_page_first(saved):
    assert tags_from([saved(curlie_dump(CURLIE))], "a.com", "b.com", "c.com") == [
        ["air travel", "travel", "recreation", "cooking", "home"],
        ["cooking", "home"],
        [],
    ]


@pytest.mark.parametrize(
    ("path", "tags"),
    [
        ("Arts/Music/B/Beatles", ("Music", "Arts")),
        ("World/Deutsch/Freizeit/Reisen", ("Reisen", "Freizeit")),
        ("Regional/Europe/Italy/Travel_and_Tourism/Lodging", ("Lodging", "Travel and Tourism")),
        ("Regional/Europe/Italy", ()),
    ],
)
def test_curlie_tags_are_topics_and_not_places_languages_or_indexes(path, tags):
    assert curlie.tags_of(path) == tags


def test_a_damaged_or_other_archive_is_refused(saved):
    with pytest.raises(InputError, match="cut short"):
        tags_from([saved(curlie_dump(CURLIE)[:-60])], "a.com")
    with pytest.raises(InputError, match="not the Curlie dump"):
        tags_from([saved(curlie_dump({"tags.csv": PLAIN}))], "a.com")


@pytest.mark.parametrize(
    ("name", "host", "tags"),
    [
        ("netscape_delicious.htm", "fontfamily.io", ["@font-face", "os", "typography"]),
        ("netscape_shaarli.htm", "github.com", ["opensource", "software"]),
        ("netscape_firefox_nested.htm", "lua.org", ["lua", "script", "cpp", "dev"]),
        ("netscape_chromium_nested.htm", "php-fig.org", ["php", "dev"]),
        ("pinboard_export.json", "goldenpin.org.tw", ["printing", "analog", "press", "typography"]),
    ],
)
def test_real_exports_are_read(shared_data, name, host, tags):
    assert tags_from([shared_data / "formats" / name], host) == [tags]


def test_a_file_read_in_many_batches_gives_the_same_tags(saved, monkeypatch):
    rows = [f"site{n % 97}.org,tag{n % 31}" for n in range(2000)]
    path = saved("\n".join(["site,tag", *rows]))
    hosts = ["a.site3.org", "site5.org"]
    sites = pa.table({"id": [0, 1], "host": hosts})
    pages = pa.table(
        {
            "id": [0],
            "site_id": [0],
            "url": ["https://a.site3.org/"],
            "title": [""],
            "document": [False],
        }
    )
    whole = tags_from([path], *hosts)
    monkeypatch.setattr(text, "BATCH_ROWS", 250)
    monkeypatch.setattr("upt_core.tagging.memory.READ_AHEAD", 250)
    tagging = tag_log(sites, pages, TagFiles([path]), Settings(sources=["files"])).judged()
    assert tagging.subjects["tags"].to_pylist() == whole

"""Pinboard and Wikidata, against a server on loopback that follows their published descriptions."""

import json
import logging
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.services import free_port
from tests.tagging.logs import add_pages, by_page, stored_log, tag_file
from upt_core.errors import SettingError
from upt_core.settings import Settings, load_settings
from upt_core.stages.tags import fetch_tags, import_tags, load_tagging, tags_version
from upt_core.store import open_store
from upt_core.store.tables.tags import site_tags
from upt_core.tagging.live import client
from upt_core.tagging.memory import TagFiles, tag_log

TOKEN = "ann:0123SECRET"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        host = urlsplit(query["url"]).hostname
        tags = [{"popular": self.server.tags.get(host, [])}, {"recommended": ["my own"]}]
        self._reply(host, query, tags)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        rows = [
            {name: {"value": str(value)} for name, value in zip(self.VARS, row, strict=True)}
            for row in self.server.statements
            if f"<{row[0]}>" in form["query"]
        ]
        self._reply("query", form, {"head": {"vars": self.VARS}, "results": {"bindings": rows}})

    VARS = ("site", "kind", "label", "items")

    def _reply(self, host, query, content):
        server = self.server
        server.asked.append(host)
        server.seen.append(SimpleNamespace(path=self.path, query=query, headers=self.headers))
        fault = server.faults.pop(0) if server.faults else server.always.get(host, {})
        if fault.get("hang"):
            server.closing.wait()
        if fault.get("hang") or fault.get("drop"):
            return
        body = fault.get("body", json.dumps(content)).encode()
        self.send_response(fault.get("status", 200))
        for name, value in {"Content-Length": len(body), **fault.get("headers", {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.tags, server.statements, server.faults, server.always = {}, [], [], {}
        server.asked, server.seen, server.closing = [], [], threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Time passes only by sleeping, and at once."""
    clock = SimpleNamespace(now=time.time(), waits=[], monotonic=time.monotonic)

    def sleep(seconds):
        clock.waits += [round(seconds)] if seconds else []
        clock.now += seconds

    clock.time, clock.sleep = lambda: clock.now, sleep
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return clock


@pytest.fixture
def live(service):
    def settings(**more):
        addresses = {"pinboard_url": f"{service.address}/v1", "wikidata_url": service.address}
        return Settings(**{"sources": ["pinboard"], "pinboard_token": TOKEN, **addresses, **more})

    return settings


@pytest.fixture
def visit(store, tmp_path):
    return lambda *hosts: add_pages(store, tmp_path, [f"https://{host}/" for host in hosts])


def tags_of(store, settings):
    subjects = load_tagging(store, settings).subjects.to_pylist()
    return {subject["name"]: subject["tags"] for subject in subjects}


def test_pinboard_gives_popular_tags_and_a_second_fetch_asks_nothing(store, service, live, visit):
    service.tags = {"a.org": ["Flights", "flights", " ", *map(str, range(20))]}
    visit("a.org", "b.org", "x.a.org", "y.a.org")
    fetch_tags(store, live())
    ten = ["flights", *map(str, range(9))]
    assert tags_of(store, live()) == {"a.org": ten, "x.a.org": ten, "y.a.org": ten}
    assert service.asked == ["a.org", "b.org", "x.a.org", "y.a.org"]
    assert service.seen[0].path.startswith("/v1/posts/suggest?")
    assert service.seen[0].query == {"url": "https://a.org/", "format": "json", "auth_token": TOKEN}

    assert not any(fetch_tags(store, live()).values())
    assert len(service.asked) == 4


def test_wikidata_is_asked_about_many_sites_at_once(store, service, live, visit):
    settings = live(sources=["wikidata"], wikidata_contact="ops@example.org")
    service.statements = [
        ("http://www.a.org/", 2, "airline", 2),
        ("http://www.a.org/", 2, "public company", 5),
        ("https://a.org", 2, "Alliance", 1),
        ("https://a.org", 1, "air transport", 1),
    ]
    visit("x.a.org", *(f"site{n}.org" for n in range(20)))
    fetch_tags(store, settings)
    fetch_tags(store, settings)
    assert tags_of(store, settings) == {"x.a.org": ["air transport", "airline", "alliance"]}
    assert len(service.asked) == 2  # the hosts, then the one parent
    assert re.fullmatch(r"UPT/\S+ \(ops@example.org\)", service.seen[0].headers["User-Agent"])


OUTAGES = [
    {"status": 429},
    {"status": 500},
    {"status": 503, "headers": {"Retry-After": "soon"}},
    {"hang": True},
    {"drop": True},
    {"body": ""},
    {"body": "<html>Down for maintenance</html>"},
    {"body": '{"result_code": "something went wrong"}'},
    {"body": '[{"popular": "x"}]'},
    {"body": '[{"popular": [null]}]'},
    {"body": '[{"popular": ["\\ud800"]}]'},
    {"body": "[" * 100_000},
    {"body": "[]", "headers": {"Content-Length": 99}},
]


@pytest.mark.parametrize("source", ["pinboard", "wikidata"])
def test_an_outage_is_never_cached_and_never_shows_the_token(
    store, service, live, visit, caplog, source
):
    caplog.set_level(logging.DEBUG)
    service.tags, service.statements = {"a.org": ["x"]}, [("https://a.org/", 1, "x", 1)]
    visit("a.org")
    closed = f"http://127.0.0.1:{free_port()}"
    down = live(sources=[source], pinboard_url=closed, wikidata_url=closed)
    assert fetch_tags(store, down)["sites_pending"] == 1
    for fault in OUTAGES:
        service.faults = [fault] * 2
        timeout = 0.2 if fault.get("hang") else 30
        counts = fetch_tags(store, live(sources=[source], live_retries=1, live_timeout=timeout))
        assert (counts["sites"], counts["sites_pending"], service.faults) == (0, 1, []), fault
    fetch_tags(store, live(sources=[source]))
    assert tags_of(store, live(sources=[source])) == {"a.org": ["x"]}
    assert "no reply in time" in caplog.text
    assert "SECRET" not in caplog.text


def test_replies_with_nothing_to_say_are_misses(store, service, live, visit):
    junk = [{"popular": ["objective-c"]}, {"recommended": ["twitter", "@codepo8"]}]
    service.always = {"a.org": {"body": json.dumps(junk)}, "b.org": {"body": "[]"}}
    service.tags = {"d.org": ["objective-c"]}
    visit("a.org", "b.org", "c.org", "d.org")
    assert fetch_tags(store, live())["sites"] == 4
    assert tags_of(store, live()) == {"d.org": ["objective-c"]}


def test_waits_double_and_retry_after_is_honoured(store, service, live, visit, clock):
    visit("a.org", "b.org", "c.org")
    service.faults = [{"status": 502}] * 3 + [{}]
    service.faults += [{"status": 429}, {"status": 429, "headers": {"Retry-After": 50}}]
    assert fetch_tags(store, live())["sites"] == 3
    assert clock.waits == [6, 12, 24, 3, 6, 50, 12]


def test_a_long_retry_after_holds_for_later_runs(store, service, live, visit, clock, caplog):
    visit("a.org", "b.org")
    in_an_hour = formatdate(time.time() + 3600, usegmt=True)
    service.faults = [{"status": 429, "headers": {"Retry-After": in_an_hour}}]
    assert [fetch_tags(store, live())["sites_pending"] for _ in range(2)] == [2, 2]
    assert (service.asked, clock.waits) == (["a.org"], [])
    assert "may not be asked for another" in caplog.text
    clock.now += 3600
    assert fetch_tags(store, live())["sites"] == 2


def test_workers_share_one_rate_limit(store, place, service, live, visit, clock):
    def work(_):
        with open_store(Settings(**place)) as own:
            fetch_tags(own, live(live_budget=2))

    visit(*(f"site{n}.org" for n in range(6)))
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(work, range(3)))
    assert service.asked == [f"site{n}.org" for n in range(6)]
    assert clock.waits == [3] * 5


def test_the_budget_goes_to_the_most_used_sites_left(store, tmp_path, service, live, visit):
    visit("a.org", *["b.org"] * 2, *["c.org"] * 3, *["mine.org"] * 4, *["intranet"] * 5)
    import_tags(store, [tag_file(tmp_path, "mine.org,x")])
    settings = live(sources=["files", "pinboard"], live_budget=2)
    assert fetch_tags(store, settings)["sites_pending"] == 1
    assert service.asked == ["c.org", "b.org"]
    fetch_tags(store, settings)
    assert service.asked[2:] == ["a.org"]


def test_a_stopped_fetch_keeps_what_it_had(store, service, live, visit, clock):
    def stop(seconds):
        if len(service.asked) == 2:
            raise KeyboardInterrupt

    visit("a.org", "b.org", "c.org")
    sleep, clock.sleep = clock.sleep, stop
    with pytest.raises(KeyboardInterrupt):
        fetch_tags(store, live())
    clock.sleep = sleep
    fetch_tags(store, live())
    assert service.asked == ["a.org", "b.org", "c.org"]


def test_a_service_that_is_down_is_soon_left_alone(store, service, live, visit):
    visit(*(f"site{n}.org" for n in range(9)))
    service.faults = [{"status": 500}] * 99
    assert fetch_tags(store, live(live_retries=0))["sites_pending"] == 9
    assert len(service.asked) == 3


def test_sites_that_always_fail_do_not_block_the_rest(store, service, live, visit):
    visit(*(f"site{n}.org" for n in range(9)))
    service.always = {f"site{n}.org": {"status": 500} for n in range(4)}
    assert fetch_tags(store, live(live_retries=0))["sites"] == 5


@pytest.mark.parametrize("status", [401, 302])
def test_a_refusal_or_redirect_ends_the_asking(store, service, live, visit, caplog, status):
    visit("a.org", "b.org")
    service.faults = [{"status": status, "headers": {"Location": f"{service.address}/elsewhere"}}]
    assert fetch_tags(store, live())["sites_pending"] == 2
    assert len(service.asked) == 1
    assert f"Pinboard refused the request (status {status})" in caplog.text


def test_old_answers_are_asked_again_and_outlast_an_outage(store, service, live, visit):
    service.tags = {"a.org": ["x"]}
    visit("a.org")
    fetch_tags(store, live())
    version = tags_version(store, live())
    with store.write() as connection:
        connection.execute(site_tags.update().values(asked_at=datetime.now(UTC) - timedelta(91)))
    service.faults = [{"status": 500}]
    fetch_tags(store, live(live_retries=0))
    assert tags_of(store, live()) == {"a.org": ["x"]}
    assert fetch_tags(store, live())["sites"] == 1
    assert tags_version(store, live()) == version


@pytest.mark.parametrize("source", ["pinboard", "wikidata"])
def test_only_public_site_names_are_sent(store, tmp_path, service, live, source):
    private = ["intranet", "wiki.corp", "nas.local", "10.1.2.3", "203.0.113.9", "[fd00::1]"]
    private += ["hr.acme.com", "acme.com", "ads.org"]
    pages = [(f"https://{host}/hush?q=hush", "hush") for host in [*private, "a.org:8443"]]
    add_pages(store, tmp_path, [*pages, ("", "hush")])
    settings = live(sources=[source], private_domains=["ACME.com"], exclude_hosts=["ads.org"])
    fetch_tags(store, settings)
    tag_log(*stored_log(store), TagFiles([]), settings)
    sent = str([seen.query for seen in service.seen])
    assert set(re.findall(r"https?://(?:www\.)?([^>']*?)/?[>']", sent)) == {"a.org"}
    assert "hush" not in sent


def test_a_run_in_memory_keeps_to_the_budget(store, tmp_path, service, live):
    service.tags = {"a.org": ["x"], "b.org": ["y"]}
    add_pages(store, tmp_path, ["https://a.org/", "https://b.org/1", "https://b.org/2"])
    tagging = tag_log(*stored_log(store), TagFiles([]), live(live_budget=1)).judged()
    assert by_page(store, tagging, "tags", "source") == {
        "https://a.org/": None,
        "https://b.org/1": (["y"], "pinboard"),
        "https://b.org/2": (["y"], "pinboard"),
    }


@pytest.mark.parametrize("need", ["PINBOARD_TOKEN", "WIKIDATA_CONTACT"])
def test_a_live_source_is_off_until_it_is_named_and_set_up(need):
    source = need.partition("_")[0].lower()
    assert source not in Settings().sources
    with pytest.raises(SettingError, match=f"UPT_{need}"):
        load_settings(sources=source)

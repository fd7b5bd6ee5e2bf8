import re
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import upt_core
from tests.recommend.errands import PEOPLE, Mined, frame, log, offered, url, visits
from tests.stores import exported
from upt_core.settings import Settings
from upt_core.stages import curation, erasure, publishing
from upt_core.store import open_store

TRIP = [url("flights"), url("hotels")]


def test_the_missing_step_comes_first_with_its_task_its_sites_and_a_true_reason(mined, recommender):
    answer = recommender.for_pages([*TRIP, url("poems")])

    assert offered(answer.rows)[0] == "car hire"
    assert offered(answer.rows, "site")[:2] == ["carhire1.com", "carhire2.com"]
    assert answer.note is None
    (task,) = answer.tasks
    assert task.task_id == mined.task("hotels") == answer.rows.task_id[0]
    assert {step.label for step in task.done} == {"flights", "hotels"}
    assert [(s.label, s.sites) for s in task.missing] == [
        ("car hire", ["carhire1.com", "carhire2.com"])
    ]

    with open_store(Settings(home=mined.where)) as store:
        events = pd.DataFrame(exported(store, "events"))
    topics = events.site.str.replace(r"\d.com", "", regex=True).groupby(events.user).agg(set)
    counts = [
        sum(topics >= wanted)
        for wanted in ({"flights", "hotels"}, {"flights", "hotels", "carhire"})
    ]
    assert list(map(int, re.findall(r"\d+", answer.rows.reason[0]))) == counts


def test_what_was_given_is_not_offered_and_ranks_follow_scores(recommender):
    rows = recommender.for_pages(TRIP, top_k=1_000).rows
    assert not {"flights", "hotels"} & set(offered(rows))
    assert not {"flights1.com", "hotels1.com"} & set(offered(rows, "site"))
    for _, some in rows.groupby("kind"):
        assert list(some["rank"]) == list(range(1, len(some) + 1))
        assert some.score.is_monotonic_decreasing
        assert some["item"].is_unique


@pytest.mark.parametrize(
    "pages",
    [
        ["WWW.Flights1.com/x?token=1#y", " http://me:secret@hotels1.com "],
        [url("flights", 9), "https://m.hotels9.com/never/seen"],
        ["Flights", "HOTELS"],
    ],
    ids=["other spellings", "unseen sites", "labels"],
)
def test_pages_are_cleaned_and_tagged_as_in_a_log(recommender, pages):
    answer = recommender.for_pages(pages)
    assert [page.subtasks for page in answer.pages] == [["flights"], ["hotels"]]
    assert offered(answer.rows)[0] == "car hire"


@pytest.mark.parametrize("pages", [[], ["unknown.org"], ["", "file:///etc/x", "Some title"]])
def test_with_nothing_to_go_on_it_says_so_and_offers_what_is_popular(mined, recommender, pages):
    answer = recommender.for_pages(pages, top_k=3)
    assert "nothing to go on" in answer.note
    assert offered(answer.rows) == list(mined.result.subtasks.label[:3])
    assert answer.rows.reason.str.startswith("Nothing to go on").all()
    assert not answer.tasks


def test_nothing_with_fewer_than_five_users_is_named(recommender):
    answer = recommender.for_pages([url("dodos", 3), url("kites")], top_k=1_000)
    assert answer.pages[0].outcome == "no subtask"
    assert not re.search("dodos|kites3", answer.rows.to_csv())
    assert min(int(n) for n in re.findall(r"\d+", " ".join(answer.rows.reason))) >= 5


def test_what_is_sensitive_is_neither_used_nor_offered_unless_asked(mined, recommender):
    pages = [url("symptoms"), "https://hotels1.com/near-the-abortion-clinic", url("pharmacy", 9)]
    answer = recommender.for_pages(pages, top_k=1_000)
    assert [page.outcome for page in answer.pages] == ["sensitive"] * 3
    assert not re.search("symptoms|pharmacy", answer.rows.to_csv())
    pd.testing.assert_frame_equal(answer.rows, recommender.for_pages([], top_k=1_000).rows)

    with mined.recommender(include_sensitive=True) as asked:
        assert offered(asked.for_pages(pages[:1]).rows)[0] == "pharmacy"


def test_a_site_with_bland_tags_is_not_offered_if_its_pages_are_sensitive(place):
    rows = [(f"p{n}", url("poems", 9), f"Living with HIV, part {n}", None) for n in range(8)]
    rows += [(f"p{n}", url("yarn", 9), "Wool" if n else "Wool allergy", None) for n in range(8)]
    mined = Mined(place, log(rows))
    for asked, hosts in [(False, {"yarn9.com"}), (True, {"yarn9.com", "poems9.com"})]:
        with mined.recommender(include_sensitive=asked) as recommender:
            sites = offered(recommender.for_pages(TRIP, top_k=1_000).rows, "site")
        assert {site for site in sites if "9" in site} == hosts


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_bland_subtask_is_withheld_with_the_site_behind_it(tmp_path, method):
    rows = [(f"p{n}", url("dodos", 9), f"Living with HIV, part {n}", None) for n in range(30)]
    rows += [(f"p{n}", url("tides"), None, None) for n in range(30)]
    rows += [(f"p{n}", url("poems", 9), "Living with HIV", None) for n in range(6)]
    mined = Mined({"home": tmp_path}, log(rows), method=method)
    for asked in (False, True):
        with mined.recommender(include_sensitive=asked) as recommender:
            answer = recommender.for_pages([url("tides")], top_k=1_000)
            [page] = recommender.for_pages([url("dodos", 9)]).pages
        assert ("dodos" in answer.rows.to_csv() + str(answer.tasks)) == asked
        assert page.outcome == ("used" if asked else "sensitive")
        assert "poems" in offered(answer.rows)  # few of its users are on the withheld site


def test_a_subtask_is_not_withheld_for_a_small_share_of_its_use(tmp_path):
    people = [f"p{n}" for n in range(30)]
    rows = [(user, url("dodos", n), None, None) for user in people for n in (1, 2, 3)]
    rows += [(user, url("dodos", 9), "Living with HIV", None) for user in people[:12]]
    with Mined({"home": tmp_path}, log(rows)).recommender() as recommender:
        rows = recommender.for_pages([url("tides")], top_k=1_000).rows
    assert "dodos" in offered(rows)
    assert "dodos9.com" not in rows.to_csv()


def test_excluded_hosts_are_neither_used_nor_offered(mined):
    with mined.recommender(exclude_hosts=["carhire1.com", "wine1.com"]) as recommender:
        answer = recommender.for_pages([*TRIP, url("wine")])
    assert offered(answer.rows, "site")[0] == "carhire2.com"
    assert answer.pages[2].outcome != "used"


@pytest.mark.parametrize(
    ("pages", "top_k", "message"),
    [(TRIP, 0, "top_k"), (TRIP * 501, 10, "at most 1,000 pages"), ([None], 10, "must be text")],
)
def test_bad_questions_are_refused(recommender, pages, top_k, message):
    with pytest.raises(upt_core.UptError, match=message):
        recommender.for_pages(pages, top_k)


def test_each_user_of_a_log_gets_what_their_pages_alone_would(recommender):
    pages = {"b": TRIP, "a": [url("wine", 9), url("maps")], "c": ["https://unknown.org/"]}
    events = pd.DataFrame([(u, p) for u in pages for p in pages[u]], columns=["user", "url"])
    rows = recommender.for_log(events, top_k=4)
    assert list(rows.user.unique()) == ["a", "b", "c"]
    for user, own in rows.groupby("user"):
        alone = recommender.for_pages(pages[user], top_k=4).rows
        pd.testing.assert_frame_equal(own.drop(columns="user").reset_index(drop=True), alone)


def test_the_latest_burst_counts_most(recommender):
    rows = visits("cook", "flights", "hotels", days_ago=40) + visits("cook", "recipes")
    rows += visits("tourist", "recipes", days_ago=40) + visits("tourist", "flights", "hotels")
    first = recommender.for_log(frame(rows), top_k=1).query("kind == 'subtask'")
    assert dict(zip(first.user, first.label, strict=True)) == {
        "cook": "wine",
        "tourist": "car hire",
    }


def test_a_recommender_in_use_follows_edits_runs_and_erasures(own, store):
    with own.recommender() as recommender:
        curation.label(store, int(own.ids["car hire"]), name="Wheels")
        answer = recommender.for_pages(TRIP)
        assert answer.rows.reason[0].endswith("also looked at Wheels.")
        assert "Wheels" in answer.tasks[0].label

        curation.label(store, int(own.ids["car hire"]), hidden=True)
        answer = recommender.for_pages(TRIP, top_k=1_000)
        assert not re.search("Wheels|car ?hire", answer.rows.to_csv())
        assert not answer.tasks
        curation.undo(store)

        own.add(frame([(f"new{n}", url("carhire", 9), None, None) for n in range(200)]))
        assert offered(recommender.for_pages(TRIP).rows, "site")[0] == "carhire9.com"
        erasure.remove_dump(store, 2)
        assert "carhire9.com" not in offered(recommender.for_pages(TRIP).rows, "site")
        publishing.roll_back(store)
        assert recommender.for_pages(TRIP).run_id == 1

        erasure.forget(store, "gone")
        rows = recommender.for_log(frame(visits("gone", "wine") + visits("here", "wine")))
        assert set(rows.user) == {"here"}


def test_answers_are_the_same_in_any_order_of_rows_and_on_both_databases(mined, recommender, place):
    events = log(*PEOPLE).sample(frac=1, random_state=1)
    other = Mined(place, events[:700])
    other.add(events[700:])
    with other.recommender() as shuffled:
        columns = ["user", "kind", "rank", "label", "score", "reason"]
        found, expected = (each.for_log(events)[columns] for each in (shuffled, recommender))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_threads_may_share_a_recommender(recommender):
    def ask(topic):
        return offered(recommender.for_pages([url(topic, 9)]).rows)

    topics = ["wine", "flights", "kites", "recipes"] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, topics)) == list(map(ask, topics))


def test_the_papers_method_recommends_too(tmp_path):
    with Mined({"home": tmp_path}, method="paper", min_count=20).recommender() as recommender:
        assert (
            offered(recommender.for_pages([url("flights", 9), url("hotels")]).rows)[0] == "car hire"
        )


@pytest.mark.parametrize("topic", ["wine", "untagged"])
def test_a_store_of_too_few_users_offers_nothing_and_says_why(tmp_path, topic):
    events = frame(visits("a", topic) + visits("b", topic))
    with Mined({"home": tmp_path}, events).recommender() as recommender:
        answer = recommender.for_pages([url("wine"), url("maps", 9), "wine"])
        assert answer.rows.empty
        assert "5 users" in answer.note
        assert recommender.for_log(events).empty


def test_titles_and_pages_of_broad_sites_go_by_their_words_as_in_the_run(tmp_path):
    titles = ["Cheap flights to Rome", "Boutique hotels in Lisbon", "Airport car rental deals"]
    others = ["Chocolate cake recipe", "Beginner guitar chords", "How to prune roses"]
    rows = [(f"t{n}", None, title, None) for n in range(30) for title in titles]
    rows += [(f"o{n}", None, others[n % 3], None) for n in range(90)]
    mined = Mined({"home": tmp_path}, frame(rows), sources=["catalog", "words"])
    with mined.recommender() as recommender:
        flight, hotel, car = (page.subtasks for page in recommender.for_pages(titles).pages)
        new = [
            "Nonstop flights from Boston to Dublin",
            "https://en.wikipedia.org/wiki/Luxury_hotels",
        ]
        answer = recommender.for_pages(new)
    assert [page.subtasks for page in answer.pages] == [flight, hotel]
    assert offered(answer.rows)[:1] == car

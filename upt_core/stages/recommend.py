"""Recommendations for some pages, or for each user of a log."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core import progress
from upt_core.curation.edits import Label
from upt_core.errors import InputError
from upt_core.exclusions import Exclusions
from upt_core.files.columns import Mask, as_mask
from upt_core.logs import clean_pages
from upt_core.logs.admission import admitted_events
from upt_core.logs.numbering import distinct_in_order, number
from upt_core.model import NO_TIME, Events, Ints
from upt_core.recommend.advice import ROW_SCHEMA, Adviser, LikelyTask, Names
from upt_core.recommend.blas import one_thread
from upt_core.recommend.histories import PageItems, among, histories, users_of
from upt_core.recommend.model import Model
from upt_core.recommend.scoring import Scorer
from upt_core.recommend.uses import SENSITIVE_SHARE
from upt_core.settings import MIN_USERS, Settings
from upt_core.settings.selection import ExclusionSettings
from upt_core.stages.placing import Placed, Placer
from upt_core.store import Connection, Store, counters, labels, nightly, recommend, runs, user_keys
from upt_core.store.runs import Run
from upt_core.subtasks.incidence import at_most_one
from upt_core.tagging.rules import reads_pages

USER_ROW_SCHEMA = ROW_SCHEMA.insert(0, pa.field("user", pa.string()))
MOST_PAGES, MOST_CHARACTERS, MOST_ITEMS = 1_000, 10_000, 1_000
_ROWS_AT_ONCE = 200_000

Outcome = Literal["used", "no subtask", "sensitive", "not a page"]


@dataclass(frozen=True)
class Page:
    page: str
    outcome: Outcome
    subtasks: list[str]


@dataclass(frozen=True)
class Advice:
    run_id: int
    pages: list[Page]
    tasks: list[LikelyTask]
    rows: pa.Table
    """ROW_SCHEMA."""
    note: str | None
    """Why there is nothing to go on, or nothing to offer."""


def settings_for(run: Run, settings: Settings) -> Settings:
    """Pages are read as the run read them. Its exclusions hold, and so do today's."""
    mined = Settings.stored(run.settings)
    rules = {
        name: (*getattr(mined, name), *getattr(settings, name))
        for name in ExclusionSettings.model_fields
    }
    same = {name: getattr(mined, name) for name in ("method", "sources", "feeds")}
    return settings.model_copy(update=rules | same | {"since": None, "until": None})


def of_withheld_sites(connection: Connection, run: Run, model: Model) -> Mask:
    """The model's subtasks that are sensitive by their sites, however bland their own tags.

    A site may be withheld for what its pages say, which is read only after subtasks are found.
    Use is summed over sites, as it is then. The model has only the most used sites, so a subtask's
    own number of users is the least that its use can be.
    """
    hosts = recommend.hosts(connection, pa.array(model.site_ids)).fill_null("")
    own = recommend.mined_sites(connection, run.set_id, hosts)["subtask_ids"].combine_chunks()
    main = at_most_one(model.site_subtask, len(model.subtask_ids))
    behind = among(own.fill_null([]), model.subtask_ids).maximum(main)
    delicate = (model.site_users * model.site_sensitive) @ behind
    whole = np.maximum(model.site_users @ behind, model.together.diagonal())
    return np.asarray((delicate > 0) & (delicate >= SENSITIVE_SHARE * whole))


def check_top_k(k: int) -> None:
    if not 1 <= k <= MOST_ITEMS:
        raise InputError(f"top_k must be from 1 to {MOST_ITEMS:,}, not {k}.")


class RunRecommender:
    """A run's model, under the user's labels and rules as they stood when this was made."""

    def __init__(self, store: Store, settings: Settings, run: Run) -> None:
        self._store, self.run, self.settings = store, run, settings_for(run, settings)
        self.placer = Placer(store, self.settings, run.set_id)
        self._rules = Exclusions(self.settings)
        with store.read() as connection:
            self.model = model = Model.from_bytes(recommend.read(connection, run.id))
            given = labels.read(connection)["subtask"]
            mined = recommend.subtask_rows(connection, run.set_id, pa.array(model.subtask_ids))
            hosts = recommend.hosts(connection, pa.array(model.site_ids))
            self._sensitive = as_mask(mined["sensitive"]) | of_withheld_sites(
                connection, run, model
            )
            self._tasks = labels.read_tasks(connection, run)[: len(model.task_steps)]
        own = [given.get(id_, Label()) for id_ in model.subtask_ids.tolist()]
        self._labels = [a.label or b for a, b in zip(own, mined["label"].to_pylist(), strict=True)]
        self._shown = np.array([not label.hidden for label in own], bool)
        self._hosts = hosts.fill_null("")
        self._sites_shown = as_mask(pc.and_not(hosts.is_valid(), self._rules.hosts(hosts)))
        by_host = as_mask(self.placer.judge.sensitive_sites(self._hosts))
        self._sensitive_sites = model.site_sensitive | by_host
        self._adviser = cache(self._make_adviser)

    def for_pages(self, texts: Sequence[str], k: int, sensitive: bool) -> Advice:
        """Each text is a URL or a title. All count as just printed."""
        check_top_k(k)
        if len(texts) > MOST_PAGES or any(len(text) > MOST_CHARACTERS for text in texts):
            raise InputError(
                f"Give at most {MOST_PAGES:,} pages, of at most {MOST_CHARACTERS:,} characters."
            )
        adviser, pages = self._adviser(sensitive), clean_pages(texts)
        usable = as_mask(pc.coalesce(pages["url"], pages["title"]).is_valid())
        sites = pages["site"].combine_chunks().dictionary_encode()
        pages = pages.append_column("site_id", sites.indices)
        pages = pages.append_column("document", pa.repeat(False, len(pages)))
        with self._store.read() as connection, one_thread():
            placed = self.placer.place(connection, sites.dictionary, pages.drop_columns("site"))
        placed = self._named(placed, pages["title"], adviser)
        items = self.items(placed, sensitive, ~as_mask(self._rules.pages(pages)))

        one = np.zeros(len(texts), np.int32)
        events = Events(one, np.arange(len(texts)), np.full(len(texts), NO_TIME))
        history = histories(events, items, np.zeros(1, np.int32))
        rows = adviser.rows(history, k)[1]
        held = np.split(items.subtasks.indices, items.subtasks.indptr[1:-1])
        withheld = self._withheld(placed) & (not sensitive)
        told = [
            Page(
                text.encode(errors="replace").decode(),
                _outcome(len(subtasks) > 0, withheld[at], usable[at]),
                [adviser.names.subtasks[each] for each in subtasks],
            )
            for at, (text, subtasks) in enumerate(zip(texts, held, strict=False))
        ]
        unread = pages["title"].null_count < len(pages) and not reads_pages(self.settings)
        note = _note(told, rows, unread)
        return Advice(self.run.id, told, adviser.likely_tasks(history), rows, note)

    def for_logs(self, dumps: Iterable[Any], k: int, sensitive: bool) -> pa.RecordBatchReader:
        """For each user of some files or frames, in text order. Nothing is stored."""
        check_top_k(k)
        with self._store.read() as connection:
            hashed, gone = user_keys.hasher(connection), user_keys.forgotten(connection)
            forgotten = (lambda user: hashed(user) in gone) if gone else None
            log = number(admitted_events(dumps, self.settings, forgotten))
            items = self.items(self.placer.place(connection, log.hosts, log.pages), sensitive)
        order = pc.sort_indices(log.users).to_numpy()
        ranked = distinct_in_order(log.events._replace(user=np.argsort(order)[log.events.user]))
        tables = self.rows([ranked], items, log.users.take(order), k, sensitive)
        batches = (batch for table in tables for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(USER_ROW_SCHEMA, batches)

    def rows(
        self, chunks: Iterable[Events], items: PageItems, names: pa.Array, k: int, sensitive: bool
    ) -> Iterator[pa.Table]:
        """USER_ROW_SCHEMA for each user of the events, in tables of bounded size."""
        adviser, size = self._adviser(sensitive), _ROWS_AT_ONCE // (2 * k)
        with progress.step("Recommending") as advance:
            for events in chunks:
                users = users_of(events)
                for at, batch in enumerate(histories(events, items, users).batches(size)):
                    row, rows = adviser.rows(batch, k)
                    yield rows.add_column(0, "user", names.take(users[at * size + row]))
                    advance(batch.users)

    def items(self, placed: Placed, sensitive: bool, kept: Mask | bool = True) -> PageItems:
        """What may not be offered does not count as evidence either."""
        pages = (~placed.sensitive | sensitive) & kept
        items = self.model.items_of(placed.subtask_ids, placed.site_ids)
        return items.only(pages, self._adviser(sensitive).scorer.subtasks, self._sites(sensitive))

    def _withheld(self, placed: Placed) -> Mask:
        among = np.isin(placed.subtask_ids.flatten(), self.model.subtask_ids[self._sensitive])
        owners: Ints = pc.list_parent_indices(placed.subtask_ids).to_numpy()
        return placed.sensitive | (np.bincount(owners, among, len(placed.sensitive)) > 0)

    def _named(self, placed: Placed, titles: pa.ChunkedArray, adviser: Adviser) -> Placed:
        """A title that is just a subtask's label stands for that subtask."""
        if titles.null_count == len(titles):
            return placed
        names = pc.utf8_lower(pa.array(adviser.names.subtasks, pa.string()))
        named = pc.index_in(pc.utf8_lower(titles), names).combine_chunks()
        own = pa.array(self.model.subtask_ids[:, None].tolist(), placed.subtask_ids.type)
        return placed._replace(subtask_ids=pc.coalesce(own.take(named), placed.subtask_ids))

    def _sites(self, sensitive: bool) -> Mask:
        return self._sites_shown & (~self._sensitive_sites | sensitive)

    def _make_adviser(self, sensitive: bool) -> Adviser:
        tasks, shown = self._tasks, ~as_mask(self._tasks["hidden"])
        delicate = np.append(self._sensitive, False)[self.model.task_steps].any(axis=1)
        named = shown & (tasks["users"].to_numpy() >= MIN_USERS) & (~delicate | sensitive)
        ids, task_names = tasks["task_id"].to_numpy(), tasks["label"].to_pylist()
        subtasks = self._shown & (~self._sensitive | sensitive)
        scorer = Scorer(self.model, subtasks, self._sites(sensitive), shown)
        return Adviser(scorer, Names(self._labels, self._hosts, ids, task_names, named))


class Recommenders:
    """Keeps a recommender in memory until its run, the labels or the settings change."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: dict[bool, tuple[Any, RunRecommender]] = {}

    def current(self, store: Store, settings: Settings, run_id: int | None) -> RunRecommender:
        """Call this and use the result inside one `store.read()`, or the run may be pruned."""
        with store.read() as connection:
            run = runs.get(connection, run_id)
            erasures = counters.current(connection, nightly.ERASURES)
            state = store, settings, run, labels.read(connection), erasures
            published = run_id is None  # a look at another run must not evict that one
            with self._lock:
                if published not in self._held or self._held[published][0] != state:
                    self._held[published] = state, RunRecommender(store, settings, run)
                return self._held[published][1]


def _outcome(used: bool, withheld: bool, usable: bool) -> Outcome:
    return "used" if used else "sensitive" if withheld else "no subtask" if usable else "not a page"


def _note(pages: list[Page], rows: pa.Table, titles_unread: bool) -> str | None:
    if not len(rows):
        return f"There is nothing to recommend: no other subtask or site has {MIN_USERS} users."
    if not any(page.outcome == "used" for page in pages):
        hint = " Titles count only in a run whose sources include words." * titles_unread
        return f"These pages give nothing to go on, so here is what is popular.{hint}"
    return None

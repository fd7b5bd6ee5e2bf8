"""Where pages belong among a run's subtasks, whether the store has seen them or not.

They are tagged by the run's rules and sources, except that no live source is asked.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.files.columns import Mask, as_mask
from upt_core.model import TAG_LISTS, Ints, Log
from upt_core.progress import step
from upt_core.recommend.sampling import Sample
from upt_core.recommend.uses import SENSITIVE_SHARE
from upt_core.recommend.voting import TagVotes
from upt_core.settings import MIN_USERS, Settings
from upt_core.stages.tag_fetch import StoredFiles
from upt_core.store import Connection, Store, loading, recommend, results, tags
from upt_core.tagging import rules
from upt_core.tagging.catalog import open_judge
from upt_core.tagging.catalog.judge import CatalogJudge
from upt_core.tagging.source import ANSWER_SCHEMA
from upt_core.tagging.sources import LIVE, Sources, pending

_PAGES_AT_ONCE = 200_000


class Placed(NamedTuple):
    """A row for each page."""

    subtask_ids: pa.ListArray
    site_ids: Ints
    """-1 if the store does not know the site."""
    sensitive: Mask


class Placer:
    def __init__(self, store: Store, settings: Settings, set_id: int) -> None:
        """`settings` has the set's method and sources."""
        self._store, self._settings, self._set_id = store, settings, set_id
        self.judge = open_judge(settings)

    def place(self, connection: Connection, hosts: pa.Array, pages: pa.Table) -> Placed:
        """`pages` has `site_id` (a place in `hosts`), `url`, `title` and `document`."""
        mined = recommend.mined_sites(connection, self._set_id, hosts)
        of_page = mined.take(pages["site_id"])
        ids = of_page["subtask_ids"].combine_chunks().fill_null([])
        sensitive = as_mask(of_page["sensitive"]) | _tell_too_much(pages, self.judge)

        pages = pages.append_column("id", pa.array(np.arange(len(pages))))
        sites = self._sites(hosts, mined)
        worded = self._words(connection, sites, pages)
        if max(rules.tag_counts(each).max(initial=0) for each in (sites, worded)):
            new = rules.assemble(sites, pages, worded, self.judge).judged()
            rows = np.flatnonzero(new.subject_of_page >= 0)
            subject = new.subject_of_page[rows]
            ids = _replaced(ids, rows, self._votes.subtask_ids(new.subjects).take(subject))
            sensitive[rows] |= as_mask(new.subjects["sensitive"])[subject]
        return Placed(ids, of_page["id"].fill_null(-1).to_numpy(), sensitive)

    def place_stored(self, connection: Connection, site_of_page: Ints) -> Placed:
        """Every stored page as the run placed it. `judged` then reads the words of some."""
        subtasks, subjects = results.load_subtasks(connection, self._set_id, site_of_page)
        subject = pa.array(subtasks.subject_of_page, mask=subtasks.subject_of_page < 0)
        ids = subjects["subtask_ids"].combine_chunks().take(subject).fill_null([])
        return Placed(ids, site_of_page, as_mask(subjects["sensitive"].take(subject)))

    def judged(self, connection: Connection, placed: Placed, wanted: Mask) -> Placed:
        """Mark the sensitive pages among some stored ones, whatever their sites are about."""
        told = _stored_tell_too_much(connection, wanted & ~placed.sensitive, self.judge)
        return placed._replace(sensitive=placed.sensitive | told)

    def _sites(self, hosts: pa.Array, mined: pa.Table) -> pa.Table:
        """The sites as `rules` takes them. Only those that are new to the run have `tags`."""

        def ask(source: str, sites: pa.Table) -> pa.Table:
            return self._sources.ask_sites(source, sites)  # opened only if there is a new site

        sites = pa.table({"id": np.arange(len(hosts)), "host": hosts})
        new = as_mask(mined["sensitive"].is_null())
        local = [name for name in self._settings.sources if name not in LIVE]
        with step("Tagging sites"):
            found = rules.first_answers(sites.filter(new), local, ask)
        about = {name: mined[name] for name in ("role", "sensitive", "source")}
        sites = rules.beside(sites, pa.table({"tags": pa.nulls(len(sites), TAG_LISTS), **about}))
        sites = _replaced(sites, np.flatnonzero(new), found)
        # A set keeps the roles of its tagged sites. That of an untagged one matters only to words.
        untagged = mined["source"].null_count and rules.reads_pages(self._settings)
        tagged_now = found["source"].null_count < len(found)
        return rules.with_roles(sites, self.judge) if untagged or tagged_now else sites

    def _words(self, connection: Connection, sites: pa.Table, pages: pa.Table) -> pa.Table:
        """The pages that go by their own words, with the answer that is stored or a new one."""
        asked = rules.need_words(sites, pages, self._settings) & rules.reads_pages(self._settings)
        pages = pages.filter(asked)
        if not len(pages):
            return rules.beside(pages, pending(0))
        known = recommend.page_answers(connection, rules.WORDS, loading.page_keys(pages))
        known = known.select(ANSWER_SCHEMA.names).cast(ANSWER_SCHEMA)
        rows = np.flatnonzero(known["sensitive"].is_null())
        texts = pages.append_column("site", sites["host"].take(pages["site_id"])).take(rows)
        with step("Tagging pages"):
            return rules.beside(pages, _replaced(known, rows, self._sources.ask_pages(texts)))

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._settings, files=StoredFiles(self._store))

    @cached_property
    def _votes(self) -> TagVotes:
        with self._store.read() as connection:
            owners = recommend.subtask_of_tag(connection, self._set_id)
        return TagVotes(owners, paper=self._settings.method == "paper")


def sensitive_subjects(
    connection: Connection, settings: Settings, log: Log, subject_of_page: Ints, subjects: pa.Table
) -> Mask:
    """Those of a set that are marked, and the sites whose pages give them away.

    A site may have a bland name and bland tags, so a sample of its use is read. The catalog knows
    its own sites, and one with too few users is never offered.
    """
    marked = as_mask(subjects["sensitive"])
    doubtful = as_mask(subjects["site_id"].is_valid()) & ~marked
    doubtful &= subjects["users"].to_numpy() >= MIN_USERS
    doubtful &= as_mask(pc.not_equal(subjects["source"], "catalog"))
    if not doubtful.any():
        return marked
    sample, wanted = Sample(log), np.append(doubtful, False)[subject_of_page]
    for events in log.scan():
        sample.add(events._replace(page=np.where(wanted[events.page], events.page, -1)))
    uses = np.bincount(sample.pages, minlength=len(wanted))
    told = _stored_tell_too_much(connection, uses > 0, open_judge(settings))
    delicate, whole = (
        np.bincount(subject_of_page[wanted], each[wanted], len(marked))
        for each in (uses * told, uses)
    )
    return marked | ((delicate > 0) & (delicate >= SENSITIVE_SHARE * whole))


def _stored_tell_too_much(connection: Connection, wanted: Mask, judge: CatalogJudge) -> Mask:
    told, ids = np.zeros(len(wanted), bool), np.flatnonzero(wanted)
    for start in range(0, len(ids), _PAGES_AT_ONCE):
        texts = tags.read_page_texts(connection, pa.array(ids[start : start + _PAGES_AT_ONCE]))
        told[texts["id"].to_numpy()] = _tell_too_much(texts, judge)
    return told


def _tell_too_much(pages: pa.Table, judge: CatalogJudge) -> Mask:
    paths = pc.replace_substring_regex(pages["url"], r"^[^/]*//[^/]*", "")
    texts = pc.binary_join_element_wise(paths, pages["title"], " ... ", null_handling="replace")
    return judge.sensitive_texts(texts.combine_chunks())


def _replaced(
    old: pa.Table | pa.Array, rows: Ints, new: pa.Table | pa.Array
) -> pa.Table | pa.Array:
    order = np.arange(len(old))
    order[rows] = len(old) + np.arange(len(rows))
    joined = pa.concat_tables if isinstance(old, pa.Table) else pa.concat_arrays
    return joined([old, new]).take(order)

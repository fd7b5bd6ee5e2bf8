"""Which source wins, and which pages are tagged by their own words.

A run in memory and a run on a store both decide by these functions. They differ only in where
an answer comes from.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from upt_core.files.columns import Mask, as_mask, matches
from upt_core.model import SUBJECT_SCHEMA, TAG_LISTS, Ints, Tagging
from upt_core.settings import Settings
from upt_core.tagging.settling import settle
from upt_core.tagging.source import ANSWER_SCHEMA, BROAD, INFRASTRUCTURE, PORTAL, Judge
from upt_core.threads import both

WORDS = "words"
"""The source that reads pages. What it says of a whole site is a guess from the host's name."""

_CHOSEN = ANSWER_SCHEMA.set(0, pa.field("tags", TAG_LISTS)).append(pa.field("source", pa.string()))

Ask = Callable[[str, pa.Table], pa.Table]
"""A source's name and some subjects in, its answers out."""


def tag_counts(answers: pa.Table) -> Ints:
    """The number of tags in each answer: 0 for a miss, and -1 if it is pending."""
    counts: Ints = pc.list_value_length(answers["tags"]).fill_null(-1).to_numpy()
    return counts


def first_answers(sites: pa.Table, sources: Sequence[str], ask: Ask) -> pa.Table:
    """The sites, each with the answer and the name of the first source that has tags for it.

    A source is asked only about what those before it left. A pending one is passed over.
    """
    parts: list[pa.Table] = []
    chosen = np.full(sites.num_rows, -1)
    for source in sources:
        rows = np.flatnonzero(chosen < 0)
        if not len(rows):
            break
        answers = ask(source, sites if len(rows) == len(sites) else sites.take(rows))
        hits = np.flatnonzero(tag_counts(answers) > 0)
        chosen[rows[hits]] = hits + sum(map(len, parts))
        parts.append(answers.append_column("source", pa.repeat(source, len(rows))).cast(_CHOSEN))
    every = pa.concat_tables(parts) if parts else _CHOSEN.empty_table()
    found = every.take(pa.array(chosen, mask=chosen < 0))
    return beside(sites, _with(found, "sensitive", found["sensitive"].fill_null(False)))


def most_used_first(sites: pa.Table, site_ids: pa.Array, uses: pa.Array) -> Ints:
    """The order in which a budget is spent on the sites, given how often each id was used."""
    used = pc.take(uses, pc.index_in(sites["id"], site_ids)).fill_null(0)
    keys = [("uses", "descending"), ("host", "ascending")]
    order: Ints = pc.sort_indices(pa.table({"uses": used, "host": sites["host"]}), keys).to_numpy()
    return order


def with_roles(sites: pa.Table, judge: Judge) -> pa.Table:
    """A portal is a portal whoever tagged it."""
    roles = pc.coalesce(judge.roles(sites["host"].combine_chunks()), sites["role"])
    return _with(sites, "role", roles)


def reads_pages(settings: Settings) -> bool:
    return WORDS in settings.sources


def need_words(sites: pa.Table, pages: pa.Table, settings: Settings) -> Mask:
    """Which of the pages (site_id, document) are put to WORDS, given their sites `with_roles`."""
    by_site = np.zeros(sites.num_rows, bool)
    if settings.method != "paper":
        role, source = sites["role"].fill_null(""), sites["source"].fill_null(WORDS)
        unknown = pc.and_(pc.equal(source, WORDS), pc.not_equal(role, INFRASTRUCTURE))
        by_site = pc.or_(pc.is_in(role, pa.array([BROAD, PORTAL])), unknown).to_numpy()
    needed: Mask = _by_site(sites, by_site, pages["site_id"], True)
    return needed & ~as_mask(pages["document"])


def have_words(pages: pa.Table) -> Mask:
    """Which pages say more than their site's name does: those with a title or a path."""
    return matches(pages["url"], r"^(?:[^/]*//)?[^/]+/[^/]") | as_mask(pages["title"].is_valid())


@dataclass(frozen=True)
class Unjudged:
    """Tags that may be mined. What comes of them may be shown only with the `verdict`."""

    tagging: Tagging
    """As yet, a subject is sensitive only if its source said so."""
    verdict: Callable[[], Mask]
    """Works out which subjects are sensitive, by all that is known of them."""

    def judged(self) -> Tagging:
        subjects = _with(self.tagging.subjects, "sensitive", pa.array(self.verdict()))
        return replace(self.tagging, subjects=subjects)


def assemble(sites: pa.Table, pages: pa.Table, worded: pa.Table, judge: Judge) -> Unjudged:
    """Put together the sites `with_roles`, all pages (id, site_id), and the `worded` ones.

    Those are pages (id, site_id, url, title) beside the answer that WORDS gave each.
    """
    worded = settle(worded.filter(tag_counts(worded) > 0), pages["site_id"].null_count)
    url, title = (worded[name].fill_null("") for name in ("url", "title"))
    of_pages = pa.table(
        {
            "name": pc.binary_join_element_wise(url, title, "\n"),
            "page": worded["id"],
            "tags": worded["tags"].cast(TAG_LISTS),
            "source": pa.repeat(WORDS, worded.num_rows),
            "role": worded["role"],
            "sensitive": worded["sensitive"],
        }
    )
    of_sites = sites.rename_columns({"host": "name", "id": "site"})
    subjects = pa.concat_tables([of_sites, of_pages], promote_options="default")
    subjects = subjects.select(SUBJECT_SCHEMA.names).cast(SUBJECT_SCHEMA)
    subjects = (subjects if len(worded) else subjects[: len(sites)]).combine_chunks()
    order = np.flatnonzero(tag_counts(subjects) > 0)
    order = order[pc.sort_indices(subjects["name"].take(order)).to_numpy()]
    row = np.full(len(subjects), -1, np.int32)
    row[order] = np.arange(len(order))

    page_ids = pages["id"].to_numpy()
    subject_of_page = np.full(page_ids.max(initial=-1) + 1, -1, np.int32)
    subject_of_page[page_ids] = _by_site(sites, row, pages["site_id"], -1)
    subject_of_page[worded["id"].to_numpy()] = row[len(sites) :]

    def verdict() -> Mask:
        hosts = sites["host"].combine_chunks()
        marked, by_host = both(
            lambda: _sensitive(subjects, judge), lambda: judge.sensitive_sites(hosts)
        )
        marked[: len(sites)] |= as_mask(by_host)
        marked[len(sites) :] |= _by_site(sites, marked, worded["site_id"], False)
        return np.asarray(marked[order])

    return Unjudged(Tagging(subjects.take(order), subject_of_page), verdict)


def beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table(left.columns + right.columns, left.column_names + right.column_names)


def _with(table: pa.Table, name: str, column: pa.Array) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)


def _by_site(
    sites: pa.Table, values: NDArray[Any], site_ids: pa.ChunkedArray, otherwise: int
) -> NDArray[Any]:
    """For each id, its site's value; `otherwise` if it is null or not among the sites."""
    known, wanted = sites["id"].to_numpy(), site_ids.fill_null(-1).to_numpy()
    table = np.full(max(known.max(initial=0), wanted.max(initial=0)) + 2, otherwise, values.dtype)
    table[known] = values[: len(known)]
    found: NDArray[Any] = table[wanted]
    return found


def _sensitive(answers: pa.Table, judge: Judge) -> Mask:
    """The source said so, or one of the tags does."""
    lists = answers["tags"].combine_chunks()
    tags = lists.flatten()
    numbers, touchy = tags.indices.to_numpy(), np.zeros(len(tags.dictionary), bool)
    touchy[numbers] = True  # only those in use are judged
    touchy[touchy.copy()] = as_mask(judge.sensitive_tags(tags.dictionary.filter(touchy)))
    ends = np.cumsum(tag_counts(answers).clip(0))
    flags = as_mask(answers["sensitive"]).copy()
    flags[np.searchsorted(ends, np.flatnonzero(touchy.take(numbers)), "right")] = True
    return flags

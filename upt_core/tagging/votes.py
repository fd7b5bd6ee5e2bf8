"""From the tags that people gave a site to its top ten."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.files.characters import tidy_all
from upt_core.files.columns import Mask
from upt_core.model import Ints
from upt_core.sites import sites_of
from upt_core.tagging.lookup import nearest
from upt_core.tagging.source import MAX_TAGS, answers

MAX_TAG_LENGTH = 255

_WORDS = pa.dictionary(pa.int32(), pa.string())

VOTE_SCHEMA = pa.schema(
    [
        ("site", _WORDS),
        ("tag", _WORDS),
        # Both add up over the rows of one site and tag, so a file can be counted in pieces.
        ("people", pa.int64()),
        ("uses", pa.int64()),
        ("position", pa.int64()),  # where in its file the row came
    ]
)


def clean_tags(tags: pa.Array) -> pa.Array:
    """Lower case and on one line. Null for what is no tag."""
    plain = pc.utf8_lower(tidy_all(tags))
    return pc.if_else(pc.less_equal(pc.utf8_length(plain), MAX_TAG_LENGTH), plain, None)


def votes_of(
    urls: pa.Array, tags: pa.ListArray, position: int, **columns: Any
) -> tuple[pa.Table, Mask]:
    """A vote for each tag of each row, numbered from `position`, and which rows gave any.

    Further columns are `people` (else 1), `rank` (else the position) and `person`.
    """
    rows = pc.list_parent_indices(tags).to_numpy()
    site, sites = _encoded(urls, sites_of)
    tag, names = _encoded(tags.flatten(), clean_tags)
    kept = np.flatnonzero((site[rows] >= 0) & (tag >= 0))
    rows, ones = rows[kept], np.ones(len(kept), np.int64)
    more = {name: pc.take(column, rows) for name, column in columns.items()}
    votes = {
        "site": pa.DictionaryArray.from_arrays(site[rows], sites),
        "tag": pa.DictionaryArray.from_arrays(tag[kept], names),
        "people": more.pop("people", ones),
        "uses": ones,
        "position": more.pop("rank", position + kept),
    }
    return pa.table(votes | more), np.bincount(rows, minlength=len(urls)) > 0


def _encoded(texts: pa.Array, clean: Callable[[pa.Array], pa.Array]) -> tuple[Ints, pa.Array]:
    """Each text's row among the distinct cleaned texts, or -1. A text is cleaned only once."""
    raw = texts.dictionary_encode()
    cleaned = clean(raw.dictionary).dictionary_encode()
    return cleaned.indices.take(raw.indices).fill_null(-1).to_numpy(), cleaned.dictionary


def by_person(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Where votes name a `person`, that person counts once for each site and tag."""
    held = []
    for votes in batches:
        if "person" in votes.column_names:
            held.append(_once_each(votes))
        else:
            yield votes
    if held:
        yield _once_each(pa.concat_tables(held).unify_dictionaries()).drop_columns("person")


def _once_each(votes: pa.Table) -> pa.Table:
    folds = {"people": "max", "uses": "sum", "position": "min"}
    folded = votes.group_by(["site", "tag", "person"]).aggregate(list(folds.items()))
    return folded.rename_columns({f"{name}_{fold}": name for name, fold in folds.items()})


def only_for(sites: pa.Array, votes: pa.Table) -> pa.Table:
    """At least the votes for those sites. Where they are few, nothing is held of the others."""
    own = votes["site"].combine_chunks()
    wanted = pc.is_in(own.dictionary, sites.filter(pc.is_in(sites, own.dictionary)))
    if wanted.true_count * 2 > len(wanted):
        return votes
    kept = votes.filter(wanted.take(own.indices))
    for at, name in enumerate(["site", "tag"]):
        kept = kept.set_column(at, name, kept[name].cast(pa.string()).dictionary_encode())
    return kept


class VotedTags:
    """The source `files`: each site's ten tags that most people gave it.

    Ties go to the tag used most often, then to the one listed first for that site in any file,
    then by text. So the order of the files does not matter.
    """

    def __init__(self, files: Sequence[pa.Table], version: str = "") -> None:
        self.version = version
        votes = pa.concat_tables([VOTE_SCHEMA.empty_table(), *files])
        sites, tags = (votes[name].combine_chunks() for name in ("site", "tag"))
        site, tag = sites.indices.to_numpy(), tags.indices.to_numpy()
        place = votes["position"].to_numpy().copy()
        start = 0
        for file in files:
            rows = slice(start, start := start + file.num_rows)
            first = np.full(len(sites.dictionary), np.iinfo(np.int64).max)
            np.minimum.at(first, site[rows], place[rows])
            place[rows] -= first[site[rows]]

        by_text = pc.array_sort_indices(tags.dictionary).to_numpy()
        text_rank = np.empty(len(by_text), np.int32)
        text_rank[by_text] = np.arange(len(by_text))
        tag = text_rank.take(tag)
        order = _sorted_by(site, tag)
        site, tag = site.take(order), tag.take(order)
        keys = [-votes[name].to_numpy().take(order) for name in ("people", "uses")]
        keys.append(place.take(order))
        is_first = (np.diff(site, prepend=-1) != 0) | (np.diff(tag, prepend=-1) != 0)
        if not is_first.all():
            starts, folds = np.flatnonzero(is_first), (np.add, np.add, np.minimum)
            site, tag = site.take(starts), tag.take(starts)
            keys = [fold.reduceat(key, starts) for fold, key in zip(folds, keys, strict=True)]
        best = tag.take(_sorted_by(site, *keys))

        counts = np.bincount(site, minlength=len(sites.dictionary))
        kept = np.ones(len(best), bool)
        kept[MAX_TAGS:] = site[MAX_TAGS:] != site[:-MAX_TAGS]
        names = pa.DictionaryArray.from_arrays(best[kept], tags.dictionary.take(by_text))
        lengths = np.r_[0, counts[counts > 0].clip(max=MAX_TAGS), 0]  # the last list is a miss
        self._sites = sites.dictionary.filter(counts > 0)
        self._tags = pa.ListArray.from_arrays(np.cumsum(lengths, dtype=np.int32), names)

    def tag_sites(self, hosts: pa.Array) -> pa.Table:
        return answers(self._tags.take(nearest(hosts, self._sites).fill_null(len(self._sites))))


def _sorted_by(*keys: Ints) -> Ints:
    """The stable order by the first key, then the next. Packed, one sort does the work of four."""
    packed, span = np.zeros(len(keys[0]), np.int64), 1
    for key in keys if len(packed) else ():
        least, most = int(key.min()), int(key.max())
        if (span := span * (most - least + 1)) >= 2**63:
            return np.lexsort(keys[::-1])
        if least < most:
            packed *= most - least + 1
            packed += key - least
    return np.argsort(packed, kind="stable")

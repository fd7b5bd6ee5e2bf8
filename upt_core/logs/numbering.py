"""Events as integers: each distinct user, site and page once, and events that point at them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.logs.schema import EVENT_SCHEMA
from upt_core.model import NO_TIME, Events, Ints
from upt_core.threads import both

_PART_BYTES = 64_000_000


@dataclass(frozen=True)
class Numbered:
    users: pa.Array
    hosts: pa.Array
    pages: pa.Table
    """`site_id` (a place in `hosts`, or null), `url`, `title` and `document`."""
    events: Events
    """In the order read, with any repeats."""


def parts(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Batches gathered into tables: large, so that few pages recur, but of bounded size."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(each.nbytes for each in held) >= _PART_BYTES:
            yield pa.Table.from_batches(held, EVENT_SCHEMA)
            held = []
    if held:
        yield pa.Table.from_batches(held, EVENT_SCHEMA)


def number(events: pa.Table) -> Numbered:
    (url, urls), ((user, users), (title, titles)) = both(
        lambda: _encode(events["url"]), lambda: (_encode(events["user"]), _encode(events["title"]))
    )
    pairs, sites = both(
        lambda: _encode(pa.chunked_array([url.astype(np.int64) * len(titles) + title])),
        lambda: events["site"].take(_examples(url, len(urls))).combine_chunks().dictionary_encode(),
    )
    page, distinct = pairs
    example = _examples(page, len(distinct))
    document = np.zeros(len(distinct), bool)
    document[page[events["document"].to_numpy()]] = True
    pages = {
        "site_id": sites.indices.take(url[example]),
        "url": urls.take(url[example]),
        "title": titles.take(title[example]),
        "document": document,
    }
    time = microseconds(events["time"])
    return Numbered(users, sites.dictionary, pa.table(pages), Events(user, page, time))


def _examples(numbers: Ints, count: int) -> Ints:
    """For each number, a row that has it."""
    rows = np.empty(count, np.int64)
    rows[numbers] = np.arange(len(numbers))
    return rows


def microseconds(times: pa.Array) -> Ints:
    return np.asarray(times.cast(pa.int64()).fill_null(NO_TIME))


def distinct_in_order(events: Events) -> Events:
    """Each event once, sorted by user, time and page."""
    # Two sorts of single integers take a third of the time of one sort by three keys.
    n_pages = int(events.page.max(initial=0)) + 1
    times, time = np.unique(events.time, return_inverse=True)
    visits, visit = np.unique(time * n_pages + events.page, return_inverse=True)
    keys = np.sort(events.user * np.int64(len(visits)) + visit)
    user, visit = np.divmod(keys[np.diff(keys, prepend=-1) != 0], len(visits))
    time, page = np.divmod(visits[visit], n_pages)
    return Events(user.astype(events.user.dtype), page.astype(events.page.dtype), times[time])


def _encode(values: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    encoded = pc.dictionary_encode(values, null_encoding="encode")
    if not encoded.num_chunks:
        return np.empty(0, np.int32), pa.array([], values.type)
    # The chunks share one numbering, and the last one's dictionary holds every value.
    return np.concatenate([c.indices for c in encoded.chunks]), encoded.chunks[-1].dictionary

"""Logs that are tables: plain ones, PaperCut's, and the paper's Table I."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.errors import InputError
from upt_core.files import limits
from upt_core.files.columns import Mask, as_mask, matches, spelt_out_bytes, substitute, trimmed
from upt_core.files.layout import UNNAMED, Layout, Rows, header_key
from upt_core.files.text import BATCH_ROWS
from upt_core.logs.entries import Entries
from upt_core.logs.schema import Tally
from upt_core.logs.sieve import EMPTY_ROW, count_skipped
from upt_core.logs.times import Clock
from upt_core.settings.logs import LogSettings

_SEQUENCES = ("url sequence", "url sequences", "urls")
_JOB_NAMES = ("document name", "document", "doc name", "job name", "document title", "print job")
_HEADERS = {
    "user": (
        *("user", "user id", "user name", "uid", "login", "account", "account name", "cs-username"),
        *("panelist id", "visitor id", "person", "employee", "employee id", "owner", "printed by"),
        *("benutzer", "benutzername", "utilisateur", "usuario", "utente"),
    ),
    "url": (
        *("url", "page url", "full url", "request url", "uri", "link", "href", "web address"),
        *_SEQUENCES,
        *("website", "site", "domain"),
    ),
    "title": ("title", "page title", *_JOB_NAMES, "titel", "titre", "título", "titolo"),
    "time": (
        *("time", "timestamp", "date time", "date and time", "ts", "time utc", "timestamp utc"),
        *("event time", "visit time", "print time", "printed at", "visited at", "created at"),
        *("time created", "used at", "epoch", "zeit", "uhrzeit", "heure", "hora"),
    ),
    "date": ("date", "visit date", "print date", "event date", "datum", "fecha"),
    "printer": ("printer", "printer name"),
}
_BETWEEN_URLS = r"\s*(?:->|→)\s*|[,;|]?\s+|[,;|]+$|[,;|]((?i:https?://|www\.))"
_SEVERAL_URLS = r"^https?://[^?#]*[,;|\s]https?://"
_COMPARED = 100
_LEFT_OUT = "-"

Reader = Callable[[Layout, list[str]], Iterator[Rows]]
"""Reads the table from its start, and adds to the notes."""


def read_plain(name: str, read: Reader, settings: LogSettings, tally: Tally) -> Iterator[Entries]:
    chosen = {
        column.strip().lower(): header.strip()
        for column, _, header in (pair.partition("=") for pair in settings.column)
    }
    layout = _layout(chosen, settings)
    clock = Clock(name, settings, lambda: ((_times(r), r.lines) for r in read(layout, [])))
    for rows in _one_url_a_row(name, read(layout, tally.notes)):
        absent = [c for c in chosen if c not in rows.headers and chosen[c] != _LEFT_OUT]
        if absent and len(rows.lines):
            raise InputError(f'{name}: no column is headed "{chosen[absent[0]]}". Check --column.')
        tally.read += len(rows.lines) + len(rows.bad) + rows.empty
        tally.rejects += rows.bad
        count_skipped(tally, EMPTY_ROW, rows.empty)

        printed = tally.format == "papercut" or _is_headed(rows, "title", _JOB_NAMES)
        if printed and tally.format == "csv" and "printer" in rows.headers:
            tally.format = "papercut"
        columns, written = rows.columns, _times(rows)
        time, bad_time = clock.read(written, rows.lines)
        if rows.unfinished and _ends_within_a_time(written, bad_time):
            raise limits.cut_short(name, int(rows.lines[-1]))
        user = columns["user"] if "user" in rows.headers else pa.repeat(settings.user, len(time))
        yield Entries(
            rows.lines,
            user.cast(pa.string()),
            time,
            columns["url"].cast(pa.string()),
            columns["title"].cast(pa.string()),
            bad_time,
            printed or "printer" in rows.headers or "url" not in rows.headers,
        )


def _layout(chosen: dict[str, str], settings: LogSettings) -> Layout:
    taken = set(map(header_key, chosen.values()))
    columns = {
        column: [chosen[column]]
        if column in chosen
        else [header for header in headers if header_key(header) not in taken]
        for column, headers in _HEADERS.items()
    }
    columns |= {column: [] for column in chosen if chosen[column] == _LEFT_OUT}
    chosen = {column: header for column, header in chosen.items() if header != _LEFT_OUT}
    headerless = []
    if chosen and all(at.isdecimal() and 0 < int(at) <= limits.COLUMNS for at in chosen.values()):
        positions = {int(at): column for column, at in chosen.items()}
        headerless = [positions.get(at + 1, UNNAMED) for at in range(max(positions))]
        columns = {column: [] for column in columns}
    return Layout(
        columns,
        required=[("url", "title")] if settings.user else ["user", ("url", "title")],
        headerless=headerless,
        open_ended=_SEQUENCES,
        keep_times=True,
        advice="A log needs a header with user, and url or title. Name other headers as in "
        "--column user=Badge, or positions as in --column user=1. "
        "If it is not a table, pass --log-format.",
    )


def _times(rows: Rows) -> pa.Array:
    """The time column, joined to the date column where it holds only the time of day."""
    time, date = rows.columns["time"], rows.columns["date"]
    if "time" not in rows.headers:
        return date
    if "date" not in rows.headers or time.type != pa.string():
        return time
    day = substitute(date.cast(pa.string()), r"[ T]00:00:00(?:\.0+)?Z?$", "")
    joined = pc.binary_join_element_wise(day, time, " ")
    return pc.coalesce(pc.if_else(matches(time, r"^\d\d?:\d\d"), joined, time), time, day)


def _ends_within_a_time(written: pa.Array, bad: Mask) -> bool:
    """The start of a time may pass for one, so it is held against the spelling of those above."""
    spellings = pc.replace_substring_regex(written[-_COMPARED:].fill_null(""), r"\d", "0")
    *above, last = spellings.to_pylist() or [""]
    begun = len(above) > 1 and all(each != last and each.startswith(last) for each in above)
    return last.startswith("0") and (begun or (bool(bad[-1]) and len(last) < 19))


def _one_url_a_row(name: str, stretches: Iterable[Rows]) -> Iterator[Rows]:
    """In Table I a cell may list several URLs, and a user is named only beside the first."""
    last_user = pa.nulls(1, pa.string())
    for rows in stretches:
        if not len(rows.lines) or not _is_headed(rows, "url", _SEQUENCES):
            _refuse_lists(name, rows)
            yield rows
            continue
        users = pa.concat_arrays([last_user, rows.columns["user"].cast(pa.string())])
        named_at = np.maximum.accumulate(np.arange(len(users)) * as_mask(users.is_valid()))[1:]
        last_user = users.take(named_at[-1:])
        spaced = substitute(rows.columns["url"].cast(pa.string()), _BETWEEN_URLS, r" \1")
        lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(spaced.fill_null("")))
        origins = np.asarray(pc.list_parent_indices(lists))
        for start in range(0, len(origins), BATCH_ROWS):
            origin = origins[start : start + BATCH_ROWS]
            taken = {column: (rows.columns[column], origin) for column in _HEADERS}
            taken["user"] = users, named_at[origin]
            taken["url"] = lists.values, np.arange(start, start + len(origin))
            if sum(spelt_out_bytes(*each) for each in taken.values()) > limits.BATCH_BYTES:
                what = "the cells beside a list of URLs are too long to repeat for each"
                raise limits.past_limit(name, int(rows.lines[origin[0]]), what)
            columns = {column: values.take(at) for column, (values, at) in taken.items()}
            columns["url"] = trimmed(columns["url"])
            yield replace(rows, columns=pa.record_batch(columns), lines=rows.lines[origin])
            rows = replace(rows, bad=[], empty=0)  # they are counted once


def _refuse_lists(name: str, rows: Rows) -> None:
    """Each list would pass for one long URL. A real URL seldom looks so, hence the share."""
    listed = matches(rows.columns["url"][:_COMPARED].cast(pa.string()), _SEVERAL_URLS)
    if listed.sum() > max(len(listed) / 4, 1):
        raise InputError(
            f"{name}, line {rows.lines[listed.argmax()]}: the cell lists several URLs. "
            'Head the column "URLs", or give each URL a row.'
        )


def _is_headed(rows: Rows, column: str, headers: Iterable[str]) -> bool:
    return header_key(rows.headers.get(column, "")) in map(header_key, headers)

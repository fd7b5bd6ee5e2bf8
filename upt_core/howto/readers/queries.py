"""Queries: one to a line, `id<TAB>query`, or a table with a query column."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from upt_core.errors import InputError
from upt_core.files import File
from upt_core.files.columns import change_where, matches
from upt_core.files.layout import HEADER_SEARCH_ROWS, header_key
from upt_core.files.tables import Layout, read_table, table_format
from upt_core.files.text import read_lines, read_start
from upt_core.howto.readers.guides import is_article
from upt_core.howto.readers.rows import refuse_bad

logger = logging.getLogger(__name__)

QUERY_HEADERS = (
    *("query", "queries", "top queries", "search query", "search term", "search terms", "search"),
    *("query text", "keyword", "keywords", "term", "q"),
)
_LAYOUT = Layout(
    {
        "query": QUERY_HEADERS,
        "count": (
            *("count", "searches", "search volume", "volume", "frequency", "impressions"),
            *("total unique searches", "avg monthly searches", "event count", "hits", "clicks"),
        ),
    },
    required=["query"],
    open_ended=QUERY_HEADERS,
    advice='Head the column "query", or give one query to a line.',
)
_MARKS = ",;|\t"
_TITLE_LINES = 3
_NO_TITLE = re.compile(r'"*$|"?(?:# |```|sep=.)')
_EXPONENT = r"^\d(?:\.\d+)?[eE]\+?0?\d$"
_NUMBERED = re.compile(r"[\w.-]*\d[\w.-]*\t[^\t]*[^\W\d]")
_COUNTED = re.compile(r"[^\t]+\t\d[\d,. ]*$")
_WHOLE = r"^(?:\d{1,12}(?:[.,]0{1,2})?|\d{1,3}(?:[,. '’\x{a0}\x{202f}]\d{3}){1,3}(?:[.,]00?)?)$"


def may_hold_queries(file: File) -> bool:
    """Search Console exports other reports beside its Queries.csv. A folder may have a README."""
    others = ("Pages", "Countries", "Devices", "Dates", "Chart", "Filters", "Search appearance")
    is_report = PurePath(file.name).name in [f"{report}.csv" for report in others]
    return not (is_report or is_article(file))


def read_queries(file: File, encoding: str | None = None) -> Iterator[pa.Table]:
    """Batches of `text` and `count`. A query may come more than once."""
    lines = []
    if table_format(file, encoding) == "csv":
        lines = [line.strip() for line in read_start(file, encoding).split("\n")]
    sample = list(filter(None, lines))[:HEADER_SEARCH_ROWS]
    if not sample or _is_table(sample) or _is_titled_column(file, lines[:HEADER_SEARCH_ROWS]):
        for rows in read_table(file, _LAYOUT, encoding=encoding):
            refuse_bad(file, rows)
            yield _batch(file, rows.columns["query"], rows.columns["count"], rows.lines.tolist())
        return
    numbered = 2 * sum(map(bool, map(_NUMBERED.match, sample))) > len(sample)
    counted = not numbered and 2 * sum(map(bool, map(_COUNTED.match, sample))) > len(sample)
    for block in read_lines(file, encoding):
        texts, counts = (
            pc.utf8_trim_whitespace(block.texts),
            pa.nulls(len(block.texts), pa.string()),
        )
        if numbered:
            texts = pc.replace_substring_regex(texts, r"^[^\t]*\t([^\t]*).*$", r"\1")
        if counted:
            cells = pc.extract_regex(texts, r"^(?P<query>[^\t]*)\t(?P<count>.*)$")
            counts = pc.struct_field(cells, "count")
            texts = pc.coalesce(pc.struct_field(cells, "query"), texts)
        yield _batch(file, texts, counts, range(block.first, block.first + len(texts)))


def _is_table(lines: list[str]) -> bool:
    """A line that says "search" is a header only at the top, or if it heads several columns."""
    queries, counts = ({*map(header_key, headers)} for headers in _LAYOUT.columns.values())
    for at, line in enumerate(lines):
        cells = {*map(header_key, re.split(f"[{_MARKS}]", line))}
        if not cells & queries:
            continue
        below = lines[at + 1 :]
        parted = max(sum(mark in row for row in below) * (mark in line) for mark in _MARKS)
        if cells & counts and (parted or not below):
            return True
        is_row = _NUMBERED.match(line) or _COUNTED.match(line)
        if not is_row and (at == 0 or 2 * parted > len(below)):
            return True
    # Columns under headers that we do not know must not be read as one long query.
    return len(lines) > 2 and any(all(mark in line for line in lines) for mark in ",;|")


def _is_titled_column(file: File, lines: list[str]) -> bool:
    """A lone "query" is a header below comments, or a short title with the only gap after it."""
    keys = [header_key(line) for line in lines]
    if "query" not in keys:
        return False
    at = keys.index("query")
    if not (title := [line for line in lines[:at] if not _NO_TITLE.match(line)]):
        return True
    spaced = "\n\n" in "\n".join(lines[at:]).strip()
    if lines[at - 1].strip('"') or len(title) > _TITLE_LINES or spaced:
        return False
    logger.warning("%s, line %d: took this for the header, below a title.", file.name, at + 1)
    return True


def _batch(file: File, texts: pa.Array, cells: pa.Array, lines: Sequence[int]) -> pa.Table:
    """Counts are whole, so the mark in 1,234 or 1.234 can only part thousands."""
    cells = change_where(cells, matches(cells, _EXPONENT), _in_full)
    wrong = pc.index(pc.match_substring_regex(cells, _WHOLE), False).as_py()
    if wrong >= 0:
        raise InputError(
            f'{file.name}, line {lines[wrong]}: the count "{cells[wrong].as_py()[:20]}" is not a '
            "whole number. Write it in full, such as 1500."
        )
    digits = pc.replace_substring_regex(cells, r"[.,]0{1,2}$|\D", "")
    return pa.table({"text": texts, "count": digits.cast(pa.int64()).fill_null(1)}).drop_null()


def _in_full(numbers: pa.Array) -> pa.Array:
    return pc.round(numbers.cast(pa.float64())).cast(pa.int64()).cast(pa.string())

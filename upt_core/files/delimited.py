"""Comma-, semicolon-, tab- and bar-separated text.

Arrow parses every line that is a whole, regular row. The rest (line breaks in cells, stray quotes,
wrong widths) are taken one at a time, so one bad row never swallows or renumbers its neighbours.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.csv

from upt_core.errors import InputError
from upt_core.files import limits
from upt_core.files.columns import matches
from upt_core.files.layout import HEADER_SEARCH_ROWS, Layout, Rows, header_key
from upt_core.files.text import Lines

_SEPARATORS = ",\t;|"
_JSON_KEY = re.compile(r'[\s\[{]*"[^"]*" *:')
_SAMPLE_LINES = 200
_LINES_IN_A_ROW = 200  # a quote that stays open for longer is a stray one


@dataclass(frozen=True)
class _Shape:
    separator: str
    header: list[str]
    columns: dict[str, int]
    first_line: int
    padding: int = 0
    """Empty cells that rows carry past the header's end; negative if the header carries them."""
    open_ended: bool = False

    @property
    def width(self) -> int:
        return len(self.header) + self.padding

    def regular_row(self) -> str:
        s = re.escape(self.separator)
        cell = f'(?:"(?:[^"]|"")*"| *(?:[^" {s}\\n][^{s}\\n]*)?)'
        filled = min(self.width, len(self.header))
        return f"^{cell}(?:{s}{cell}){{{filled - 1}}}{s * (self.width - filled)}\\n"

    def blank_row(self) -> str:
        nothing = rf"[\s\x00\xa0{re.escape(self.separator)}]*"
        fence = r"^```\s*$"  # the end of a table that was pasted from a chat or a wiki
        return f'^{nothing}(?:"{nothing}"{nothing})*$|{fence}'

    def fit(self, cells: list[str]) -> list[str] | None:
        """The cells, if they line up with the header."""
        named = _filled_width(self.header) or len(self.header)
        if self.open_ended and len(cells) > named:
            return [*cells[: named - 1], self.separator.join(cells[named - 1 :])]
        fits = named <= len(cells) <= self.width and _filled_width(cells) <= len(self.header)
        return cells if fits else None


def read_delimited(name: str, blocks: Iterator[Lines], layout: Layout) -> Iterator[Rows]:
    start: Lines | None = None
    for block in blocks:
        start = _joined(start, block)
        if len(start.texts) >= _SAMPLE_LINES:
            break
    if start is None or not any(
        matches(some, r"\S").any() for some in (start.texts[:1], start.texts)
    ):
        return
    shape = _shape(name, start.texts[:_SAMPLE_LINES].to_pylist(), layout)
    start = replace(start, first=shape.first_line, texts=start.texts[shape.first_line - 1 :])
    held: Lines | None = None
    for block in chain([start], blocks):
        rows, held = _parse(name, _joined(held, block), shape, last=block.unfinished)
        yield rows
    if held:
        yield _parse(name, held, shape, last=True)[0]


def _joined(earlier: Lines | None, later: Lines) -> Lines:
    if earlier is None:
        return later
    return Lines(earlier.first, pa.concat_arrays([earlier.texts, later.texts]), later.unfinished)


def _shape(name: str, lines: list[str], layout: Layout) -> _Shape:
    """The separator is the one under which a header appears."""
    separators = [s for s in _SEPARATORS if s == "," or any(s in line for line in lines)]
    tables = {s: [_loose_cells(line, s) for line in lines] for s in separators}
    shapes = [
        _Shape(separator, rows[found[0]], found[1], first_line=found[0] + 2)
        for separator, rows in tables.items()
        if (found := layout.locate(name, rows))
    ]
    if shapes:
        shape = max(shapes, key=lambda shape: len(shape.columns))
    elif layout.headerless:
        widths = {s: _commonest([len(r) for r in rows if any(r)], 1) for s, rows in tables.items()}
        separator = max(widths, key=lambda s: min(widths[s], len(layout.headerless)))
        columns = {c: at for c, at in layout.positions().items() if at < widths[separator]}
        if layout.missing(columns):
            raise layout.not_found(name, [list(columns)])
        shape = _Shape(separator, [""] * widths[separator], columns, first_line=1)
    elif any(map(_JSON_KEY.match, lines)):
        raise InputError(f"{name}: it looks like JSON with other text above it. Remove that text.")
    else:
        raise layout.not_found(name, chain(*(t[:HEADER_SEARCH_ROWS] for t in tables.values())))

    named = _filled_width(shape.header) or len(shape.header)
    body = tables[shape.separator][shape.first_line - 1 :]
    widths_seen = [
        len(row)
        for row in body
        if len(row) >= named and 0 < _filled_width(row) <= len(shape.header)
    ]
    width = _commonest(widths_seen, len(shape.header))
    if max(width, len(shape.header)) > limits.COLUMNS:
        what = f"the table has more than {limits.COLUMNS:,} columns"
        raise limits.past_limit(name, max(shape.first_line - 1, 1), what)
    open_ended = header_key(shape.header[named - 1]) in map(header_key, layout.open_ended)
    return replace(shape, padding=width - len(shape.header), open_ended=open_ended)


def _commonest(widths: list[int], default: int) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width == default), default=default)


def _filled_width(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _parse(name: str, block: Lines, shape: _Shape, last: bool) -> tuple[Rows, Lines | None]:
    """The block's rows, and any lines at its end whose row goes on in the next block."""
    texts, end = block.texts, len(block.texts)
    headers = {column: shape.header[at].strip() for column, at in shape.columns.items()}
    if shape.padding <= 0 and _quotes_in_order(texts, shape.separator):
        with suppress(pa.ArrowInvalid):  # some row has another width
            if len(columns := _arrow_cells(texts, shape)) == end:
                numbers = np.arange(block.first, block.first + end)
                return Rows(columns, numbers, headers, unfinished=block.unfinished), None
    regular = matches(texts, shape.regular_row())
    odd = np.flatnonzero(~regular)
    blank = matches(texts.take(odd), shape.blank_row())
    mended: dict[int, list[str]] = {}
    bad = []
    irregular = ~regular
    irregular[odd[blank]] = False
    taken = np.zeros(end, bool)  # further lines of a row that began above
    lines = texts.to_pylist() if irregular.any() else []
    for at in np.flatnonzero(irregular).tolist():
        if taken[at]:
            continue
        cells, span = _strict_cells(lines, at, shape.separator)
        runs_on = cells is None and at + span > len(lines)
        if runs_on and not last:
            end = at
            break
        if cells is not None and (fitted := shape.fit(cells)):
            mended[at] = fitted
            taken[at + 1 : at + span] = True
            continue
        cells = _loose_cells(lines[at], shape.separator)
        fitted = shape.fit(cells)
        final = block.unfinished and at == len(lines) - 1
        if (final and not fitted and len(cells) < shape.width) or (
            runs_on and at == len(lines) - 1
        ):
            raise limits.cut_short(name, block.first + at)
        if fitted:
            mended[at] = fitted
        else:
            more = "more" if len(cells) > len(shape.header) else "fewer"
            bad.append((block.first + at, f"{more} cells than the header has columns"))

    taken[end:] = True
    regular &= ~taken
    columns = _arrow_cells(texts if regular.all() else texts.filter(regular), shape)
    positions = np.flatnonzero(regular)
    if mended:
        positions = np.concatenate([positions, list(mended)])
        order = np.argsort(positions)
        extra = {c: [cells[at] for cells in mended.values()] for c, at in shape.columns.items()}
        columns = pa.concat_batches([columns, pa.record_batch(extra, columns.schema)]).take(order)
        positions = positions[order]
    empty = int((~taken[odd[blank]]).sum())
    rows = Rows(columns, positions + block.first, headers, bad, empty, block.unfinished)
    return rows, Lines(block.first + end, texts[end:]) if end < len(texts) else None


def _bytes_of(lines: pa.Array) -> pa.Buffer:
    offsets = np.frombuffer(lines.buffers()[1], np.int32)[lines.offset :]
    return lines.buffers()[2][offsets[0] : offsets[len(lines)]]


def _quotes_in_order(lines: pa.Array, separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled. Arrow lets any other pass."""
    data = np.frombuffer(_bytes_of(lines), np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_edge = np.isin(np.arange(256), list(f'{separator}"\n'.encode()))
    # Before the first byte comes the last, which is a line feed too.
    beside = data[quotes[::2] - 1], data[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and all(is_edge[each].all() for each in beside)


def _arrow_cells(lines: pa.Array, shape: _Shape) -> pa.RecordBatch:
    if not len(lines):
        return pa.record_batch({column: pa.array([], pa.string()) for column in shape.columns})
    data = _bytes_of(lines)
    wanted = {str(at): pa.string() for at in shape.columns.values()}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=[str(at) for at in range(shape.width)],
            block_size=data.size + 1,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(delimiter=shape.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=wanted, include_columns=list(wanted), check_utf8=False
        ),
    )
    return pa.record_batch({c: table[str(at)].chunk(0) for c, at in shape.columns.items()})


def _strict_cells(lines: list[str], at: int, separator: str) -> tuple[list[str] | None, int]:
    """The row that starts here, if its quotes are in order, and how many lines it asks for."""
    asked = 0

    def following() -> Iterator[str]:
        nonlocal asked
        for asked in range(1, _LINES_IN_A_ROW + 1):
            if at + asked > len(lines):
                return
            yield lines[at + asked - 1]

    try:
        reader = csv.reader(following(), delimiter=separator, strict=True, skipinitialspace=True)
        return next(reader), asked
    except csv.Error:
        return None, asked


def _loose_cells(line: str, separator: str) -> list[str]:
    """Splits one line whose writer may not have doubled its quotes: an unpaired one is text."""
    cells = line.rstrip("\n").split(separator, limits.COLUMNS)
    if '"' not in line:
        return cells
    joined: list[str] = []
    opened: int | None = None
    for cell in cells:
        bare = cell.strip(" ")
        joined.append(cell)
        if opened is None and bare.startswith('"'):
            opened, bare = len(joined) - 1, bare[1:]
        if opened is not None and (len(bare) - len(bare.rstrip('"'))) % 2:
            joined[opened:] = [separator.join(joined[opened:]).strip(" ")[1:-1].replace('""', '"')]
            opened = None
    return joined

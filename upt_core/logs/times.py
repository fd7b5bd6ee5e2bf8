"""Reads a column of times, however they are spelt."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from upt_core.errors import InputError
from upt_core.files.columns import Mask, as_mask, matches, null_where, substitute
from upt_core.logs.counter_check import CounterCheck
from upt_core.settings.logs import LogSettings

TIME = pa.timestamp("us", "UTC")
SECOND = 1_000_000
STAMP = r"\d\d/[A-Za-z]{3}/\d{4}:\d\d:\d\d:\d\d(?:\.\d+)?(?: [+-]\d{4})?"  # as servers log it
_DAY = 86_400 * SECOND
_LATEST = 7_258_118_400 * SECOND  # the year 2200
_EARLIEST_NUMBER = 631_152_000 * SECOND  # 1990: no page is older, so a smaller number is no time
_SHEET_1970, _SHEET_1990, _SHEET_2050 = 25_569, 32_874, 54_789  # as spreadsheets number the days
_UNREAD = np.iinfo(np.int64).min

Micros = NDArray[np.int64]
Column = Iterable[tuple[pa.Array, NDArray[np.int64]]]
"""Times with their line numbers, a batch at a time."""

_NO_TIME = r"(?i)^(?:-+|n/?a|nan|nat|null|none|\\N|0)$"
_NUMBER = r"^\d{1,19}(?:[.,]\d+)?$"
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)(Z|[+-]\d{4})?$"
_SHORT_COMPACT = r"^((?:19|20)\d{6})(?:(\d\d)(\d\d))?(?:\.0+)?$"
_PARTS = (
    r"(?i)^(?P<date>[^:]*?)(?:(?:T|[ ,:_]+|,? at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>[a-z]{0,5} ?(?:[+-]\d\d?(?::?\d\d)?)?)"
    r"(?P<year> \d{4})?(?: ?[(\[].*)?)?$"
)
_DAY_AND_MONTH = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)[/. -]+(\d\d?)[/. -]+(\d\d|\d{4})\.?")
_YEAR_FIRST = re.compile(r"(\d{4})\D{1,2}(\d\d?)\D{1,2}(\d\d?)\D?")
_RUN_TOGETHER = re.compile(r"(\d{4})(\d\d)(\d\d)")
# CST, IST and BST each mean several things, so they are read only in the zone of --timezone.
_ZONE_HOURS = {
    "Z": 0,
    "UT": 0,
    "UTC": 0,
    "GMT": 0,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
_TYPOS_IN_100 = 1


class Clock:
    """Reads one dump's times. `column` reads them all again, if it takes that to settle 03/05."""

    def __init__(self, name: str, settings: LogSettings, column: Callable[[], Column] = tuple):
        self._name, self._zone, self._column = name, settings.timezone, column
        self._order: str | None = settings.date_order
        self._told = settings.date_order is not None
        self._votes: Counter[str] = Counter()
        self._examples: dict[str, int] = {}
        self._check = CounterCheck(name)

    def read(self, values: pa.Array, lines: NDArray[np.int64]) -> tuple[pa.Array, Mask]:
        """The times in UTC, and which values are there but are not times."""
        if values.null_count < len(values) and values.type == pa.string():
            values = _as_iso(values)
        if values.null_count == len(values):
            return pa.nulls(len(values), TIME), np.zeros(len(values), bool)
        if pa.types.is_timestamp(values.type):
            micros = micros_of(values)
            if values.type.tz is None:
                micros = self._from_local(micros)
        else:
            values = null_where(values, matches(values, _NO_TIME))
            micros = np.full(len(values), _UNREAD)
            values = substitute(values, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
            number = matches(values, _NUMBER)
            for chosen, read in (number, self._numbers), (~number, self._spelt):
                chosen = chosen & as_mask(values.is_valid())
                if chosen.any():
                    micros[chosen] = read(values.filter(chosen), lines[chosen])
        self._check.values += len(values) - values.null_count
        self._check.refuse_counter()
        times, unread = as_times(micros)
        return times, unread & as_mask(values.is_valid())

    def _from_local(self, micros: Micros) -> Micros:
        if self._zone == "UTC":
            return micros
        local = as_times(micros)[0].cast(pa.timestamp("us"))
        return micros_of(
            pc.assume_timezone(local, self._zone, ambiguous="earliest", nonexistent="latest")
        )

    def _numbers(self, texts: pa.Array, lines: NDArray[np.int64]) -> Micros:
        """Since 1970 in seconds or any thousandth of them, by size. Smaller ones may be dates."""
        texts = pc.replace_substring(texts, ",", ".")
        numbers = texts.cast(pa.float64()).to_numpy()
        scale = np.select([numbers < 1e11, numbers < 1e14, numbers < 1e17], [1e6, 1e3, 1], 1e-3)
        micros: Micros = np.rint(numbers * scale).astype(np.int64)
        if (nanos := numbers >= 1e17).any():  # more digits than a float holds
            digits = substitute(texts.filter(nanos), r"\d{3}(?:\.\d+)?$", "")
            micros[nanos] = digits.cast(pa.int64()).to_numpy()
        small = micros < _EARLIEST_NUMBER
        self._check.passing += int(np.count_nonzero(numbers[~small] < 1e9))
        if small.any():
            micros[small] = self._small_numbers(texts.filter(small), numbers[small], lines[small])
        return micros

    def _small_numbers(
        self, texts: pa.Array, numbers: NDArray[np.float64], lines: NDArray[np.int64]
    ) -> Micros:
        """A spreadsheet's days, or dates such as 20240305 and 202403051200."""
        micros = np.full(len(texts), _UNREAD)
        days = (numbers >= _SHEET_1990) & (numbers < _SHEET_2050)
        seconds = np.rint((numbers[days] - _SHEET_1970) * 86_400).astype(np.int64)
        micros[days] = self._from_local(seconds * SECOND)
        compact = ~days
        compact[~days] = matches(texts.filter(~days), _SHORT_COMPACT)
        if compact.any():
            dates = texts.filter(compact).dictionary_encode()
            spelt = pc.replace_substring_regex(dates.dictionary, _SHORT_COMPACT, r"\1 \2:\3")
            spelt = pc.ascii_rtrim(spelt, " :").take(dates.indices)
            micros[compact] = self._spelt(spelt, lines[compact])
        stray = ~(days | compact)
        self._check.passing += int(np.count_nonzero(~stray))
        self._check.add_strays(texts.filter(stray), lines[stray])
        return micros

    def _spelt(self, texts: pa.Array, lines: NDArray[np.int64]) -> Micros:
        parts = _split(texts)
        dates = pc.dictionary_encode(parts["date"])
        self._settle_order(dates, lines)
        days = _look_up(dates, lambda text: _day(text, self._order != "month-first"))
        offsets = _look_up(pc.dictionary_encode(parts["zone"]), self._offset)

        hour, minute, second = (_integers(parts[part]) for part in ("hour", "minute", "second"))
        half = pc.ascii_lower(parts["half"])
        am, pm = (as_mask(pc.equal(half, letter)) for letter in "ap")
        valid = (days != _UNREAD) & (offsets != _UNREAD) & (minute < 60) & (second <= 60)
        valid &= np.where(am | pm, hour <= 12, hour * 3600 + minute * 60 + second <= 86_400)
        hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
        micros = days + ((hour * 60 + minute) * 60 + second) * SECOND
        micros += _integers(pc.utf8_rpad(parts["fraction"], 6, "0"))
        local = as_mask(pc.equal(parts["zone"], ""))
        return np.where(valid, np.where(local, self._from_local(micros), micros - offsets), _UNREAD)

    def _offset(self, zone: str) -> int | None:
        parts = re.fullmatch(r"([A-Z]*) ?(?:([+-])(\d\d?):?(\d\d)?)?", zone.upper())
        name, sign, hours, minutes = parts.groups("") if parts else ("?", "", "", "")
        if sign:
            offset = (int(hours) * 60 + int(minutes or 0)) * 60 * SECOND
            return (-offset if sign == "-" else offset) if int(hours) <= 14 else None
        for month in 1, 7:
            local = datetime(2024, month, 1, tzinfo=ZoneInfo(self._zone))
            if local.tzname() == name and (own := local.utcoffset()) is not None:
                return int(own.total_seconds()) * SECOND
        if name in _ZONE_HOURS:
            return _ZONE_HOURS[name] * 3600 * SECOND
        return None if name else 0

    def _settle_order(self, dates: pa.DictionaryArray, lines: NDArray[np.int64]) -> None:
        if self._told:
            return
        self._votes += self._vote(dates, lines)
        votes = self._votes
        if self._order is None and not _decisive(votes) and votes["either"]:
            for values, numbers in self._column():
                if values.type == pa.string():
                    votes = self._vote(pc.dictionary_encode(_split(values)["date"]), numbers)
                    if _decisive(votes):
                        break
            else:
                raise InputError(
                    f"{self._name}, line {self._examples['either']}: the date could be day-first "
                    "or month-first, and no date in the file settles it. "
                    "Pass --date-order day-first or --date-order month-first."
                )
        if not _decisive(votes):
            return
        winner, loser = sorted(("day-first", "month-first"), key=lambda order: -votes[order])
        if 100 * votes[loser] > _TYPOS_IN_100 * votes[winner] or self._order == loser:
            raise InputError(
                f"{self._name}: line {self._examples['day-first']} has a day-first date and line "
                f"{self._examples['month-first']} a month-first one. Export the file with dates "
                "in one order, or pass --date-order to reject the rows that do not fit it."
            )
        self._order = winner

    def _vote(self, dates: pa.DictionaryArray, lines: NDArray[np.int64]) -> Counter[str]:
        """How many dates can only be day-first, only month-first, or differ by which they are."""
        codes = dates.indices.fill_null(len(dates.dictionary)).to_numpy()
        counts = np.bincount(codes)
        votes: Counter[str] = Counter()
        for code, text in enumerate(dates.dictionary.to_pylist()):
            by_day, by_month = _day(text, True), _day(text, False)
            if by_day != by_month:
                vote = "day-first" if by_month is None else "month-first"
                vote = vote if None in (by_day, by_month) else "either"
                votes[vote] += int(counts[code])
                if vote not in self._examples:
                    self._examples[vote] = int(lines[(codes == code).argmax()])
        return votes


def as_times(micros: Micros) -> tuple[pa.Array, Mask]:
    """The times, and which are out of range and so left null."""
    unread = (micros < -_DAY) | (micros > _LATEST)
    return pa.array(micros, TIME, mask=unread), unread


def _decisive(votes: Counter[str]) -> bool:
    return votes["day-first"] + votes["month-first"] > 0


def _as_iso(texts: pa.Array) -> pa.Array:
    """Timestamps, if the whole column is ISO 8601; or else the texts."""
    sample = texts.slice(0, 100)
    for unit, zone in ("us", "UTC"), ("us", None), ("ns", "UTC"), ("ns", None):
        with suppress(pa.ArrowInvalid):
            sample.cast(pa.timestamp(unit, zone))  # failing on every row of a batch is slow
            return texts.cast(pa.timestamp(unit, zone))
    return texts


def micros_of(times: pa.Array) -> Micros:
    """Since 1970; far below zero where there is no time."""
    missing = ~as_mask(times.is_valid())
    ticks = times.cast(pa.int64()).fill_null(0).to_numpy()
    if times.type.unit == "ns":
        return np.where(missing, _UNREAD, ticks // 1000)
    scale = {"s": SECOND, "ms": 1000, "us": 1}[times.type.unit]
    return np.where(missing | (np.abs(ticks) > 2 * _LATEST // scale), _UNREAD, ticks * scale)


def _split(texts: pa.Array) -> dict[str, pa.Array]:
    """Dates and zones repeat, so once they are cut out, few are left for Python to read."""
    texts = substitute(texts, r"[\s\x{a0}\x{202f}]{2,}|[\t\x{a0}\x{202f}]", " ")
    texts = null_where(texts, as_mask(pc.greater(pc.binary_length(texts), 100)))
    found = pc.extract_regex(texts, _PARTS)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    parts["date"] = pc.binary_join_element_wise(parts["date"], parts["year"], "")
    parts["zone"] = pc.ascii_trim_whitespace(parts["zone"])
    return parts


def _integers(digits: pa.Array) -> Micros:
    return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()).fill_null(0))


def _look_up(texts: pa.DictionaryArray, read: Callable[[str], int | None]) -> Micros:
    values = pa.array([read(text) for text in texts.dictionary.to_pylist()], pa.int64())
    return np.asarray(values.take(texts.indices).fill_null(_UNREAD))


@lru_cache(maxsize=1 << 14)
def _day(text: str, day_first: bool) -> int | None:
    """The start of this date, in microseconds since 1970."""
    try:
        if found := _YEAR_FIRST.fullmatch(text) or _RUN_TOGETHER.fullmatch(text):
            day = date(*map(int, found.groups()))
        elif found := _DAY_AND_MONTH.fullmatch(text):
            first, second, year = map(int, found.groups())
            year += 0 if year > 99 else 2000 if year < 70 else 1900
            day = date(year, second, first) if day_first else date(year, first, second)
        elif re.search("(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", text):
            from dateutil.parser import parse

            # Whatever the text leaves out comes from the default, and so differs between the two.
            day, other = (
                parse(text, default=datetime(2000 + n, n, n), ignoretz=True).date() for n in (1, 3)
            )
            if day != other:
                return None
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return (day - date(1970, 1, 1)).days * _DAY

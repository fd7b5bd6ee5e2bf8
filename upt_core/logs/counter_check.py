"""Tells a column of times from one that only counts: rows, or seconds since some start."""

from dataclasses import dataclass, field

import pyarrow as pa

from upt_core.errors import InputError
from upt_core.model import Ints

_PLACEHOLDERS_IN_100 = 1


@dataclass
class CounterCheck:
    """A counter runs through numbers that would pass for dates, so no row can be judged alone."""

    name: str
    values: int = 0
    """All the times so far, however spelt."""
    passing: int = 0
    """Those that were read as dates, but are small enough for a counter to reach."""
    _strays: int = 0
    _first_lines: dict[str, int] = field(default_factory=dict)

    def add_strays(self, texts: pa.Array, lines: Ints) -> None:
        """Numbers that are too small for any date."""
        self._strays += len(texts)
        for text in texts.unique()[:2].to_pylist() if len(self._first_lines) < 2 else ():
            self._first_lines.setdefault(text, int(lines[texts.index(text).as_py()]))

    def refuse_counter(self) -> None:
        """One number again and again is a placeholder, which costs only its rows."""
        varied = len(self._first_lines) > 1
        mixed = varied and 100 * self._strays > _PLACEHOLDERS_IN_100 * self.passing > 0
        if mixed or 2 * self._strays > self.values:
            text, line = next(iter(self._first_lines.items()))
            raise InputError(
                f"{self.name}, line {line}: the time {text[:20]} is no date, and the column looks "
                "like row numbers, a time since some start, or dates with no century. Write its "
                "times as in 2024-03-05 12:00, name another with --column time=HEADER, or leave "
                "it out with --column time=-."
            )

"""An evaluation is a list of small tables, which text, JSON and the report all show."""

from dataclasses import dataclass
from typing import Any

TOP = 30
"""The checks look at this many tasks, about as many as an analyst reads."""
SHARES = ("lift_above_1", "significant", "precision", "recall", "uses_grouped", "uses_in_largest")
"""The columns that people are shown as percentages."""


@dataclass(frozen=True)
class Section:
    name: str
    """For programs."""
    title: str
    meaning: str
    rows: list[dict[str, Any]]


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None

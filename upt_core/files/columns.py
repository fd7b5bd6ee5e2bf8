"""Ways to work on a column of text that spend time only on the values that need it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Change = Callable[[pa.Array], pa.Array]


def as_mask(flags: pa.Array) -> Mask:
    """Null counts as false."""
    return np.array(flags.fill_null(False) if flags.null_count else flags)


def matches(texts: pa.Array, pattern: str) -> Mask:
    if texts.null_count == len(texts):  # spares compiling the pattern
        return np.zeros(len(texts), bool)
    return as_mask(pc.match_substring_regex(texts, pattern))


def is_short_match(texts: pa.Array, pattern: str, longest: int) -> Mask:
    """As `matches`, but longer texts are not even looked at."""
    short = as_mask(pc.less_equal(pc.binary_length(texts), longest))
    if short.all():
        return matches(texts, pattern)
    short[short.copy()] = matches(texts.filter(short), pattern)
    return short


def change_where(texts: pa.Array, chosen: Mask, change: Change) -> pa.Array:
    if not chosen.any():
        return texts
    if chosen.all():
        return change(texts)
    return pc.replace_with_mask(texts, chosen, change(texts.filter(chosen)))


def substitute(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """Finding a match is several times cheaper than replacing none, so look first."""
    return change_where(
        texts,
        matches(texts, pattern),
        lambda found: pc.replace_substring_regex(found, pattern, replacement),
    )


def each(function: Callable[[str], str | None]) -> Change:
    """Runs Python on every value: for the few that Arrow's kernels cannot handle."""
    return lambda texts: pa.array([function(text) for text in texts.to_pylist()], pa.string())


def on_distinct(values: pa.Array, function: Callable[[pa.Array], Any]) -> Any:
    """Calls `function` on the distinct values, and spreads its array or batch over the rows."""
    encoded = pc.dictionary_encode(values)
    return function(encoded.dictionary).take(encoded.indices)


def spelt_out_bytes(values: pa.Array, indices: Any) -> int:
    """How much text `values.take(indices)` would make."""
    with suppress(pa.ArrowNotImplementedError):  # they are not text
        return pc.sum(pc.binary_length(values).take(indices)).as_py() or 0
    return 0


def before(texts: pa.Array, separator: str) -> pa.Array:
    return pc.list_element(pc.split_pattern(texts, separator, max_splits=1), 0)


def null_where(texts: pa.Array, chosen: Mask) -> pa.Array:
    return pc.if_else(chosen, pa.scalar(None, texts.type), texts) if chosen.any() else texts


def trimmed(texts: pa.Array) -> pa.Array:
    """Without the spaces around each value; null where nothing is left."""
    if _ends_are_visible(texts):
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    return null_where(texts, as_mask(pc.equal(pc.binary_length(texts), 0)))


def _ends_are_visible(texts: pa.Array) -> bool:
    """Whether each value starts and ends with a printing ASCII character. Trimming would copy."""
    if not isinstance(texts, pa.StringArray) or texts.null_count or not len(texts):
        return False
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    if (ends[1:] == ends[:-1]).any():
        return False
    letters = np.frombuffer(data, np.int8)  # signed, so that all beyond ASCII is negative
    return all(letters.take(at).min() > ord(" ") for at in (ends[:-1], ends[1:] - 1))

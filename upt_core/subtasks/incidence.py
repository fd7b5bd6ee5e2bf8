"""Sparse tables of what holds what: users hold pages, pages subjects, and subjects subtasks.

The product of two is again such a table, with repeats dropped in one linear pass.
"""

from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
from scipy.sparse import csc_array, csr_array

from upt_core.model import Floats, Ints

Incidence: TypeAlias = csr_array
Sparse = TypeVar("Sparse", bound=csr_array | csc_array)


def incidence(indptr: Ints, indices: Ints, n_columns: int) -> Incidence:
    """Row r holds `indices[indptr[r]:indptr[r + 1]]`, in that order."""
    small = np.int32 if len(indices) < 2**31 else np.int64
    parts = np.ones(len(indices), bool), indices.astype(small), indptr.astype(small)
    return csr_array(parts, shape=(len(indptr) - 1, n_columns))


def at_most_one(column_of_row: Ints, n_columns: int) -> Incidence:
    """Each row holds one column, or none where it has -1."""
    has = column_of_row >= 0
    return incidence(offsets(has), column_of_row[has], n_columns)


def from_lists(lists: pa.ListArray, n_columns: int) -> Incidence:
    indptr = lists.offsets.to_numpy()
    return incidence(indptr - indptr[0], lists.flatten().to_numpy(), n_columns)


def to_lists(table: Incidence) -> pa.ListArray:
    return pa.ListArray.from_arrays(table.indptr.astype(np.int32), table.indices.astype(np.int32))


def offsets(lengths: np.ndarray) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs(values: Ints) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    if not len(values):
        return np.zeros(1, np.int64)
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])


def row_of_entry(table: Incidence) -> Ints:
    return np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))


def column_counts(table: Incidence) -> Ints:
    return np.bincount(table.indices, minlength=table.shape[1])


def best_of_rows(scores: csr_array) -> tuple[Ints, Floats]:
    """Each row's best column, the lowest if several tie, and its score. -1 and 0 if it has none."""
    column, score = np.full(scores.shape[0], -1), np.zeros(scores.shape[0])
    lengths = np.diff(scores.indptr)
    starts = scores.indptr[:-1][lengths > 0]
    score[lengths > 0] = np.maximum.reduceat(scores.data, starts)
    tied = np.where(scores.data == np.repeat(score, lengths), scores.indices, scores.shape[1])
    column[lengths > 0] = np.minimum.reduceat(tied, starts)
    return column, score


def relabel(table: Incidence, new: Ints, n_columns: int) -> Incidence:
    """Give columns new numbers, or -1 to drop them. Rows keep their order, without repeats.

    It takes a pass for each place in a row, so it suits short rows, such as lists of tags.
    """
    column, lengths = new.astype(np.int32).take(table.indices), np.diff(table.indptr)
    kept, place = column >= 0, place_in_row(table)
    for back in range(1, lengths.max(initial=0)):
        kept[back:] &= (column[back:] != column[:-back]) | (place[back:] < back)
    entries = np.flatnonzero(kept)
    return incidence(np.searchsorted(entries, table.indptr), column.take(entries), n_columns)


def place_in_row(table: Incidence) -> Ints:
    starts = table.indptr[:-1].repeat(np.diff(table.indptr))
    return np.asarray(np.arange(table.nnz, dtype=starts.dtype) - starts)


def weighted(table: Sparse, values: np.ndarray) -> Sparse:
    """The same entries, with these values."""
    same: Sparse = type(table)((values, table.indices, table.indptr), table.shape)
    return same


class Columns:
    """Quick look-ups in the columns of a sparse table.

    A column that fills a sixteenth of the rows stays spread out once it has been used.
    """

    def __init__(self, table: csc_array) -> None:
        self._table = table
        self._spread: dict[int, np.ndarray] = {}

    def rows(self, column: int) -> Ints:
        """The rising numbers of the rows that have an entry."""
        return np.asarray(self._table.indices[self._entries(column)])

    def at(self, column: int, rows: Ints) -> np.ndarray:
        """The values in these rows: zero where there is no entry."""
        holders, values = self.rows(column), self._table.data[self._entries(column)]
        if (spread := self._spread.get(column)) is None:
            dense = 16 * len(holders) >= self._table.shape[0]
            if not dense and 16 * len(rows) < len(holders):
                places = np.searchsorted(holders, rows).clip(max=len(holders) - 1)
                return np.asarray(values[places] * (holders[places] == rows))
            spread = np.zeros(self._table.shape[0], values.dtype)
            spread.put(holders, values)
            if dense:
                self._spread[column] = spread
        return spread.take(rows)

    def _entries(self, column: int) -> slice:
        return slice(self._table.indptr[column], self._table.indptr[column + 1])

"""The miners for Python callers: any transactions in, a DataFrame out."""

import gc
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import ValidationError

from upt_core.errors import SettingError
from upt_core.itemsets.transactions import from_iterables, require_threshold
from upt_core.itemsets.workers import MAX_WORK
from upt_core.settings import Settings, _explain, _layer

if TYPE_CHECKING:
    import pandas as pd

_CACHED = 2**16  # items that are made into lists at a time, so that they stay in the cache


def mine_itemsets(
    transactions: Iterable[Iterable[Hashable]],
    algorithm: str = "domafia",
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    min_occupancy: float = 0.0,
    occupancy: str = "arithmetic",
    lambda_: float = 1.0,
    top_k: int | None = None,
    min_size: int = 1,
    max_work: int = MAX_WORK,
) -> "pd.DataFrame":
    """Find the itemsets that are frequent in `transactions`, best first.

    Args:
        transactions: Collections of hashable items. A repeated item counts once, and an empty
            transaction counts towards the total.
        algorithm: "mafia" ranks the maximal frequent sets by support. "domafia" ranks those that
            reach `min_occupancy` by quality. "dofia" does the same for all frequent sets.
        min_count: The least number of transactions that hold a set. Give this or `min_support`.
        min_support: The same as a share of all transactions: above 0, and at most 1.
        min_occupancy: The least share of its transactions that a set fills, on average.
        occupancy: The mean that this average takes: "arithmetic" or "harmonic".
        lambda_: Quality is `support + lambda_ * occupancy`.
        top_k: How many sets to keep. By default all, but 100 for "dofia".
        min_size: The least number of items in a set.
        max_work: The number of steps after which the search gives up.

    Returns:
        A row for each set: `items` (a list), `count`, `support`, `occupancy` and `quality`.

    Raises:
        SettingError: A setting is missing or out of range.
        InputError: `transactions` is not made of collections of hashable items.
        SearchLimitError: The search is too large at this threshold.
    """
    import pandas as pd

    settings = _checked(
        algorithm=algorithm,
        min_count=min_count,
        min_support=min_support,
        min_occupancy=min_occupancy,
        occupancy=occupancy,
        lambda_=lambda_,
        top_k=top_k,
        max_work=max_work,
    )
    require_threshold(settings)
    if not isinstance(min_size, Integral) or min_size < 1:
        raise SettingError(f"Bad value {min_size!r} for min_size: must be a whole number from 1.")
    with _collector_paused():
        coded = from_iterables(transactions)
    table = coded.mine(settings, min_size)
    columns = {name: table[name].to_numpy().copy() for name in table.column_names[1:]}
    with _collector_paused():
        items = _as_lists(table["items"].chunk(0), coded.labels)
        return pd.DataFrame(
            {"items": pd.Series(items, dtype=object, copy=False), **columns}, copy=False
        )


def _checked(**given: Any) -> Settings:
    """Only the arguments count: no file or variable changes what this function returns."""
    if given["min_support"] is not None and given["min_count"] is not None:
        raise SettingError("Give min_support or min_count, not both.")
    try:
        return Settings(**given)
    except ValidationError as error:
        raise SettingError(_explain(error, _layer(given, "{name}"))) from None


def _as_lists(itemsets: pa.ListArray, labels: NDArray[Any]) -> NDArray[Any]:
    """A list of labels for each itemset. NumPy makes them, for many sets of one size at a time."""
    starts, codes = itemsets.offsets.to_numpy(), itemsets.values.to_numpy()
    sizes = np.diff(starts)
    lists = np.empty(len(sizes), object)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        alike = np.flatnonzero(sizes == size)
        windows = np.lib.stride_tricks.sliding_window_view(codes, size)
        for rows in np.array_split(alike, len(alike) * size // _CACHED + 1):
            made = labels.take(windows[starts[rows]]).tolist()
            lists[rows] = np.fromiter(made, object, len(rows))
    return lists


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Or it would scan the whole heap again and again, for longer than the search itself took."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This makes the new lists old at once, and spares the scan that they would get next.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()

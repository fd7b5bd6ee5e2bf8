"""Race `mine_itemsets` against pyfim, the fastest miner of maximal itemsets that pip installs.

The data is the FIMI sets, as `itemsets/NAME.dat.gz`, and generated baskets. Both sides get the same
Python lists and give Python objects back. UPT runs DOMAFIA, so it also measures and ranks the sets.
pyfim only lists and counts them, on one core.
"""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import fim
import numpy as np

from benchmarks.measuring import Row, timed
from upt_core import mine_itemsets

LONG = 0.3
"""The last row sums up the cases that take pyfim more seconds than this."""

BASELINE = "pyfim, the faster of `fpgrowth` and `eclat`"

# Least counts.
PUBLIC = {
    "chess": (1279, 1000, 640),
    "mushroom": (40, 8, 2),
    "connect": (13512, 6756),
    "retail": (88, 20, 5, 3, 2, 1),
    "T10I4D100K": (50, 10, 4, 2, 1),
    "BMS1": (36, 30, 28),
    "msweb": (3, 2),
}
# Rows, items, patterns, and patterns in a row; then least counts.
GENERATED = {
    "short baskets": ((200_000, 2_000, 300, 1.0), (100, 10, 2, 1)),
    "long baskets": ((30_000, 500, 200, 5.0), (150, 50)),
    "many baskets": ((1_000_000, 1_000, 200, 0.7), (200,)),
}

Baskets = list[list[int]]


def baskets(n_rows: int, n_items: int, n_patterns: int, per_row: float) -> Baskets:
    """Most of the items of a few shared patterns each, and some stray items of uneven appeal."""
    chance = np.random.default_rng(n_rows)
    patterns = chance.integers(n_items, size=(n_patterns, 6))
    holder = np.repeat(np.arange(n_rows), chance.poisson(per_row, n_rows))
    planted = patterns[(n_patterns * chance.random(len(holder)) ** 2).astype(int)]
    kept = chance.random(planted.shape) < 0.7
    stray = np.repeat(np.arange(n_rows), 1 + chance.poisson(2, n_rows))
    rows = np.concatenate([np.repeat(holder, kept.sum(axis=1)), stray])
    items = np.concatenate([planted[kept], (n_items * chance.random(len(stray)) ** 3).astype(int)])
    rows, items = np.divmod(np.unique(rows * n_items + items), n_items)
    return [row.tolist() for row in np.split(items, np.flatnonzero(np.diff(rows)) + 1)]


def data_sets(folder: Path | None) -> Iterator[tuple[str, Baskets, tuple[int, ...]]]:
    if folder:
        for name, counts in PUBLIC.items():
            with gzip.open(folder / "itemsets" / f"{name}.dat.gz", "rt") as lines:
                yield name, [list(map(int, line.split())) for line in lines], counts
    for name, (shape, counts) in GENERATED.items():
        yield name, baskets(*shape), counts


def race(name: str, rows: Baskets, min_count: int) -> Row:
    theirs, expected = timed(partial(fim.fpgrowth, rows, target="m", supp=-min_count), 1)
    expected = {tuple(sorted(items)): count for items, count in expected}
    theirs = min(theirs, timed(partial(fim.eclat, rows, target="m", supp=-min_count), 1)[0])
    ours, frame = timed(partial(mine_itemsets, rows, "domafia", min_count=min_count))
    found = dict(zip(map(tuple, frame["items"]), frame["count"], strict=True))
    if found != expected or len(frame) != len(expected):
        raise SystemExit(f"UPT and pyfim disagree on {name} at a count of {min_count}.")
    work = f"`mine_itemsets`, {name}, least count {min_count:,}"
    return Row(work, ours, BASELINE, theirs, note=f"{len(frame):,} maximal sets")


def summary(cases: str, rows: list[Row]) -> Row:
    """The ratio of the two geometric means is the geometric mean of the ratios."""
    return Row(
        f"`mine_itemsets`, geometric mean of the {len(rows)} cases {cases}",
        geometric_mean(row.seconds for row in rows),
        BASELINE,
        geometric_mean(row.baseline_seconds or 0 for row in rows),
        note=f"the least ratio is {min(row.ratio or 0 for row in rows):.2f}",
    )


def measure(data: Path | None) -> Iterator[Row]:
    for min_count in (1, 2):  # each has kernels of its own to load, or to compile
        mine_itemsets([[0], [0]], min_count=min_count)
    rows = []
    for name, transactions, counts in data_sets(data):
        for min_count in counts:
            rows.append(race(name, transactions, min_count))
            yield rows[-1]
    yield summary("above", rows)
    if long := [row for row in rows if (row.baseline_seconds or 0) > LONG]:
        yield summary(f"that take pyfim over {LONG} s", long)

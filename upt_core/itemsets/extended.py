"""Which of the sets that are maximal within their branches are not so overall.

Only rarer items can extend such a set. The most frequent of those gives a set that is maximal in
that item's branch, and so was found. So it is enough to look up each set without its root.
"""

import numpy as np
from numpy.typing import NDArray

from upt_core.compiling import inner, kernel, prefetch
from upt_core.itemsets.database import AHEAD, Indices, Integers, Rows

# A key is half a hash, then whether that is of a set without its root, then the set's number.
_ROOTLESS = 1 << 31
_NUMBER = _ROOTLESS - 1


def are_extended(sets: Rows, roots: Indices) -> NDArray[np.bool_]:
    """Whether each set is another without that one's root."""
    keys, extended = np.empty(2 * len(roots), np.int64), np.zeros(len(roots), np.bool_)
    _write_keys(sets, roots, keys)
    keys.sort()
    _match(sets, roots, keys, np.empty(len(keys), np.uint32), extended)
    return extended


@kernel
def _write_keys(sets: Rows, roots: Indices, keys: Integers) -> None:
    for one in range(len(roots)):
        total = 0
        for at in range(sets.starts[one], sets.starts[one + 1]):
            total += _mixed(sets.items[at])
        keys[2 * one] = total >> 32 << 32 | one
        keys[2 * one + 1] = (total - _mixed(roots[one])) >> 32 << 32 | _ROOTLESS | one


@inner
def _mixed(item: int) -> int:
    """A set's hash is the sum of these, so an item can be taken out of it again."""
    word = (item + 1) * 0x2545F4914F6CDD1D
    word = (word ^ word >> 29) * 0x5851F42D4C957F2D
    return word ^ word >> 32


@kernel
def _match(
    sets: Rows, roots: Indices, keys: Integers, places: Indices, extended: NDArray[np.bool_]
) -> None:
    """Compare each whole set with those that follow it under the same hash, less their roots.

    The `places` in `keys` of such sets are listed first, so that they can be asked for early.
    """
    n_places = 0
    for at in range(len(keys) - 1):
        places[n_places] = at
        n_places += (keys[at] >> 32 == keys[at + 1] >> 32) & (keys[at] & _ROOTLESS == 0)
    for turn in range(n_places):
        later = places[min(turn + 2 * AHEAD, n_places - 1)]
        soon = places[min(turn + AHEAD, n_places - 1)]
        for side in range(2):
            prefetch(sets.starts, keys[later + side] & _NUMBER)
            prefetch(sets.items, sets.starts[keys[soon + side] & _NUMBER])
        prefetch(roots, keys[soon + 1] & _NUMBER)
        key, at = keys[places[turn]], places[turn] + 1
        one = key & _NUMBER
        while at < len(keys) and keys[at] >> 32 == key >> 32 and not extended[one]:
            other, at = keys[at] & _NUMBER, at + 1
            extended[one] = _is_without(sets, one, other, roots[other])


@inner
def _is_without(sets: Rows, one: int, other: int, item: int) -> bool:
    """Whether one set is the other without `item`, which that holds."""
    part = sets.items[sets.starts[one] : sets.starts[one + 1]]
    whole = sets.items[sets.starts[other] : sets.starts[other + 1]]
    if len(part) + 1 != len(whole):
        return False
    differences = 0
    for at in range(len(part)):
        differences += part[at] != whole[at + (whole[at] >= item)]
    return differences == 0

"""Sets of numbers for kernels, which give their members in rising order without a sort.

A set has a bit for each number. Above those is a bit for each word that has one, and so on for
three levels, so emptying a set takes time for its members and hardly any for its range.
"""

from typing import Any

import numpy as np

from upt_core.compiling import allocating, inner, lowest_bit
from upt_core.model import Ints

RisingSet = tuple[Ints, Ints, Ints]


@allocating
def new_set(limit: int) -> RisingSet:
    """An empty set, for numbers below the limit."""
    low, middle = np.zeros((limit >> 6) + 1, np.int64), np.zeros((limit >> 12) + 1, np.int64)
    return low, middle, np.zeros((limit >> 18) + 1, np.int64)


@inner
def add(members: RisingSet, number: Any) -> None:
    low, middle, high = members
    low[np.uint32(number >> 6)] |= 1 << (number & 63)
    middle[np.uint32(number >> 12)] |= 1 << (number >> 6 & 63)
    high[np.uint32(number >> 18)] |= 1 << (number >> 12 & 63)


@inner
def drain(members: RisingSet, out: Ints, at: int) -> int:
    """Move the members to `out`, from place `at`. Returns the place after the last."""
    low, middle, high = members
    for top in range(len(high)):
        while high[top]:
            block = _pop(high, top)
            while middle[block]:
                word = _pop(middle, block)
                while low[word]:
                    out[np.uint64(at)] = _pop(low, word)
                    at += 1
    return at


@inner
def _pop(level: Ints, word: int) -> int:
    """Clear a word's lowest bit, and give the place that it stands for in the level below."""
    bits = level[word]
    level[word] = bits & bits - 1
    return int(np.uint32(word << 6 | lowest_bit(bits)))

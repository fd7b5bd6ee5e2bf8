"""Chance among baskets of roughly one size, exact for the size of each.

A basket of a given size is a set of that size, drawn in proportion to the product of its subtasks'
weights. The weights are fitted so that each subtask keeps its count.

That is the same as letting each subtask in by itself, with odds of weight times `tilt`, and keeping
only draws of the right size. The condition is a Fourier integral over the size. On a few nodes it
turns the chance of any set into a weighted sum of products, with one factor for each subtask.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from upt_core.model import Floats, Ints
from upt_core.subtasks.incidence import Incidence, column_counts

Complex = NDArray[np.complex128]

_NODES = 24
_CLASSES_PER_E = 32  # sizes and counts above this are rounded, by at most 1.6%
TINY = 1e-9


@dataclass(frozen=True)
class Stratum:
    """Subtasks of about the same count form a kind, and baskets of about the same size a class."""

    kind_of_subtask: Ints
    scale: Floats
    """A subtask's count over the count that the fit gives its kind."""
    sizes: Ints
    baskets: Ints
    """Of each class."""
    factors: Complex
    """Kinds by classes by nodes."""
    weights: Complex
    """Classes by nodes."""
    alone: Floats
    """Kinds by classes: the chance that a basket holds a subtask."""

    def of(self, items: list[int]) -> Floats:
        """For each class, the chance that a basket holds all of these subtasks."""
        product = self.factors[self.kind_of_subtask[items]].prod(axis=0)
        chance = (self.weights * product).real.sum(axis=1) * self.scale[items].prod()
        return np.asarray(np.clip(chance, 0, 1) * (self.sizes >= len(items)))

    def moments(self, items: list[int]) -> tuple[float, float]:
        """The mean and variance of the number of baskets that hold these subtasks."""
        together = self.of(items)
        alone = self.alone[self.kind_of_subtask[items]]
        # Each subtask's own count is known, which removes its share of the variance.
        free = 1 - alone.prod(axis=0) * (1 + (1 / alone - 1).sum(axis=0))
        return float((self.baskets * together).sum()), float((self.baskets * together * free).sum())

    def means(self, itemsets: Ints) -> Floats:
        """The mean of `moments` for many sets of one length, a set to a row."""
        steps = self.kind_of_subtask[itemsets.T]
        product = self.factors[steps[0]]
        for kinds in steps[1:]:
            product *= self.factors[kinds]
        weights = self.weights * (self.baskets * (self.sizes >= len(steps)))[:, None]
        total = np.einsum("scn,cn->s", product, weights).real
        return np.asarray(np.maximum(total, 0) * self.scale[itemsets].prod(axis=1))

    def pair_moments(self, a: Ints, b: Ints) -> Floats:
        """`moments` for many pairs at once."""
        weights = self.weights * (self.baskets * (self.sizes >= 2))[:, None]

        def over_pairs(factors: Complex) -> Floats:
            kinds = np.tensordot(factors * weights, factors, ((1, 2), (1, 2))).real
            of_pair = kinds[self.kind_of_subtask[a], self.kind_of_subtask[b]]
            return np.asarray(np.maximum(of_pair, 0) * self.scale[a] * self.scale[b])

        free = self.factors * (1 - self.alone[:, :, None])
        return np.stack([over_pairs(self.factors), over_pairs(free)])


def fit_stratum(baskets: Incidence) -> tuple[Stratum, Ints]:
    """The fit, and the class of each basket."""
    counts = column_counts(baskets)
    used = counts > 0
    sizes, class_of_basket, n_baskets = np.unique(
        np.minimum(_rounded(np.diff(baskets.indptr)), used.sum()),
        return_inverse=True,
        return_counts=True,
    )
    _, kind, members = np.unique(_rounded(counts[used]), return_inverse=True, return_counts=True)
    target = np.bincount(kind, counts[used]) / members
    target *= (sizes * n_baskets).sum() / max(counts.sum(), 1)
    n = baskets.shape[0]

    # Fit the draws without the condition first: that is cheap, and nearly right.
    wanted = _odds(target / max(n, 1))
    weight, tilt = wanted.copy(), np.ones(len(sizes))
    for _ in range(20):
        tilt = _retilt(weight, tilt, members, sizes)
        weight *= wanted / _odds((_share(weight, tilt) * n_baskets).sum(axis=1) / n)
    for _ in range(6):
        tilt = _retilt(weight, tilt, members, sizes)
        factors, weights = _nodes(_share(weight, tilt), members, sizes)
        alone = np.clip(np.einsum("kcn,cn->kc", factors, weights).real, TINY, 1)
        fitted = (alone * n_baskets).sum(axis=1)
        weight *= wanted / _odds(fitted / n)

    kind_of_subtask = np.zeros(len(counts), np.int64)
    kind_of_subtask[used] = kind
    scale = np.zeros(len(counts))
    scale[used] = counts[used] / fitted[kind]
    stratum = Stratum(kind_of_subtask, scale, sizes, n_baskets, factors, weights, alone)
    return stratum, class_of_basket


def _rounded(values: Ints) -> Ints:
    steps: Floats = np.rint(np.log(values) * _CLASSES_PER_E)
    return np.asarray(np.rint(np.exp(steps / _CLASSES_PER_E)), np.int64)


def _odds(share: Floats) -> Floats:
    share = _within(share, TINY, 1 - TINY)
    return share / (1 - share)


def _share(weight: Floats, tilt: Floats) -> Floats:
    odds = weight[:, None] * tilt
    return _within(odds / (1 + odds), TINY**2, 1 - TINY)


def _within(values: Floats, least: float, most: float) -> Floats:
    """On arrays this small, `np.clip` spends most of its time on its arguments."""
    return np.minimum(np.maximum(values, least), most)


def _retilt(weight: Floats, tilt: Floats, members: Ints, sizes: Ints) -> Floats:
    """Newton steps towards the tilt at which each class's draws have its size on average."""
    for _ in range(3):
        share = _share(weight, tilt)
        held = members[:, None] * share
        step = (sizes - held.sum(axis=0)) / (held * (1 - share)).sum(axis=0)
        tilt = tilt * np.exp(_within(step, -1, 1))
    return tilt


def _nodes(share: Floats, members: Ints, sizes: Ints) -> tuple[Complex, Complex]:
    spread = np.sqrt((members[:, None] * share * (1 - share)).sum(axis=0))
    # Past this angle the characteristic function of the size has died away.
    angle = np.outer(np.minimum(np.pi, 9 / spread), (np.arange(_NODES) + 0.5) / _NODES)
    inside = share[:, :, None] * np.exp(1j * angle)
    either = 1 - share[:, :, None] + inside
    size = np.einsum("k,kcn->cn", members, np.log(either.real**2 + either.imag**2)) / 2
    turn = np.einsum("k,kcn->cn", members, np.angle(either)) - sizes[:, None] * angle
    weights = np.exp(size - size.max(axis=1, keepdims=True) + 1j * turn)
    return inside / either, weights / weights.real.sum(axis=1, keepdims=True)

"""Other reasons than a task why subtasks may meet: luck, other tasks, and sites that link up."""

import math
from itertools import combinations

import numpy as np

from upt_core.tasks.baskets import Baskets
from upt_core.tasks.chance import STRATA, Chance, fit_chance
from upt_core.tasks.pairs import Itemset, Pairs

STRONG_LIFT = 3
"""Per link. It takes k - 1 links to hold k steps together."""
STRONG_COSINE = 0.25
USUAL_VARIETY = 0.7
"""A task's users are busy, so a little more of them than of others use each step's main site."""


def beyond_luck(tasks: list[Itemset], pairs: Pairs) -> list[Itemset]:
    """Among n pairs, luck alone gives one about ln n of evidence, and r of them ln(n / r).

    So doubtful tasks stay only where they are many. Sure ones do not vouch for them.
    """
    link = {task: pairs.evidence(task) / (len(task) - 1) for task in tasks}
    sure = math.log(max(pairs.possible, 1))
    doubtful = sorted((each for each in link.values() if each < sure), reverse=True)
    least = min(
        (each for r, each in enumerate(doubtful, 1) if each >= sure - math.log(r)), default=sure
    )
    return [task for task in tasks if link[task] >= least]


def without_shadows(tasks: list[Itemset], baskets: Baskets, chance: Chance) -> list[Itemset]:
    """Drop the weak tasks that are only the shadow of strong ones.

    Where tasks fill many baskets, stray pages are left to each other's company. Such a set loses
    over half its excess once the strong tasks' baskets are set aside, and strata are made finer.
    """
    lifts = {task: len(baskets.holding(task)) / chance.moments(task)[0] for task in tasks}
    weak = [
        task
        for task in tasks
        if lifts[task] < STRONG_LIFT ** (len(task) - 1) and _cosine(task, baskets) < STRONG_COSINE
    ]
    if len(weak) in (0, len(tasks)):
        return tasks
    idle = np.ones(len(baskets), bool)
    for task in set(tasks) - set(weak):
        idle &= np.bincount(baskets.by_subtask[:, task].indices, minlength=len(baskets)) < 2
    rest = baskets.take(idle)
    if not len(rest):
        return tasks
    finer = fit_chance(rest, np.concatenate([[3, 5], STRATA]))
    faded = {
        task
        for task in weak
        if len(rest.holding(task)) < finer.moments(task)[0] * (1 + lifts[task]) / 2
    }
    return [task for task in tasks if task not in faded]


def _cosine(task: Itemset, baskets: Baskets) -> float:
    """How much the baskets of two of its steps coincide, on average."""
    alone = {step: len(baskets.holding([step])) for step in task}
    cosines = [
        len(baskets.holding((a, b))) / math.sqrt(alone[a] * alone[b])
        for a, b in combinations(task, 2)
    ]
    return float(np.mean(cosines))


def breadth(tasks: list[Itemset], baskets: Baskets) -> list[float]:
    """For each task, 1 if it joins whole subtasks, and nearer 0 if it joins particular sites.

    People with a task choose among each step's sites as everyone does. Those who were sent round
    one page's advertisers or trackers all meet the same ones. Here a site is known by its reach.
    """
    return [_breadth(task, baskets) for task in tasks]


def _breadth(task: Itemset, baskets: Baskets) -> float:
    rows, reach = baskets.holding(task), baskets.entries.reach
    elsewhere = expected = 2.0  # as if two more had chosen freely: a few baskets show little
    for step in task:
        sites, counts = np.unique(reach.take(baskets.places_of(step, rows)), return_counts=True)
        elsewhere += len(rows) - counts.max()
        everyones = reach.take(baskets.places_of(step))
        expected += len(rows) * np.mean(everyones != sites[counts.argmax()])
    return float(min(elsewhere / expected / USUAL_VARIETY, 1) ** 2)

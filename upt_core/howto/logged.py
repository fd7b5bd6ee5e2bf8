"""Steps that people search for: the paper's raw slot values, and UPT's own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from upt_core.howto.kinds import are_no_means, has_full_name, is_personal
from upt_core.howto.leads import Lead, find_leads, unsaid_kind
from upt_core.howto.model import Embed, Query, Step, Task
from upt_core.howto.patterns import rewrite_all
from upt_core.howto.tasks import with_synonyms
from upt_core.howto.text import gist, terms
from upt_core.howto.weights import Patterns

_MAX_EVIDENCE = 10
_MAX_LEADS = 200
_SAME_TASK = 0.7
_WIDER_TASK = 0.8
"""The fit of a query about "buy a house" to the task "buy a house at auction"."""
_WIDER_KIND = 0.85
"""A kettle may stand for an electric kettle, but a letter not for a cover letter."""
_SAME_STEP = 0.85


class Vetted(NamedTuple):
    lead: Lead
    fit: float
    """How like the task the query's own task is, up to 1."""
    wider: bool
    """It fits only the task's verb and object, and not the rest."""


def slot_values(
    task: Task, queries: Sequence[Query], patterns: Patterns, embed: Embed
) -> list[Step]:
    """The paper's answer. It gives no order, so the best supported pattern comes first."""
    found: defaultdict[str, list[tuple[int, str, Query]]] = defaultdict(list)
    for rewritten in rewrite_all(task, queries if task.direct else ()):
        support = patterns.support.get(rewritten.pattern)
        values = sorted({rewritten.text(slot) for slot in rewritten.slots})
        if support is None or is_personal(rewritten.query, embed) or has_full_name(values, embed):
            continue
        for value in values:
            found[value].append((support, rewritten.pattern, rewritten.query))
    steps = []
    for value, shown in found.items():
        support, pattern, _ = max(shown)
        evidence, volume = behind((query.text, query.volume) for _, _, query in shown)
        steps.append(Step(value, "log", float(support), pattern, evidence, volume))
    return sorted(steps, key=lambda step: (-step.score, -step.volume, step.step))


def trusted(task: Task, queries: Sequence[Query], patterns: Patterns, embed: Embed) -> list[Vetted]:
    leads = find_leads(with_synonyms(task), queries)
    return vet(task, [lead for lead in leads if patterns.trust(lead.frame)], embed)


def vet(task: Task, leads: Sequence[Lead], embed: Embed) -> list[Vetted]:
    """The leads that are about this task, and name no place, person or condition."""
    leads = leads[:_MAX_LEADS]
    if not leads:
        return []
    asked = embed([lead.asked for lead in leads]) @ embed([task.text, task.core]).T
    about = [
        Vetted(lead, fit, whole < _SAME_TASK)
        for lead, (whole, core) in zip(leads, asked.tolist(), strict=True)
        if (fit := max(whole, _WIDER_TASK * core)) >= _SAME_TASK
        and (core >= _WIDER_KIND or not unsaid_kind(task, lead.query))
    ]
    # "having diabetes" is as much a condition as "diabetes", but "calling a friend" is a step.
    phrases = [gist(each.lead.text) for each in about]
    return [
        each
        for each, phrase, odd in zip(about, phrases, are_no_means(phrases, embed), strict=True)
        if not (odd and ("N" in each.lead.frame.split() or " " not in phrase))
        and not is_personal(each.lead.query, embed)
    ]


def merged(vetted: Sequence[Vetted], patterns: Patterns, embed: Embed) -> list[Step]:
    """One step for all the leads that say the same, in the words of the most searched."""

    def strength(each: Vetted) -> float:
        return round(each.fit**2 * (1 + patterns.trust(each.lead.frame)) / 2, 4)

    ordered = sorted(vetted, key=lambda v: (-v.lead.query.volume, -strength(v), v.lead.text))
    vectors = embed([gist(each.lead.text) for each in ordered])
    said = [terms(each.lead.text) for each in ordered]
    groups: dict[int, list[Vetted]] = {}
    for at, each in enumerate(ordered):
        same = (
            first
            for first in groups
            if said[first] == said[at] or vectors[first] @ vectors[at] >= _SAME_STEP
        )
        groups.setdefault(next(same, at), []).append(each)
    steps = []
    for group in groups.values():
        evidence, volume = behind((each.lead.query.text, each.lead.query.volume) for each in group)
        # One search is a hint, and each tenfold rise halves the doubt that is left.
        demand = 1 - 0.3 * 0.5 ** math.log10(max(volume, 1))
        score = round(demand * max(map(strength, group)), 4)
        steps.append(
            Step(group[0].lead.text, "log", score, group[0].lead.pattern, evidence, volume)
        )
    return sorted(steps, key=lambda step: (-step.score, step.step))


def behind(queries: Iterable[tuple[str, int]]) -> tuple[tuple[str, ...], int]:
    """The most searched of some queries, and the volume of them all. Each counts once."""
    volumes = dict(queries)
    texts = sorted(volumes, key=lambda text: (-volumes[text], text))
    return tuple(texts[:_MAX_EVIDENCE]), sum(volumes.values())

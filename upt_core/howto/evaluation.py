"""The paper's measures, for UPT's method, the paper's, and two controls."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from upt_core.howto.answers import Knowledge, answer, logged_steps
from upt_core.howto.frames import frames_of
from upt_core.howto.lexicon import PREPOSITIONS
from upt_core.howto.logged import slot_values
from upt_core.howto.model import Embed, Guide, Query, Step, Task
from upt_core.howto.text import headline, split, stem, task_text, terms
from upt_core.howto.weights import Patterns

_SAME_STEP = 0.7
_SNIPPETS, _SNIPPETS_NEEDED = 10, 6

Answers = Mapping[str, Sequence[Step]]
"""By method."""


class Figure(NamedTuple):
    measure: str
    method: str
    group: str
    value: float
    of: int


@dataclass(frozen=True)
class Judges:
    verdicts: Mapping[str, bool] = field(default_factory=dict)
    """By `verdict_key`."""
    snippets: Callable[[str], Sequence[str] | None] | None = None
    suggestions: Mapping[str, Sequence[str]] = field(default_factory=dict)


def verdict_key(task: str, step: str) -> str:
    """A hash, so that a verdict keeps no search words, and so that sorting by it shuffles."""
    text = " ".join([*split(task_text(task)), "|", *split(step)])
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def with_wrong_steps(guides: Sequence[tuple[Task, Guide]]) -> list[tuple[Task, Guide]]:
    """Each task with the steps of another guide, drawn at random."""
    shuffled = sorted(guides, key=lambda pair: verdict_key(pair[0].text, ""))
    others = shuffled[1:] + shuffled[:1]
    return [(task, guide) for (task, _), (_, guide) in zip(shuffled, others, strict=True)]


def answer_each_way(
    task: Task, queries: Sequence[Query], known: Knowledge, wrong: Patterns | None, count: int
) -> Answers:
    """`wrong` has the patterns that were mined from the wrong steps."""
    nearest: list[Step] = []
    if found := known.shelf.titled_like(task.text, known.embed):
        guide, likeness = found[0].guide, found[1]
        nearest = [Step(headline(s), "guide", likeness, None, (guide.title,)) for s in guide.steps]
    answers = {
        "default": answer(task, queries, known, count),
        "default, log only": logged_steps(task, queries, known),
        "paper": slot_values(task, queries, known.patterns.mined_only(), known.embed),
        "nearest guide": nearest,
    }
    if wrong:
        answers["wrong steps"] = slot_values(task, queries, wrong, known.embed)
    return {method: steps[:count] for method, steps in answers.items()}


def blind(task: Task, answers: Answers) -> list[str]:
    """Every method's steps in one shuffled list, spelt alike, so that a judge cannot tell whose."""
    steps = {
        verdict_key(task.text, step.step): step.step.lower()
        for steps in answers.values()
        for step in steps
    }
    return [steps[key] for key in sorted(steps)]


def snippet_search(task: Task, step: str) -> str:
    return f"how to {task.text} {step.lower()}"


def passes_snippet_check(task: Task, step: Step, snippets: Sequence[str]) -> bool:
    """More than 5 of the top 10 snippets hold the task's verb and object, and the step's words."""

    def holds(snippet: str) -> bool:
        words = set(split(snippet))
        has_task = words & set(task.verbs) and words & set(task.nouns or task.verbs)
        return bool(has_task) and terms(step.step) <= set(map(stem, words))

    return sum(map(holds, snippets[:_SNIPPETS])) >= _SNIPPETS_NEEDED


def function_word(pattern: str) -> str:
    """The word that joins a pattern's slots to T, as in the paper's Table 3."""
    links = {word for frame in frames_of(pattern) for word in frame.split()} & PREPOSITIONS
    return "+".join(sorted(links)) or "none"


def measure(
    cases: Sequence[tuple[Task, Guide, Answers]], judges: Judges, embed: Embed
) -> list[Figure]:
    """Each figure is the share of its trials that came out well."""
    trials: defaultdict[tuple[str, str, str], list[bool]] = defaultdict(list)
    for task, guide, answers in cases:
        for method, steps in answers.items():
            for name, group, outcome in _trials(task, guide, steps, judges, embed):
                trials[name, method, group].append(outcome)
    return [
        Figure(*key, sum(trials[key]) / len(trials[key]), len(trials[key]))
        for key in sorted(trials, key=lambda key: (key[0], key[2] != "all", key[2], key[1]))
    ]


def _trials(
    task: Task, guide: Guide, steps: Sequence[Step], judges: Judges, embed: Embed
) -> Iterator[tuple[str, str, bool]]:
    yield "tasks answered", "all", bool(steps)
    written = _overlap(task, steps, [headline(step) for step in guide.steps], embed)
    if guide.steps:
        yield from (("answers in the guide", "all", hit) for hit in written.any(axis=1).tolist())
        yield from (("guide's steps found", "all", hit) for hit in written.any(axis=0).tolist())
    if suggestions := judges.suggestions.get(task.text):
        suggested = _overlap(task, steps, suggestions, None)
        yield from (("answers suggested", "all", hit) for hit in suggested.any(axis=1).tolist())
        yield from (("suggestions found", "all", hit) for hit in suggested.any(axis=0).tolist())
    for step, in_guide in zip(steps, written.any(axis=1), strict=True):
        groups = ["all", *([f"word: {function_word(step.pattern)}"] if step.pattern else [])]
        right = judges.verdicts.get(verdict_key(task.text, step.step))
        if right is not None:
            unwritten = ["not in the guide"] if guide.steps and not in_guide else []
            for group in (*groups, *unwritten, f"task: {task.text}"):
                yield "judged right", group, right
        snippets = judges.snippets(snippet_search(task, step.step)) if judges.snippets else None
        if snippets is not None:
            for group in (*groups, f"category: {guide.category or 'none'}"):
                yield "snippet check", group, passes_snippet_check(task, step, snippets)


def _overlap(task: Task, steps: Sequence[Step], others: Sequence[str], embed: Embed | None) -> Any:
    """For each step and other text: has the text all the step's own words, or the same meaning?"""
    own = terms(task.text)
    said = [terms(step.step) - own for step in steps]
    same = np.array([[bool(words) and words <= terms(other) for other in others] for words in said])
    same = same.reshape(len(steps), len(others)).astype(bool)
    if embed and same.size:
        same |= embed([step.step for step in steps]) @ embed(others).T >= _SAME_STEP
    return same

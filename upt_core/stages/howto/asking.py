"""Questions: the steps of one task, and what all the guides lack."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal

from upt_core import progress
from upt_core.errors import InputError
from upt_core.howto import gaps
from upt_core.howto.answers import answer
from upt_core.howto.logged import slot_values
from upt_core.howto.model import Gap, Query, Step, Task
from upt_core.howto.tasks import read_tasks
from upt_core.howto.text import MAX_TASK_LENGTH, REQUEST, split, task_text
from upt_core.settings import Settings
from upt_core.stages.howto.knowledge import knowledge, parsed, remembered
from upt_core.store import Store
from upt_core.store.howto import guides, queries

QUERIES_PER_QUESTION = 500


def ask(store: Store, settings: Settings, question: str, count: int = 20) -> list[Step]:
    """The steps of a task, best first, by `settings.method`."""
    task = task_of(question)
    known = knowledge(store, settings, most=QUERIES_PER_QUESTION)
    if settings.method == "paper":
        return slot_values(task, known.search([task])[0], known.patterns, known.embed)[:count]
    return answer(task, known.queries_about(task), known, count)


def task_of(question: str) -> Task:
    if len(question) > MAX_TASK_LENGTH:
        raise InputError(f"The task is past the limit of {MAX_TASK_LENGTH} characters. Shorten it.")
    if not split(task_text(question)):
        raise InputError('The task has no words. Name one, such as "lose weight".')
    return read_tasks([question])[0]


def is_loaded(store: Store) -> bool:
    """Whether there is anything to answer from."""
    with store.read() as connection:
        return queries.has_any(connection) or guides.count(connection) > 0


def find_gaps(
    store: Store, settings: Settings, count: int = 100, kind: Literal["step", "task"] | None = None
) -> list[Gap]:
    """The `count` most searched gaps of each kind, or of one, ranked together."""
    known = knowledge(store, settings)

    def parse(texts: Sequence[str]) -> list[Query]:
        with store.read() as connection:
            rows = queries.by_text(connection, texts)
        return list(parsed(store, rows).values())

    found: list[Gap] = []
    with progress.step("Looking for gaps"):
        if kind != "task":
            with store.read() as connection:
                tasks = [(task, number) for number, task in guides.tasks(connection).items()]
            found += sorted(gaps.missing_steps(tasks, known), key=_rank)[:count]
        if kind != "step":
            with store.read() as connection:
                questions = queries.matching(connection, REQUEST)
            found += islice(gaps.missing_tasks(questions, parse, known), count)
    return sorted(found, key=_rank)


def top_gaps(store: Store, settings: Settings) -> list[Gap]:
    """The gaps, looked for once after each change, so that a page can show them again and again."""
    return remembered(store, settings, "gaps", lambda: find_gaps(store, settings))


def _rank(gap: Gap) -> tuple[int, str, str]:
    return -gap.volume, gap.task, gap.step or ""

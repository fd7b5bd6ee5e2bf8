"""The timelines of a run's top tasks, worked out while the tasks stage holds the baskets."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from upt_core import progress
from upt_core.model import Ints, Tasks

if TYPE_CHECKING:
    from upt_core.tasks import Baskets

TOP_TASKS = 200


def top_timelines(baskets: "Baskets", subtask_ids: Ints, tasks: Tasks) -> dict[int, dict[str, Any]]:
    """By the task's row in `tasks`. A task with too few timed users has none."""
    from upt_core.timelines import find_timelines

    with progress.step("Timing tasks"):
        found = find_timelines(baskets, subtask_ids, tasks, TOP_TASKS)
    return {row: asdict(timeline) for row, timeline in enumerate(found) if timeline}

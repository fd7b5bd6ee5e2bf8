"""The users of the store who are in the middle of a task."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.errors import InputError
from upt_core.model import NO_TIME, Ints, Log
from upt_core.recommend.audience import Members, Period, last_time, members
from upt_core.recommend.histories import among, masked
from upt_core.recommend.model import Model
from upt_core.settings import Settings
from upt_core.settings.recommend import AudienceSettings, RecommendSettings
from upt_core.settings.selection import DAY
from upt_core.stages.placing import Placed, Placer
from upt_core.stages.recommend import of_withheld_sites, settings_for
from upt_core.store import Connection, Store, labels, recommend, runs, scanning
from upt_core.store.runs import Run
from upt_core.subtasks.incidence import offsets


@dataclass(frozen=True)
class Audience:
    label: str
    as_of: datetime | None
    """None if the log has no times."""
    rows: pa.Table
    """Those nearest to the end come first, then the most recent."""


def audience(store: Store, settings: Settings, task_id: int, run_id: int | None = None) -> Audience:
    with open_population(store, settings, run_id) as population:
        return population.audience(task_id, settings)


@contextmanager
def open_population(
    store: Store, settings: Settings, run_id: int | None = None
) -> Iterator["Population"]:
    with store.read() as connection:
        run = runs.get(connection, run_id)
        settings = settings_for(run, settings)
        with scanning.open_log(connection, settings) as log:
            yield Population(connection, run, log, Placer(store, settings, run.set_id))


@dataclass
class Population:
    """One snapshot of the users of a run's feeds, with their events since the run too."""

    connection: Connection
    run: Run
    log: Log
    placer: Placer

    @cached_property
    def placed(self) -> Placed:
        return self.placer.place_stored(self.connection, self.log.site_of_page)

    @cached_property
    def names(self) -> pa.Array:
        return scanning.user_names(self.connection)

    def period(self, settings: RecommendSettings) -> Period:
        if settings.as_of == "log":
            end = self._last_time
        else:
            end = _end_of(settings.as_of if isinstance(settings.as_of, date) else today())
        return Period(max(end - settings.active_days * DAY, NO_TIME), end)

    def task(self, task_id: int, settings: AudienceSettings) -> tuple[str, pa.Table]:
        """The task's label and steps, if it may have an audience."""
        tasks = {row["task_id"]: row for row in self._tasks.to_pylist()}
        if task_id not in tasks:
            raise InputError(
                f"Run {self.run.id} has no task {task_id}. `upt export tasks` lists them."
            )
        task, every = tasks[task_id], self._subtasks
        steps = every.take(pc.index_in(pa.array(task["subtask_ids"]), every["subtask_id"]))
        if task["hidden"]:
            raise InputError(f"Task {task_id} is hidden, or one of its steps is.")
        if not settings.include_sensitive and self._is_sensitive(steps):
            raise InputError(
                f"Task {task_id} ({task['label']}) is about a sensitive matter. "
                "If you may target people by it, ask with --include-sensitive."
            )
        if settings.min_steps >= len(steps):
            raise InputError(
                f"Task {task_id} has {len(steps)} steps, so nobody in the middle of it has done "
                f"{settings.min_steps}. Lower min_steps."
            )
        return task["label"], steps

    def audience(self, task_id: int, settings: AudienceSettings) -> Audience:
        label, steps = self.task(task_id, settings)
        placed, period = self.placed, self.period(settings)
        steps_of_page = among(placed.subtask_ids, steps["subtask_id"].to_numpy())
        if not settings.include_sensitive:
            placed = self.placer.judged(self.connection, placed, np.diff(steps_of_page.indptr) > 0)
            steps_of_page = masked(steps_of_page, ~placed.sensitive)
        shown = self._subtasks.filter(~pc.field("hidden"))["subtask_id"].to_numpy()
        subtasks_of_page = among(placed.subtask_ids, shown)
        parts = [
            members(events, subtasks_of_page, steps_of_page, period, settings.min_steps)
            for events in self.log.scan()
        ]
        none = Members(
            np.zeros(0, np.int32), np.zeros((0, len(steps)), bool), np.zeros(0, np.int64)
        )
        user, done, last = map(np.concatenate, zip(none, *parts, strict=True))

        def listed(column: str, which: np.ndarray) -> pa.ListArray:
            values = steps[column].combine_chunks().take(np.nonzero(which)[1])
            return pa.ListArray.from_arrays(offsets(which.sum(axis=1)), values)

        untimed = last == NO_TIME
        rows = pa.table(
            {
                "user": self.names.take(user),
                "task_id": np.full(len(user), task_id),
                "steps_done": listed("label", done),
                "steps_missing": listed("label", ~done),
                "done_ids": listed("subtask_id", done),
                "missing_ids": listed("subtask_id", ~done),
                "last_seen": pa.array(last, pa.timestamp("us", "UTC"), untimed),
                "days_idle": pa.array(period.end // DAY - last // DAY, mask=untimed),
            }
        )
        order = np.lexsort((pc.rank(rows["user"]).to_numpy(), -last, -done.sum(axis=1)))
        timed = self._last_time != NO_TIME
        as_of = pa.scalar(period.end, pa.timestamp("us", "UTC")).as_py() if timed else None
        return Audience(label, as_of, rows.take(order))

    def _is_sensitive(self, steps: pa.Table) -> bool:
        by_sites = np.isin(steps["subtask_id"], self._of_withheld_sites)
        return any(steps["sensitive"].to_pylist()) or bool(by_sites.any())

    @cached_property
    def _of_withheld_sites(self) -> Ints:
        model = Model.from_bytes(recommend.read(self.connection, self.run.id))
        return model.subtask_ids[of_withheld_sites(self.connection, self.run, model)]

    @cached_property
    def _last_time(self) -> int:
        return last_time(self.log.scan(), _end_of(today()) + DAY)

    @cached_property
    def _subtasks(self) -> pa.Table:
        return labels.read_subtasks(self.connection, self.run.set_id)

    @cached_property
    def _tasks(self) -> pa.Table:
        return labels.read_tasks(self.connection, self.run)


def today() -> date:
    return datetime.now(UTC).date()


def _end_of(day: date) -> int:
    return ((day - date(1970, 1, 1)).days + 1) * DAY - 1

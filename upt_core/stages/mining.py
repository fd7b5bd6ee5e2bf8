"""The subtasks and tasks stages. Each does nothing if nothing has changed since it last ran."""

import logging
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from upt_core import progress, results
from upt_core.errors import InputError
from upt_core.files.columns import Mask
from upt_core.model import Log, Subtasks, Tagging
from upt_core.settings import Settings
from upt_core.settings.mining import MiningSettings, SubtaskSettings
from upt_core.settings.selection import SelectionSettings
from upt_core.stages import curated, lineage, publishing
from upt_core.stages.erasure import expire
from upt_core.stages.publishing import BY_HAND, Intent
from upt_core.stages.snapshot import Snapshot, open_snapshot
from upt_core.stages.subtask_sets import OpenSet, make_set, newest_set
from upt_core.stages.tags import fetch_tags
from upt_core.stages.timelines import top_timelines
from upt_core.store import Store, counters, recommend, runs, timelines
from upt_core.store import results as stored
from upt_core.store.runs import Run, SubtaskSet
from upt_core.threads import aside

logger = logging.getLogger(__name__)

_OTHER_EVENTS = (
    "The subtasks, and the numbers of their users, come from other events than these. Sites that "
    "they lack count as untagged. Run `upt subtasks`, then `upt tasks`, to bring them up to date."
)


def rebuild(store: Store, settings: Settings, intent: Intent = BY_HAND) -> Run:
    """Tag what is new, then run both stages on one reading of the events."""
    _catch_up(store, settings)
    with open_snapshot(store, settings) as snapshot:
        return _make_run(snapshot, make_set(snapshot, intent.trial), intent)


def build_subtasks(store: Store, settings: Settings) -> SubtaskSet:
    """Write a set of subtasks, for the next `build_tasks` to use."""
    _catch_up(store, settings)
    with open_snapshot(store, settings) as snapshot:
        made = make_set(snapshot, trial=False)
        made.wait()
        return made.record


def build_tasks(store: Store, settings: Settings, intent: Intent = BY_HAND) -> Run:
    """Mine tasks over the newest set of subtasks, by that set's method, and publish them."""
    with open_snapshot(store, settings) as snapshot:
        if (newest := newest_set(snapshot)) is None:
            raise InputError("There are no subtasks yet. Run `upt subtasks` first.")
        return _make_run(snapshot, newest, intent)


def _catch_up(store: Store, settings: Settings) -> None:
    expire(store, settings)
    fetch_tags(store, settings)


def _make_run(snapshot: Snapshot, opened: OpenSet, intent: Intent) -> Run:
    store, subtask_set = snapshot.store, opened.record
    settings = _with_method_of(subtask_set, snapshot.settings)
    chosen = subtask_set.settings | settings.part(MiningSettings, SelectionSettings)
    with store.read(fresh=True) as connection:  # the set may have brought labels along
        hidden = curated.hidden_subtasks(connection)
    fingerprint = snapshot.fingerprint(chosen, subtask_set.id, hidden)
    newest = runs.newest(runs.every_run(snapshot.connection))
    if newest and newest.fingerprint == fingerprint and not intent.trial:
        logger.info("No events, subtasks or settings have changed: the tasks stand.")
        return publishing.confirm(store, newest, intent)

    log = snapshot.log
    from upt_core.recommend.learning import learn
    from upt_core.stages.placing import sensitive_subjects
    from upt_core.tasks import make_baskets, tasks_in

    subtasks, subjects = opened.load()
    counts, notes = subtask_set.counts, []
    events = sum(len(chunk.user) for chunk in log.scan())
    if (snapshot.dumps, events) != (subtask_set.dumps, counts["events"]):
        counts = counts | _event_counts(log, subtasks, subjects)
        notes.append(_OTHER_EVENTS)
    subtasks = curated.without(subtasks, hidden)
    subtask_ids = subtasks.table["subtask_id"].to_numpy()

    def groundwork() -> tuple[Mask, pa.Table]:
        with store.read() as connection:
            return (
                sensitive_subjects(connection, settings, log, subtasks.subject_of_page, subjects),
                lineage.subtask_changes(connection, chosen, subtasks.table),
            )

    with aside(groundwork) as laid, progress.step("Finding tasks"):
        baskets = make_baskets(log, subtasks, bursts=settings.method == "default")
        found = tasks_in(baskets, subtasks.table["label"].to_pylist(), settings)
        sensitive, changes = laid()

    def learnt() -> bytes:
        with progress.step("Learning what comes next"):
            return learn(log, subtasks, sensitive, found.table["subtasks"])[0].to_bytes()

    model = snapshot.stack.enter_context(aside(learnt))
    timed = top_timelines(baskets, subtask_ids, found)
    members = results.with_ids(found.table["subtasks"], subtask_ids)
    opened.wait()
    with store.write() as connection:
        ids = lineage.task_ids(connection, chosen, members)
        curated.carry_labels(connection, "task", settings.method, ids, members)
        run = Run(
            id=counters.take(connection, "runs")[0],
            created_at=datetime.now(UTC),
            trial=intent.trial,
            fingerprint=fingerprint,
            settings=chosen,
            dumps=snapshot.dumps,
            counts={**counts, **found.counts, "tasks": found.table.num_rows},
            set_id=subtask_set.id,
            notes=results.notes_on(counts, [*found.notes, *notes]),
            held=None,
        )
        run = replace(run, held=publishing.reason_to_hold(connection, run, intent))
        runs.add(connection, run)
        stored.add_tasks(connection, run.id, results.task_rows(found.table, ids, subtask_ids))
        timelines.add(connection, run.id, {int(ids[row]): each for row, each in timed.items()})
        lineage.record_changes(connection, run, changes)
        if not (run.trial or run.held):
            runs.publish(connection, run.id)
        runs.prune(connection, settings.keep_runs)
        recommend.add(connection, run.id, model())  # last: it is learnt meanwhile
    return publishing.unless_held(run)


def _event_counts(log: Log, subtasks: Subtasks, subjects: pa.Table) -> dict[str, Any]:
    from upt_core.subtasks.usage import coverage, measure_usage

    tagging = Tagging(subjects.rename_columns({"site_id": "site"}), subtasks.subject_of_page)
    return {**measure_usage(log, tagging).counts, "sources": coverage(log, tagging)[0]}


def _with_method_of(subtask_set: SubtaskSet, settings: Settings) -> Settings:
    method = subtask_set.settings["method"]
    if "method" in settings.model_fields_set and settings.method != method:
        raise InputError(
            f"The newest subtasks were made by the {method} method. "
            f"Run `upt subtasks --method {settings.method}` first."
        )
    made_with = {name: subtask_set.settings[name] for name in SubtaskSettings.model_fields}
    return settings.model_copy(update=made_with)

"""`upt run` for Python programs."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from upt_core import results
from upt_core.errors import InputError, SettingError
from upt_core.files import File, open_files
from upt_core.logs import frame_events
from upt_core.logs.admission import admitted_events, dump_events
from upt_core.logs.numbering import Numbered, distinct_in_order, number
from upt_core.logs.schema import Tally
from upt_core.model import Events, Log
from upt_core.settings import Settings, load_settings
from upt_core.threads import both

Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pa.Table


@dataclass(frozen=True)
class Result:
    tasks: pd.DataFrame
    """The columns of `upt export tasks`, best first. `category` and `hidden` need a store."""
    subtasks: pd.DataFrame
    """The columns of `upt export subtasks`, most used first."""
    counts: dict[str, Any]
    """What was kept and dropped at each stage."""
    notes: list[str]
    """Sentences for the reader, such as why there is no task."""
    run_id: int | None = None
    report: Path | None = None


def run(
    logs: Input | Sequence[Input],
    tags: Input | Sequence[Input] = (),
    *,
    store: str | os.PathLike[str] | None = None,
    trial: bool = False,
    accept: bool = False,
    **settings: Any,
) -> Result:
    """Find the subtasks and tasks in some logs.

    `logs` and `tags` are paths or frames, one or several. Other keywords are settings, such as
    `method="paper"` or `lambda_=2`. Nothing is written unless `store` names a folder or a Postgres
    URL: then the logs are added to that store and all of it is mined, as `upt run` does.
    """
    chosen = settings_at(store, settings)
    with opened(logs) as dumps:
        if store is not None:
            return _stored(dumps, _each(tags), chosen, trial, accept)
        if chosen.feeds or trial or accept:
            raise SettingError("feeds, trial and accept are about a store: give `store` too.")
        return _in_memory(dumps, _each(tags), chosen)


def settings_at(store: str | os.PathLike[str] | None, given: dict[str, Any]) -> Settings:
    if store is None:
        return load_settings(**given)
    if "://" in str(store):
        return load_settings(**given | {"database_url": store})
    return load_settings(**given | {"home": store}).model_copy(update={"database_url": None})


@contextmanager
def opened(logs: Input | Sequence[Input]) -> Iterator[list[File | pd.DataFrame | pa.Table]]:
    with ExitStack() as stack:
        dumps: list[File | pd.DataFrame | pa.Table] = []
        for log in _each(logs):
            is_path = isinstance(log, str | os.PathLike)
            dumps += stack.enter_context(open_files([os.fspath(log)])) if is_path else [log]
        yield dumps


def _each(inputs: Input | Sequence[Input]) -> list[Input]:
    each = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    for one in each:
        if not isinstance(one, str | os.PathLike | pd.DataFrame | pa.Table):
            raise InputError(f"Expected a path, a DataFrame or an Arrow table, not {type(one)}.")
    return each


def _in_memory(dumps: list[Any], tags: list[Input], settings: Settings) -> Result:
    from upt_core.subtasks.finding import find_subtasks, with_verdict
    from upt_core.tagging.memory import TagFiles, tag_log
    from upt_core.tasks import find_tasks

    files = TagFiles(tags)
    numbered, _ = both(lambda: number(admitted_events(dumps, settings)), files.read_ahead)
    sites = pa.table({"id": np.arange(len(numbered.hosts)), "host": numbered.hosts})
    pages = numbered.pages.add_column(0, "id", pa.array(np.arange(numbered.pages.num_rows)))
    tagged, log = both(
        lambda: tag_log(sites, pages, files, settings), lambda: _log(numbered, settings)
    )
    subtasks = find_subtasks(log, tagged.tagging, settings)
    tasks, sensitive = both(lambda: find_tasks(log, subtasks, settings), tagged.verdict)
    subtask_ids, task_ids = np.split(
        np.arange(len(subtasks.table) + len(tasks.table)) + 1, [len(subtasks.table)]
    )
    return Result(
        as_frame(results.task_rows(tasks.table, task_ids, subtask_ids)),
        as_frame(results.subtask_rows(with_verdict(subtasks, sensitive), subtask_ids)),
        {**subtasks.counts, "subtasks": len(subtask_ids), **tasks.counts, "tasks": len(task_ids)},
        results.notes_on(subtasks.counts, tasks.notes),
    )


def _log(numbered: Numbered, settings: Settings) -> Log:
    events = distinct_in_order(numbered.events)
    if window := settings.window():
        inside = (events.time >= window[0]) & (events.time <= window[1])
        events = Events(*(column[inside] for column in events))
    ranks = pc.rank(numbered.users).to_numpy().astype(np.int64) - 1
    return Log(
        scan=lambda: iter([events] if len(events.user) else []),
        site_of_page=numbered.pages["site_id"].fill_null(-1).to_numpy(),
        user_ranks=lambda: ranks,
        whole=not window,
    )


def _stored(
    dumps: list[Any], tags: list[Input], settings: Settings, trial: bool, accept: bool
) -> Result:
    from upt_core.stages import pipeline
    from upt_core.stages.export import export
    from upt_core.stages.ingest import Source
    from upt_core.stages.publishing import Intent
    from upt_core.store import open_store

    sources = [
        Source.of(dump, settings)
        if isinstance(dump, File)
        else Source("frame", _digest(dump, settings), partial(dump_events, dump, settings))
        for dump in dumps
    ]
    with open_store(settings) as store:
        pipeline.load(store, settings, sources, tags)
        outcome = pipeline.mine(store, settings, Intent(trial, accept))
        made = outcome.run
        with export(store, settings, "subtasks", made.id) as subtasks:
            frames = as_frame(outcome.tasks), as_frame(subtasks)
    return Result(*frames, made.counts, made.notes, made.id, outcome.report)


def _digest(frame: pd.DataFrame | pa.Table, settings: Settings) -> str:
    """A frame has no bytes of its own, so the ledger knows it by its events."""
    digest = hashlib.sha256()
    for batch in frame_events(frame, settings, Tally()):
        digest.update(pd.util.hash_pandas_object(batch.to_pandas(), index=False).to_numpy().data)
    return digest.hexdigest()


def as_frame(table: pa.Table) -> pd.DataFrame:
    """With Python lists, where Arrow would give NumPy arrays."""
    lists = {f.name: table[f.name].to_pylist() for f in table.schema if pa.types.is_list(f.type)}
    frame = table.drop_columns(list(lists)).to_pandas()
    for name, values in lists.items():
        frame.insert(table.column_names.index(name), name, pd.Series(values, dtype=object))
    return frame

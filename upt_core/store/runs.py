"""The records of runs and of sets of subtasks, and the pointer to the published run."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import Connection, select

from upt_core.errors import InputError
from upt_core.store import counters
from upt_core.store.dialect import dialect_of
from upt_core.store.tables.events import sites
from upt_core.store.tables.runs import publications, runs, subjects, subtask_sets


@dataclass(frozen=True)
class SubtaskSet:
    id: int
    created_at: datetime
    trial: bool
    fingerprint: str
    settings: dict[str, Any]
    dumps: list[int]
    counts: dict[str, Any]


@dataclass(frozen=True)
class Run(SubtaskSet):
    """Its settings and counts take in those of its set."""

    set_id: int
    notes: list[str]
    held: str | None


Record = TypeVar("Record", bound=SubtaskSet)


def add(connection: Connection, record: SubtaskSet) -> None:
    table = runs if isinstance(record, Run) else subtask_sets
    connection.execute(table.insert().values(asdict(record)))


def every_run(connection: Connection) -> list[Run]:
    """Newest first."""
    query = select(runs).order_by(runs.c.id.desc())
    return [Run(**row) for row in connection.execute(query).mappings()]


def every_set(connection: Connection) -> list[SubtaskSet]:
    """Newest first."""
    query = select(subtask_sets).order_by(subtask_sets.c.id.desc())
    return [SubtaskSet(**row) for row in connection.execute(query).mappings()]


def newest(records: list[Record]) -> Record | None:
    """Among `every_run` or `every_set`, trials aside."""
    return next((record for record in records if not record.trial), None)


def find(connection: Connection, run_id: int | None = None) -> Run | None:
    """That run, or else the published one."""
    pointer = select(publications.c.run_id).order_by(publications.c.id.desc()).limit(1)
    wanted = pointer.scalar_subquery() if run_id is None else run_id
    if run_id is not None and not 0 < run_id < 2**31:
        return None
    row = connection.execute(select(runs).where(runs.c.id == wanted)).mappings().first()
    return Run(**row) if row else None


def get(connection: Connection, run_id: int | None = None) -> Run:
    if run := find(connection, run_id):
        return run
    if run_id is None:
        raise InputError("No run is published yet. Make one with `upt run LOG`, or `upt tasks`.")
    raise InputError(f"There is no run {run_id}. `upt runs` lists them.")


def history(connection: Connection) -> list[int]:
    """The published run, then those that rollbacks would return to."""
    query = select(publications.c.run_id).order_by(publications.c.id.desc())
    return list(connection.scalars(query))


def publish(connection: Connection, run_id: int) -> None:
    if history(connection)[:1] == [run_id]:
        return
    number = counters.take(connection, publications.name)[0]
    now = datetime.now(UTC)
    connection.execute(publications.delete().where(publications.c.run_id == run_id))
    connection.execute(publications.insert().values(id=number, run_id=run_id, published_at=now))
    connection.execute(runs.update().where(runs.c.id == run_id).values(held=None))


def withdraw(connection: Connection, run_id: int) -> None:
    connection.execute(publications.delete().where(publications.c.run_id == run_id))


def prune(connection: Connection, keep: int) -> None:
    """Keep the newest runs and trials, the published run and the one before it, and their sets."""
    every = every_run(connection)
    kept = set(history(connection)[:2])
    for trial in (False, True):
        kept.update([run.id for run in every if run.trial == trial][:keep])
    connection.execute(runs.delete().where(runs.c.id.not_in(kept)))
    sets = every_set(connection)
    used = {run.set_id for run in every if run.id in kept}
    used.update([each.id for each in sets if not each.trial][:1])
    for unused in {each.id for each in sets} - used:
        connection.execute(subjects.delete().where(subjects.c.set_id == unused))
        connection.execute(subtask_sets.delete().where(subtask_sets.c.id == unused))


def untagged_sites(
    connection: Connection, set_id: int, least_users: int, most: int = 10
) -> list[tuple[str, int]]:
    """The most used sites that had no tags, each with its number of users."""
    query = (
        select(sites.c.host, subjects.c.users)
        .join_from(subjects, sites, sites.c.id == subjects.c.site_id)
        .where(subjects.c.set_id == set_id, subjects.c.tags == "", subjects.c.users >= least_users)
        .order_by(subjects.c.users.desc(), sites.c.host.collate(dialect_of(connection).byte_order))
    )
    return [(host, users) for host, users in connection.execute(query.limit(most))]

"""The connection to a store: transactions, locks and errors."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from upt_core.errors import StoreError
from upt_core.settings.store import StoreSettings
from upt_core.store.dialect import Dialect
from upt_core.store.migrations import migrate
from upt_core.threads import stop_if_abandoned

logger = logging.getLogger(__name__)


class _Open(threading.local):
    """What this thread has open, so that nested calls share it."""

    def __init__(self) -> None:
        self.reading: Connection | None = None
        self.writing: Connection | None = None
        self.locks: set[str] = set()


class Store:
    """SQLite or Postgres. One store may serve many threads."""

    def __init__(self, dialect: Dialect, home: Path) -> None:
        self.dialect = dialect
        self.home = home
        self._open = _Open()

    def __str__(self) -> str:
        return self.dialect.location

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dialect.engine.dispose()

    @contextmanager
    def read(self, *, fresh: bool = False) -> Iterator[Connection]:
        """One snapshot of the store. Inside a write, or a read unless `fresh`, it is that one's."""
        outer = self._open.reading
        if shared := self._open.writing or (None if fresh else outer):
            yield shared
            return
        with self._transaction(writing=False) as connection:
            self._open.reading = connection
            try:
                yield connection
            finally:
                self._open.reading = outer

    def spare(self) -> AbstractContextManager[Connection]:
        """A snapshot of its own, for another thread to read."""
        return self._transaction(writing=False)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Inside another write, it is part of that one."""
        if self._open.writing:
            yield self._open.writing
            return
        with ExitStack() as stack:
            if self.dialect.one_writer:
                stack.enter_context(self.lock("write"))
            self._open.writing = stack.enter_context(self._transaction(writing=True))
            try:
                yield self._open.writing
            finally:
                self._open.writing = None

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait until no other process holds `name`. A lock frees itself when its holder dies.

        Take locks before opening a transaction, and "rebuild" before "events".
        """
        if name in self._open.locks:
            yield
            return
        with self._plain_errors(), self.dialect.lock(name) as try_lock:
            tries = 0
            while not try_lock():
                stop_if_abandoned()
                tries += 1
                if tries == 40:
                    logger.info("Waiting for another process to free the store's %s lock.", name)
                time.sleep(0.05)
            self._open.locks.add(name)
            try:
                yield
            finally:
                self._open.locks.remove(name)

    def scrub(self) -> None:
        """Clear what deleted rows left behind in the database's files."""
        with self.lock("write"), self._plain_errors():
            self.dialect.scrub()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        with self._plain_errors(), self.dialect.engine.begin() as connection:
            self.dialect.begin(connection, writing=writing)
            yield connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, self.dialect.engine.dialect.loaded_dbapi.Error) as error:
            # Only the first line: the rest may quote a row, and rows are personal data.
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StoreError(f"The store at {self} failed: {cause}") from None


def open_store(settings: StoreSettings) -> Store:
    """Open the store that the settings name, creating or migrating it if need be."""
    home = settings.home.expanduser()
    dialect: Dialect
    if settings.database_url:
        from upt_core.store.postgres import Postgres

        dialect = Postgres(settings.database_url.get_secret_value())
    else:
        from upt_core.store.sqlite import Sqlite

        dialect = Sqlite(home)
    store = Store(dialect, home)
    with ExitStack() as on_failure:
        on_failure.enter_context(store)
        migrate(store)
        on_failure.pop_all()
    return store

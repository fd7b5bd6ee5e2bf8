"""What a rebuild works on: one snapshot of the events, under the rebuild lock."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.metadata import version
from typing import Any

from upt_core.errors import InputError
from upt_core.model import Log
from upt_core.settings import Settings
from upt_core.store import Connection, Store, counters, ledger, scanning


class Snapshot:
    def __init__(
        self, store: Store, settings: Settings, connection: Connection, stack: ExitStack
    ) -> None:
        self.store, self.settings, self.connection = store, settings, connection
        self.stack = stack
        """It is closed before the lock is freed."""
        self.dumps = _selected_dumps(connection, settings)

    @cached_property
    def log(self) -> Log:
        """From its first use, the events are read in the background."""
        spare = self.stack.enter_context(self.store.spare())
        return self.stack.enter_context(scanning.open_log(self.connection, self.settings, spare))

    def fingerprint(self, *causes: Any) -> str:
        """Equal only if the events, these other causes, and so the result are."""
        events = counters.current(self.connection, "events")
        text = json.dumps([version("upt"), events, *causes], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def open_snapshot(store: Store, settings: Settings) -> Iterator[Snapshot]:
    with store.lock("rebuild"), store.read() as connection, ExitStack() as stack:
        yield Snapshot(store, settings, connection, stack)


def _selected_dumps(connection: Connection, settings: Settings) -> list[int]:
    every = ledger.every(connection)
    if not every:
        raise InputError("The store holds no log yet. Add one with `upt ingest LOG`.")
    ledger.check_feeds(connection, settings.feeds)
    return [dump.id for dump in every if not settings.feeds or dump.feed in settings.feeds]

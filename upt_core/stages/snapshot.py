"""What a rebuild works on: one snapshot of the events, under the rebuild lock."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

from upt_core.errors import InputError
from upt_core.model import Log
from upt_core.settings import Settings
from upt_core.store import Connection, Store, counters, ledger, scanning


@dataclass
class Snapshot:
    store: Store
    settings: Settings
    dumps: list[int]
    connection: Connection
    spare: Connection
    """It sees the same events, and is left to `log`."""
    stack: ExitStack
    """It is closed before the lock is freed."""

    @cached_property
    def log(self) -> Log:
        """From its first use, the events are read in the background."""
        return self.stack.enter_context(scanning.open_log(self.spare, self.settings, ahead=True))

    def fingerprint(self, *causes: Any) -> str:
        """Equal only if the events, these other causes, and so the result are."""
        events = counters.current(self.connection, "events")
        text = json.dumps([version("upt"), events, *causes], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def open_snapshot(store: Store, settings: Settings) -> Iterator[Snapshot]:
    with store.lock("rebuild"):
        while True:  # until no ingest commits between the two
            with store.read(fresh=True) as connection, store.spare() as spare, ExitStack() as stack:
                if counters.current(connection, "events") == counters.current(spare, "events"):
                    dumps = _selected_dumps(connection, settings)
                    yield Snapshot(store, settings, dumps, connection, spare, stack)
                    return


def _selected_dumps(connection: Connection, settings: Settings) -> list[int]:
    every = ledger.every(connection)
    if not every:
        raise InputError("The store holds no log yet. Add one with `upt ingest LOG`.")
    ledger.check_feeds(connection, settings.feeds)
    return [dump.id for dump in every if not settings.feeds or dump.feed in settings.feeds]

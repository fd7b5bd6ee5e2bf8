"""Messages and progress, on stderr."""

import logging
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from upt_core import progress

if TYPE_CHECKING:
    from rich.progress import Progress

# Control characters, and the marks that reverse text: a title must not steer the terminal.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _STEERING.sub("\ufffd", text)


def say(text: str = "") -> None:
    print(harmless(text), file=sys.stderr)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


class _Bars:
    """Progress for a terminal. The bars go when their work is done."""

    def __init__(self) -> None:
        self._display: Progress | None = None
        self._lock = threading.Lock()  # steps open and close in several threads

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        with self._lock:
            display = self._display = self._display or _new_display()
            task = display.add_task(harmless(description), total=total, done="")
            display.start()
        done = 0

        def advance(units: int) -> None:
            nonlocal done
            done += units
            display.update(task, completed=done, done=f"{done:,}")

        try:
            yield advance
        finally:
            with self._lock:
                display.remove_task(task)
                if not display.tasks:
                    display.stop()


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[done]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def messages_and_progress() -> Iterator[None]:
    logger, handler = logging.getLogger("upt_core"), _Messages()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with progress.watched_by(_Bars() if sys.stderr.isatty() else progress.logged):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)

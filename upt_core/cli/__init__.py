"""The `upt` command. Data goes to stdout; progress and messages go to stderr.

A command imports its stage when it runs, so that `upt --help` stays quick.
"""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import typer

from upt_core.cli import terminal
from upt_core.errors import UptError

# Each has a `register(app)`. This is the order of `upt --help`.
_MODULES = (
    "run",
    "ingest",
    "tags",
    "mine",
    "runs",
    "export",
    "explore",
    "edits",
    "evaluate",
    "recommend",
    "howto",
    "itemsets",
    "airflow",
)


def build() -> typer.Typer:
    from upt_core.cli.command import group

    app = group("Find the tasks that people were trying to do in logs of printed or visited pages.")

    @app.callback()
    def options(
        version: bool = typer.Option(
            False, "--version", callback=_show_version, is_eager=True, help="Show the version."
        ),
    ) -> None:
        pass

    for name in _MODULES:
        import_module(f"{__name__}.{name}").register(app)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"upt {version('upt')}")
        raise typer.Exit


@contextmanager
def _quiet_interrupts() -> Iterator[None]:
    """After Ctrl-C any error is the interrupt's: Arrow and imports may turn it into another."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    # A background job goes on ignoring it.
    if heeded := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except (KeyboardInterrupt, Exception):
        if interrupted:
            sys.exit(128 + signal.SIGINT)
        raise
    finally:
        if heeded:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def main(arguments: list[str] | None = None) -> None:
    # Imports make many objects and no garbage. Collecting, then and at exit, costs half a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with _quiet_interrupts(), terminal.messages_and_progress():
            build()(arguments, prog_name="upt")
    except UptError as error:
        terminal.say(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        terminal.say(
            "Error: out of memory. Nothing half done was kept. Allow more, and run it again."
        )
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        terminal.say(f"Error: {place}{error.strerror or error}")
        sys.exit(1)

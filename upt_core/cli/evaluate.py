"""`upt evaluate`."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from upt_core.cli.command import with_settings
from upt_core.cli.output import RunOption, aligned
from upt_core.cli.terminal import say
from upt_core.settings import Settings


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


@with_settings()
def evaluate(
    settings: Settings,
    known: Annotated[
        Path | None, typer.Option(help="A JSON file of known tasks, for precision and recall.")
    ] = None,
    file_format: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
    run_id: RunOption = None,
    seed: Annotated[int, typer.Option(min=0, help="For the halves and the shuffle.")] = 0,
) -> None:
    """Test a run's tasks, and add the results to its report."""
    from upt_core.stages.evaluate import evaluate, read_known_tasks
    from upt_core.stages.report import write_report
    from upt_core.store import open_store

    known_tasks = read_known_tasks(known) if known else None
    with open_store(settings) as store:
        run, sections = evaluate(store, run_id, known_tasks, seed)
        report = write_report(store, run.id, rules=settings)
    if file_format == "json":
        print(json.dumps([asdict(section) for section in sections], indent=1))
    else:
        for section in sections:
            table = aligned(section.rows, _as_in_the_report) or "Nothing to show.\n"
            print(f"{section.title}\n{textwrap.fill(section.meaning, 100)}\n")
            print(textwrap.indent(table, "  "))
    say(f"Report: {report}")


def _as_in_the_report(name: str, value: float) -> str:
    from upt_core.display.wording import number, percent
    from upt_core.evaluation.section import SHARES

    return percent(value, digits=1) if name in SHARES else number(value)

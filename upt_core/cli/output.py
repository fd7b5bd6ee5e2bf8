"""A command's data, on stdout or in a file."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast, get_args

import typer

from upt_core.cli.terminal import harmless, say
from upt_core.errors import SettingError
from upt_core.outputs import replacing

if TYPE_CHECKING:
    from upt_core.tabular import Rows

Format = Literal["text", "csv", "json", "parquet"]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format", case_sensitive=False, help="How to write it. A file's ending also says."
    ),
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write to this file, not to stdout.")
]
RunOption = Annotated[
    int | None, typer.Option("--run", metavar="ID", help="A run other than the published one.")
]
Fraction = Callable[[str, float], str]
"""Writes a number that need not be whole, given its column's name."""
# Endings that promise something other than CSV.
_NOT_WRITTEN = {"xlsx", "xls", "ods", "tsv", "jsonl", "ndjson", "gz", "bz2", "xz", "zst", "zip"}


def emit_rows(rows: list[dict[str, Any]], file_format: Format | None, if_empty: str) -> None:
    """A short listing. As text it needs no Arrow, which is slow to import."""
    if file_format not in (None, "text"):
        import pyarrow as pa

        emit(pa.Table.from_pylist(rows), file_format)
    elif rows:
        print(aligned(rows), end="")
    else:
        say(if_empty)


def emit(
    rows: "Rows", file_format: Format | None, output: Path | None = None, default: Format = "text"
) -> None:
    from upt_core.tabular import write_table

    if output and not file_format:
        ending = output.suffix.lower().removeprefix(".")
        if ending in _NOT_WRITTEN:
            raise SettingError(
                f"UPT does not write .{ending} files. End the name in .csv, .json or .parquet, "
                "or give --format."
            )
        file_format = cast(Format, ending) if ending in get_args(Format) else "csv"
    file_format = file_format or default
    if file_format == "text":
        batches = rows.to_batches() if hasattr(rows, "to_batches") else rows
        text = aligned(row for batch in batches for row in batch.to_pylist())
        if output is None:
            print(text, end="")
        else:
            with replacing(output) as file:
                file.write(text.encode())
    elif output:
        with replacing(output) as file:
            write_table(rows, file_format, file)
    elif file_format == "parquet" and sys.stdout.isatty():
        raise SettingError("Parquet is not for a terminal. Name a file with -o.")
    else:
        sys.stdout.flush()
        write_table(rows, file_format, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _in_full(name: str, value: float) -> str:
    return f"{value:.1f}" if name == "lift" else f"{value:.4f}"


def aligned(rows: Iterable[Mapping[str, Any]], fraction: Fraction = _in_full) -> str:
    """Rows as columns for people to read, with numbers to the right."""
    rows = list(rows)
    columns = []
    for name in rows[0] if rows else ():
        cells = [name, *(_cell(name, row[name], fraction) for row in rows)]
        numeric = any(type(row[name]) in (int, float) for row in rows)
        width = min(max(map(len, cells)), 72)
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def _cell(name: str, value: Any, fraction: Fraction) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else ""
        case int():
            return str(value) if name.endswith(("id", "ids", "line")) else f"{value:,}"
        case float():
            return fraction(name, value)
        case list():
            return ", ".join(_cell(name, item, fraction) for item in value)
        case _ if hasattr(value, "strftime"):
            return str(value.strftime("%Y-%m-%d %H:%M"))
    return harmless(" ".join(str(value).split()))

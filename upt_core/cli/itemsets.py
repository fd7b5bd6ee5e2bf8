"""`upt itemsets`."""

from typing import Annotated

import typer

from upt_core.cli.command import with_settings
from upt_core.cli.output import FormatOption, OutputOption, emit
from upt_core.cli.terminal import say
from upt_core.settings import Settings


def register(app: typer.Typer) -> None:
    app.command()(itemsets)


@with_settings(
    "algorithm",
    "occupancy",
    "lambda_",
    "max_work",
    min_support="Least share of transactions.",
    min_count="Least number of transactions.",
    min_occupancy="Least occupancy of an itemset.",
    top_k="Keep only this many itemsets.",
    encoding="The file's encoding, if not UTF-8, UTF-16 or Windows-1252: cp1251.",
)
def itemsets(
    settings: Settings,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A transaction on each line, items between spaces. - is stdin."
        ),
    ],
    min_size: Annotated[int, typer.Option(min=1, metavar="N", help="Least number of items.")] = 1,
    file_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Mine any file of transactions with MAFIA, DOFIA or DOMAFIA. It needs no store."""
    import pyarrow as pa

    from upt_core.files import open_files
    from upt_core.itemsets.reading import read_transactions
    from upt_core.itemsets.transactions import require_threshold

    require_threshold(settings)
    with open_files([file]) as files:
        transactions = read_transactions(files, settings.encoding)
    table = transactions.mine(settings, min_size)
    if not len(table):
        n_rows = len(transactions.starts) - 1
        say(f"No itemset meets the thresholds in these {n_rows:,} transactions.")
    coded = table["items"].chunk(0)
    words = pa.array(transactions.labels, pa.large_string()).take(coded.values)
    emit(
        table.set_column(0, "items", pa.ListArray.from_arrays(coded.offsets, words)),
        file_format,
        output,
    )

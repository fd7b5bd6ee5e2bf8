"""The embedded store: one SQLite file in WAL mode, private to its owner."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    LargeBinary,
    Table,
    Text,
    create_engine,
    event,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DataError

from upt_core.errors import StoreError
from upt_core.store.dialect import Query

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 20_000
_ROWS_PER_INSERT = 50  # stepping a statement costs more than binding a row to it


class Sqlite:
    one_writer = True
    byte_order = "BINARY"

    def __init__(self, home: Path) -> None:
        self._path = home.absolute() / "upt.sqlite"
        self.location = str(home / self._path.name)
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)  # SQLite gives its journal the same mode
        except OSError as error:
            raise StoreError(
                f"Cannot make a store in {home}: {error.strerror}. Set UPT_HOME to another folder."
            ) from None
        self.engine = create_engine(
            URL.create("sqlite", database=str(self._path)),
            connect_args={"isolation_level": None, "timeout": 60},  # `begin` starts transactions
            execution_options={"upt_dialect": self},
            hide_parameters=True,
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)

    def begin(self, connection: Connection, *, writing: bool) -> None:
        # A writer returns to its pages. A reader seldom does, and filling a large cache is slow.
        connection.exec_driver_sql(f"PRAGMA cache_size = -{(128 if writing else 32) << 10}")
        if writing:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    def prepare(self, connection: Connection) -> None:
        """The file is the place."""

    def replace_view(self, connection: Connection, name: str, query: str) -> None:
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")

    @contextmanager
    def lock(self, name: str) -> Iterator[Callable[[], bool]]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._path.with_name(f".{name}.lock"), mode=0o600, blocking=False)

        def try_lock() -> bool:
            try:
                lock.acquire()
            except Timeout:
                return False
            return True

        try:
            yield try_lock
        finally:
            lock.release()

    def insert(self, table: Table) -> Any:
        return insert(table)

    def append(self, connection: Connection, table: Table, rows: "pa.Table") -> None:
        # The driver is slow to bind None, so a column of nulls is written into the statement.
        bound = [name for name in rows.column_names if rows[name].null_count < rows.num_rows]
        bound = bound or rows.column_names
        quote = connection.dialect.identifier_preparer.quote
        start = f"INSERT INTO {quote(table.name)} ({','.join(map(quote, rows.column_names))})"
        row = f"({','.join('?' if name in bound else 'NULL' for name in rows.column_names)})"
        rows = rows.select(bound)
        width = rows.num_columns * _ROWS_PER_INSERT
        with closing(connection.connection.cursor()) as cursor:
            for batch in rows.to_batches(_BATCH_ROWS):
                values: list[Any] = [None] * (batch.num_rows * batch.num_columns)
                for at, column in enumerate(batch.columns):
                    values[at :: batch.num_columns] = _as_list(column)
                whole = len(values) - len(values) % width
                cursor.executemany(
                    f"{start} VALUES {','.join([row] * _ROWS_PER_INSERT)}",
                    [values[at : at + width] for at in range(0, whole, width)],
                )
                if rest := batch.num_rows % _ROWS_PER_INSERT:
                    cursor.execute(f"{start} VALUES {','.join([row] * rest)}", values[whole:])

    def stream(
        self, connection: Connection, query: Query, schema: "pa.Schema"
    ) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        with connection.execute(query) as result:
            # The driver's own tuples: several times as fast as SQLAlchemy's rows.
            while rows := result.cursor.fetchmany(_BATCH_ROWS):
                columns = [
                    _typed(pa.array([row[at] for row in rows]), kind)
                    for at, kind in enumerate(schema.types)
                ]
                yield pa.record_batch(columns, schema=schema)

    def read(self, connection: Connection, query: Query, schema: "pa.Schema") -> "pa.Table":
        """SQLite joins each column into one text, so that Python makes no object for a value."""
        import pyarrow as pa

        # A float would lose digits as text, and a column may be too long for one text.
        if not any(map(pa.types.is_floating, schema.types)):
            with suppress(DataError):
                joined = select(func.count(), *map(_joined, query.subquery().c, schema.types))
                rows, *columns = connection.execute(joined).one()
                if not rows:
                    return schema.empty_table()
                return pa.table(list(map(_split, columns, schema.types)), schema=schema)
        return pa.Table.from_batches(self.stream(connection, query, schema), schema)

    def analyze(self, connection: Connection, table: Table) -> None:
        """Without statistics SQLite joins through an index, which is always right here."""

    def scrub(self) -> None:
        with closing(self.engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if (row := cursor.fetchone()) and row[0]:
                raise StoreError(
                    "The rows are erased, but another process is reading the store, so its journal "
                    "still holds them. Run this command again when that process has finished."
                )


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 67108864;"
    )


def _as_list(column: "pa.Array") -> list[Any]:
    import pyarrow as pa

    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us")).cast(pa.string())
    elif pa.types.is_boolean(column.type):  # the driver would look for an adapter for each
        column = column.cast(pa.int8())
    quick = not column.null_count or pa.types.is_string(column.type)  # NumPy has no missing int
    values: list[Any] = (
        column.to_numpy(zero_copy_only=False).tolist() if quick else column.to_pylist()
    )
    return values


def _joined(column: ColumnElement[Any], kind: "pa.DataType") -> ColumnElement[bytes]:
    null, between = (
        literal_column(f"'{mark.decode()}'" if mark.isascii() else f"x'{mark.hex()}'", Text)
        for mark in _marks(kind)
    )
    return func.group_concat(func.ifnull(column, null), between).cast(LargeBinary)


def _split(joined: bytes | None, kind: "pa.DataType") -> "pa.Array":
    import pyarrow as pa
    import pyarrow.compute as pc

    null, between = _marks(kind)
    values = pc.split_pattern(pa.array([joined or b""], pa.binary()), between).values
    if joined and null in joined:
        values = pc.if_else(pc.equal(values, null), None, values)
    return _typed(values.view(pa.string()), kind)


def _marks(kind: "pa.DataType") -> tuple[bytes, bytes]:
    """For a null, and between values. No UTF-8 has the first two; the others join twice as fast."""
    return (b"\xfe", b"\xff") if kind == "string" else (b"n", b",")


def _typed(values: "pa.Array", kind: "pa.DataType") -> "pa.Array":
    import pyarrow as pa

    if pa.types.is_timestamp(kind):  # stored as text, without a zone
        values = values.cast(pa.timestamp("us"))
    return values.cast(kind)

"""Tables of SQLite and PostgreSQL, read and written through ADBC."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from dhat_cli.errors import InputError, needs_extra, without_passwords

SQLITE, SQLITE_ENDINGS = b"SQLite format 3\0", (".db", ".sqlite", ".sqlite3")
LONGEST_NAME = 63  # bytes; PostgreSQL would cut a longer one short


@dataclass(frozen=True, repr=False)
class Table:
    """A table of a database, or the rows that a query gives."""

    database: str
    name: str | None = None  # None for a query, or for the only table
    query: str | None = None
    replace: bool = False  # as an output, it may take the place of a table

    def __fspath__(self) -> str:
        return without_passwords(self.database)

    __repr__ = __fspath__

    @property
    def title(self) -> str:
        return self.name or ("query" if self.query else Path(str(self).partition("?")[0]).stem)


Place = Path | str | Table  # of an input


def is_postgresql(place: object) -> bool:
    return str(place).startswith(("postgresql://", "postgres://"))


def is_database(place: Path | str) -> bool:
    if is_postgresql(place):
        return True
    if not os.path.isfile(place):  # to look into a pipe would use up its start
        return False
    with open(place, "rb") as file:
        return file.read(len(SQLITE)) == SQLITE


def may_hold_tables(output: str) -> bool:
    return is_database(output) or output.lower().endswith(SQLITE_ENDINGS)


def inputs(places: Sequence[str], selections: Sequence[tuple[str, str]]) -> list[str | Table]:
    """Each database gives way to its tables. A selection is "table" or "query", with its text."""
    databases = [at for at, place in enumerate(places) if is_database(place)]
    if selections and not databases:
        raise InputError(f"--{selections[0][0]} needs a SQLite file or a postgresql:// URL to read")
    shares = dict.fromkeys(databases, selections)
    if len(databases) > 1 and len(selections) > 1:
        if len(databases) != len(selections):
            raise InputError("give one --table or --query for all the databases, or one for each")
        shares = {at: [selection] for at, selection in zip(databases, selections, strict=True)}
    found: list[str | Table] = []
    for at, place in enumerate(places):
        tables = [
            Table(place, text) if kind == "table" else Table(place, query=text)
            for kind, text in shares.get(at, ())
        ]
        found += tables or [Table(place) if at in shares else place]
    return found


def read(table: Table) -> pa.Table:
    """The database turns every value into text, as it does for an export."""
    with _cursor(table, read_only=True) as cursor:
        query = (table.query or "").strip().rstrip(";")
        query = query or f"SELECT * FROM {_existing(cursor, table)}"
        cursor.execute(f"SELECT * FROM ({query}\n) AS dhat_rows LIMIT 0")
        names = cursor.fetch_arrow_table().column_names
        places = [f"c{at}" for at in range(len(names))]
        texts = ", ".join(f"COALESCE(CAST({place} AS TEXT), '') AS {place}" for place in places)
        cursor.execute(
            f"WITH dhat_rows({', '.join(places)}) AS ({query}\n) SELECT {texts} FROM dhat_rows"
        )
        rows = cursor.fetch_arrow_table()
    columns = [cells.cast(pa.string()) for cells in rows.columns]
    for name, cells in zip(names, columns, strict=True):
        try:
            cells.validate(full=True)
        except pa.ArrowInvalid:
            raise InputError(f"column {name!r} is not text; leave it out with --query") from None
    return pa.table(columns, names=names)


def check_free(table: Table) -> None:
    if table.replace or not (is_postgresql(table.database) or os.path.exists(table.database)):
        return
    with _named(table), _cursor(table, read_only=True) as cursor:
        if _exists(cursor, table):
            raise InputError(f"the table {table.name!r} exists; choose another, or add --replace")


def write(rows: pa.Table, table: Table) -> None:
    """In one transaction, so the table appears whole or not at all. An empty cell is NULL."""
    *schema, name = _parts(table)
    columns = [
        pc.if_else(pc.equal(cells, ""), None, cells) if cells.type == pa.string() else cells
        for cells in rows.columns
    ]
    with _named(table), _cursor(table, read_only=False) as cursor:
        long = [text for text in (name, *rows.column_names) if len(text.encode()) > LONGEST_NAME]
        if long and is_postgresql(table.database):
            raise InputError(f"the name {long[0]!r} has over {LONGEST_NAME} bytes; shorten it")
        cursor.adbc_ingest(
            name,
            pa.table(columns, names=rows.column_names),
            "replace" if table.replace else "create",
            db_schema_name=schema[0] if schema else None,
        )
        cursor.connection.commit()


def _parts(table: Table) -> list[str]:
    name = table.name or ""
    return name.split(".", 1) if is_postgresql(table.database) else [name]


def _quoted(table: Table) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in _parts(table))


def _exists(cursor: Any, table: Table) -> bool:
    if is_postgresql(table.database):
        cursor.execute("SELECT to_regclass($1) IS NOT NULL", [_quoted(table)])
    else:
        cursor.execute("SELECT count(*) FROM pragma_table_info(?)", [table.name])
    return bool(cursor.fetchall()[0][0])


def _existing(cursor: Any, table: Table) -> str:
    """The table's quoted name. It need not be given if there is only one."""
    if table.name and _exists(cursor, table):
        return _quoted(table)
    listing = "sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    if is_postgresql(table.database):
        listing = "information_schema.tables AS t(catalog, schema, name)"
        listing += " WHERE schema = ANY(current_schemas(false))"
    cursor.execute(f"SELECT CAST(name AS TEXT) FROM {listing} ORDER BY 1")
    names = [name for (name,) in cursor.fetchall()]
    if len(names) == 1 and not table.name:
        return _quoted(Table(table.database, names[0]))
    problem = f"there is no table {table.name!r}" if table.name else "say which table to read"
    raise InputError(f"{problem}; --table takes {', '.join(names[:30]) or 'none, as it is empty'}")


@contextmanager
def _named(table: Table) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{table}: {error}") from None


@contextmanager
def _cursor(table: Table, read_only: bool) -> Iterator[Any]:
    with needs_extra("sql", "a database"):
        from adbc_driver_manager import Error
        from adbc_driver_postgresql import dbapi as postgresql
        from adbc_driver_sqlite import dbapi as sqlite

    driver, address, passwords = postgresql, table.database, []
    if is_postgresql(address):
        passwords = re.findall(r"(?s)^[^:]*://[^:]*:(.*)@", address)
        if re.search("[@/]", "".join(passwords)):  # a part of it would be taken for the host
            raise InputError("in the URL's password, write @ as %40 and / as %2F")
        passwords += re.findall(r"password=([^&]*)", address)
        os.environ.setdefault("PGCONNECT_TIMEOUT", "10")
        os.environ["PGCLIENTENCODING"] = "UTF8"
    else:
        driver = sqlite
        address = f"{Path(address).resolve().as_uri()}?mode={'ro' if read_only else 'rwc'}"
    try:
        with driver.connect(address) as connection, connection.cursor() as cursor:
            if read_only and driver is postgresql:
                cursor.execute("SET TRANSACTION READ ONLY")
            yield cursor
    except (Error, OSError, pa.ArrowException) as error:
        message = " ".join(str(error).split("\n")[0].split())
        for password in filter(None, passwords):
            message = message.replace(password, "***").replace(unquote(password), "***")
        raise InputError(f"the database says: {message[:300]}") from None

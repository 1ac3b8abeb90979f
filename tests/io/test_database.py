import csv
import io
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

pytestmark = pytest.mark.sql
ODD = 'my "people"; drop'
QUOTED = '"my ""people""; drop"'


class Database:
    def __init__(self, place):
        self.place = place

    def __call__(self, statement, parameters=()):
        from adbc_driver_postgresql import dbapi

        if self.place.endswith(".db"):
            with closing(sqlite3.connect(self.place)) as connection, connection:
                return connection.execute(statement, parameters).fetchall()
        with (
            dbapi.connect(self.place, autocommit=True) as connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(statement, parameters or None)
            return cursor.fetchall() if statement.startswith("SELECT") else None


@pytest.fixture
def server():
    """A new database on the test server."""
    url, name = urlsplit(os.environ["DHAT_TEST_POSTGRESQL"]), f"dhat_{uuid4().hex}"
    Database(url.geturl())(f"CREATE DATABASE {name}")
    yield url._replace(path=name).geturl()
    Database(url.geturl())(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgresql)])
def db(request, people, read):
    db = Database("a b#?.db" if request.param == "sqlite" else request.getfixturevalue("server"))
    db(f"CREATE TABLE {QUOTED} (id integer, name text, email text, phone text, street text)")
    for row in read(people):
        cells = ", ".join(repr(cell) if cell else "NULL" for cell in row.values())
        db(f"INSERT INTO {QUOTED} VALUES ({cells})")
    return db


def test_a_table_gives_what_its_export_gives(db, dhat, people):
    expected = dhat("run", people).stdout
    assert dhat("run", db.place).stdout == expected
    assert dhat("run", db.place, "--table", ODD).stdout == expected
    assert dhat("run", db.place, "--query", f"SELECT * FROM {QUOTED} -- all").stdout == expected


def test_values_come_as_the_database_writes_them(db, dhat):
    query = 'SELECT 9007199254740993 AS a, NULL AS b, 2.5 AS c, \'007 é\' AS "d""e";'
    [row] = csv.DictReader(io.StringIO(dhat("run", db.place, "--query", query).stdout))
    assert [row[name] for name in ("a", "b", "c", 'd"e')] == [
        "9007199254740993",
        "",
        "2.5",
        "007 é",
    ]


def test_input_is_read_only_and_mistakes_are_named(db, refused):
    for query in (
        f"DELETE FROM {QUOTED} RETURNING id",
        f"SELECT 1) AS t; DELETE FROM {QUOTED}; COMMIT; SELECT * FROM (SELECT 1",
    ):
        assert "the database says" in refused("run", db.place, "--query", query)
    assert db(f"SELECT count(*) FROM {QUOTED}") == [(12,)]
    assert f"no table 'folk'; --table takes {ODD}" in refused("run", db.place, "--table", "folk")
    db("CREATE TABLE other (a text)")
    assert "say which table" in refused("run", db.place)


def test_merge_makes_a_new_table_and_replaces_one_only_if_told(db, dhat, refused, write):
    write("odd.csv", 'name,"a ""b""); --"\nAda Lovelace,=1+1\nAda Lovelace,=1+1\nAlan Turing,\n')
    dhat("run", "odd.csv", "-o", "out")
    assert "add --replace" in refused("merge", "out", "-o", db.place, "--table", ODD)
    assert db(f"SELECT count(*) FROM {QUOTED}") == [(12,)]
    dhat("merge", "out", "-o", db.place, "--table", ODD, "--replace")
    assert [row[1:] for row in db(f"SELECT * FROM {QUOTED}")] == [
        (2, "1 | 2", "Ada Lovelace", "=1+1"),
        (1, "3", "Alan Turing", None),
    ]
    dhat("merge", "out", "-o", db.place, status=2)


def test_join_reads_in_the_order_typed_and_writes_the_last_table(db, dhat):
    mine = "SELECT 'Omar Hadad' AS name, 'ohaddad@example.org' AS email"
    dhat("join", db.place, "--query", mine, "--table", ODD, "-o", db.place, "--table", "Joined")
    assert db('SELECT name, match_id, name_2 FROM "Joined"') == [("Omar Hadad", "9", "Omar Haddad")]


KILLED_BEFORE_COMMIT = """
import os, sys
from adbc_driver_manager import dbapi
from dhat_cli.cli import main
dbapi.Connection.commit = lambda self: os.kill(os.getpid(), 9)
main(sys.argv[1:])
"""


@pytest.mark.parametrize("table", [["--table", "new"], ["--table", ODD, "--replace"]])
def test_a_kill_while_writing_leaves_the_database_as_it_was(db, dhat, people, table):
    before = dhat("run", db.place).stdout
    dhat("run", people, "-o", "out")
    command = [sys.executable, "-c", KILLED_BEFORE_COMMIT, "merge", "out", "-o", db.place, *table]
    assert subprocess.run(command).returncode == -9
    assert db(f"SELECT count(*) FROM {QUOTED}") == [(12,)]
    assert dhat("run", db.place).stdout == before  # which also needs it to be the only table


def test_a_sqlite_column_may_change_its_type_late(write, dhat):
    db = Database(str(write("mixed.db", b"")))
    db("CREATE TABLE t (a, b)")
    numbers = "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 3000)"
    db(f"{numbers} INSERT INTO t SELECT i, NULL FROM n")
    db("INSERT INTO t VALUES ('many', 'late')")
    before = Path("mixed.db").read_bytes()
    assert dhat("run", "mixed.db").stdout.endswith("many,late\n")
    assert Path("mixed.db").read_bytes() == before


@pytest.mark.postgresql
def test_no_password_reaches_a_message_or_a_folder(server, dhat, people):
    password = urlsplit(server).password
    said = [dhat("run", people, "-o", "out"), dhat("merge", "out", "-o", server, "--table", "t")]
    said += [dhat("run", server, "--table", "public.t", "-o", "again"), dhat("report", "again")]
    for arguments in (
        ("run", server, "--table", "none"),
        ("run", server.replace(password, f"{password}x")),
        ("run", server.replace(password, f"%{password}%zz")),
        ("run", server.replace(password, f"x@{password}")),
        ("run", f"{server}?password={password}x&nonsense=1"),
        ("run", server.replace("postgresql", "mysql")),
        ("run", people, "-o", server),
        ("explain", server, "1"),
    ):
        said.append(dhat(*arguments, status=1))
    said.append(dhat("report", "out", server, status=2))
    assert not any(password in result.output for result in said)
    for path in Path().rglob("*"):
        assert password not in str(path)
        assert path.is_dir() or password.encode() not in path.read_bytes()

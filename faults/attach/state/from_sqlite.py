"""Reading an SQLite database as tables, without locking it or leaving files behind."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from math import isinf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from faults.attach.state.rows import (
    LONGEST_TEXT,
    UNREADABLE,
    Rows,
    check_limit,
    decoded,
    keyed,
    summary,
)
from transcripts.case import Tables
from transcripts.errors import InputError

_SQLITE = b"SQLite format 3\0"
_NO_WAL = b"\1\1"
"""Bytes 18 and 19 of a database that keeps no write-ahead log."""
_CAN_OPEN_BYTES = hasattr(sqlite3.Connection, "deserialize")
"""SQLite before 3.36 cannot."""
_JOURNALS = ("-wal", "-journal")


def is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def is_side_file(path: Path) -> bool:
    database, _, ending = path.name.rpartition("-")
    if not database or f"-{ending}" not in (*_JOURNALS, "-shm"):
        return False
    return path.with_name(database).is_file()


def read_sqlite(name: str, path: Path) -> Tables:
    """Read a copy, in which SQLite replays the WAL or rolls back an open transaction.

    Even a read-only connection to the original would block a commit, or leave WAL files behind.
    """
    files = _stable_copy(path)
    with _opened(files) as database:
        database.text_factory = decoded
        try:
            database.execute("PRAGMA synchronous = OFF")
            return {f"{name}:{t}": _table_rows(database, t) for t in _table_names(database)}
        except (sqlite3.Error, UnicodeDecodeError):
            return {name: {UNREADABLE: summary(b"".join(files.values()))}}


@contextmanager
def _opened(files: dict[str, bytes]) -> Iterator[sqlite3.Connection]:
    """In memory, which is several times as quick, unless SQLite will look for a journal."""
    if len(files) == 1 and files[""][18:20] == _NO_WAL and _CAN_OPEN_BYTES:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(files[""])
            yield database
        return
    with TemporaryDirectory(prefix="faultlab-state-") as scratch:
        for ending, data in files.items():
            Path(scratch, f"copy{ending}").write_bytes(data)
        with closing(sqlite3.connect(Path(scratch, "copy"))) as database:
            yield database


def _stable_copy(path: Path) -> dict[str, bytes]:
    """The database and its journal, once two readings in a row agree."""
    previous = None
    for _ in range(50):
        files = {"": path.read_bytes()}
        for ending in _JOURNALS:
            journal = path.with_name(path.name + ending)
            with suppress(FileNotFoundError):
                if journal.is_file():
                    check_limit(journal.stat().st_size, "bytes")
                    files[ending] = journal.read_bytes()
        if files == previous:
            return files
        previous = files
    raise InputError(f"{path.name} never stops changing; read it with a cmd: instead")


def _table_names(database: sqlite3.Connection) -> list[str]:
    """Without SQLite's own tables, or those in which a virtual table keeps its index."""
    shadows = {row[1] for row in database.execute("PRAGMA table_list") if row[2] == "shadow"}
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for (name,) in names if name not in shadows and not name.startswith("sqlite_")]


def _table_rows(database: sqlite3.Connection, table: str) -> Rows:
    try:
        return keyed(_select(database, table))
    except sqlite3.OperationalError as error:  # It needs an extension that only the agent loads.
        return {UNREADABLE: {"error": str(error)}}


def _select(database: sqlite3.Connection, table: str) -> Iterator[tuple[str, Any]]:
    quoted = '"' + table.replace('"', '""') + '"'
    columns = database.execute("SELECT name, pk FROM pragma_table_info(?) ORDER BY pk", (table,))
    primary = [column for column, position in columns if position]
    cursor = database.execute(f"SELECT {'NULL' if primary else '_rowid_'}, * FROM {quoted}")
    names = [column[0] for column in cursor.description[1:]]
    for rowid, *values in cursor:
        row = dict(zip(names, map(_cell, values), strict=True))
        key = [row[column] for column in primary] or [_cell(rowid)]
        yield ", ".join(map(str, key)), row


def _cell(value: object) -> object:
    if isinstance(value, bytes):
        return summary(value)
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return summary(value.encode())
    return str(value) if isinstance(value, float) and isinf(value) else value

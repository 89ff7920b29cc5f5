"""The state of the user's agent, read as tables, and how it changed between two readings.

A table is named after its source as the user wrote it: `shop.db:orders`, `data/mail.jsonl`, or
`cmd1:orders` for the first command. Nothing here writes to a source or takes a lock on it.
"""

import asyncio
import hashlib
import os
import sqlite3
import time
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from math import isinf
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import to_json

from faults.attach.commands import run_command
from transcripts.case import Tables
from transcripts.errors import InputError
from transcripts.record import Effect
from transcripts.util.lenient import parse
from transcripts.util.text import as_text, excerpt

MAX_FILES = 5_000
MAX_ROWS = 200_000
MAX_BYTES = 128 * 2**20
"""Each of these three limits is for all the sources together."""
COMMAND_SECONDS = 30.0
LONGEST_TEXT = 8_000
"""Bytes. A longer file or SQLite value is kept as its size and digest."""
SETTLE_SECONDS = 0.2
"""How long a file that looks half-written is given to be finished."""
UNREADABLE = "(unreadable)"
"""The key of the only row of a file or table whose real rows could not be read."""

_SKIPPED = {".git", ".venv", "node_modules", "__pycache__", ".faultlab"}
_SQLITE = b"SQLite format 3\0"
_NO_WAL = b"\1\1"
"""Bytes 18 and 19 of a database that keeps no write-ahead log."""
_CAN_OPEN_BYTES = hasattr(sqlite3.Connection, "deserialize")
"""SQLite before 3.36 cannot."""
_JOURNALS = ("-wal", "-journal")
_JSON_LINES = (".jsonl", ".ndjson")

Rows = dict[str, Any]


def snapshot(sources: Sequence[str], folder: Path, env: Mapping[str, str]) -> Tables:
    """Read each source: a path from `folder`, or `cmd:COMMAND`, which is run there with `env`.

    Raises `InputError` if a source cannot be read, or the state is past a limit.
    """
    reader, commands = _Reader(), 0
    for source in sources:
        try:
            if source.startswith("cmd:"):
                # The command may hold a password, and table names are stored in the recording.
                commands += 1
                printed = _run(source.removeprefix("cmd:"), folder, env)
                reader.add(json_tables(f"cmd{commands}", printed))
            else:
                reader.read_path(PurePath(source), folder / source)
        except InputError as error:
            raise InputError(f"--state {excerpt(source)}: {error}") from None
        except OSError as error:
            cause = f"cannot read {error.filename or 'it'}: {error.strerror}"
            raise InputError(f"--state {excerpt(source)}: {cause}") from None
    return reader.tables


def changes(before: Tables, after: Tables) -> list[Effect]:
    """The effects that turn one snapshot into the other.

    Where either could not read a file, its rows are unknown, and not deleted or new. The only
    effect on that file is then on its `UNREADABLE` row.
    """
    unknown = {name for side in (before, after) for name in side if UNREADABLE in side[name]}
    inside_unknown = tuple(f"{name}:" for name in unknown)
    effects = []
    for table in before | after:
        old, new = before.get(table, {}), after.get(table, {})
        if old != new and not table.startswith(inside_unknown):
            effects += [
                Effect(table=table, key=key, row=new.get(key))
                for key in ([UNREADABLE] if table in unknown else old | new)
                if old.get(key) != new.get(key)
            ]
    return effects


class _Reader:
    """Gathers the tables of one snapshot, and keeps it within the limits."""

    def __init__(self) -> None:
        self.tables: Tables = {}
        self._files = self._bytes = self._rows = 0

    def add(self, tables: Tables) -> None:
        for name, rows in tables.items():
            self._rows += len(rows)
            _check_limit(self._rows, MAX_ROWS, "rows")
            if rows:
                self.tables.setdefault(name, {}).update(rows)

    def read_path(self, name: PurePath, path: Path) -> None:
        if path.is_dir():
            self._read_folder(name, path)
        elif path.is_file():
            self._read_file(name, PurePath(name.name), path.resolve(), table=name)
        elif path.exists():
            raise InputError("it is neither an ordinary file nor a folder")

    def _read_folder(self, name: PurePath, root: Path) -> None:
        folders = [root]
        while folders:
            for path in self._list(folders.pop()):
                inside = path.relative_to(root)
                with suppress(FileNotFoundError):  # The agent has removed it since.
                    if path.is_symlink():
                        link = {"link": _name(path.readlink())}
                        self.add({_name(name): {_name(inside): link}})
                    elif path.is_dir():
                        folders.append(path)
                    elif path.is_file() and not _is_side_file(path):
                        self._read_file(name / inside, inside, path, table=name)

    def _list(self, folder: Path) -> list[Path]:
        paths = []
        with suppress(FileNotFoundError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name not in _SKIPPED:
                    self._files += 1
                    _check_limit(self._files, MAX_FILES, "files")
                    paths.append(folder / entry.name)
        return sorted(paths)

    def _read_file(self, name: PurePath, key: PurePath, path: Path, table: PurePath) -> None:
        """SQLite and JSON give tables of their own. Any other file is one row of `table`."""
        self._bytes += path.stat().st_size
        _check_limit(self._bytes, MAX_BYTES, "bytes")
        if _is_sqlite(path):
            self.add(_read_sqlite(_name(name), path))
        elif name.suffix.lower() in (".json", *_JSON_LINES):
            self.add(_read_json(_name(name), path, lines=name.suffix.lower() in _JSON_LINES))
        else:
            self.add({_name(table): {_name(key): _summary(path.read_bytes())}})


def _check_limit(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(
            f"the state is over the limit of {limit:,} {unit}; "
            "name a smaller part, or a cmd: that prints what matters"
        )


def _name(path: PurePath) -> str:
    return _decode(os.fsencode(path.as_posix()))


def _decode(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _summary(data: bytes) -> dict[str, Any]:
    if len(data) <= LONGEST_TEXT and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return {"text": data.decode()}
    return {"bytes": len(data), "digest": _digest(data)}


def _keyed(rows: Iterable[tuple[str, Any]]) -> Rows:
    """Rows that share a key are all kept: `7`, `7#2`, `7#3`."""
    table: Rows = {}
    repeats: Counter[str] = Counter()
    for key, row in rows:
        free = key
        while free in table:
            repeats[key] += 1
            free = f"{key}#{repeats[key] + 1}"
        table[free] = row
        _check_limit(len(table), MAX_ROWS, "rows")
    return table


# JSON


def _read_json(name: str, path: Path, *, lines: bool) -> Tables:
    deadline = time.monotonic() + SETTLE_SECONDS
    while True:
        data = path.read_bytes().removeprefix(BOM_UTF8)
        is_old = time.time() - path.stat().st_mtime > SETTLE_SECONDS
        settled = is_old or time.monotonic() > deadline
        # A file that is being rewritten starts out empty, which is valid as JSON Lines.
        if data or settled:
            with suppress(ValueError):
                return json_tables(name, _parse_lines(data) if lines else _parse(data))
        if settled:
            return {name: {UNREADABLE: _summary(data)}}
        time.sleep(0.01)


def _parse(data: bytes) -> Any:
    """NaN and the infinities become text, because a record cannot store them."""
    return parse(to_json(parse(data), inf_nan_mode="strings"))


def _parse_lines(data: bytes) -> list[Any]:
    """A finished line that is not JSON is kept as text. An unfinished one is a `ValueError`."""
    _check_limit(data.count(b"\n"), MAX_ROWS, "rows")
    items = []
    for line in filter(bytes.strip, data.splitlines(keepends=True)):
        try:
            items.append(_parse(line))
        except ValueError:
            if not line.endswith(b"\n"):
                raise
            items.append(_summary(line.strip()))
    return items


def json_tables(name: str, value: Any) -> Tables:
    """A list is a table, and so is an object of lists or objects. Anything else is a row."""
    if not isinstance(value, dict):
        return {name: _list_rows(value if isinstance(value, list) else [value])}
    tables: Tables = {name: {}}
    for key, member in value.items():
        table = f"{name}:{key}"
        if isinstance(member, list):
            tables[table] = _list_rows(member)
        elif isinstance(member, dict) and all(isinstance(v, dict | list) for v in member.values()):
            for inner, each in member.items():
                if isinstance(each, list):
                    tables[f"{table}.{inner}"] = _list_rows(each)
                else:
                    tables.setdefault(table, {})[inner] = each
        else:
            tables[name][key] = _row(member)
    return tables


def _list_rows(items: list[Any]) -> Rows:
    """Keyed by id or else by content, because a position shifts when an earlier item goes."""
    return _keyed(
        (as_text(row["id"]) if "id" in row else _digest(to_json(sorted(row.items()))), row)
        for row in map(_row, items)
    )


def _row(value: Any) -> dict[str, Any]:
    """Always an object, because a row of `None` means that the row was removed."""
    return value if isinstance(value, dict) else {"value": value}


# SQLite


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _is_side_file(path: Path) -> bool:
    database, _, ending = path.name.rpartition("-")
    if not database or f"-{ending}" not in (*_JOURNALS, "-shm"):
        return False
    return path.with_name(database).is_file()


def _read_sqlite(name: str, path: Path) -> Tables:
    """Read a copy, in which SQLite replays the WAL or rolls back an open transaction.

    Even a read-only connection to the original would block a commit, or leave WAL files behind.
    """
    files = _stable_copy(path)
    with _opened(files) as database:
        database.text_factory = _decode
        try:
            database.execute("PRAGMA synchronous = OFF")
            return {f"{name}:{t}": _table_rows(database, t) for t in _table_names(database)}
        except (sqlite3.Error, UnicodeDecodeError):
            return {name: {UNREADABLE: _summary(b"".join(files.values()))}}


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
                    _check_limit(journal.stat().st_size, MAX_BYTES, "bytes")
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
        return _keyed(_select(database, table))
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
        return _summary(value)
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        return _summary(value.encode())
    return str(value) if isinstance(value, float) and isinf(value) else value


# Commands


def _run(command: str, folder: Path, env: Mapping[str, str]) -> Any:
    """The JSON that the command prints. `sqlite3 -json` prints nothing for an empty table."""
    check_size = partial(_check_limit, limit=MAX_BYTES, unit="bytes")
    try:
        done = asyncio.run(
            run_command(command, folder, env, COMMAND_SECONDS, check_size=check_size)
        )
    except TimeoutError:
        raise InputError(f"it did not finish within {COMMAND_SECONDS:g} seconds") from None
    if done.status:
        last_line = done.errors.strip().rpartition("\n")[2] or "no message"
        raise InputError(f"it exited with {done.status}: {excerpt(last_line, 200)}")
    data = done.output.removeprefix(BOM_UTF8)
    try:
        return _parse(data) if data.strip() else []
    except ValueError as error:
        raise InputError(f"it did not print JSON: {error}") from None

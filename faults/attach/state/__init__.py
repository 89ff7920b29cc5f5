"""The state of the user's agent, read as tables, and how it changed between two readings.

A table is named after its source as the user wrote it: `shop.db:orders`, `data/mail.jsonl`, or
`cmd1:orders` for the first command. Nothing here writes to a source or takes a lock on it.
"""

import asyncio
import os
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from faults.attach.commands import run_command
from faults.attach.state.from_json import json_tables, parse_json, read_json
from faults.attach.state.from_sqlite import is_side_file, is_sqlite, read_sqlite
from faults.attach.state.rows import UNREADABLE, check_limit, decoded, summary
from transcripts.case import Tables
from transcripts.errors import InputError
from transcripts.record import Effect
from transcripts.util.text import excerpt

COMMAND_SECONDS = 30.0

_SKIPPED = {".git", ".venv", "node_modules", "__pycache__", ".faultlab"}
_JSON_LINES = (".jsonl", ".ndjson")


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
            check_limit(self._rows, "rows")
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
                    elif path.is_file() and not is_side_file(path):
                        self._read_file(name / inside, inside, path, table=name)

    def _list(self, folder: Path) -> list[Path]:
        paths = []
        with suppress(FileNotFoundError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name not in _SKIPPED:
                    self._files += 1
                    check_limit(self._files, "files")
                    paths.append(folder / entry.name)
        return sorted(paths)

    def _read_file(self, name: PurePath, key: PurePath, path: Path, table: PurePath) -> None:
        """SQLite and JSON give tables of their own. Any other file is one row of `table`."""
        self._bytes += path.stat().st_size
        check_limit(self._bytes, "bytes")
        if is_sqlite(path):
            self.add(read_sqlite(_name(name), path))
        elif name.suffix.lower() in (".json", *_JSON_LINES):
            self.add(read_json(_name(name), path, lines=name.suffix.lower() in _JSON_LINES))
        else:
            self.add({_name(table): {_name(key): summary(path.read_bytes())}})


def _name(path: PurePath) -> str:
    return decoded(os.fsencode(path.as_posix()))


def _run(command: str, folder: Path, env: Mapping[str, str]) -> Any:
    """The JSON that the command prints. `sqlite3 -json` prints nothing for an empty table."""
    check_size = partial(check_limit, unit="bytes")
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
        return parse_json(data) if data.strip() else []
    except ValueError as error:
        raise InputError(f"it did not print JSON: {error}") from None

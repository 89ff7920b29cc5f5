"""The private folder of one run: its faults, and what the tools in its processes report.

It holds SQLite files, whose locks work between processes on every system and end with their holder.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Self

from faults.attach.variables import PREFIX

_TABLES = """
CREATE TABLE faults (position INTEGER PRIMARY KEY, spec TEXT, chances INTEGER DEFAULT 0);
CREATE TABLE calls (number INTEGER PRIMARY KEY, tool TEXT, arguments TEXT, started REAL);
CREATE TABLE hits (call INTEGER, fault INTEGER);
"""
_PATIENCE = 60

_in_use = Lock()
if sys.platform != "win32":  # A child that was forked in mid-transaction would wait for ever.
    os.register_at_fork(
        before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_in_use.release
    )


class RunFolder:
    def __init__(self, path: str) -> None:
        self.path = Path(path).absolute()

    @classmethod
    @contextmanager
    def opened(cls, specs: Sequence[str]) -> Iterator[Self]:
        """A new folder, which is live until the block ends or this process dies."""
        with TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as path:
            folder = cls(path)
            with closing(folder._connect("run", "rwc")) as db, db:
                db.executescript(_TABLES)
                db.executemany("INSERT INTO faults VALUES (?, ?, 0)", enumerate(specs))
            with closing(folder._connect("lock", "rwc")) as lock:
                lock.execute("BEGIN EXCLUSIVE")
                yield folder

    def is_live(self) -> bool:
        """Whether it is this user's, and the process that made it still holds its lock."""
        try:
            if sys.platform != "win32" and self.path.stat().st_uid != os.getuid():
                return False
            with _in_use, closing(self._connect("lock", "ro", patience=0)) as lock:
                lock.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        except OSError:
            return False
        return False

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One thread of one process at a time."""
        with _in_use, closing(self._connect("run", "rw")) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def specs(self) -> list[str]:
        with self.transaction() as db:
            return [spec for (spec,) in db.execute("SELECT spec FROM faults ORDER BY position")]

    def fired(self) -> list[str]:
        query = "SELECT spec FROM hits JOIN faults ON fault = position ORDER BY call, fault"
        with self.transaction() as db:
            return [spec for (spec,) in db.execute(query)]

    def hit_times(self) -> list[float]:
        query = "SELECT started FROM hits JOIN calls ON call = number ORDER BY call, fault"
        with self.transaction() as db:
            return [started for (started,) in db.execute(query)]

    def calls(self) -> list[tuple[str, dict[str, object], float]]:
        with self.transaction() as db:
            rows = db.execute("SELECT tool, arguments, started FROM calls ORDER BY number")
            return [(tool, json.loads(arguments), started) for tool, arguments, started in rows]

    def _connect(self, name: str, mode: str, patience: float = _PATIENCE) -> sqlite3.Connection:
        address = f"{(self.path / name).as_uri()}?mode={mode}"
        db = sqlite3.connect(address, timeout=patience, uri=True, check_same_thread=False)
        if mode != "ro":
            db.execute("PRAGMA synchronous = OFF")  # It must outlast a crash, but not a power cut.
        return db

"""The shop's SQLite file."""

import sqlite3
from contextlib import closing
from typing import Any

FILE = "shop.db"


def query(sql: str, *values: object) -> list[dict[str, Any]]:
    """Run one statement, commit it, and return its rows."""
    with closing(sqlite3.connect(FILE)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")  # Test data need not wait for the disk.
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql, values)]

"""Rows as a snapshot keeps them, and the limits on a snapshot."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from transcripts.errors import InputError

LIMITS = {"files": 5_000, "rows": 200_000, "bytes": 128 * 2**20}
"""Each is for all the sources together."""
LONGEST_TEXT = 8_000
"""Bytes. A longer file or SQLite value is kept as its size and digest."""
UNREADABLE = "(unreadable)"
"""The key of the only row of a file or table whose real rows could not be read."""

Rows = dict[str, Any]


def check_limit(amount: int, unit: Literal["files", "rows", "bytes"]) -> None:
    limit = LIMITS[unit]
    if amount > limit:
        raise InputError(
            f"the state is over the limit of {limit:,} {unit}; "
            "name a smaller part, or a cmd: that prints what matters"
        )


def decoded(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def summary(data: bytes) -> dict[str, Any]:
    if len(data) <= LONGEST_TEXT and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return {"text": data.decode()}
    return {"bytes": len(data), "digest": digest(data)}


def keyed(rows: Iterable[tuple[str, Any]]) -> Rows:
    """Rows that share a key are all kept: `7`, `7#2`, `7#3`."""
    table: Rows = {}
    repeats: Counter[str] = Counter()
    for key, row in rows:
        free = key
        while free in table:
            repeats[key] += 1
            free = f"{key}#{repeats[key] + 1}"
        table[free] = row
        check_limit(len(table), "rows")
    return table

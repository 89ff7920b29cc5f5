"""Reading JSON and JSON Lines as tables, even while the agent is rewriting the file."""

import time
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from faults.attach.state.rows import UNREADABLE, Rows, check_limit, digest, keyed, summary
from transcripts.case import Tables
from transcripts.util.lenient import parse
from transcripts.util.text import as_text

SETTLE_SECONDS = 0.2
"""How long a file that looks half-written is given to be finished."""


def read_json(name: str, path: Path, *, lines: bool) -> Tables:
    deadline = time.monotonic() + SETTLE_SECONDS
    while True:
        data = path.read_bytes().removeprefix(BOM_UTF8)
        is_old = time.time() - path.stat().st_mtime > SETTLE_SECONDS
        settled = is_old or time.monotonic() > deadline
        # A file that is being rewritten starts out empty, which is valid as JSON Lines.
        if data or settled:
            with suppress(ValueError):
                return json_tables(name, _parse_lines(data) if lines else parse_json(data))
        if settled:
            return {name: {UNREADABLE: summary(data)}}
        time.sleep(0.01)


def parse_json(data: bytes) -> Any:
    """NaN and the infinities become text, because a record cannot store them."""
    return parse(to_json(parse(data), inf_nan_mode="strings"))


def _parse_lines(data: bytes) -> list[Any]:
    """A finished line that is not JSON is kept as text. An unfinished one is a `ValueError`."""
    check_limit(data.count(b"\n"), "rows")
    items = []
    for line in filter(bytes.strip, data.splitlines(keepends=True)):
        try:
            items.append(parse_json(line))
        except ValueError:
            if not line.endswith(b"\n"):
                raise
            items.append(summary(line.strip()))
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
    return keyed(
        (as_text(row["id"]) if "id" in row else digest(to_json(sorted(row.items()))), row)
        for row in map(_row, items)
    )


def _row(value: Any) -> dict[str, Any]:
    """Always an object, because a row of `None` means that the row was removed."""
    return value if isinstance(value, dict) else {"value": value}

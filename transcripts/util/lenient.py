"""Reading and writing JSON, within limits that keep one text from filling the memory."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.json import encode
from pydantic_core import from_json

NESTING = 200
"""The parser's own limit."""
TOO_DEEP = f"nested deeper than the limit of {NESTING} levels"
VALUES = 10_000_000
"""Counted as the `{`, `[` and `,` outside strings. Each takes up to 200 bytes once it is parsed.

The densest real logs have one in 35 bytes, and so reach the limit at 350 MB.
"""
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
"""Escaped backslashes and whole surrogate pairs match too, so that group 1 is a lone half."""
_NOT_COUNTED = bytes(set(range(256)) - set(b"{[,"))
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'{[,"\n'))
_STRING = re.compile(rb'"[^"\n]*"')


class LimitError(ValueError):
    """The text may be valid JSON, but it is too deep or holds too many values."""


def parse(text: str | bytes, *, nan: bool = True) -> Any:
    """The value, or a `ValueError`. Half of a surrogate pair is read as U+FFFD."""
    data = _as_bytes(text)
    try:
        return parse_strictly(data, nan=nan)
    except LimitError:
        raise
    except ValueError:
        # JavaScript cuts strings in the middle of an emoji, and writes the half that is left.
        mended = _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)
        return parse_strictly(mended, nan=nan)


def parse_strictly(text: str | bytes, *, nan: bool = False, partial: bool = False) -> Any:
    """The value, or a `ValueError`. Nothing is mended. With `partial`, the text may end early."""
    data = _as_bytes(text)
    check_values(data)
    try:
        return from_json(data, allow_inf_nan=nan, allow_partial=partial, cache_strings="keys")
    except ValueError as error:
        if "recursion limit" in str(error):
            raise LimitError(TOO_DEEP) from None
        raise


def object_in(text: str | bytes, *, nan: bool = True) -> dict[str, Any] | None:
    """The object that the text holds, or `None` if it holds anything else."""
    try:
        value = parse(text, nan=nan)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def dump(value: object) -> bytes:
    """Compact JSON in UTF-8."""
    return encode(value)


def may_hold_too_many(size: int, chunks: Iterable[bytes]) -> bool:
    """A quick test that counts inside strings too. A short text's chunks are never read."""
    if size <= VALUES * 3 // 2:  # No JSON is denser than `{},`, which counts two in three bytes.
        return False
    return sum(len(chunk.translate(None, _NOT_COUNTED)) for chunk in chunks) > VALUES


def check_values(data: bytes) -> None:
    """Count the values before parsing, because the parser aborts when memory runs out."""
    if not may_hold_too_many(len(data), (data,)):
        return
    unescaped = data.replace(rb"\\", b"").replace(rb"\"", b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    in_strings = sum(len(found[0]) for found in _STRING.finditer(structure))
    if len(structure) - in_strings - structure.count(b"\n") > VALUES:
        raise LimitError(f"holds more than the limit of {VALUES:,} JSON values")


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text

"""Finding out that memory is short while that can still be said.

pydantic-core and orjson do not raise `MemoryError`: they abort the process, or hang it.
"""

from mmap import mmap

_STRIDE = 2**18
"""Bytes of JSON between two checks, so that a small text costs one addition."""
_ORDINARY = 2**23
"""Up to here the worst case is asked for first, which spares counting the values."""
_SPARE = 2**26
"""For all that is built before the next check, even from nothing but `{}`."""
_COST = {b"{": 200, b"[": 100, b",": 100}
"""The most that the value after each takes, apart from its characters."""
_WIDEST = 4
"""One emoji makes Python store a whole string at this many bytes a character."""

_unchecked = 0


def check_room(json: bytes) -> None:
    """Raise `MemoryError` unless the system would grant what parsing this can take."""
    global _unchecked
    _unchecked += len(json)
    if _unchecked < _STRIDE:
        return
    if len(json) > _ORDINARY or not _granted((_WIDEST + max(_COST.values())) * len(json)):
        values = sum(cost * json.count(mark) for mark, cost in _COST.items())
        ask_for(_WIDEST * len(json) + values)
    _unchecked = 0


def ask_for(size: int) -> None:
    if not _granted(size):
        raise MemoryError


def _granted(size: int) -> bool:
    """The memory is given back untouched, so any size takes the same few microseconds."""
    try:
        mmap(-1, size + _SPARE).close()
    except OSError:
        return False
    return True

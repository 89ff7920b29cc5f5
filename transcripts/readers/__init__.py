"""Reading other programs' logs. The format is told from the content, never from the name."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from transcripts.errors import InputError, first_problem
from transcripts.readers.reader import Reader
from transcripts.readers.source import Source
from transcripts.record import Record

__all__ = ["Log", "NotALogError", "read_log"]

_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What a reader raises when a file of its format holds the wrong thing in some place."""
_BULKIEST = ("claude_code", "codex")
"""Asked first, since their logs come by the thousand and are known by their first lines."""


class NotALogError(InputError):
    """No reader recognises the file. In a folder it is passed over."""


@dataclass(frozen=True)
class Log:
    format: str
    records: tuple[Record, ...]
    skipped: Mapping[str, int]
    """How much of the file could not be used, by reason."""


def read_log(path: str | Path) -> Log:
    """Every transcript in the file, or an `InputError` naming the file and the cause."""
    source = Source(path)
    try:
        return _read(source, _reader_of(source))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except MemoryError:
        raise InputError(f"{path}: too large for the memory that is free") from None
    except InputError as error:
        if str(error).startswith(str(InputError(f"{source.path}:"))):
            raise
        raise InputError(f"{source.path}: {error}") from None


def known_readers() -> Iterator[Reader]:
    """Each is imported only when its turn comes."""
    return filter(None, map(_reader_in, _modules()))


@cache
def _modules() -> list[str]:
    """Modules named with an underscore are left alone, since they load slow libraries."""
    names = [found.name for found in pkgutil.iter_modules(__path__) if found.name[0] != "_"]
    return sorted(names, key=lambda name: name not in _BULKIEST)


@cache
def _reader_in(module: str) -> Reader | None:
    return getattr(importlib.import_module(f"{__name__}.{module}"), "READER", None)


def _reader_of(source: Source) -> Reader:
    for reader in known_readers() if source.syntax else ():
        try:
            if reader.recognises(source):
                return reader
        except _MALFORMED:
            continue  # Any JSON at all may turn up here, and a surprise means another format.
    flaw = f" ({source.flaw})" if source.flaw else ""
    raise NotALogError(f"{source.path}: not a log in any format that faultlab reads{flaw}")


def _read(source: Source, reader: Reader) -> Log:
    try:
        records = tuple(reader.read(source))
    except _MALFORMED as error:
        raise InputError(f"{source.path}: not a valid {reader.name} log: {_cause(error)}") from None
    return Log(reader.name, records, dict(source.skipped))


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return first_problem(error)
    if isinstance(error, AttributeError | TypeError):
        return f"a value is of the wrong type ({error})"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)

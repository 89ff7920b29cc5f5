"""Which ids of one run stand for which of another."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import Any

from diagnose.analysis.mentions import is_telling, plain
from diagnose.analysis.purposes import words
from diagnose.analysis.results import data
from diagnose.analysis.run_index import IndexedCall, RunIndex
from diagnose.expect.arguments import values_in
from diagnose.expect.pool import Pool
from diagnose.expect.writes import is_write, went_through
from transcripts.volatile import names_a_stamp

_ID_WORDS = {"id", "ids", "uuid", "guid", "ref", "reference", "token", "key", "confirmation"}
_STAMP_WORDS = {"at", "timestamp", "ms", "now", "etag", "elapsed", "took", "latency"}
_TOKEN = re.compile(r"[\w#]+(?:[.:/-][\w#]+)*", re.ASCII)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z#])[\w#.:/-]{4,}|\d{6,}", re.ASCII)
_PER_CALL = re.compile(r"idempotency|nonce|(?:request|trace|client)_?(?:id|token)", re.I)
_CLOCK_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:(?!59:59)\d\d:(?!00)\d\d\S*")
"""Appointments fall on the minute, and deadlines just before it. A clock gives seconds."""


def renamed_ids(good: RunIndex, other: RunIndex) -> dict[str, str]:
    """For each id of the good run, the one that the same call gave for the same row in the other.

    An id that the other run also has is never renamed, since there it names something else.
    """
    ids: dict[str, str] = {}
    waiting = Pool(filter(went_through, other.calls))
    known = {value for call in other.calls for value in values_in(data(call.text))}
    for call in filter(went_through, good.calls):
        if twin := next(waiting.fitting(call.name, chosen_arguments(call, ids)), None):
            waiting.remove(twin)
            ours, theirs = (data(each.text) or each.text for each in (call, twin))
            echoed = values_in(twin.arguments)
            for old, new in _id_pairs(ours, theirs, "", is_write(call)):
                if old != new and old not in known and old not in echoed:
                    ids.setdefault(old, new)
    return ids


def chosen_arguments(call: IndexedCall, ids: Mapping[str, str]) -> dict[str, Any]:
    """The arguments, less those that are new in every call, such as an idempotency key."""
    arguments = call.exchange.call.arguments
    fields = arguments.items() if isinstance(arguments, dict) else ()
    return {name: _renamed(each, ids) for name, each in fields if not _is_per_call(name, each)}


def with_ids(text: str, ids: Mapping[str, str]) -> str:
    """Within a text a short id is left alone, since a 7 there may be a count."""
    if not ids:
        return text
    return _TOKEN.sub(lambda each: _renamed_token(each[0], ids), text)


def is_id(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words(name)[-1:]) or name.endswith("confirmation_number")


def is_stamp(name: str) -> bool:
    """Whether the field says when or how fast the call was served."""
    return not _STAMP_WORDS.isdisjoint(words(name)[-1:]) or names_a_stamp(name)


def _is_per_call(name: str, value: Any) -> bool:
    return bool(_PER_CALL.search(name)) or (is_stamp(name) and _is_clock_time(value))


def _is_clock_time(value: Any) -> bool:
    return isinstance(value, str) and _CLOCK_TIME.fullmatch(value) is not None


def _renamed_token(token: str, ids: Mapping[str, str]) -> str:
    bare = token.lstrip("#")
    if not is_telling(token):
        return token
    return ids.get(token) or token.removesuffix(bare) + ids.get(bare, bare)


def _renamed(value: Any, ids: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _renamed(each, ids) for name, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, ids) for each in value]
    return ids.get(plain(value), with_ids(value, ids) if isinstance(value, str) else value)


def _id_pairs(ours: Any, theirs: Any, name: str, is_receipt: bool) -> Iterator[tuple[str, str]]:
    """Under a name such as `order_id` any value is an id. Elsewhere it has to look like one."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in (key for key in ours if key in theirs):
            yield from _id_pairs(ours[key], theirs[key], key, is_receipt)
    elif isinstance(ours, list) and isinstance(theirs, list):
        for one, other in _same_rows(ours, theirs):
            yield from _id_pairs(one, other, name, is_receipt)
    elif isinstance(ours, dict | list | None) or isinstance(theirs, dict | list | None):
        return
    elif is_id(name):
        yield plain(ours), plain(theirs)
    elif is_receipt or not name:
        yield from _codes_in_place(plain(ours), plain(theirs))


def _same_rows(ours: list[Any], theirs: list[Any]) -> Iterator[tuple[Any, Any]]:
    """A list may come in another order, so a row is known by all but its ids."""
    waiting: dict[str, deque[Any]] = defaultdict(deque)
    for row in theirs:
        waiting[_content(row)].append(row)
    return ((row, same.popleft()) for row in ours if (same := waiting[_content(row)]))


def _content(row: Any) -> str:
    fields = row.items() if isinstance(row, dict) else ()
    steady = {
        name: each
        for name, each in fields
        if not (is_id(name) or is_stamp(name) or _is_clock_time(each))
    }
    return repr(sorted((k, plain(v)) for k, v in steady.items() if not isinstance(v, dict | list)))


def _codes_in_place(ours: str, theirs: str) -> Iterator[tuple[str, str]]:
    """Where two texts have the same words, the codes that stand at the same place in both."""
    tokens = _TOKEN.findall(ours), _TOKEN.findall(theirs)
    differing = [(old, new) for old, new in zip(*tokens, strict=False) if old != new]
    if len(tokens[0]) == len(tokens[1]) and all(re.search(r"\d", a + b) for a, b in differing):
        yield from (pair for pair in differing if all(map(_CODE.fullmatch, pair)))

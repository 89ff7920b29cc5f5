"""Work that is done once, however many runs need it.

Building and diagnosing a case takes dozens of runs that are mostly alike, so most requests have
been answered before.
"""

import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar

from transcripts.calls import Reply
from transcripts.messages import Message, Request, ToolCall, ToolSpec
from transcripts.tokens import tokens

T = TypeVar("T")
Item = Message | ToolSpec

MOST_ITEMS = 2048
MOST_REPLIES = 8192


def _cloned(value: T) -> T:
    """As `deepcopy`, in a fraction of the time."""
    clone: T = pickle.loads(pickle.dumps(value))
    return clone


def _dicts_in(item: Item) -> list[object]:
    if isinstance(item, Message):
        return [call.arguments for call in item.calls]
    return [item.parameters]


@dataclass(slots=True)
class _Computed(Generic[T]):
    value: T
    item: Item
    """While it is held, no other can have its id."""
    dicts: list[object]
    dicts_then: list[object]


def _once_each(compute: Callable[[Item], T]) -> Callable[[Item], T]:
    """A cache by identity, since messages and tools hold dicts and so cannot be hashed.

    A fault may change those dicts in place, so an entry lasts while they equal its copy of them.
    """
    known: dict[int, _Computed[T]] = {}

    def cached(item: Item) -> T:
        if (entry := known.get(id(item))) is None or entry.dicts != entry.dicts_then:
            if len(known) >= MOST_ITEMS:
                known.clear()
            dicts = _dicts_in(item)
            entry = _Computed(compute(item), item, dicts, dicts and _cloned(dicts))
            known[id(item)] = entry
        return entry.value

    return cached


size = _once_each(tokens)
"""The tokens of a message or a tool in a request."""


@_once_each
def _digest(item: Item) -> bytes:
    """Of all that a model is shown, and none of the provenance."""
    shown = (item.role, *map(vars, item.parts)) if isinstance(item, Message) else vars(item)
    return hashlib.sha256(repr(shown).encode()).digest()


def reply_once(author: tuple[object, ...], request: Request, ask: Callable[[], Reply]) -> Reply:
    """The reply that `ask` gives, unless this author has already answered the same request.

    `author` holds all that the reply depends on besides the request, and is known by identity.
    """
    content = hashlib.sha256(b"".join(map(_digest, request.tools + request.messages))).digest()
    answers = _answers(content, request.tool_choice, *map(id, author))
    if answers:
        return _copied(answers[0][0])
    reply = ask()
    answers.append((_copied(reply), author))  # The author is held, so that its ids stay its own.
    return reply


@lru_cache(maxsize=MOST_REPLIES)
def _answers(*key: object) -> list[tuple[Reply, object]]:
    """The place for one request's reply."""
    return []


def _copied(reply: Reply) -> Reply:
    """Each run gets its own message, since a fault could change a call's arguments in place."""
    message = reply.message and reply.message.replace(
        parts=tuple(
            part.replace(arguments=_cloned(part.arguments)) if isinstance(part, ToolCall) else part
            for part in reply.message.parts
        )
    )
    return Reply(message, reply.stop, reply.usage, reply.seconds)

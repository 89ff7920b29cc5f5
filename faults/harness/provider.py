"""A model, and the service in front of it: its outages, its rules, and its prompt cache."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from faults.simulated.reuse import size
from transcripts.calls import Reply
from transcripts.case import Conditions
from transcripts.ledger.prices import Prices
from transcripts.messages import Message, Request, Text, ToolSpec
from transcripts.record import Usage
from transcripts.tokens import tokens

SHORTEST_CACHED = 200
"""Tokens. A shorter prefix is neither written to the cache nor read from it."""


class Model(Protocol):
    name: str
    simulated: bool
    prices: Prices | None

    def __call__(self, request: Request, step: int) -> Reply:
        """Answer the request. `step` is for the triggers of faults, and no model reads it.

        A failure is a reply whose `error` begins with the HTTP status, if there was one.
        """


class Provider:
    def __init__(self, model: Model, conditions: Conditions, previous: Request) -> None:
        self.model, self.conditions, self.previous = model, conditions, previous

    def __call__(self, request: Request, step: int) -> Reply:
        if step == self.conditions.outage_at:
            return failure("429 Too Many Requests: the provider is overloaded")
        if self.conditions.strict and (half := _half_an_exchange(request)):
            return failure(f"400 Bad Request: {half}")
        reply = self.model(request, step)
        if step == self.conditions.cut_off_at:
            reply = _cut_off(reply)
        if self.model.simulated and reply.usage:
            reply = replace(reply, usage=billed(reply.usage, request, self.previous))
        self.previous = request
        return reply


def is_transient(reply: Reply) -> bool:
    """Whether a failure is worth another try: a 429 or a 5xx, and no other 4xx."""
    return bool(re.match(r"429|5\d\d", reply.error or ""))


def billed(usage: Usage, request: Request, previous: Request) -> Usage:
    """The unchanged prefix is read from the cache, and the rest is written to it."""
    prompt = usage.prompt or 0
    if prompt < SHORTEST_CACHED:
        return usage.replace(cache_read=0, cache_write=0)
    read = prompt - sum(map(size, _uncached(request, previous)))
    read = read if read >= SHORTEST_CACHED else 0
    return usage.replace(input=0, cache_read=read, cache_write=prompt - read)


def _uncached(request: Request, previous: Request) -> Sequence[ToolSpec | Message]:
    """The tools and messages from the first one that differs from the previous request."""
    now, before = request.tools + request.messages, previous.tools + previous.messages
    for at, (one, other) in enumerate(zip(now, before, strict=False)):
        if one is not other and one.text != other.text:
            return now[at:]
    return now[len(before) :]


def failure(error: str) -> Reply:
    """The error begins with the status, and may say "retry after 20 s"."""
    return Reply(source="error", error=error, seconds=0.2)


def _half_an_exchange(request: Request) -> str | None:
    calls = {call.id for message in request.messages for call in message.calls}
    results = {result.call_id for message in request.messages for result in message.results}
    if unpaired := sorted(calls ^ results):
        return f"{unpaired[0]} has no {'result' if unpaired[0] in calls else 'tool call'}"
    return None


def _cut_off(reply: Reply) -> Reply:
    if reply.message is None:
        return reply
    words = reply.message.prose.split()
    message = reply.message.replace(parts=(Text(text=" ".join(words[: max(len(words) // 8, 2)])),))
    usage = reply.usage and reply.usage.replace(output=tokens(message))
    return replace(reply, message=message, stop="length", usage=usage)

"""The messages that the harness puts in a history, each with its provenance."""

from collections.abc import Iterable
from datetime import datetime

from transcripts.messages import Author, Message, Role, Text, ToolResult

NOTE = "[harness] "
"""Begins a note, so that a model can tell it from the user's own words."""
WARNING = "Most of the budget is spent. Skip whatever is optional, and finish now."


def system(text: str, now: datetime) -> Message:
    return _instruction("system", "developer", text, now, "standing instructions")


def user(text: str, now: datetime) -> Message:
    return _instruction("user", "user", text, now, "the user's turn")


def note(text: str, now: datetime | None) -> Message:
    return _instruction("user", "harness", NOTE + text, now, "a note from the harness")


def cached(answer: str, now: datetime) -> Message:
    parts, reason = (Text(text=answer),), "served from the answer cache"
    return Message(role="assistant", parts=parts, author="harness", as_of=now, reason=reason)


def results(parts: Iterable[ToolResult | None], now: datetime | None) -> tuple[Message, ...]:
    """Parallel results go back together, in one message."""
    if not (present := tuple(filter(None, parts))):
        return ()
    message = Message(
        role="tool",
        parts=present,
        author="tool",
        authority="data",
        as_of=now,
        reason="answers the calls before it",
    )
    return (message,)


def _instruction(role: Role, author: Author, text: str, now: datetime | None, why: str) -> Message:
    parts = (Text(text=text),)
    return Message(
        role=role, parts=parts, author=author, authority="instruction", as_of=now, reason=why
    )

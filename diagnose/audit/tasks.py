"""Telling whether runs in different files are trials of one task."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, Self

from transcripts.expectation import Expected
from transcripts.record import Record


class Task(NamedTuple):
    """Every suite numbers its tasks from the start, so an id alone does not name one."""

    id: str
    expected: Expected | None
    opening: frozenset[str]
    """The words of the first user turn."""
    system: frozenset[str]
    """The words of the system text."""
    tools: frozenset[str]
    """Those that were called."""

    @classmethod
    def of(cls, record: Record) -> Self | None:
        if record.task is None:
            return None
        opening, system = (
            _words(next((each.prose for each in record.messages if each.role == role), ""))
            for role in ("user", "system")
        )
        tools = frozenset(each.asked.name for *_, each in record.exchanges())
        return cls(record.task, record.expected, opening, system, tools)

    def is_same_as(self, other: "Task") -> bool:
        """A simulated user rewords the opening, and a system text may hold the date or an edit."""
        if self.id != other.id:
            return False
        if self.expected and other.expected and self.expected != other.expected:
            return False
        if self.system and other.system:
            return _mostly_shared(self.system, other.system) or self.opening == other.opening
        return _mostly_shared(self.opening, other.opening) or bool(self.tools & other.tools)


@lru_cache(maxsize=8)
def _words(text: str) -> frozenset[str]:
    """Cached, so that the runs of a suite share one set for their system text."""
    return frozenset(text.casefold().split())


def _mostly_shared(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return 2 * len(ours & theirs) >= len(ours | theirs)


def passing_trials(record: Record, others: Iterable[Record]) -> list[Record]:
    """Those that can stand in for an expectation, where a run has none and did not pass."""
    if record.task is None or record.passed or record.expected:
        return []
    return [each for each in others if each.passed and each.task == record.task]

"""What detectors and experiments share. This module has the names that declare a detector."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from diagnose.analysis.finding import Finding, Level
from diagnose.analysis.run_index import IndexedCall, RunIndex
from transcripts.base import Blame

__all__ = ["Finding", "IndexedCall", "Level", "Occurrence", "RunIndex", "call_detector", "detector"]

Search = Callable[[RunIndex], Iterable[Finding]]


@dataclass(frozen=True)
class Detector:
    kind: str
    summary: str
    """What this kind of finding means, in a line."""
    search: Search

    def __call__(self, run: RunIndex) -> Iterable[Finding]:
        return self.search(run)


def detector(kind: str, summary: str) -> Callable[[Search], Detector]:
    """Make a detector of `search(run)`. Put it in `diagnose/detectors` or in a pack."""
    return lambda search: Detector(kind, summary, search)


class Occurrence(NamedTuple):
    """What one call shows."""

    call: IndexedCall
    level: Level
    layer: Blame
    message: str
    confirm: str
    others: tuple[IndexedCall, ...] = ()
    """Later calls that are part of the evidence."""


CallSearch = Callable[[RunIndex], Iterable[Occurrence | None]]


def call_detector(kind: str, summary: str) -> Callable[[CallSearch], Detector]:
    """Make a detector of a search that judges call by call.

    It gives one finding for each tool, level and layer, in the words of the first occurrence.
    """
    return lambda search: Detector(kind, summary, partial(_by_tool, kind, search))


def _by_tool(kind: str, search: CallSearch, run: RunIndex) -> Iterator[Finding]:
    groups: dict[tuple[str, Level, Blame], list[Occurrence]] = {}
    for seen in filter(None, search(run)):
        groups.setdefault((seen.call.name, seen.level, seen.layer), []).append(seen)
    for group in groups.values():
        first = group[0]
        calls = [call for seen in group for call in (seen.call, *seen.others)]
        yield run.finding(kind, first.level, first.layer, calls, first.message, first.confirm)

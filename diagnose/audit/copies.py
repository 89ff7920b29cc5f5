"""Counting a resumed or forked session's copy of its history once, however many files hold it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from diagnose.analysis.finding import LEVELS, Finding, Level
from transcripts.record import Step

StepIds = Sequence[str | None]


class Copied(NamedTuple):
    """The marks of one file that an earlier file had too."""

    marks: frozenset[str] = frozenset()

    def steps(self, ids: StepIds) -> set[int]:
        if not self.marks:
            return set()
        return {number for number, id_ in enumerate(ids, 1) if id_ in self.marks}

    def rest_of(self, finding: Finding, ids: StepIds) -> Finding | None:
        """The finding at the steps where it is new, as it is where only later steps reveal it."""
        steps = _steps_of(finding)
        new = [n for n in steps if _mark(finding.kind, finding.level, n, ids) not in self.marks]
        if not new:
            return None
        if new[0] == steps[0]:
            return replace(finding, also=tuple(new[1:]))
        message = f"Again, as at step {steps[0]} of the copied history: {finding.message}"
        return replace(finding, step=new[0], also=tuple(new[1:]), exchange=0, message=message)


class Seen:
    """What the audit has met. A mark is kept as its hash, which takes a few dozen bytes."""

    def __init__(self) -> None:
        self._holders: dict[int, tuple[str, str]] = {}

    def add(self, session: str, file: Path, marks: Iterable[str]) -> Copied:
        """A session that was saved anew in another form, as Gemini CLI does, copies its history."""
        first_in, holder = self._holders.setdefault, (session, file.suffix)
        return Copied(frozenset([m for m in marks if first_in(hash(m), holder) != holder]))


def marks(steps: Sequence[Step], ids: StepIds, findings: Iterable[Finding]) -> list[str]:
    """Text for each step that counts and each finding, which is the same in every copy of it.

    A finding also stands for its milder forms, so that only a graver one is reported again.
    """
    found = [
        _mark(finding.kind, level, step, ids)
        for finding in findings
        for level in LEVELS[: LEVELS.index(finding.level) + 1]
        for step in _steps_of(finding)
    ]
    # A copy of a step that adds to no total would have its file examined again for nothing.
    counted = [
        id_
        for step, id_ in zip(steps, ids, strict=False)
        if step.source == "model" or step.exchanges or step.usage
    ]
    return list(filter(None, [*counted, *found]))


def _steps_of(finding: Finding) -> tuple[int, ...]:
    return finding.step or 1, *finding.also


def _mark(kind: str, level: Level, step: int, ids: StepIds) -> str | None:
    id_ = ids[step - 1] if step <= len(ids) else None
    return id_ and f"{kind} {level} {id_}"

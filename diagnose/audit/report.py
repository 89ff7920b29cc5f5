"""What the audit keeps of a file. Reports are small, and their text is already masked.

They have no slots, which would double the cost of passing them between processes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from diagnose.analysis.finding import Finding
from diagnose.audit.exhibits import Exhibits
from diagnose.audit.totals import Totals
from transcripts.reading.source import Session
from transcripts.skips import is_unread_call
from transcripts.util.secrets import masked

if TYPE_CHECKING:
    from diagnose.audit.trials import TaskRun
    from transcripts.build.joining import Launch

Detail = Literal["counts", "titles", "summary", "page"]
"""Each adds to the last: what names and ranks a run, then re-sent tokens, then exhibits."""
MARKED_FAILED = "marked_failed"


@dataclass(frozen=True)
class RunReport:
    index: int
    steps: int
    findings: tuple[Finding, ...]
    totals: Totals
    title: str = ""
    opening: str = ""
    """The start of the first user turn."""
    model: str | None = None
    simulated: bool = False
    sent: int = 0
    """Input tokens by the ledger, which estimates them where the log has no count."""
    resent: int | None = None
    crashes: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    exhibits: Exhibits | None = None
    passed: bool | None = None
    """As its log marks it."""
    held_by: tuple[str, ...] = ()
    """The flags that give another command the expectation that this run was held to."""

    @property
    def lead(self) -> Finding | None:
        """What a failed run is counted by: its first departure, or else its gravest finding.

        A mark of failure says the least, and a mark of a pass outranks all but a departure.
        """
        if departures := [each for each in self.findings if each.departure]:
            return min(departures, key=lambda each: each.departure)
        grave = [each for each in self.findings if each.level != "note" and not self.passed]
        return min(grave, key=lambda each: each.kind == MARKED_FAILED, default=None)

    def in_reading_order(self) -> list[Finding]:
        """The lead, then the rest as gravely as they come, then the mark."""
        lead = self.lead
        return sorted(self.findings, key=lambda f: (f is not lead, f.kind == MARKED_FAILED))

    @property
    def label(self) -> str:
        """A title such as `sample 3` says little without what was asked."""
        return f"{self.title}: {self.opening}" if self.opening not in self.title else self.title

    @property
    def rank(self) -> tuple[int, ...]:
        """Greater deserves a look sooner: the worst level decides, and size breaks ties."""
        levels = [finding.level for finding in self.findings]
        return levels.count("defect"), levels.count("suspect"), levels.count("note"), self.sent


class Parent(NamedTuple):
    """Where a sub-agent's file belongs."""

    session: str
    file: str | None
    """`None` if the audit does not include it."""
    transcript: int | None
    step: int | None

    def as_data(self) -> dict[str, Any]:
        file = self.file and masked(self.file)
        return self._asdict() | {"session": masked(self.session), "file": file}

    def in_words(self) -> str:
        if self.file is None:
            return f"sub-agent of session {masked(self.session)}, which is not in this audit"
        transcript = f" of transcript {self.transcript}" if self.transcript else ""
        step = f", from step {self.step}{transcript}" if self.step else ""
        return f"sub-agent of {masked(self.file)}{step}"


@dataclass(frozen=True)
class FileReport:
    file: str
    format: str | None = None
    error: str | None = None
    runs: tuple[RunReport, ...] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    looks_like_a_log: bool = False
    """Although no reader knows it."""
    parent: Parent | None = None
    copied_calls: int = 0
    """Model calls that an earlier file of the audit holds too. They are counted only there."""
    session: Session | None = None
    launch: "Launch | None" = field(default=None, repr=False)
    """Kept until `parent` is known."""
    marks: Sequence[str] = field(default=(), repr=False)
    """Kept until `copied_calls` is known."""
    task_runs: "Sequence[TaskRun]" = field(default=(), repr=False)
    """Kept until every file's passing trials are known."""

    @property
    def unread_calls(self) -> dict[str, int]:
        """Those of `skipped` that may be model calls."""
        return {reason: n for reason, n in self.skipped.items() if is_unread_call(reason)}

    @property
    def passed_over(self) -> bool:
        """The file was met in a folder, and is no log."""
        return self.format is None and self.error is None

    def as_data(self) -> dict[str, Any]:
        """The file's line of `audit --json`."""
        totals = Totals.sum([run.totals for run in self.runs])
        marks = [run.passed for run in self.runs if run.passed is not None]
        return {
            "file": masked(self.file),
            "format": self.format,
            "error": self.error,
            "transcripts": None if self.error else len(self.runs),
            **vars(totals),
            "cost_usd": None if totals.cost_usd is None else round(totals.cost_usd, 8),
            "passed": marks.count(True) if marks else None,
            "failed": marks.count(False) if marks else None,
            "copied_calls": self.copied_calls,
            "parent": self.parent and self.parent.as_data(),
            "findings": [each for run in self.runs for each in _findings_as_data(run)],
            "skipped": dict(self.skipped),
            "crashes": [crash for run in self.runs for crash in run.crashes],
            "unchecked": [
                {"transcript": run.index, "reason": why}
                for run in self.runs
                for why in run.unchecked
            ],
        }


def _findings_as_data(run: RunReport) -> list[dict[str, Any]]:
    lead = run.lead
    return [
        {**finding_as_data(each), "lead": each is lead, "transcript": run.index}
        for each in run.findings
    ]


def finding_as_data(finding: Finding) -> dict[str, Any]:
    keys = ("kind", "level", "layer", "step", "message", "confirm", "messages", "also")
    return {key: getattr(finding, key) for key in (*keys, "group", "began")}

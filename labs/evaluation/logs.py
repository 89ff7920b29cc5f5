"""The same figures for a user's own runs, from their logs and their marks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Self

from diagnose.audit.files import FoundFile, find_files
from diagnose.audit.tasks import Task
from diagnose.causal.evidence import Evidence
from diagnose.detectors import Settings
from diagnose.reliability import all_pass
from labs.evaluation.marks import RunMark, read_marks
from labs.evaluation.measure import Measure
from labs.evaluation.report import Cell, Report, Section
from labs.practice.attempt import Attempt
from labs.practice.progress_store import ProgressStore
from transcripts.errors import InputError
from transcripts.ledger import ledger
from transcripts.readers import NotALogError, UnknownLogError, read_log
from transcripts.record import Record
from transcripts.util.secrets import masked
from transcripts.util.text import count

LARGEST_K = 8
MOST_NAMED = 3
"""Of what was left out, in a note. The write-up lists all."""
PASS_K = (
    "pass^k is the chance that k trials of a task all pass. For all tasks it is the mean over "
    "those that have at least k trials."
)


@dataclass(frozen=True)
class MarkedRun:
    name: str
    task: str
    model: str
    days: Sequence[date]
    measure: Measure
    rough: bool
    """Its cost is an estimate or a lower bound."""
    diagnosis: Attempt | None
    evidence: Sequence[str]


@dataclass(frozen=True)
class Study:
    runs: Sequence[MarkedRun]
    unmarked: Sequence[str]
    """The runs that neither the table nor their log marks."""
    unread: Sequence[str]
    """Why files that may hold runs could not be read."""

    @classmethod
    def read(cls, logs: Path, table: Path | None, store: ProgressStore) -> Self:
        """`logs` is a file or a folder. The table's mark of a run outranks the log's own."""
        if not logs.exists():
            raise InputError(f"{logs}: no such file or folder")
        folder = logs if logs.is_dir() else logs.parent
        files = [f for f in find_files([logs]) if not table or f.path.resolve() != table.resolve()]
        marks: defaultdict[Path, list[RunMark]] = defaultdict(list)
        for mark in read_marks(table, folder, [file.path for file in files]) if table else ():
            marks[mark.path].append(mark)
        reading = _Reading(folder, store)
        for file in sorted(files, key=lambda file: file.path):
            reading.add(file, marks[file.path])
        if not reading.runs:
            raise InputError(reading.why_no_run(logs))
        return cls(reading.runs, reading.unmarked, reading.unread)

    @property
    def models(self) -> list[str]:
        return sorted({run.model for run in self.runs})

    def report(self) -> Report:
        passed = sum(run.measure.passed for run in self.runs)
        sections = [self._section(model) for model in self.models]
        headline = f"{passed:,} of {count(len(self.runs), 'run')} passed"
        repeated = any(section.consistency() for section in sections)
        return Report(headline, sections, [*self._notes(), *[PASS_K] * repeated])

    def _section(self, model: str) -> Section:
        runs = [run for run in self.runs if run.model == model]
        trials: defaultdict[str, list[Measure]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: _in_counting_order(run.task)):
            trials[run.task].append(run.measure)
        named = {task: measures for task, measures in trials.items() if task}
        measures, overall = [run.measure for run in runs], _pass_k(list(named.values()))
        cells = [Cell("all tasks", {"model": model, "task": None}, measures, pass_k=overall)]
        for task, measures in trials.items() if named else ():
            own = _pass_k([measures]) if task else {}
            cells.append(
                Cell(task or "no task", {"model": model, "task": task}, measures, True, own)
            )
        return Section(model, dates(runs), cells)

    def _notes(self) -> Iterator[str]:
        yield "Pass and fail are as marked; faultlab did not judge them."
        if rough := sum(run.rough for run in self.runs):
            yield f"The cost of {count(rough, 'run')} is an estimate or a lower bound."
        if self.unmarked:
            yield f"Left out, with no mark: {_named(self.unmarked, 'run')}."
        if self.unread:
            yield f"Left out, unread: {_named(self.unread, 'file')}."


def dates(runs: Sequence[MarkedRun]) -> str:
    days = sorted({day for run in runs for day in run.days})
    return " to ".join(map(str, dict.fromkeys(days[:1] + days[-1:]))) or "dates not recorded"


def _pass_k(tasks: Sequence[Sequence[Measure]]) -> dict[int, float]:
    """Of each task's trials. Empty unless some task was repeated."""
    tallies = [(sum(run.passed for run in trials), len(trials)) for trials in tasks]
    if (most := max(map(len, tasks), default=0)) < 2:
        return {}
    return {
        k: fmean(all_pass(passed, trials, k) for passed, trials in tallies if trials >= k)
        for k in range(1, min(most, LARGEST_K) + 1)
    }


def _in_counting_order(task: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), task)


def _named(names: Sequence[str], noun: str) -> str:
    more = "; …" * (len(names) > MOST_NAMED)
    return f"{count(len(names), noun)} ({'; '.join(names[:MOST_NAMED])}{more})"


class _Reading:
    """Sorts the runs of one file after another into the marked and the unmarked."""

    def __init__(self, folder: Path, store: ProgressStore) -> None:
        self.runs: list[MarkedRun] = []
        self.unmarked: list[str] = []
        self.unread: list[str] = []
        self._folder, self._settings = folder, Settings.here()
        closed = [each for each in reversed(store.attempts()) if each.verdict]
        self._attempts = {(each.file, each.chosen_transcript): each for each in closed}
        self._tasks: defaultdict[str, list[tuple[Task, str, str]]] = defaultdict(list)
        """By id: the runs so far, each with its file and the name that its task was given."""

    def add(self, file: FoundFile, marks: Sequence[RunMark]) -> None:
        short = masked(file.path.relative_to(self._folder).as_posix())
        records = self._records(file, short, needed=file.named or bool(marks))
        names = [short + f", transcript {at}" * (len(records) > 1) for at in range(len(records))]
        rows = _by_transcript(marks, names)
        for at, (name, record) in enumerate(zip(names, records, strict=True)):
            row = rows.get(at)
            if (passed := row.passed if row else record.passed) is None:
                self.unmarked.append(name)
                continue
            task = (row and row.task) or self._task(record, short)
            optimal = row.optimal if row else None
            measure = Measure.of(record, passed, optimal, settings=self._settings)
            diagnosis = self._attempts.get((str(file.path.resolve()), at))
            self.runs.append(_marked(name, task, record, measure, diagnosis))

    def why_no_run(self, logs: Path) -> str:
        if not self.unmarked:
            unread = f"; unread: {_named(self.unread, 'file')}" if self.unread else ""
            return f"{logs}: no run was found{unread}"
        runs = count(len(self.unmarked), "run")
        return f"{logs}: no mark of pass or fail in {runs}; give --marks, a CSV of file,result"

    def _records(self, file: FoundFile, short: str, needed: bool) -> Sequence[Record]:
        try:
            return read_log(file.path).records
        except InputError as error:
            if needed:
                raise
            if isinstance(error, UnknownLogError) or not isinstance(error, NotALogError):
                self.unread.append(masked(str(error).replace(str(file.path), short, 1)))
            return ()

    def _task(self, record: Record, file: str) -> str:
        """Its id, with its file's name where another suite has already used that id."""
        if (task := Task.of(record)) is None:
            return ""
        met = self._tasks[task.id]
        same = (name for other, where, name in met if where == file or task.is_same_as(other))
        name = next(same, f"{task.id} ({file})" if met else task.id)
        met.append((task, file, name))
        return name


def _by_transcript(marks: Sequence[RunMark], names: Sequence[str]) -> Mapping[int, RunMark]:
    """The marks of one file, whose transcripts have these names."""
    rows: dict[int, RunMark] = {}
    for mark in marks:
        holds = f"{mark.path.name} holds {count(len(names), 'transcript')}"
        if mark.transcript is None and len(names) > 1:
            advice = "say which in a column called transcript, counting from 0"
            raise mark.row.error(f"{holds}; {advice}")
        if (at := mark.transcript or 0) >= len(names):
            raise mark.row.error(f"there is no transcript {at}; {holds}, counted from 0")
        if rows.setdefault(at, mark) is not mark:
            raise mark.row.error(f"{names[at]} is marked twice")
    return rows


def _marked(
    name: str, task: str, record: Record, measure: Measure, diagnosis: Attempt | None
) -> MarkedRun:
    versions = {step.model for step in record.steps if step.source == "model" and step.model}
    model = ", ".join(sorted(versions)) or record.model or "model not recorded"
    pins = map(Evidence.parse, diagnosis.pins if diagnosis else ())
    accounts = ledger(record)
    return MarkedRun(
        name=name,
        task=masked(task),
        model="simulated model" if record.simulated else masked(model),
        days=sorted({step.started.date() for step in record.steps if step.started}),
        measure=measure,
        rough=bool(accounts.cost)
        and not record.simulated
        and (accounts.estimated or accounts.lower_bound),
        diagnosis=diagnosis,
        evidence=[pin.describe(record) for pin in pins if pin.is_in(record)],
    )


# The name in release 0.1.
Marked = MarkedRun

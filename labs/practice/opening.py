"""From a file to an investigation of one of its runs."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from diagnose.audit import FileReport
from diagnose.audit.tasks import passing_trials
from diagnose.causal.evidence import Evidence
from diagnose.detectors import Settings, detect
from diagnose.expect.passing import held_to
from labs.cases.exercise import KeyedExercise
from labs.cases.key import key_beside
from labs.live.toolbox import UserToolbox
from labs.practice.attempt import Attempt
from labs.practice.exercises import keep_exercise
from labs.practice.investigation import Investigation
from labs.practice.outline import outline, row_of
from labs.practice.progress_store import ProgressStore
from transcripts.case import AnyCase, Case, Exercise, load
from transcripts.errors import InputError
from transcripts.files import FAILED_RUNS, key_path
from transcripts.readers import Log, read_log
from transcripts.record import Record
from transcripts.util.text import count

Standard = Callable[[Record, Log], Record]
"""Gives a run of a log the expectation that the user named with `--good` or `--expect`."""

NO_STANDARD = "--good and --expect are for a log; a case already says what was wanted"


@dataclass(frozen=True)
class Opened:
    path: Path
    log: Log
    whole_run: Record | None = None
    """The transcripts joined, where there are several and they are the agents of one run."""

    @classmethod
    def read(cls, path: Path, *, join: bool = True) -> Self:
        log = read_log(path)
        has_several = join and (len(log.records) > 1 or log.sub_agents.logs)
        return cls(path, log, log.whole_run() if has_several else None)

    @property
    def records(self) -> Sequence[Record]:
        return self.log.records

    def investigate(
        self,
        store: ProgressStore,
        transcript: int | None = None,
        intent: str | None = None,
        toolbox: UserToolbox | None = None,
        standard: Standard | None = None,
    ) -> Investigation:
        """Pick up a transcript where it was left or, with none chosen, the whole run.

        Only a log takes the intent, the tools and the standard.
        """
        file = str(self.path.resolve())
        whole_run = self.whole_run if transcript is None else None
        transcript = transcript or 0
        if transcript >= len(self.records):
            holds = count(len(self.records), "transcript")
            raise InputError(f"{self.path}: there is no transcript {transcript}; it holds {holds}")
        record = whole_run or self.records[transcript]
        if not record.steps:
            raise InputError(f"{self.path}: transcript {transcript} has no model call to look at")
        if isinstance(record, Exercise):
            return self._exercise(record, store)
        if isinstance(record, Case):
            attempt = store.attempt(record.id) or self._first_attempt(record, file)
            return Investigation(
                record, key_beside(self.path, record), attempt.replace(file=file), store
            )

        record, settings = (standard or _own_trials)(record, self.log), Settings.here()
        findings = detect(record, settings).findings
        name = _name(file, "run" if whole_run else transcript)
        fresh = Attempt(case=name, file=file, transcript=transcript, mode="free")
        investigation = Investigation(
            record, None, fresh, store, findings, toolbox=toolbox, settings=settings
        )
        saved = store.attempt(name)
        attempt = _fitted(saved, record) if saved else fresh
        if investigation.leads and (standard or not saved):
            (row, layer), _ = investigation.leads[0]
            checked = saved.checked if saved else ()
            attempt = attempt.replace(row=row, checked=checked).visiting(layer)
        if whole_run and not saved:
            investigation.begun_apart = sorted(
                each.transcript for each in store.attempts() if each.file == file
            )
        investigation.begin_at(saved or attempt)
        investigation.update(
            attempt.replace(intent=intent or attempt.intent, whole_run=True if whole_run else None)
        )
        return investigation

    @staticmethod
    def _first_attempt(case: Case, file: str) -> Attempt:
        """A student's own failed run is no puzzle: their code is the harness, so start there.

        Its brief is the check's message, which first names the step where the mistake shows.
        """
        attempt = Attempt(case=case.id, file=file)
        if Path(file).parent.name != FAILED_RUNS:
            return attempt
        named = re.search(r"\b[Ss]tep (\d{1,6})\b", case.brief)
        step = min(int(named[1]), len(case.steps)) if named else 1
        row = row_of(outline(case), Evidence("context", step))
        return attempt.replace(mode="free", row=row, checked=()).visiting("harness")

    def _exercise(self, case: Exercise, store: ProgressStore) -> Investigation:
        """With its key it is practice, unless it belongs to a set or was answered without."""
        file = str(self.path.resolve())
        attempt = store.attempt(case.id) or Attempt(case=case.id, file=file, mode="free")
        keyed = KeyedExercise.load(self.path) if key_path(self.path).exists() else None
        run = Investigation(case, keyed.key if keyed else None, attempt.replace(file=file), store)
        if keyed and not case.assignment and not attempt.verdict:
            keep_exercise(store, keyed)
            run.update(run.attempt.replace(scored=True, exercise=True))
        return run


def judged_by(standard: Standard, report: FileReport) -> FileReport:
    """The report with each run's findings against the standard, where that applies to it."""
    runs, settings = list(report.runs), Settings.here()
    log = read_log(Path(report.file))
    for at, run in enumerate(runs):
        with suppress(InputError):  # Opening the run says why the standard does not apply.
            findings = detect(standard(log.records[run.index], log), settings).findings
            runs[at] = replace(run, findings=tuple(findings))
    return replace(report, runs=tuple(runs))


def without_spoilers(report: FileReport) -> FileReport:
    """A case is there to be solved, so it is listed with no findings."""
    if report.format == "faultlab" and report.runs and isinstance(load(report.file), AnyCase):
        return replace(report, runs=tuple(replace(run, findings=()) for run in report.runs))
    return report


def _name(file: str, part: int | str) -> str:
    """A log is identified by its path, since its content may still be growing."""
    return hashlib.sha256(f"{file!a}#{part}".encode()).hexdigest()[:8]


def _own_trials(record: Record, log: Log) -> Record:
    good = passing_trials(record, log.records)
    return held_to(record, good, Settings.here()) if good else record


def _fitted(attempt: Attempt, record: Record) -> Attempt:
    """Without the pins that point past the end of a log that has been rewritten."""
    return attempt.replace(
        pins=tuple(pin for pin in attempt.pins if Evidence.parse(pin).is_in(record))
    )

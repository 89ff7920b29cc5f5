"""Saying what was wanted of a logged run: `--good` and `--expect`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from diagnose.audit.tasks import passing_trials
from diagnose.detectors import Settings
from diagnose.expect.file import read_expectation
from labs.cli.options import open_log
from transcripts.errors import InputError
from transcripts.expectation import Expected
from transcripts.readers import Log
from transcripts.record import Record


class Wanted(NamedTuple):
    expected: Expected | None = None
    good: Sequence[Record] = ()
    words: Sequence[object] = ()
    """The flags that say the same to another command."""

    def applied(self, record: Record, log: Log, settings: Settings | None = None) -> Record:
        """A file outranks a passing run, that the log's own list, and that its other trials."""
        if self.expected:
            return record.replace(expected=self.expected)
        good = self.passing(record) or passing_trials(record, log.records)
        if not good:
            return record
        from diagnose.expect.passing import held_to  # Slow to import, and seldom needed.

        return held_to(record, good, settings or Settings.here())

    def passing(self, record: Record) -> Sequence[Record]:
        """The runs of `--good` that this one is compared with."""
        same_task = [each for each in self.good if each.task == record.task]
        if self.good and not same_task and record.task and all(each.task for each in self.good):
            raise InputError(f"--good holds no passing run of task {record.task}")
        return same_task or self.good


@dataclass(frozen=True)
class WantedFlags:
    expect: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The calls and the answer that were wanted.")
    ] = None
    good_transcript: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Which run of --good. Default: any that passed."),
    ] = None

    def read(self, good: Path | None) -> Wanted:
        if self.expect and good:
            raise InputError("give --good or --expect, not both")
        if self.expect:
            return Wanted(read_expectation(self.expect), words=["--expect", self.expect])
        if good is None:
            if self.good_transcript is not None:
                raise InputError("--good-transcript needs --good")
            return Wanted()
        choice = [] if self.good_transcript is None else ["--good-transcript", self.good_transcript]
        return Wanted(good=self._passing(good), words=["--good", good, *choice])

    def _passing(self, file: Path) -> list[Record]:
        log = open_log(file)
        if (at := self.good_transcript) is not None and at >= len(log.records):
            raise InputError(f"{file}: there is no transcript {at}")
        whole = log.whole_run() if at is None else log.records[at]
        runs = [each for each in ([whole] if whole else log.records) if each.passed is not False]
        if not runs:
            raise InputError(f"{file}: --good takes a run that passed, and this one failed")
        return runs

"""Auditing files, in this process or in several. Only what files share is settled here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from diagnose.analysis.finding import Finding
from diagnose.audit.copies import Copied, Seen, StepIds, marks
from diagnose.audit.exhibits import Exhibits
from diagnose.audit.files import FoundFile, find_files
from diagnose.audit.linking import linked
from diagnose.audit.report import Detail, FileReport, RunReport
from diagnose.audit.totals import Totals
from diagnose.audit.trials import NO_GOOD_RUN, Elsewhere, Holding, Standard, trials_elsewhere
from diagnose.detectors import Settings, detect
from transcripts.errors import InputError
from transcripts.ledger import ledger
from transcripts.readers import Log, NotALogError, UnknownLogError, read_source
from transcripts.reading.source import Source
from transcripts.record import Record
from transcripts.util.secrets import masked, masked_excerpt
from transcripts.workers import in_workers

TITLE_WIDTH = 100
_NOTHING_COPIED = Copied()
_masked_advice = lru_cache(maxsize=256)(masked)
"""A detector has only a few wordings of how to confirm what it found."""


class Job(NamedTuple):
    """A file to examine, with what the other files have shown about it."""

    item: FoundFile
    trials: Elsewhere | None = None
    copied: Copied = _NOTHING_COPIED


Work = Callable[[Job], FileReport]
Examined = tuple[Job, FileReport]


def audit(
    paths: Iterable[str | Path], settings: Settings | None = None, jobs: int = 1
) -> Iterator[FileReport]:
    """A report for each file at or under the paths. `jobs` never changes their order."""
    return examine_all(find_files(paths), settings, jobs, "titles")


def examine_all(
    items: Sequence[FoundFile],
    settings: Settings | None,
    jobs: int,
    detail: Detail,
    watch: Callable[[Iterator[FileReport]], Iterable[FileReport]] = iter,
    standard: Standard | None = None,
) -> Iterator[FileReport]:
    """`watch` sees each report as it is made, before any is held back for a later file's."""
    work = partial(examine, settings=settings, detail=detail, standard=standard)
    queue = [Job(item) for item in items]
    # Handing over costs as much as a small file does, but large chunks end unevenly.
    chunk = max(1, min(8, len(items) // (max(jobs, 1) * 32)))
    with closing(in_workers(work, queue, jobs, chunk)) as reports:
        examined = _with_trials(zip(queue, watch(reports), strict=True), work, jobs)
        yield from linked(_without_copies(examined, work))


def _with_trials(examined: Iterable[Examined], again: Work, jobs: int) -> Iterator[Examined]:
    """Any later file may hold a passing trial, so from the first that needs one, all wait."""
    task_runs, waiting = {}, list[Examined]()
    for job, report in examined:
        if report.task_runs:
            task_runs[job.item] = report.task_runs
        if waiting or not all(each.passed for each in report.task_runs):
            waiting.append((job, report))
        else:
            yield job, report
    queue = [Job(*each) for each in trials_elsewhere(task_runs, jobs).items()]
    reports = zip(queue, in_workers(again, queue, jobs), strict=True)
    redone = {job.item: (job, report) for job, report in reports}
    for job, report in waiting:
        yield redone.get(job.item, (job, report))


def _without_copies(examined: Iterable[Examined], again: Work) -> Iterator[FileReport]:
    """What several sessions hold counts in the first file. A later one is examined again."""
    seen = Seen()
    for job, report in examined:
        session = report.session
        copied = seen.add(session.id, job.item.path, report.marks) if session else _NOTHING_COPIED
        own = again(job._replace(copied=copied)) if copied.marks else report
        yield replace(own, marks=(), task_runs=())


def examine(
    job: Job, settings: Settings | None, detail: Detail, standard: Standard | None
) -> FileReport:
    """Whatever goes wrong with the file is in its report."""
    item = job.item
    file = str(item.path)
    if item.problem:
        return FileReport(file, error=masked(f"{file}: {item.problem}"))
    try:
        return _report(job, settings, detail, standard)
    except NotALogError as error:
        cause = masked(str(error)) if item.named else None
        return FileReport(file, error=cause, looks_like_a_log=isinstance(error, UnknownLogError))
    except InputError as error:
        return FileReport(file, error=masked(str(error)))
    except Exception as error:  # A bug that one file meets must not cost the reports of the rest.
        cause = masked_excerpt(f"{type(error).__name__}: {error}", 200)
        return FileReport(file, error=f"{masked(file)}: faultlab failed on this file: {cause}")


def _report(
    job: Job, settings: Settings | None, detail: Detail, standard: Standard | None
) -> FileReport:
    item, copied = job.item, job.copied
    log = read_source(Source(item.path, item.content))
    # A folder of sessions normally has some that were opened and never used.
    if not _has_a_run(log) and (item.named or log.skipped):
        raise InputError(f"{item.path}: {log.why_no_run()}")
    runs, own_marks, copied_calls = [], [], 0
    holding = Holding(log, settings, standard, job.trials or {})
    for index, record in enumerate(log.records):
        ids = log.step_ids[index] if log.step_ids else ()
        held, flags = holding.held(index, record)
        run = _run(index, held, settings, detail, ids, copied)
        runs.append(replace(run, held_by=tuple(masked(str(f)) for f in flags)) if flags else run)
        own_marks += marks(record.steps, ids, runs[-1].findings)
        copied_calls += sum(record.step(n).source == "model" for n in copied.steps(ids))
    skipped: dict[str, int] = defaultdict(int)
    if holding.without_a_good_run:
        skipped[NO_GOOD_RUN] = holding.without_a_good_run
    for reason, number in log.skipped.items():
        skipped[masked_excerpt(reason, TITLE_WIDTH)] += number
    is_sub_agent = log.session and log.session.parent and log.records
    return FileReport(
        str(item.path),
        log.format,
        runs=tuple(runs),
        skipped=dict(skipped),
        copied_calls=copied_calls,
        session=log.session,
        launch=log.launch(log.records[0]) if is_sub_agent else None,
        marks=own_marks,
        task_runs=holding.task_runs,
    )


def _has_a_run(log: Log) -> bool:
    """A prompt that was never answered is a run, unless the answer may be what was skipped."""
    return any(record.steps or (record.messages and not log.skipped) for record in log.records)


def _run(
    index: int,
    record: Record,
    settings: Settings | None,
    detail: Detail,
    ids: StepIds,
    copied: Copied,
) -> RunReport:
    detection, account = detect(record, settings), ledger(record)
    findings = detection.findings
    if copied.marks:
        findings = [rest for each in findings if (rest := copied.rest_of(each, ids))]
    left_out = copied.steps(ids)
    bill = account.without(left_out) if left_out else account
    resent = (
        (row.resent for row in account.entries if row.step not in left_out)
        if detail in ("summary", "page")
        else None
    )
    report = RunReport(
        index=index,
        steps=len(record.steps),
        findings=tuple(_reported(each, record) for each in findings),
        totals=Totals.of(record, bill, left_out),
        simulated=record.simulated,
        sent=0 if detail == "counts" else bill.input,
        resent=None if resent is None else sum(resent),
        crashes=tuple(masked_excerpt(crash, 200) for crash in detection.crashes),
        unchecked=tuple(detection.unchecked),
        exhibits=Exhibits.of(record, findings, account) if detail == "page" else None,
        passed=record.passed,
    )
    return report if detail == "counts" else _titled(report, record)


def _titled(report: RunReport, record: Record) -> RunReport:
    opening = masked_excerpt(_opening(record), TITLE_WIDTH)
    model = record.model or next((step.model for step in record.steps if step.model), None)
    return replace(
        report,
        title=masked_excerpt(record.title or "", TITLE_WIDTH) or opening or _by_tools(record),
        opening=opening,
        model=masked_excerpt(model) if model else None,
    )


def _opening(record: Record) -> str:
    """A run that a bare slash command started has no user turn, so its first reply stands in."""
    turns = (m for m in record.messages if m.role == "user" and m.author in ("user", None))
    replies = (m for m in record.messages if m.role == "assistant")
    return next(filter(None, (each.prose.strip() for each in chain(turns, replies))), "")


def _by_tools(record: Record) -> str:
    """A run in which nobody speaks, such as a recording of an MCP server, is known by its calls."""
    names = ", ".join(dict.fromkeys(each.asked.name for *_, each in record.exchanges()))
    return masked_excerpt(f"Calls to {names}", TITLE_WIDTH) if names else "untitled"


def _reported(finding: Finding, record: Record) -> Finding:
    """Masked, and in a group: one that names none is known by its kind and its tool."""
    tool = finding.tool_in(record)
    group = finding.group or (f"{tool}: {finding.kind}" if tool else finding.kind)
    message, confirm = masked(finding.message), _masked_advice(finding.confirm)
    return replace(
        finding, message=message, confirm=confirm, group=masked_excerpt(group, TITLE_WIDTH)
    )

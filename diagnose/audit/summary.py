"""The reports of an audit taken together, as the terminal and the page both tell them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from diagnose.analysis.finding import LEVELS, Level
from diagnose.audit.groups import FailureGroup, grouped
from diagnose.audit.report import MARKED_FAILED, FileReport, RunReport
from diagnose.audit.totals import Totals
from transcripts.files import KEY_SUFFIX
from transcripts.reading.nearby import own_folders
from transcripts.skips import is_unread_call
from transcripts.util.secrets import masked
from transcripts.util.text import count

WORST_FIRST = LEVELS[::-1]


class Figure(NamedTuple):
    name: str
    value: str
    detail: str = ""


class Summary:
    def __init__(self, reports: Iterable[FileReport]) -> None:
        reports = list(reports)
        self.logs = [report for report in reports if report.format]
        self.errors = [report.error for report in reports if report.error]
        others = [each for each in reports if each.passed_over and might_be_a_log(each)]
        self.passed_over = len(others)
        self.unknown = [masked(each.file) for each in others if each.looks_like_a_log]
        """Files that look like logs, in a format that no reader knows."""
        self._parents = {log.parent.file for log in self.logs if log.parent}
        runs = [(log, run) for log in self.logs for run in log.runs]
        self.ranked = sorted(runs, key=lambda pair: pair[1].rank, reverse=True)
        self.runs = [run for _, run in self.ranked]
        self.levels = Counter(finding.level for run in self.runs for finding in run.findings)

    @cached_property
    def totals(self) -> Totals:
        return Totals.sum([run.totals for run in self.runs])

    @cached_property
    def flagged(self) -> list[tuple[FileReport, RunReport]]:
        return [(log, run) for log, run in self.ranked if deserves_a_look(run)]

    @cached_property
    def groups(self) -> list[FailureGroup]:
        return grouped(self.flagged)

    def reaches(self, level: Level) -> bool:
        """Whether there is a finding of this level or a worse one."""
        return any(self.levels[each] for each in LEVELS[LEVELS.index(level) :])

    def headline(self) -> str:
        flagged, runs = len(self.flagged), count(len(self.runs), "run")
        found = f"{flagged:,} of {runs} {'deserves' if flagged == 1 else 'deserve'} a look"
        found = found if flagged else f"No defect or suspect in {runs}"
        return "; ".join(filter(None, (found, self.unread(), self.partly_read())))

    def unread(self) -> str | None:
        number = len(self.unknown) + len(self.errors)
        kind = "looks like a log" if number == 1 else "look like logs"
        return f"{count(number, 'file')} that {kind} went unread" if number else None

    def partly_read(self) -> str | None:
        number = sum(bool(log.unread_calls) for log in self.logs)
        return f"model calls went unread in {count(number, 'log')}" if number else None

    def scope(self) -> str:
        formats = Counter(log.format for log in self.logs).most_common()
        logs = f"{count(len(self.logs), 'log')}: {', '.join(str(name) for name, _ in formats)}"
        return " · ".join(filter(None, (logs, self._marks())))

    def _marks(self) -> str | None:
        marks = Counter(run.passed for run in self.runs)
        if not (marks[True] or marks[False]):
            return None
        rest = f", {marks[None]:,} with no mark" if marks[None] else ""
        return f"{marks[True]:,} marked as passed, {marks[False]:,} as failed{rest}"

    def links(self) -> list[str]:
        """How the files belong together: a line for each sub-agent's file, and one for copies."""
        lines = [f"{masked(log.file)}: {log.parent.in_words()}" for log in self.logs if log.parent]
        if copied := sum(log.copied_calls for log in self.logs):
            lines.insert(
                0, f"{count(copied, 'model call')} copied from other sessions, counted once"
            )
        return lines

    def naming(self, log: FileReport, run: RunReport) -> list[str]:
        """The command-line arguments that select this run, with its steps numbered as here."""
        is_part = len(log.runs) > 1 or log.file in self._parents
        is_part = is_part or bool(log.session and own_folders(Path(log.file), log.session.id))
        which = ["--transcript", str(run.index)] if is_part else []
        return [masked(log.file), *which, *run.held_by]

    def kinds(self) -> dict[str, Counter[Level]]:
        """Findings of each kind by level, the gravest kinds first and the logs' own marks last."""
        kinds: defaultdict[str, Counter[Level]] = defaultdict(Counter)
        for run in self.runs:
            for finding in run.findings:
                kinds[finding.kind][finding.level] += 1
        order = sorted(kinds, key=lambda kind: ([-kinds[kind][at] for at in WORST_FIRST], kind))
        order.sort(key=lambda kind: kind == MARKED_FAILED)
        return {kind: kinds[kind] for kind in order}

    def figures(self) -> list[Figure]:
        totals, runs = self.totals, self.runs
        sent, resent = sum(run.sent for run in runs), sum(run.resent or 0 for run in runs)
        shares = [f"about {resent / sent:.0%} re-sent"] if resent else []
        if totals.cache_read and totals.prompt_tokens:
            shares.append(f"{totals.cache_read / totals.prompt_tokens:.0%} read from cache")
        errors = "" if totals.tool_errors is None else f"{totals.tool_errors:,} with an error flag"
        priced = sum(run.totals.cost_usd is not None for run in runs)
        rates = sorted({"teaching" if run.simulated else "list" for run in runs})
        basis = f"at {' and '.join(rates)} prices"
        basis += f", for {priced:,} of the runs" if priced < len(runs) else ""
        output = _number(totals.output_tokens, totals.output_is_lower_bound)
        return [
            Figure("Model calls", _number(totals.model_calls)),
            Figure("Tool calls", _number(totals.tool_calls), errors),
            Figure("Input tokens", _number(totals.prompt_tokens), ", ".join(shares)),
            Figure("Output tokens", output),
            Figure("Cost", cost(totals) or "unknown", basis if priced else "no usage or no price"),
        ]

    def omissions(self) -> list[str]:
        """What was not read or not checked, apart from the files that have an error."""
        skipped: Counter[str] = Counter()
        for log in self.logs:
            skipped.update(log.skipped)
        crashes = Counter(crash for run in self.runs for crash in run.crashes)
        lines = [f"a check crashed on {count(n, 'run')}: {why}" for why, n in crashes.items()]
        unchecked = Counter(why for run in self.runs for why in run.unchecked)
        lines += [f"{count(n, 'run')} with {why}" for why, n in unchecked.items()]
        if self.passed_over:
            named = _first_few(self.unknown)
            among = f", among them {named}" * bool(named)
            lines.append(f"{count(self.passed_over, 'file')} in no known log format{among}")
        if partly := [masked(log.file) for log in self.logs if log.unread_calls]:
            lines.append(f"model calls in {_first_few(partly)}")
        reasons = sorted(skipped.most_common(), key=lambda each: not is_unread_call(each[0]))
        return lines + [f"{number:,} × {reason}" for reason, number in reasons]


def _first_few(files: Sequence[str]) -> str:
    return ", ".join(files[:3]) + ", …" * (len(files) > 3)


def might_be_a_log(report: FileReport) -> bool:
    """Nobody wonders why a key or a `.gitignore` was not audited."""
    name = Path(report.file).name
    return not (name.startswith(".") or name.endswith(KEY_SUFFIX))


def deserves_a_look(run: RunReport) -> bool:
    return any(finding.level != "note" for finding in run.findings)


def cost(totals: Totals) -> str | None:
    if (dollars := totals.cost_usd) is None:
        return None
    places = 2 if dollars >= 0.1 or not dollars else 4 if dollars >= 0.0001 else 6
    amount = f"${dollars:,.{places}f}"
    return f"≥ {amount}" if totals.cost_is_lower_bound else amount


def _number(value: int | None, lower_bound: bool = False) -> str:
    return "unknown" if value is None else f"{'≥ ' * lower_bound}{value:,}"

"""A record that is open in the lab, with whatever else is at hand to investigate it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from diagnose.analysis.finding import Finding
from diagnose.analysis.purposes import ToolSettings
from diagnose.analysis.run_index import RunIndex
from diagnose.causal.evidence import Evidence
from diagnose.causal.live import LiveReplay
from diagnose.causal.replay import Replay, replay
from diagnose.likely import Likely, likely
from labs.cases.key import AnyKey, Key
from labs.cases.replay_env import ReplayEnv, replay_env_for
from labs.live.toolbox import UserToolbox
from labs.practice.attempt import Attempt, Verdict
from labs.practice.case_supplier import supplier_for
from labs.practice.comparison import RepairComparison, fingerprint
from labs.practice.experimenting import ComparisonRun, Supplier
from labs.practice.leads import beginning, besides, blind_spots, in_words, where
from labs.practice.outline import Line, Spot, outline, row_of, spot_of
from labs.practice.progress_store import ProgressStore
from labs.practice.saving import Around, Saver
from transcripts.case import AnyCase, Assignment, Case, Exercise, Gap, Requirement
from transcripts.errors import InputError
from transcripts.readers.proxy import read_run
from transcripts.record import Record
from transcripts.util import lenient

GAP_NOTES: dict[Gap, str] = {
    "requests": "The requests of this run were not logged, so what was sent is unknown.",
    "tool": "This run's tools are gone: no call can be replayed, and their data cannot be seen.",
    "user": "The user cannot be reached.",
}

TOUR_CALLS = {"replay": "search_flights", "edit": "search_flights", "world": "book_flight"}
"""The call on which the tour has each action tried."""


@dataclass
class Investigation:
    record: Record
    key: AnyKey | None
    attempt: Attempt
    store: ProgressStore
    findings: Sequence[Finding] = ()
    """Leads, for an imported log. A case has none: nothing may mark its culprit."""
    save: Around | None = None
    """For a case of a set: keeps the answer file in step with each save."""
    toolbox: UserToolbox | None = None
    """The user's own tools, for a log."""
    supplier: Supplier | None = None
    """What reruns this run, for experiments."""
    settings: ToolSettings | None = None
    begun_apart: Sequence[int] = ()
    """When a whole run is first opened, those of its transcripts that have saved work."""
    save_later: Callable[[], None] | None = None
    """Set by a screen that saves in the background. Without it, `update` saves at once."""
    _runs: dict[str, ComparisonRun] = field(default_factory=dict)
    """The experiments since the lab was opened, by id. Their trials may be in no file."""
    _compared: dict[str, Replay] = field(default_factory=dict)
    """Kept, since comparing two large results is slow."""

    def __post_init__(self) -> None:
        self.begin_at(self.attempt)
        if self.case and self.supplier is None:
            self.supplier = supplier_for(self.case, self.proved_key)

    @property
    def walk(self) -> Attempt:
        """The name of `attempt` in release 0.1."""
        return self.attempt

    def begin_at(self, attempt: Attempt) -> None:
        """Take this as the starting point. Only changes to it are saved."""
        self.attempt, self._saver = attempt, Saver(self.store, attempt, self.save)

    def update(self, attempt: Attempt) -> None:
        if attempt != self.attempt:
            self.attempt = attempt.settled(self.attempt) if attempt.scored else attempt
            (self.save_later or self.sync)()

    def sync(self) -> None:
        """Save now, and take over what other windows have saved."""
        try:
            self.write()
        finally:
            self.catch_up()

    def write(self) -> None:
        """The half of `sync` that waits for the disk. It may run on another thread."""
        self._saver.save(lambda: self.attempt)

    def catch_up(self) -> None:
        self._saver.catch_up(self.attempt, partial(setattr, self, "attempt"))

    @property
    def case(self) -> Case | None:
        return self.record if isinstance(self.record, Case) else None

    @property
    def exercise(self) -> Exercise | None:
        return self.record if isinstance(self.record, Exercise) else None

    @property
    def posed(self) -> AnyCase | None:
        """The run, if it was set for somebody to solve. Nothing may then mark its culprit."""
        return self.case or self.exercise

    @property
    def proved_key(self) -> Key | None:
        """The key, if it has a recipe to run the case by."""
        return self.key if isinstance(self.key, Key) else None

    @property
    def assignment(self) -> Assignment | None:
        return self.posed.assignment if self.posed else None

    @property
    def is_own_run(self) -> bool:
        """Whether it is the user's to pass on, with their verdict as the answer."""
        return not (self.key or self.assignment or self.exercise)

    @property
    def unaided(self) -> bool:
        """At level 4 nothing marks a difference, and nothing says what was wanted."""
        return self.case is not None and self.case.level == 4

    @property
    def missing(self) -> tuple[Gap, ...]:
        return (self.case and self.case.missing) or ()

    @property
    def intent(self) -> tuple[Requirement, ...]:
        if self.case:
            return () if self.unaided else self.case.intent
        told = self.exercise.wanted if self.exercise else self.attempt.intent
        wanted = [*filter(None, [told]), *in_words(self.record.expected)]
        return tuple(Requirement(name="intent", text=each) for each in wanted)

    @property
    def blind_spots(self) -> dict[str, str]:
        return blind_spots(self.record, bool(self.intent), bool(self.toolbox or self.supplier))

    @cached_property
    def index(self) -> RunIndex:
        return RunIndex(self.record, self.settings)

    @cached_property
    def likely(self) -> Likely | None:
        """Where a log's failure probably began. In a case that is the learner's to find."""
        return None if self.posed else likely(self.record, self.findings, self.settings)

    @cached_property
    def leads(self) -> list[tuple[Spot, Likely | Finding]]:
        """The likely cause and then the findings, each with the place to look at."""
        first = [(beginning(self.lines, self.likely), self.likely)] if self.likely else []
        rest = besides(self.likely, self.findings)
        return [*first, *((spot_of(self.lines, where(each)), each) for each in rest)]

    @cached_property
    def lines(self) -> list[Line]:
        return outline(self.record)

    @property
    def row(self) -> int:
        """Where the cursor is. A log may have become shorter since the row was saved."""
        return min(self.attempt.row, len(self.lines) - 1)

    @property
    def line(self) -> Line:
        return self.lines[self.row]

    @property
    def latest_query(self) -> str | None:
        """What the harness last searched for, up to the step under the cursor."""
        steps = self.record.steps[: self.line.step]
        return next((step.query for step in reversed(steps) if step.query), None)

    @cached_property
    def replay_env(self) -> ReplayEnv:
        """Raises `InputError`, saying why, if the run's tools are not at hand."""
        return replay_env_for(self.record)

    @cached_property
    def can_replay(self) -> bool:
        if "tool" in self.missing:
            return False
        try:
            return bool(self.toolbox or self.replay_env) and any(
                line.exchange for line in self.lines
            )
        except InputError:
            return False

    def replay(self, line: Line, arguments: dict[str, Any]) -> Replay:
        """Run a case's call by hand."""
        if "tool" in self.missing:
            raise InputError(GAP_NOTES["tool"])
        return replay(self.record, self.replay_env, line.step, line.exchange, arguments)

    def after(self, line: Line, again: Replay) -> Attempt:
        self._compared[line.place] = again
        attempt = self.attempt.replaying(line.place, again.replayed)
        return self.having(attempt, "edit" if again.edited else "replay", line)

    def having(self, attempt: Attempt, action: str, line: Line) -> Attempt:
        """Note an action on a call. The tour counts it only on the call that it names."""
        is_astray = attempt.mode == "tour" and line.text != TOUR_CALLS[action]
        return attempt if is_astray else attempt.trying(action)

    @property
    def tools_replayed(self) -> tuple[int, int]:
        """How many of the tools that the run called have been replayed, and of how many."""
        calls = [line for line in self.lines if line.exchange and self.can_replay]
        replayed = {line.text for line in calls if line.place in self.attempt.replays}
        return len(replayed), len({line.text for line in calls})

    def concluding(self, verdict: Verdict) -> Attempt:
        """Practice notes how far the tools had been tested, since the score counts that."""
        attempt = self.attempt.replace(verdict=verdict)
        if self.attempt.verdict or not self.key or self.assignment:
            return attempt
        replayed, called = self.tools_replayed
        return attempt.replace(tools_replayed=(replayed, called) if replayed < called else None)

    def replayed(self, line: Line) -> Replay | None:
        if (replayed := self.attempt.replays.get(line.place)) is None:
            return None
        again = self._compared.get(line.place)
        if again is None or again.replayed != replayed:
            kind = Replay if self.case else LiveReplay
            again = kind(line.step, line.exchange, line.exchange_in(self.record), replayed)
            self._compared[line.place] = again
        return again

    def caveat(self, line: Line) -> str | None:
        """What a replay on the user's own tools does and does not prove."""
        again, unchanged = self.replayed(line), line.place in self.attempt.vouched
        return again.caveat(unchanged) if isinstance(again, LiveReplay) else None

    def suspects(self, line: Line) -> bool:
        """Whether that replay blames the tool, provided that the data has not changed."""
        return isinstance(again := self.replayed(line), LiveReplay) and again.suspect

    @property
    def comparisons(self) -> list[RepairComparison]:
        """The saved experiments, without those on a run that the file no longer holds."""
        saved = self.attempt.experiments or ()
        return [each for each in saved if each.run == self._fingerprint and each.runs]

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.record)

    def keep_comparison(self, run: ComparisonRun) -> None:
        if (comparison := run.comparison).runs:
            self._runs[comparison.id] = run
            self.update(self.attempt.comparing(comparison))

    def pin_experiment(self, experiment_id: str) -> None:
        """Pin a saved experiment as evidence or, if it was pinned, unpin it."""
        self.update(self.attempt.pinning_experiment(experiment_id))

    def trial_record(self, comparison: RepairComparison, arm: int, number: int) -> Record:
        """Raises `InputError` if it was run before the lab was opened, and its file is gone."""
        if run := self._runs.get(comparison.id):
            return list(run.trials.values())[arm][number].record
        if file := comparison.arms[arm].trials[number].file:
            return read_run(file)
        raise InputError("it was not recorded")

    def step_to_blame(self, line: Line) -> int | None:
        """The step that the verdict form suggests. On a log it needs a pin or a finding."""
        if self.attempt.verdict and self.attempt.verdict.step:
            return self.attempt.verdict.step
        if self.posed:
            return line.step
        pinned = [self.line_of(Evidence.parse(pin)).step for pin in reversed(self.attempt.pins)]
        if pinned:
            return line.step if line.step in pinned else pinned[0]
        has_lead = any(line.step in (lead.step, *lead.also) for lead in self.findings)
        is_likely = self.likely and self.likely.step == line.step
        return line.step if has_lead or is_likely else None

    def line_of(self, evidence: Evidence) -> Line:
        return self.lines[row_of(self.lines, evidence)]

    def why_not_clear(self) -> str | None:
        """In guided mode, the tool layer can be cleared only after a replay."""
        attempt = self.attempt
        untested = attempt.layer == "tool" and not attempt.cleared and not attempt.replays
        if attempt.mode != "free" and untested and self.can_replay:
            return "A tool is cleared by testing it. Pick a call and press r to replay it."
        return None


def typed_arguments(text: str | bytes) -> dict[str, Any]:
    try:
        parsed = lenient.parse_strictly(text)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise InputError('the arguments must be a JSON object, such as {"name": "value"}')
    return parsed

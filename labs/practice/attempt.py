"""A learner's work on one case. It is saved as they go."""

from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import AwareDatetime, Field

from diagnose.causal.evidence import EvidenceId, cites_format_2
from labs.classroom.answers import Answer, PinnedExperiment
from labs.exercises.private import Choices
from labs.practice.comparison import RepairComparison
from transcripts.base import LAYERS, Blame, Frozen, Layer
from transcripts.case import Gap
from transcripts.files import Format2, Stored, uses_format_2
from transcripts.record import Exchange

Mode = Literal["tour", "guided", "free"]
"""The tour is guided mode with a coach who teaches the keys."""

HINTS = 3


class Verdict(Frozen):
    layer: Blame
    step: int | None = None
    next_step: Format2[Gap] = None
    """With `undetermined`, the evidence that would settle it."""


class LessonPart(Frozen):
    name: str
    part: int


class Closing(Frozen):
    """The work as it stood at the verdict. Only this is scored, not pins added later."""

    at: AwareDatetime
    pins: tuple[EvidenceId, ...]
    checked: tuple[Layer, ...]
    experiments: Format2[tuple[PinnedExperiment, ...]] = None


class Attempt(Stored):
    case: str
    file: str
    transcript: int = 0
    whole_run: Format2[bool] = None
    """True if it is on all the transcripts of the file, joined. `transcript` is then unused."""
    intent: str | None = None
    """What the user says was wanted, for a log that does not hold it."""
    mode: Mode = "guided"
    layer: Layer = "tool"
    """The open tab."""
    row: int = Field(default=0, ge=0)
    """The line of the run under the cursor."""
    checked: tuple[Layer, ...] = ("tool",)
    """The layers looked at, in the order of first looking."""
    cleared: tuple[Layer, ...] = ()
    pins: tuple[EvidenceId, ...] = ()
    replays: dict[str, Exchange] = Field(default_factory=dict)
    """The latest replay of each call, by `step.exchange`."""
    vouched: tuple[str, ...] = ()
    """The replays on a user's own tools for which the user says that the data had not changed."""
    hints: int = Field(default=0, ge=0, le=HINTS)
    tried: tuple[str, ...] = ()
    """Kinds of action used so far, which the coach follows."""
    reason: str = ""
    verdict: Verdict | None = None
    remedies: tuple[str, ...] = ()
    """Those tried after the verdict, in order."""
    scored: bool = False
    """Whether it counts toward the learner's progress, as practice and lessons do."""
    lesson: LessonPart | None = None
    incident: Format2[str] = None
    """The name of the incident that the case was opened as."""
    closing: Closing | None = None
    experiments: Format2[tuple[RepairComparison, ...]] = None
    pinned_experiments: Format2[tuple[str, ...]] = None
    """Their ids."""
    brought_experiments: Format2[tuple[PinnedExperiment, ...]] = None
    """Those that were pinned on another machine, and came with the answer file."""
    asked: Format2[tuple[str, ...]] = None
    """The questions put to the user, in order."""
    tools_replayed: Format2[tuple[int, int]] = None
    """If the verdict left some of the run's tools untested: how many were replayed, of how many."""
    exercise: Format2[bool] = None
    """True if the case is an exercise that was opened for practice."""
    draft: Format2[dict[str, str]] = None
    """What was typed for an exercise or a write-up, by the name of the field."""
    masking: Format2[Choices] = None

    def needs_format_2(self) -> bool:
        nested = filter(None, (self.verdict, self.closing))
        pins = (*self.pins, *(self.closing.pins if self.closing else ()))
        return uses_format_2(self) or any(map(uses_format_2, nested)) or cites_format_2(pins)

    @property
    def experiments_cited(self) -> tuple[PinnedExperiment, ...]:
        pinned = self.pinned_experiments or ()
        own = (_summary(each) for each in self.experiments or () if each.id in pinned)
        return (*(self.brought_experiments or ()), *own)

    @property
    def experiments_run(self) -> tuple[PinnedExperiment, ...]:
        return tuple(map(_summary, self.experiments or ()))

    @property
    def chosen_transcript(self) -> int | None:
        """`None` for the whole run."""
        return None if self.whole_run else self.transcript

    @property
    def answer(self) -> Answer | None:
        """`None` until there is a verdict."""
        if self.verdict is None:
            return None
        return Answer(
            case=self.case,
            layer=self.verdict.layer,
            step=self.verdict.step,
            evidence=self.pins,
            checked=self.checked,
            remedy=next(iter(self.remedies), None),
            reason=self.reason or None,
            next_step=self.verdict.next_step,
            experiments=self.experiments_cited or None,
        )

    def settled(self, saved: "Attempt | None") -> Self:
        """The first verdict and the first remedy stand, even if another window gave them."""
        if saved and saved.closing:
            remedies = self.remedies if self.remedies[:1] == saved.remedies[:1] else saved.remedies
            remedies = remedies or self.remedies
            return self.replace(
                verdict=saved.verdict,
                closing=saved.closing,
                remedies=remedies,
                tools_replayed=saved.tools_replayed,
            )
        if self.verdict and not self.closing:
            closing = Closing(
                at=datetime.now(UTC),
                pins=self.pins,
                checked=self.checked,
                experiments=self.experiments_cited or None,
            )
            return self.replace(closing=closing)
        return self

    def first_open_before(self, layer: Blame) -> Layer | None:
        """In guided mode, the layer that must be cleared before this one is opened or blamed."""
        if self.mode == "free" or self.verdict or layer == "undetermined":
            return None
        earlier = LAYERS if layer == "none" else LAYERS[: LAYERS.index(layer)]
        return next((each for each in earlier if each not in self.cleared), None)

    def visiting(self, layer: Layer) -> Self:
        if self.first_open_before(layer):
            return self
        return self.replace(layer=layer, checked=tuple(dict.fromkeys((*self.checked, layer))))

    def moving_to(self, row: int) -> Self:
        return self.replace(row=row).trying("step" if self.layer == "harness" else "move")

    def switching_mode(self) -> Self:
        attempt = self.replace(mode="guided" if self.mode == "free" else "free")
        return attempt.visiting(attempt.first_open_before(attempt.layer) or attempt.layer)

    def clearing(self) -> Self:
        """Clear the open layer and move on or, if it was cleared, take that back."""
        if self.layer in self.cleared:
            return self.replace(cleared=tuple(each for each in self.cleared if each != self.layer))
        attempt = self.replace(cleared=(*self.cleared, self.layer)).trying("clear")
        return attempt.visiting(
            next((each for each in LAYERS if each not in attempt.cleared), self.layer)
        )

    def pinning(self, evidence: str) -> Self:
        """Pin the evidence or, if it was pinned, unpin it."""
        if evidence in self.pins:
            return self.replace(pins=tuple(each for each in self.pins if each != evidence))
        attempt = self.replace(pins=(*self.pins, evidence))
        return attempt.trying("pin") if self.cleared else attempt

    def pinning_experiment(self, experiment_id: str) -> Self:
        """Pin the experiment or, if it was pinned, unpin it."""
        pinned = self.pinned_experiments or ()
        others = tuple(each for each in pinned if each != experiment_id)
        now = others if experiment_id in pinned else (*pinned, experiment_id)
        return self.replace(pinned_experiments=now or None)

    def asking(self, question: str) -> Self:
        return self.replace(asked=tuple(dict.fromkeys((*(self.asked or ()), question))))

    def replaying(self, place: str, replayed: Exchange) -> Self:
        """A new replay drops the user's confirmation that the data was unchanged."""
        vouched = tuple(each for each in self.vouched if each != place)
        return self.replace(replays={**self.replays, place: replayed}, vouched=vouched)

    def confirming_unchanged(self, place: str) -> Self:
        """Toggle the user's confirmation that the data has not changed since the run."""
        return self.replace(vouched=tuple(sorted({*self.vouched} ^ {place})))

    def vouching(self, place: str) -> Self:
        """The name of `confirming_unchanged` in release 0.1."""
        return self.confirming_unchanged(place)

    def comparing(self, comparison: RepairComparison) -> Self:
        """Add the experiment, in place of an earlier state of it."""
        others = (each for each in self.experiments or () if each.id != comparison.id)
        return self.replace(experiments=(*others, comparison))

    def trying(self, action: str) -> Self:
        return self if action in self.tried else self.replace(tried=(*self.tried, action))


def _summary(comparison: RepairComparison) -> PinnedExperiment:
    repair, *controls = comparison.arms
    # An experiment that was stopped early may have run its repair more often than a control.
    runs = min(len(arm.outcomes) for arm in comparison.arms)
    return PinnedExperiment(
        step=comparison.step,
        repair=repair.repair,
        passed=sum(repair.outcomes[:runs]),
        runs=runs,
        control_passed=max((sum(arm.outcomes[:runs]) for arm in controls), default=None),
        one_step=bool(comparison.one_step),
    )

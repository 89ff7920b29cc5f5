"""The difference between two runs that bears on the outcome. It is a lead, and no verdict.

`diff GOOD BAD` and `diagnose BAD --good GOOD` both ask here, so they name the same layer and step.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from diagnose.analysis.finding import Finding
from diagnose.analysis.run_index import IndexedCall, RunIndex
from diagnose.causal.evidence import Evidence
from diagnose.detectors import Settings, detect
from diagnose.diff.compare import Event, RunDivergence, divergence, slow_call
from diagnose.expect.departure import Departure
from diagnose.expect.departures import departures
from diagnose.expect.passing import expected_from
from diagnose.expect.writes import went_through
from diagnose.likely import Likely, likely
from diagnose.pairs.alignment import Alignment
from diagnose.pairs.cause import PossibleCause
from diagnose.pairs.requests import request_causes
from diagnose.pairs.results import result_causes
from transcripts.base import LAYERS, Layer
from transcripts.record import Record
from transcripts.util.secrets import masked
from transcripts.util.text import as_text

_EVENTS: dict[Layer, Event] = {
    "tool": "result",
    "harness": "request",
    "spec": "words",
    "model": "reply",
}
_OFTEN_HARMLESS = ("history_dropped", "api_error")
"""Good runs trim their history and retry a request too."""
_RERUN = "Rerun from that step unchanged: if some runs get it right, the input was enough."
_PROOF = "Rerun from that step with that one difference undone, and beside it unchanged."


@dataclass(frozen=True)
class PairLead:
    place: RunDivergence
    likely: Likely


class RunPair:
    def __init__(self, good: Record, bad: Record, settings: Settings | None = None) -> None:
        self.good, self.bad, self._settings = good, bad, settings
        self.alignment = Alignment(RunIndex(good, settings), RunIndex(bad, settings))
        self._held = bad.replace(expected=expected_from(self.alignment.good, self.alignment.bad))
        self.departures = departures(RunIndex(self._held, settings))

    @cached_property
    def first_difference(self) -> RunDivergence | None:
        return divergence(self.good, self.bad)

    @cached_property
    def lead(self) -> PairLead | None:
        if self.good.simulated and self.bad.simulated:
            # That model is a function of its request, so no difference comes by chance.
            first = self.first_difference
            return _alone(PossibleCause(first, "")) if first else None
        if outcome := self._outcome():
            cause = self._cause_of(outcome.likely)
            return _explained(outcome, cause) if cause else outcome
        if self.bad.passed:
            return None
        causes = (each for each in self.causes if each.stands_alone or self.bad.passed is False)
        cause = next(causes, None) or self._slow_call()
        return _alone(cause) if cause else None

    @cached_property
    def causes(self) -> list[PossibleCause]:
        """In the order of the four questions, and within a layer the earliest first."""
        pair = self.alignment
        tools = {name for each in self.departures for name in _tools_of(each)}
        tools = tools or {c.name for run in (pair.good, pair.bad) for c in pair.only_in(run)}
        found = [*result_causes(pair), *request_causes(pair, tools)]
        return sorted(found, key=lambda each: (LAYERS.index(each.place.layer), each.place.step))

    @cached_property
    def findings(self) -> list[Finding]:
        """The audit's, of the kinds that only the bad run has."""
        found = detect(self.bad.replace(expected=None), self._settings).findings
        usual = detect(self.good.replace(expected=None), self._settings).findings if found else ()
        kinds = {(each.kind, each.level) for each in usual}
        return [each for each in found if (each.kind, each.level) not in kinds]

    def _outcome(self) -> PairLead | None:
        """What went wrong in the bad run, traced as far as that run alone shows."""
        if found := likely(self._held, self.findings, self._settings):
            found = self._cleared(found) if self.departures else found
            place = RunDivergence(
                found.step, _EVENTS[found.layer], found.layer, *self._sides(found)
            )
            return PairLead(place, found)
        ending = None if self.bad.passed else self._worse_ending()
        return _alone(ending, "worse_ending") if ending else None

    def _cleared(self, found: Likely) -> Likely:
        """A result that the good run also got, and did well with, is not what went wrong."""
        twins = self.alignment.twins
        same = {
            bad.place
            for good, bad in twins
            if (good.text, good.exchange.effects) == (bad.text, bad.exchange.effects)
        }
        blamed = found.evidence[0]
        same -= {(each.step or 0, each.exchange) for each in self.findings}
        if blamed.kind != "call" or (blamed.number, blamed.exchange) not in same:
            return found
        step, why = found.shows_at, "The lookup that might explain it gave the good run the same."
        evidence = (Evidence("reply", step),)
        return replace(
            found, layer="model", step=step, evidence=evidence, why=why, given=None, confirm=_RERUN
        )

    def _sides(self, found: Likely) -> tuple[tuple[str, ...], tuple[str, ...]]:
        first = self.first_difference
        if first and (first.step, first.layer) == (found.step, found.layer):
            return first.good, first.bad
        for place in (each.place for each in self.causes):
            if place.layer == found.layer and place.step <= found.step:
                return place.good, place.bad
        return sides_of(self.departures[0]) if self.departures else ((), ())

    def _cause_of(self, found: Likely) -> PossibleCause | None:
        """An earlier difference that the bad run alone does not show to be one."""
        earlier = [each for each in self.causes if each.place.step <= found.shows_at]
        # What was left undone could have been done at any later step.
        is_undone = any(not sides_of(each)[1] for each in self.departures[:1])
        damage = [each for each in self._damage if is_undone or each.place.step <= found.shows_at]
        if found.layer == "model":  # It is asked last, so anything that reached it comes first.
            if self.departures:  # The trace has already weighed the results, and what was dropped.
                earlier = [e for e in earlier if e.place.layer != "tool" and not e.is_loss]
            if self._had_the_value(found):
                earlier = [each for each in earlier if each.is_instruction]
            # The trace has already weighed the findings up to a departure.
            damage = [e for e in damage if not self.departures or e.place.step > found.shows_at]
            return next(iter([*damage, *earlier]), None)
        if found.layer == "tool":  # What the harness damaged is not the tool's doing.
            damage = [each for each in damage if 0 <= each.place.step - found.step <= 1]
            if damage:
                return damage[0]
        if self.departures and found.layer != "tool":
            return None
        before = (each for each in earlier if each.place.step < found.step)
        return next((each for each in before if each.place.layer == found.layer), None)

    @property
    def _damage(self) -> list[PossibleCause]:
        return [
            PossibleCause(RunDivergence(each.step, "request", "harness", (), ()), each.message)
            for each in self.findings
            if each.layer == "harness" and each.level != "note" and each.step
            if each.kind not in _OFTEN_HARMLESS
        ]

    def _had_the_value(self, found: Likely) -> bool:
        """Whether the user had named a wrong argument's right value, in that very request."""
        is_a_value = any(each.how == "argument" for each in self.departures[:1])
        given = found.given if is_a_value else None
        return bool(given and given.value and self.bad.messages[given.message].role == "user")

    def _worse_ending(self) -> PossibleCause | None:
        good, bad = self.alignment.good, self.alignment.bad
        if not (self.bad.steps and self.good.answer):
            return None
        last, call = self.bad.steps[-1], next(reversed(bad.calls), None)
        sides = (self.good.answer,), (self.bad.answer,) * bool(self.bad.answer)
        if last.stop == "refusal" and self.good.steps[-1].stop != "refusal":
            place = RunDivergence(last.number, "reply", "model", *sides)
            return PossibleCause(place, "The model refused, where in the good run it answered.")
        if not self.bad.answer and not (call and call.purpose in ("person", "delegate")):
            was_stopped = bool(last.exchanges) or last.source != "model"
            place = RunDivergence(
                last.number, "reply", "harness" if was_stopped else "model", *sides
            )
            return PossibleCause(place, "The bad run ended with no answer.")
        if call and not any(map(went_through, bad.by_tool[call.name])):
            worked = next(filter(went_through, good.by_tool.get(call.name, ())), None)
            tried = bad.by_tool[call.name][0]
            if worked:
                place = RunDivergence(tried.step.number, "reply", "model", *_texts(worked, tried))
                return PossibleCause(
                    place, f"No call to {call.name} worked, and in the good run one did."
                )
        return None

    def _slow_call(self) -> PossibleCause | None:
        """Where a call's duration is the only difference of any kind."""
        first = self.first_difference
        if first and first == slow_call(self.good, self.bad):
            return PossibleCause(first, f"{first.bad[0]}, and nothing else differs.")
        return None


def sides_of(departure: Departure) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What the good run did, with the bad run's ids, and what the bad run did."""
    wanted, call, difference = departure.wanted, departure.call, departure.difference
    if departure.how == "answer" and difference:
        return (as_text(difference.wanted),), (difference.actual,) * bool(difference.actual)
    good = (f"{wanted.tool}({as_text(wanted.arguments)})",) if wanted else ()
    if call is None:
        return good, ()
    return good, (call.exchange.call.text + " (refused)" * (not went_through(call)),)


def nearest(good: Sequence[Record], bad: Record, settings: Settings | None = None) -> RunPair:
    """The bad run beside whichever passing run it departs from least."""
    pairs = (RunPair(each, bad, settings) for each in good)
    return min(pairs, key=lambda pair: len(pair.departures))


def _tools_of(departure: Departure) -> Iterator[str]:
    if departure.wanted:
        yield departure.wanted.tool
    if departure.call:
        yield departure.call.name


def _texts(good: IndexedCall, bad: IndexedCall) -> tuple[tuple[str], tuple[str]]:
    return (good.exchange.call.text,), (bad.exchange.call.text,)


def _alone(cause: PossibleCause, kind: str = "difference") -> PairLead:
    place, text = cause.place, masked(cause.text)
    found = Likely(place.layer, place.step, _evidence(cause), kind, place.step, text, "", _PROOF)
    return PairLead(place, found)


def _explained(outcome: PairLead, cause: PossibleCause) -> PairLead:
    place, why = cause.place, masked(cause.text)
    found = replace(outcome.likely, layer=place.layer, step=place.step, why=why, confirm=_PROOF)
    return PairLead(place, replace(found, evidence=_evidence(cause), given=None))


def _evidence(cause: PossibleCause) -> tuple[Evidence]:
    place = cause.place
    if place.layer == "tool" and cause.exchange:
        return (Evidence("call", place.step, cause.exchange),)
    return (Evidence("reply" if place.layer == "model" else "context", place.step),)

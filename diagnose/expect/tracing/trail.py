"""What every layer's signs need to know of a departure: its values, and where it began."""

from dataclasses import dataclass
from functools import cached_property

from diagnose.analysis.mentions import (
    Mention,
    Passage,
    first_in,
    is_telling,
    model_passages,
    opening,
    search,
)
from diagnose.analysis.purposes import words
from diagnose.analysis.run_index import IndexedCall, RunIndex
from diagnose.expect.arguments import is_prose, values_in
from diagnose.expect.departure import Departure
from diagnose.expect.inputs import Inputs
from diagnose.expect.plans import first_proposed, subject_of
from transcripts.base import Layer
from transcripts.messages import ToolSpec

_MOST_VALUES = 20
_SUMS = {"amount", "total", "price", "cost", "fee", "sum", "balance"}
_BY_AUTHORITY = ("call", "model", "harness", "system", "tool", "user")


@dataclass(frozen=True)
class Lead:
    departure: Departure
    layer: Layer
    step: int
    """Where the wrong value or plan first appeared."""
    why: str
    given: Mention | None = None
    """What the model was given, or should have been."""
    wrote: Mention | None = None
    """What it made of that."""
    call: IndexedCall | None = None
    """The call whose result is in doubt."""


class Trail:
    def __init__(self, run: RunIndex, departure: Departure) -> None:
        self.run, self.departure = run, departure
        self.passing = run.record.expected.passing if run.record.expected else None
        self.wrong = departure.difference.wrong[:_MOST_VALUES] if departure.difference else []
        self.right = [each for each in _right_values(departure) if not is_prose(each)][
            :_MOST_VALUES
        ]
        self._proposal = self._first_proposed()
        self.step = self._proposal.passage.step if self._proposal else departure.step
        self.inputs = Inputs(run, self.step)
        self.unsaid = list(filter(self.inputs.was_never_given, self.right))

    def lead(self, layer: Layer, why: str, given: Mention | None, step: int | None = None) -> Lead:
        return Lead(self.departure, layer, step or self.step, why, given, self._wrote)

    def lead_at(self, call: IndexedCall, layer: Layer, why: str, *values: str) -> Lead:
        """A lead to a call's result, quoted at one of the values."""
        message = next(reversed(self.run.cite(call)), 0)
        result = Passage(message, call.step.number, "tool", call.name, call.text)
        given = first_in(result, values or self.wrong) or opening(result)
        return Lead(self.departure, layer, call.step.number, why, given, self._wrote, call)

    def first_offered(self, tool: ToolSpec) -> int:
        offers = ((each, self.run.offered(each) or {}) for each in self.run.record.steps)
        return next(step.number for step, tools in offers if tools.get(tool.name) == tool)

    def concerns(self, text: str) -> bool:
        """Whether it has a value at stake. A file is looked for by name, and acted on by path."""
        names = filter(is_telling, (value.rpartition("/")[2] for value in self.at_stake))
        return any(search(each, text) for each in {*self.at_stake, *names})

    @property
    def is_omission(self) -> bool:
        return self.departure.how in ("missing", "answer") and not self.wrong

    @cached_property
    def at_stake(self) -> list[str]:
        """The values that differ or, where a whole call does, those that tell it from others."""
        call = self.departure.call
        whole = values_in(call.arguments) if call and not self.departure.difference else []
        values = [*self.right, *self.wrong, *whole[:_MOST_VALUES]]
        return [each for each in values if is_telling(each) and not is_prose(each)]

    @property
    def tools_in_both(self) -> list[tuple[ToolSpec, ToolSpec]]:
        """The tools that the departure turns on, as offered here and in the run that passed."""
        call, wanted = self.departure.call, self.departure.wanted
        names = {call and call.name, wanted and wanted.tool}
        if self.departure.how == "answer":
            names = {each.name for each in self.inputs.calls}
        offered = self.run.offered(self.inputs.step) or {}
        theirs = {each.name: each for each in (self.passing.tools if self.passing else ())}
        return [(each, theirs[name]) for name, each in offered.items() if name in names & {*theirs}]

    @cached_property
    def held(self) -> Mention | None:
        """The right value in the request, in the user's words if possible, or else in a result."""
        held = reversed(next(filter(None, map(self.inputs.held, self.right)), []))
        return max(held, key=lambda each: _BY_AUTHORITY.index(each.passage.speaker), default=None)

    @property
    def ask(self) -> Mention | None:
        return opening(self.inputs.turns[-1]) if self.inputs.turns else None

    @cached_property
    def is_a_sum(self) -> bool:
        """An amount that the model calculated from results, and got wrong."""
        difference = self.departure.difference
        if difference is None or not (self.wrong and self.right and self.inputs.calls):
            return False
        if not all(map(self.inputs.was_worked_out, self.wrong)):
            return False
        if any(is_telling(value) and self.inputs.held(value) for value in self.right):
            return False
        is_money = not _SUMS.isdisjoint(words(difference.argument))
        return is_money or any(map(self.inputs.follows_from_figures, self.right))

    def _first_proposed(self) -> Mention | None:
        call = self.departure.call
        if call is None or self.departure.how == "order":
            return None
        subject = subject_of(call.arguments)
        expected = self.run.record.expected
        wanted = values_in([each.arguments for each in expected.must] if expected else [])
        if self.wrong and not (subject in self.wrong and subject in wanted):
            return first_proposed(self.run, call, self.wrong, self.right, as_action=False)
        # The thing is rightly talked about, and what is done to it is wrong or incomplete.
        right = self.right if self.departure.difference else []
        return first_proposed(self.run, call, [subject] if subject else [], right, as_action=True)

    @cached_property
    def _wrote(self) -> Mention | None:
        if self._proposal:
            return self._proposal
        own = [each for each in reversed(model_passages(self.run)) if each.step == self.step]
        found = (first_in(each, self.wrong) for each in own)
        return next(filter(None, found), opening(own[0]) if own else None)


def _right_values(departure: Departure) -> list[str]:
    if departure.how == "missing" and departure.wanted:
        return list(filter(is_telling, values_in(departure.wanted.arguments)))
    return departure.difference.right if departure.difference and departure.how != "rule" else []

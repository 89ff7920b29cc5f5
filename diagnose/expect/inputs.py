"""What the model had at one step: where a value came from, and whether it was in the request."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, islice
from math import isclose

from diagnose.analysis.mentions import (
    BY_THE_MODEL,
    TO_THE_MODEL,
    Mention,
    Passage,
    is_telling,
    mentions,
    passages,
    plain,
    search,
)
from diagnose.analysis.purposes import words
from diagnose.analysis.results import data
from diagnose.analysis.run_index import IndexedCall, RunIndex, shared
from diagnose.expect.arguments import values_in
from diagnose.expect.figures import figures, is_numeral, shortest
from transcripts.build.equivalence import is_summary
from transcripts.messages import ToolCall
from transcripts.ranges import unpack
from transcripts.util.text import nested_values

_NUMBER_WORDS = {
    "0": "no", "1": "one", "2": "two", "3": "three", "4": "four", "5": "five",
    "6": "six", "7": "seven", "8": "eight", "9": "nine", "10": "ten",
}  # fmt: skip
_SEARCHES = {"search", "list", "find", "query"}
_MORE_PAGES = re.compile(r"(?i)next_?(?:page|cursor|token)|has_?more|cursor")
_FEW_FIGURES = 30
"""Among more figures than this, some pair adds up to anything."""
_CALCULATOR = re.compile("calc|eval|math", re.I)


class Inputs:
    def __init__(self, run: RunIndex, step: int) -> None:
        self.run, self.step = run, run.record.step(step)
        self.calls = [call for call in run.calls if call.step.number < step]
        self._said: dict[str, list[Mention]] = {}

    @cached_property
    def sent(self) -> set[int]:
        """The ids of the messages in the request or, where that is unknown, in the history."""
        return set(unpack(self.step.context.messages))

    @cached_property
    def request(self) -> list[Passage]:
        return [each for each in passages(self.run) if each.message in self.sent]

    @cached_property
    def dropped(self) -> list[Passage]:
        """What the request should have held, and did not."""
        lost = set(unpack(self.step.designed.messages)) - self.sent
        return [each for each in passages(self.run) if each.message in lost]

    @cached_property
    def turns(self) -> list[Passage]:
        return [each for each in self.request if each.speaker == "user"]

    def said(self, value: str) -> list[Mention]:
        """Where it stood before the step's reply. The model's own `2` is no source of a 2."""
        if value not in self._said:
            found = [each for each in mentions(self.run, value) if self._precedes(each.passage)]
            given = [each for each in found if each.passage.speaker not in BY_THE_MODEL]
            self._said[value] = found if is_telling(value) else given
        return self._said[value]

    def held(self, value: str) -> list[Mention]:
        return [each for each in self.said(value) if each.passage.message in self.sent]

    def was_never_given(self, value: str) -> bool:
        """A word such as `no` is mostly given in other words, so its absence proves nothing."""
        if not (is_telling(value) or is_numeral(value) or not value.isascii()):
            return False
        return not (self.said(value) or self.returned_only(value) or self._said_otherwise(value))

    def returned_only(self, value: str) -> IndexedCall | None:
        """A call whose tool gave the value, although the model was shown another result."""
        altered = (c for c in self.calls if c.exchange.returned != c.exchange.shown)
        return next((call for call in altered if holds(call, value)), None)

    def suppliers(self, values: Sequence[str]) -> Iterator[tuple[str, ToolCall]]:
        """Each value with the lookup that first gave it in the run that passed."""
        expected = self.run.record.expected
        lookups = expected.passing.lookups if expected and expected.passing else ()
        for value in values:
            holders = (each for each in lookups if _stands_in(each.result, value))
            calls = (each.call for each in holders if value not in values_in(each.call.arguments))
            yield from ((value, call) for call in islice(calls, 1))

    def was_found_later(self, value: str) -> bool:
        later = (each for each in mentions(self.run, value) if each.passage.speaker == "tool")
        lookups = (each for each in later if self.run.purpose(each.passage.tool or "") == "read")
        return is_telling(value) and any(lookups)

    def source_of(self, value: str) -> IndexedCall | None:
        """The call whose result was the first to have the value."""
        first = next((each.passage for each in self.said(value)), None)
        if first is None or first.speaker != "tool" or self.was_worked_out(value):
            return None
        return next(
            (c for c in self.calls if c.step.number == first.step and holds(c, value)), None
        )

    def only_source(self, value: str) -> IndexedCall | None:
        """That call, if the model could not have asked it better, or read further."""
        lookup = self.source_of(value)
        if lookup is None or _MORE_PAGES.search(lookup.text):
            return None
        if _is_alone(lookup, value):
            return lookup if self.had_no_choice(lookup, strictly=False) else None
        # Only a search is bound to list every choice.
        is_a_search = not _SEARCHES.isdisjoint(words(lookup.name))
        return lookup if is_a_search and self.had_no_choice(lookup) else None

    def had_no_choice(self, call: IndexedCall, strictly: bool = True) -> bool:
        """Whether each argument was dictated. Unless `strictly`, a common word may be chosen."""
        earlier = Inputs(self.run, call.step.number)
        values = (each for each in values_in(call.arguments) if strictly or is_telling(each))
        return all(map(earlier._dictates, values))

    def follows_from_figures(self, value: str) -> bool:
        """Whether it is the sum, difference or product of figures that the model had just read."""
        if not is_numeral(value):
            return False
        read = [each.text for each in self.turns[-1:]] + [each.text for each in self.calls[-2:]]
        known = [float(each) for text in read for each in figures(text)][:_FEW_FIGURES]
        pairs = ((a + b, abs(a - b), a * b, a * b / 100) for a, b in combinations(known, 2))
        return any(isclose(each, float(value)) for each in chain([sum(known)], *pairs))

    def was_worked_out(self, value: str) -> bool:
        """Whether the model came to it by itself, or with a calculator."""
        first = next((each.passage for each in self.said(value)), None)
        if first is None or first.speaker in BY_THE_MODEL:
            return True
        return bool(_CALCULATOR.search(first.tool or ""))

    def _dictates(self, value: str) -> bool:
        if any(each.passage.speaker in TO_THE_MODEL for each in self.said(value)):
            return True
        return (source := self.source_of(value)) is not None and _is_alone(source, value)

    def _precedes(self, passage: Passage) -> bool:
        return passage.step < self.step.number + (passage.speaker in TO_THE_MODEL)

    def _said_otherwise(self, value: str) -> bool:
        """A date by its day, a small number as a word, or `one_way` as its words."""
        if moment := re.fullmatch(r"(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d)\S*", value):
            return not self.was_never_given(moment[1]) and self._said_time(moment[2], moment[3])
        if day := re.fullmatch(r"\d{4}-\d\d-0?(\d\d?)", value):
            return any(self.said(day[1] + ending) for ending in ("", "st", "nd", "rd", "th"))
        if value in _NUMBER_WORDS:
            return bool(self.said(_NUMBER_WORDS[value]))
        if is_numeral(value):
            given = (each.text for each in self.request if each.speaker in TO_THE_MODEL)
            return shortest(value) in map(shortest, figures("\n".join(given)))
        pieces = re.findall(r"[^\s_/-]+", value)
        return len(pieces) > 1 and not re.search(r"\d", value) and all(map(self.said, pieces))

    def _said_time(self, hour: str, minute: str) -> bool:
        """As `15:00`, `3:00 pm` or `3pm`."""
        half, minutes = "ap"[int(hour) >= 12], f"(?::{minute})" + "?" * (minute == "00")
        spelt = rf"0?{int(hour)}:{minute}(?! ?(?!{half})[ap]\.?m)"
        spelt += rf"|{int(hour) % 12 or 12}{minutes} ?{half}\.?m"
        given = (each.text for each in self.request if each.speaker in TO_THE_MODEL)
        return re.search(rf"(?<![\d:])(?:{spelt})", "\n".join(given), re.I) is not None


@shared
def instructions(run: RunIndex) -> list[Passage]:
    """What the developer and the user wrote. A summary of it is the harness's."""
    spoken = (each for each in passages(run) if each.speaker in ("system", "user"))
    return [each for each in spoken if not is_summary(run.record.messages[each.message])]


def holds(call: IndexedCall, value: str) -> bool:
    return _stands_in(call.text, value)


def _stands_in(text: str, value: str) -> bool:
    return search(value, text) is not None


def _is_alone(call: IndexedCall, value: str) -> bool:
    """Whether the result has no other value under the same name."""
    leaves, value = nested_values(data(call.text)), shortest(value)
    fields = [
        (name, shortest(plain(each)))
        for name, each in leaves
        if not isinstance(each, dict | list | None)
    ]
    if not fields:
        return "\n" not in call.text.strip()
    names = {name for name, each in fields if each == value}
    return bool(names) and all(each == value for name, each in fields if name in names)

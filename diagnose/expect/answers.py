"""What the agent told the user, against what it had to."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from diagnose.analysis.mentions import Passage, find, is_telling, passages, plain
from diagnose.analysis.results import data, quoted
from diagnose.analysis.run_index import RunIndex, shared
from diagnose.expect.arguments import Difference, is_prose
from diagnose.expect.departure import Departure
from diagnose.expect.figures import figures, is_numeral, shortest
from diagnose.expect.ids import is_id, is_stamp
from diagnose.expect.inputs import Inputs
from diagnose.expect.lookups import other_results
from diagnose.expect.rows import Fact, rows_of
from transcripts.expectation import Expected, PassingRun
from transcripts.util.text import nested_values

_ID_DIGITS = 6
_NEAR = 0.25
"""A count within this share of the right one is taken for an answer to the same question."""
_MOST_WEIGHED = 12
"""How many wanted values get a rival looked for, and how many rivals are followed back."""


class _Rival(NamedTuple):
    """What was said in place of the right value."""

    step: int
    value: str
    is_sure: bool = False


def answer_departures(run: RunIndex, expected: Expected) -> Iterator[Departure]:
    answers = _Answers(run, expected)
    return answers.against(expected.passing) if expected.passing else answers.lacking()


@shared
def told(run: RunIndex) -> list[Passage]:
    """What the user could read: the main agent's prose, and an answer that is given by a call."""
    record = run.record
    found = [
        Passage(step.reply, step.number, "model", None, reply.prose)
        for step in record.steps
        if step.reply is not None and not step.parent and (reply := record.reply(step))
        if reply.prose
    ]
    given = (each for each in passages(run) if each.speaker == "call")
    found += [each for each in given if re.search("answer|submit|final", each.tool or "")]
    return sorted(found, key=lambda each: each.step)


@shared
def answer_of(run: RunIndex) -> Passage:
    """The reply that ends the turn after the user's last question, or else the last reply."""
    replies, steps = told(run), run.record.steps
    if not replies:
        return Passage(0, len(steps), "model", None, "")
    turns = [each for each in passages(run) if each.speaker == "user"]
    asked = [each.step for each in turns if re.search("[?\uff1f\u061f]", each.text)]
    since = max((step for step in asked if step <= replies[-1].step), default=len(steps))
    ends = (each for each in replies if each.step >= since and not steps[each.step - 1].exchanges)
    return next(ends, replies[-1])


class _Answers:
    def __init__(self, run: RunIndex, expected: Expected) -> None:
        self.run, self.expected = run, expected

    def lacking(self) -> Iterator[Departure]:
        for at, right in enumerate(self._untold):
            yield self._departure(right, self._rival(right) if at < _MOST_WEIGHED else None)

    def against(self, passing: PassingRun) -> Iterator[Departure]:
        """Another run's answer may go into more detail, so mere silence is no departure."""
        is_the_task = not self.expected.must
        says_none = len(self._untold) == len(self.expected.answer)
        says_none |= any(each.gave_nothing for each in other_results(self.run))
        found = [
            self._departure(right, rival)
            for right in self._untold[:_MOST_WEIGHED]
            if (rival := self._contradiction(right)) or (is_the_task and says_none)
        ]
        yield from found or (self._other_findings(passing) if is_the_task else ())

    def _departure(self, right: str, rival: _Rival | None) -> Departure:
        step, said, is_sure = rival or (answer_of(self.run).step, None, False)
        text = f"The agent had to tell the user {quoted(right)}, and "
        text += f"said {said} at step {step}." if said else "never did."
        group = "the answer: wrong value" if said else "the answer: lacks what was wanted"
        difference = Difference("answer", right, said)
        return Departure("answer", step, text, group, difference=difference, located=is_sure)

    @cached_property
    def _untold(self) -> list[str]:
        return [each[0] for each in self.expected.answer if not any(map(self._was_told, each))]

    def _was_told(self, value: str) -> bool:
        if self.expected.source == "log" and _squeezed(value) in self._squeezed:
            return True  # As the benchmarks themselves look for it.
        if shortest(value) in self._numbers:
            return True
        # Looking for a piece of it first spares the pattern a long run.
        piece = max(re.findall(r"[a-z]+|[1-9][\d.]*[1-9]|\d", value.lower()), key=len, default="")
        return piece in self._squeezed and find(self._all, value) is not None

    @cached_property
    def _all(self) -> Passage:
        return Passage(0, 0, "model", None, "\n\0".join(each.text for each in told(self.run)))

    @cached_property
    def _squeezed(self) -> str:
        return _squeezed(self._all.text)

    @cached_property
    def _figures(self) -> list[_Rival]:
        return [_Rival(each.step, n) for each in told(self.run) for n in figures(each.text)]

    @cached_property
    def _numbers(self) -> set[str]:
        return {shortest(each.value) for each in self._figures}

    @cached_property
    def _other_figures(self) -> list[_Rival]:
        """Those that are not wanted for another reason."""
        wanted = [each for options in self.expected.answer for each in options]
        wanted += [self.expected.passing.said] if self.expected.passing else []
        allowed = set(map(shortest, figures(" ".join(wanted))))
        return [each for each in self._figures if shortest(each.value) not in allowed]

    def _rival(self, right: str) -> _Rival | None:
        if len(found := figures(right)) != 1 or re.search(r"[^\W\d]", right):
            return self._repeated_word(right)
        right = found[0]
        said = [each for each in self._other_figures if _has_form_of(each.value, right)]
        same_field = self._same_field(right)
        if alike := [each for each in said if _is_id(right) or shortest(each.value) in same_field]:
            return alike[0]._replace(is_sure=_is_id(right) or len(alike) == 1)
        if own := next(filter(self._was_worked_out, _nearest(said, right)), None):
            is_near = abs(float(own.value) - float(right)) <= _NEAR * float(right)
            return own._replace(is_sure=is_near and "." not in right)
        return next(iter(_nearest(self._news(self._other_figures), right)), None)

    def _contradiction(self, right: str) -> _Rival | None:
        """A figure in the answer that the run which passed never gave, nor did the user."""
        if not is_numeral(right):
            return None
        said = [each for each in self._news(self._other_figures) if _has_form_of(each.value, right)]
        nearest = iter(_nearest(said, right))
        if self.expected.must:  # The writes were the task, and the answer may report any part.
            nearest = filter(self._was_worked_out, nearest if self._same_field(right) else ())
        return next(nearest, None)

    def _news(self, said: Sequence[_Rival]) -> list[_Rival]:
        """Those in the answer itself that do not merely repeat the user."""
        step = answer_of(self.run).step
        return [
            each for each in said if each.step == step and shortest(each.value) not in self._asked
        ]

    @cached_property
    def _asked(self) -> set[str]:
        turns = (each.text for each in passages(self.run) if each.speaker == "user")
        return set(map(shortest, figures("\n".join(turns))))

    def _repeated_word(self, right: str) -> _Rival | None:
        """The one value of a result that the answer passes on, such as a status."""
        if self.expected.must or is_prose(right):
            return None
        answer = answer_of(self.run)
        said = {value for _, value in self._passed_on(self._facts, answer)}
        return _Rival(answer.step, said.pop()) if len(said) == 1 else None

    def _other_findings(self, passing: PassingRun) -> Iterator[Departure]:
        """The other run passed on a result's word, and this one gives another of that field."""
        answer, theirs = answer_of(self.run), Passage(0, 0, "model", None, passing.said)
        known = (fact for each in passing.lookups for row in rows_of(each.result) for fact in row)
        ours = self._passed_on(self._facts, answer)
        rivals = {name: value for name, value in ours if not find(theirs, value)}
        for name, right in self._passed_on(sorted({f for f in known if f[0] in rivals}), theirs):
            if not self._was_told(right):
                yield self._departure(right, _Rival(answer.step, rivals[name]))
                return

    def _passed_on(self, facts: Sequence[Fact], reply: Passage) -> list[Fact]:
        """The words of results that stand in the reply, and did not come from the user."""
        text = reply.text.casefold()
        words = (each for each in facts if _is_a_word(*each) and each[1].casefold() in text)
        said = islice((each for each in words if find(reply, each[1])), _MOST_WEIGHED)
        turns = [each for each in passages(self.run) if each.speaker == "user"][-1:]
        return [each for each in said if not any(find(turn, each[1]) for turn in turns)]

    @cached_property
    def _facts(self) -> list[Fact]:
        leaves = (each for call in self.run.calls for each in nested_values(data(call.text)))
        flat = ((name, each) for name, each in leaves if not isinstance(each, dict | list | None))
        return list(dict.fromkeys((name, shortest(plain(each))) for name, each in flat))

    def _same_field(self, right: str) -> set[str]:
        """What the results hold under the name that they hold the right value under."""
        names = {name for name, each in self._facts if each == shortest(right)}
        return {each for name, each in self._facts if name in names}

    def _was_worked_out(self, said: _Rival) -> bool:
        return Inputs(self.run, said.step).was_worked_out(said.value)


def _nearest(said: Sequence[_Rival], right: str) -> list[_Rival]:
    """Each figure where it was first said, from the nearest to the right one."""
    firsts = {each.value: each for each in reversed(said)}.values()
    ranked = sorted(firsts, key=lambda each: (abs(float(each.value) - float(right)), each.step))
    return ranked[:_MOST_WEIGHED]


def _is_a_word(name: str, value: str) -> bool:
    """Codes, ids and times differ between two sound runs."""
    is_named = bool(name) and not (is_id(name) or is_stamp(name))
    is_rare = is_telling(value) or (len(value) > 1 and not value.isascii())
    return is_named and is_rare and not (is_prose(value) or re.search(r"\d", value))


def _squeezed(text: str) -> str:
    return text.casefold().replace(",", "").replace("*", "")


def _is_id(number: str) -> bool:
    return number.isdigit() and len(number) >= _ID_DIGITS


def _has_form_of(number: str, other: str) -> bool:
    if _is_id(number) or _is_id(other):
        return len(number) == len(other) and number.isdigit() == other.isdigit()
    return "." in other or float(number).is_integer()

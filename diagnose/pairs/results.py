"""Where the same call had another result or effect, and whether the bad run acted on it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from diagnose.analysis.equivalence import meaning
from diagnose.analysis.mentions import model_passages
from diagnose.analysis.results import data, quoted
from diagnose.analysis.run_index import IndexedCall, RunIndex
from diagnose.diff.compare import Event, RunDivergence
from diagnose.expect.arguments import values_in
from diagnose.expect.ids import is_id, with_ids
from diagnose.expect.rows import Rows, differ, rows_of
from diagnose.pairs.alignment import Alignment, is_void
from diagnose.pairs.cause import PossibleCause
from transcripts.base import Layer
from transcripts.util.text import count

_WORD = re.compile(r"\w+(?:[.-]\w+)*")


def changed_results(pair: Alignment) -> list[tuple[IndexedCall, IndexedCall]]:
    """The twins whose results differ in more than ids and times."""
    differing = ((ours, theirs) for ours, theirs in pair.twins if ours.text != theirs.text)
    return [
        (ours, theirs)
        for ours, theirs in differing
        if is_void(ours) != is_void(theirs) or differ(*_rows(pair, ours, theirs))
    ]


def result_causes(pair: Alignment) -> Iterator[PossibleCause]:
    """The changed results that the run went on to use, or had to do without."""
    good, bad = _Uses(pair.good), _Uses(pair.bad)
    answers = {(call.step.number, call.text) for call in pair.good.calls}
    for ours, theirs in changed_results(pair):
        lost, gained = _changed_values(pair, ours, theirs)
        missed = [each for each in lost if good.after(ours, each) and not bad.after(theirs, each)]
        taken = [each for each in gained if bad.after(theirs, each) and not good.after(ours, each)]
        beside = {each.shown.text for each in theirs.step.exchanges if each.shown}
        same_call = f"The same call to {theirs.name}"
        if ours.text in beside and (ours.step.number, theirs.text) in answers:
            text = f"{theirs.name} got the result of another call of that step."
            yield _cause(ours, theirs, text, "showing", "harness")
        elif is_void(theirs):
            if not is_void(ours) and (missed or _is_last_try(pair, theirs)):
                got = quoted(theirs.text) if theirs.text else "nothing"
                yield _cause(
                    ours, theirs, f"{same_call} worked in the good run, and here got {got}."
                )
        elif missed and taken:
            text = f"{same_call} gave {taken[0]} in place of {missed[0]}, and the run used it."
            yield _cause(ours, theirs, text)
        elif missed and not gained:
            text = f"{same_call} gave {missed[0]} only in the good run."
            yield replace(_cause(ours, theirs, text), stands_alone=False)
    yield from _other_effects(pair)


class _Uses:
    """The last step at which the model wrote each word."""

    def __init__(self, run: RunIndex) -> None:
        self._last = {word: each.step for each in model_passages(run) for word in _words(each.text)}

    def after(self, call: IndexedCall, value: str) -> bool:
        steps = [self._last.get(word, 0) for word in _words(value)]
        return min(steps, default=0) > call.step.number


def _words(text: str) -> list[str]:
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.casefold())
    return [re.sub(r"\.0+$", "", word) for word in _WORD.findall(text)]


def _rows(pair: Alignment, ours: IndexedCall, theirs: IndexedCall) -> tuple[Rows, Rows]:
    """Both results, under the ids of the bad run."""
    return rows_of(with_ids(ours.text, pair.ids)), rows_of(theirs.text)


def _changed_values(
    pair: Alignment, ours: IndexedCall, theirs: IndexedCall
) -> tuple[list[str], list[str]]:
    """What only the good run's result holds, and what only the bad run's."""
    are_data = (isinstance(meaning(call.text), dict | list) for call in (ours, theirs))
    good, bad = map(_values, _rows(pair, ours, theirs), are_data)
    if is_void(theirs):  # Its ids were not replaced by others, so they are lost too.
        good.update(values_in(data(ours.text)))
    return sorted(good - bad), sorted(bad - good)


def _values(rows: Rows, is_data: bool) -> set[str]:
    """What a model could go on to use. Of text, that is the words with digits."""
    facts = [fact for row in rows for fact in row]
    if not is_data:
        written = (word for _, line in facts for word in _WORD.findall(line))
        return {word for word in written if any(map(str.isdigit, word))}
    return {value for name, value in facts if not is_id(name)}


def _is_last_try(pair: Alignment, call: IndexedCall) -> bool:
    return pair.keys[call] == pair.keys[pair.bad.calls[-1]]


def _other_effects(pair: Alignment) -> Iterator[PossibleCause]:
    """By the number of rows, since their keys and times are new in every run."""
    for twins in pair.twins:
        ours, theirs = (call.exchange.effects for call in twins)
        if ours is None or theirs is None or any(map(is_void, twins)):
            continue
        tables = [Counter(each.table for each in effects) for effects in (ours, theirs)]
        if tables[0] != tables[1]:
            call, (good, bad) = twins[1], map(_rows_changed, tables)
            sides = (f"{call.name} changed {good}",), (f"{call.name} changed {bad}",)
            text = f"The same call to {call.name} changed {bad}, and in the good run {good}."
            place = RunDivergence(call.step.number, "result", "tool", *sides)
            yield PossibleCause(place, text, exchange=call.number)


def _rows_changed(tables: Counter[str]) -> str:
    rows = (f"{count(number, 'row')} of {table}" for table, number in sorted(tables.items()))
    return ", ".join(rows) or "nothing"


def _cause(
    ours: IndexedCall,
    theirs: IndexedCall,
    text: str,
    event: Event = "result",
    layer: Layer = "tool",
) -> PossibleCause:
    sides = (f"{ours.name}: {ours.text}",), (f"{theirs.name}: {theirs.text or '(no result)'}",)
    return PossibleCause(
        RunDivergence(theirs.step.number, event, layer, *sides), text, True, theirs.number
    )

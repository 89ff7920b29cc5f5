"""Lookups that a run that passed made too, and that were answered otherwise."""

import json
from collections import defaultdict
from dataclasses import dataclass

from diagnose.analysis.equivalence import whole_numbers
from diagnose.analysis.results import holds_nothing, stopped_by_user
from diagnose.analysis.run_index import IndexedCall, RunIndex, shared
from diagnose.expect.ids import chosen_arguments
from diagnose.expect.rows import Fact, Rows, differ, facts_beyond, rows_of
from diagnose.expect.writes import went_through, with_earlier_writes
from transcripts.messages import Arguments


@dataclass(frozen=True)
class OtherResult:
    call: IndexedCall
    passing: str
    """What the run that passed got."""
    lost: Rows
    gained: Rows

    @property
    def gave_nothing(self) -> bool:
        return not went_through(self.call) or holds_nothing(self.call.text)

    @property
    def old(self) -> list[Fact]:
        """What only the run that passed was told."""
        return facts_beyond(self.lost, self.gained)

    @property
    def new(self) -> list[Fact]:
        return facts_beyond(self.gained, self.lost)


@shared
def other_results(run: RunIndex) -> list[OtherResult]:
    """In the order of the run. A lookup that was repeated counts only if no try agreed."""
    expected = run.record.expected
    if expected is None or expected.passing is None:
        return []
    theirs, ours = defaultdict(list), defaultdict(list)
    for each in expected.passing.lookups:
        theirs[_key(each.call.name, each.call.arguments), each.after_writes].append(each.result)
    for call, after_writes in with_earlier_writes(run):
        if after_writes is not None and call.result and not stopped_by_user(call):
            ours[_key(call.name, chosen_arguments(call, {})), after_writes].append(call)
    found = (_compared(calls, theirs[key]) for key, calls in ours.items() if key in theirs)
    return sorted(filter(None, found), key=lambda each: each.call.index)


def _compared(calls: list[IndexedCall], results: list[str]) -> OtherResult | None:
    if not {call.text for call in calls}.isdisjoint(results):
        return None
    ours, theirs = [rows_of(call.text) for call in calls], list(map(rows_of, results))
    if not (set(ours).isdisjoint(theirs) and differ(theirs[-1], ours[-1])):
        return None
    return OtherResult(calls[-1], results[-1], theirs[-1] - ours[-1], ours[-1] - theirs[-1])


def _key(tool: str, arguments: Arguments) -> str:
    return tool + json.dumps(whole_numbers(arguments), sort_keys=True)

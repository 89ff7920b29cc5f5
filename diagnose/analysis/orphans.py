"""Calls without results and results without calls, among the messages that a model was given."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from diagnose.analysis.gaps import gaps
from diagnose.analysis.run_index import RunIndex, shared
from diagnose.analysis.threads import holds
from transcripts.build.pairing import pair_results
from transcripts.messages import ToolCall, ToolResult
from transcripts.ranges import unpack, unseen
from transcripts.record import Record, Step

Placed = tuple[int, ToolCall | ToolResult]


class Orphan(NamedTuple):
    step: Step
    """The first step that was given it without its counterpart."""
    message: int
    part: ToolCall | ToolResult

    @property
    def call_id(self) -> str:
        return self.part.id if self.part.kind == "tool_call" else self.part.call_id


@shared
def find_orphans(run: RunIndex) -> list[Orphan]:
    """A call at the very end of the log is no orphan, since no later step was given it."""
    if run.has_requests:
        return list(_in_requests(run))
    return [] if is_paired(run) else list(_in_history(run.record))


@shared
def is_paired(run: RunIndex) -> bool:
    """The reader has found each call its result, and no result is left over."""
    messages = run.record.messages
    kinds = [part.kind for each in messages if each.role == "tool" for part in each.parts]
    is_even = kinds.count("tool_result") == len(run.calls)
    return is_even and all(map(attrgetter("exchange.shown"), run.calls))


def _in_history(record: Record) -> Iterator[Orphan]:
    steps = [step for step in record.steps if step.source != "harness"]
    at = 0
    for index, part in _unpaired(record, range(len(record.messages))):
        while at < len(steps) and _end(steps[at]) < index:
            at += 1
        if at < len(steps) and holds(steps[at].designed.messages, index):
            yield Orphan(steps[at], index, part)
        elif part.kind == "tool_result" and record.steps:
            yield Orphan(record.steps[min(at, len(record.steps) - 1)], index, part)


def _end(step: Step) -> int:
    return step.designed.messages[-1][1] if step.designed.messages else -1


def _in_requests(run: RunIndex) -> Iterator[Orphan]:
    record = run.record
    trimmed = {gap.step.number for gap in gaps(run)}
    seen = bytearray(len(record.messages))
    reported: set[tuple[int, int]] = set()
    for step in record.steps:
        ranges = step.context.messages
        # A request is read whole only if it lost something, or what it adds is not in pairs.
        if _unpaired(record, unseen(ranges, seen)) or step.number in trimmed:
            for index, part in _unpaired(record, unpack(ranges)):
                if (index, id(part)) not in reported:
                    reported.add((index, id(part)))
                    yield Orphan(step, index, part)


def _unpaired(record: Record, ids: Iterable[int]) -> list[Placed]:
    pairs, strays = pair_results(record.messages, ids)
    if any(not result.call_id for _, result in strays):
        return []  # The log left out the ids of results, so nothing can be paired.
    made = Counter(each.call.id for each in pairs)
    alone: list[Placed] = [(each.asked_in, each.call) for each in pairs if each.result is None]
    # A second result for the only call of that id is a repeat or an update.
    alone += [(index, result) for index, result in strays if made[result.call_id] != 1]
    return sorted(alone, key=lambda placed: placed[0])

"""Each turn's exchanges: a call, the result that was sent back, and the tool's own account."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from transcripts.build.equivalence import signature
from transcripts.build.pairing import OUTCOMES
from transcripts.build.turn import Slot, Turn
from transcripts.calls import ToolRun
from transcripts.messages import ToolCall, ToolResult
from transcripts.record import Exchange

_MATCHES: tuple[Callable[[ToolCall], Hashable], ...] = (
    lambda call: call.id and (call.id, signature(call)),
    lambda call: call.id,
    signature,
    lambda call: call.name,
)


def pair(
    turns: Sequence[Turn], runs: Sequence[ToolRun]
) -> tuple[dict[Turn, list[Exchange]], list[ToolRun]]:
    """Each turn's exchanges, and the runs that no reply asked for."""
    calls = {(turn, at): call for turn in turns for at, call in enumerate(turn.calls)}
    shown = _shown(turns)
    ran, spare = _ran(calls, runs)
    exchanges: dict[Turn, list[Exchange]] = defaultdict(list)
    for slot, call in calls.items():
        exchanges[slot[0]].append(exchange(call, shown.get(slot), ran.get(slot)))
    return exchanges, spare


def exchange(asked: ToolCall, shown: ToolResult | None, run: ToolRun | None) -> Exchange:
    run = run or ToolRun(asked.replace(arguments={}))
    returned = run.result.replace(call_id=asked.id) if run.result else shown
    return Exchange(
        asked=asked,
        dispatched=run.call.arguments or None,
        returned=returned,
        shown=shown,
        outcome=run.outcome or OUTCOMES.get(returned.is_error if returned else None),
        started=run.started,
        seconds=run.seconds,
        effects=run.effects,
    )


def _shown(turns: Sequence[Turn]) -> dict[Slot, ToolResult]:
    """Each call's result, as the first request to hold one had it."""
    shown: dict[Slot, ToolResult] = {}
    for turn in turns:
        for result in (result for item in turn.new for result in item.message.results):
            slots = (slot for slot, id_ in _answerable(turn) if id_ == result.call_id)
            if slot := next((slot for slot in slots if slot not in shown), None):
                shown[slot] = result
    return shown


def _answerable(turn: Turn) -> Iterator[tuple[Slot, str]]:
    """Earlier calls with their ids, nearest first. A client may send them back under new ids."""
    echoed = [call for item in turn.new for call in item.message.calls]
    while parent := turn.parent:
        calls = parent.calls
        if [call.name for call in calls] == [call.name for call in echoed]:
            calls = echoed
        yield from (((parent, at), call.id) for at, call in enumerate(calls))
        turn, echoed = parent, []


def _ran(
    calls: dict[Slot, ToolCall], runs: Sequence[ToolRun]
) -> tuple[dict[Slot, ToolRun], list[ToolRun]]:
    """Match by the surest sign first, and among equals in order."""
    ran: dict[Slot, ToolRun] = {}
    spare = list(runs)
    for sign in _MATCHES if runs else ():
        waiting: dict[Hashable, deque[Slot]] = defaultdict(deque)
        for slot, call in calls.items():
            if slot not in ran and sign(call):
                waiting[sign(call)].append(slot)
        unmatched, spare = spare, []
        for run in unmatched:
            if slots := waiting[sign(run.call)]:
                ran[slots.popleft()] = run
            else:
                spare.append(run)
    return ran, spare

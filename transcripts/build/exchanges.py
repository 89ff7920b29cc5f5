"""Pairing each tool call with the result that was sent back and with the tool's own account."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from msgspec import Struct

from transcripts.build.equivalence import signature
from transcripts.build.turn import Slot, Turn
from transcripts.calls import ToolRun
from transcripts.messages import Message, ToolCall, ToolResult
from transcripts.record import Exchange, Outcome

OUTCOMES: dict[bool | None, Outcome] = {True: "error", False: "ok"}
_MATCHES: tuple[Callable[[ToolCall], Hashable], ...] = (
    lambda call: call.id and (call.id, signature(call)),
    lambda call: call.id,
    signature,
    lambda call: call.name,
)


class Pair(Struct, gc=False):
    """A call and its result, each with the id of its message."""

    call: ToolCall
    asked_in: int
    result: ToolResult | None = None
    answered_in: int | None = None


def pair_results(
    messages: Sequence[Message], ids: Iterable[int]
) -> tuple[list[Pair], list[tuple[int, ToolResult]]]:
    """Every call in these messages with its result, and the results that answer no call.

    Call ids get reused, so a result goes to the latest message that has a call open under its id,
    and there to the first such call. A result that was logged early goes to a call left open.
    """
    pairs: list[Pair] = []
    waiting: dict[str, list[Pair]] = {}
    strays: dict[str, deque[tuple[int, ToolResult]]] = defaultdict(deque)
    for index in ids:
        opened: dict[str, list[Pair]] = {}
        for part in messages[index].parts:
            if part.kind == "tool_call":
                made, id_ = Pair(part, index), part.id
                waiting[id_] = opened.setdefault(id_, [])
                waiting[id_].append(made)
                pairs.append(made)
            elif part.kind == "tool_result":
                if same_id := waiting.get(part.call_id):
                    first = same_id.pop(0)
                    first.answered_in, first.result = index, part
                else:
                    strays[part.call_id].append((index, part))
    for each in pairs if strays else ():
        if each.result is None and (early := strays.get(each.call.id)):
            each.answered_in, each.result = early.popleft()
    return pairs, [stray for same_call in strays.values() for stray in same_call]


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

"""Pairing the tool calls in a list of messages with their results."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from msgspec import Struct

from transcripts.messages import Message, ToolCall, ToolResult
from transcripts.record import Outcome

OUTCOMES: dict[bool | None, Outcome] = {True: "error", False: "ok"}
"""By a result's `is_error`."""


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
        for part in messages[index].parts:
            if part.kind == "tool_call":
                pairs.append(made := Pair(part, index))
                if (same_id := waiting.get(id_ := part.id)) and same_id[0].asked_in == index:
                    same_id.append(made)
                else:
                    waiting[id_] = [made]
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

"""What each request should have held: everything its conversation had gathered by then."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import takewhile

from transcripts.build.agents import OpenCalls, adopt_by_answer, shares_words
from transcripts.build.equivalence import (
    HistoryItem,
    echoes,
    entry,
    is_quoted,
    is_summary,
    signature,
    system_of,
)
from transcripts.build.folds import any_folded, folded, held_folded, opened_for, unfolded
from transcripts.build.handoffs import handoff_target
from transcripts.build.lineage import Lineage, Link
from transcripts.build.losses import falls_short, reasons_on, turn_start
from transcripts.build.turn import Turn
from transcripts.calls import ModelCall
from transcripts.messages import Message, Other, ToolSpec


class Threader:
    """Places each model call in its conversation and with its agent, one call at a time.

    With `one_run`, all calls are known to come from one run, so a conversation that begins during
    a tool call is its sub-agent. Otherwise the call's arguments must also hold the task.
    `answered` are the ids of tool calls that will get a result, where that is known beforehand.
    """

    def __init__(self, *, one_run: bool = False, answered: Collection[str] = ()) -> None:
        self._one_run = one_run
        self._lineage = Lineage()
        self._open_calls = OpenCalls(answered)
        self._by_id: dict[str | None, Turn] = {}

    def place(self, call: ModelCall) -> Turn:
        """Where the call belongs. Nothing is kept, so its reply need not be known yet."""
        request = [entry(message) for message in call.messages or ()]
        if call.continues in self._by_id:
            return _continuation(call, request, self._by_id[call.continues])
        if call.messages is None and self._lineage.turns:
            return _continuation(call, request, self._lineage.turns[-1])
        link = None if call.continues else self._lineage.link(request, call.started)
        opening = _opening(call, request, len(self._lineage.turns))
        handoffs = self._open_calls.handoffs(opening)
        if link is None:
            return self._begun(opening, handoffs)
        # A handoff's filter may remove the latest replies, and leave earlier ones to link to.
        conversation = link.parent.conversation
        giver = next((turn for turn in handoffs if turn.conversation == conversation), None)
        if giver and not handoff_target(link.parent.calls):
            return _taking_over(replace(opening, conversation=conversation), giver)
        return _sequel(call, request, link)

    def _begun(self, turn: Turn, handoffs: list[Turn]) -> Turn:
        """A new conversation: handed over, a sub-agent, or neither. Evidence beats a guess."""
        if turn.unseen_history:
            return turn
        if giver := next((each for each in handoffs if shares_words(each, turn.sent)), None):
            return _taking_over(turn, giver)
        caller = self._open_calls.caller_of(turn, guess=False)
        if caller is None and self._one_run:
            if handoffs:
                return _taking_over(turn, handoffs[0])
            caller = self._open_calls.background_caller_of(turn)
            caller = caller or self._open_calls.caller_of(turn, guess=True)
        if caller:
            turn.caller, turn.agent = caller, caller[0].calls[caller[1]].name
        return turn

    def add(self, call: ModelCall) -> Turn:
        """Place the call and keep it, so that later calls can go on from it."""
        turn = self.place(call)
        self._lineage.add(turn)
        self._open_calls.add(turn)
        if call.reply.id:
            self._by_id[call.reply.id] = turn
        return turn


def turns_of(calls: Sequence[ModelCall], *, one_run: bool = False) -> list[Turn]:
    """Thread a finished log, in which later calls can also tell what an earlier one was."""
    answered = {
        result.call_id
        for call in calls
        for message in takewhile(lambda each: each.role == "tool", reversed(call.messages or ()))
        for result in message.results
    }
    turns = list(map(Threader(one_run=one_run, answered=answered).add, calls))
    adopt_by_answer(turns)
    return turns


def _opening(call: ModelCall, request: list[HistoryItem], conversation: int) -> Turn:
    if call.continues:
        request = [entry(_without_results(item.message)) for item in request]
    # A stored conversation that begins here also names itself as what it continues.
    unseen = call.messages is None or call.continues not in (None, call.reply.id)
    return Turn(
        call, _reply(call), conversation, None, request, request, request, [], call.tools, unseen
    )


def _without_results(message: Message) -> Message:
    """A result whose call only the server holds is no orphan, so it is kept as plain content."""
    parts = [Other(text=p.text) if p.kind == "tool_result" else p for p in message.parts]
    return message.replace(parts=tuple(parts))


def _taking_over(opening: Turn, giver: Turn) -> Turn:
    """An agent that was handed a conversation without its replies should have had them all."""
    history = unfolded(giver.kept)[len(system_of(giver.kept)) :]
    history = system_of(opening.sent) + _without_quoted(history, opening.sent)
    designed, sent = _reconciled(history, opening.sent, giver.sent)
    # What only the new agent was told, such as the reason for the handoff, is no fault.
    new = [item for item in sent if item not in designed]
    designed += new
    return replace(
        opening,
        parent=giver,
        folded=sent,
        designed=designed,
        kept=designed,
        new=new,
        agent=handoff_target(giver.calls) or giver.agent,
        caller=giver.caller,
        handoff=True,
    )


def _without_quoted(history: list[HistoryItem], request: list[HistoryItem]) -> list[HistoryItem]:
    """A handoff may pass the history on as text inside one message, which loses nothing."""
    keys, known = {item.key for item in request}, {item.key for item in history}
    added = [i for i in request[len(system_of(request)) :] if i.key not in known]
    quoted = {item for item in history if item.key not in keys and is_quoted(item, added)}
    exchanges = {item for item in history if item.message.calls or item.message.results}
    if not exchanges <= quoted:
        quoted -= exchanges  # A call and its result stay together.
    return [item for item in history if item not in quoted]


def _continuation(call: ModelCall, request: list[HistoryItem], parent: Turn) -> Turn:
    """The server, or a log without content, supplies the history before the new items."""
    system, earlier = system_of(request), system_of(parent.folded)
    held = earlier[1:] if parent.call.has_instructions and call.messages is not None else earlier
    if call.has_instructions:
        system = system[:1]
    opening = system + held if call.has_instructions else system or held
    history = opening + parent.folded[len(earlier) :]
    reply = [parent.reply] if parent.reply else []
    if call.tools is not None and parent.call.input_tools:
        offered = tuple(tool for tool in parent.call.input_tools if tool not in call.tools)
        call = replace(call, tools=offered + call.tools, input_tools=offered + call.input_tools)
    turn = _sequel(call, history + reply + request[len(system) :], Link(parent, len(history)))
    turn.unseen_history = parent.unseen_history or call.messages is None
    if turn.kept is turn.designed:
        turn.designed, turn.folded = held_folded(turn.designed, turn.folded)
        turn.kept = turn.designed
    return turn


def _sequel(call: ModelCall, request: list[HistoryItem], link: Link) -> Turn:
    parent, cut = link
    taker = _new_agent(call, request, link)
    history = _history(parent, request, cut, is_handoff=taker is not None)
    start = turn_start(request)
    goes_on = taker is None and reasons_on(parent.call, call)

    def lacks(reply: HistoryItem, at: int) -> bool:
        return goes_on and falls_short(reply.message, request[at].message, call, at >= start)

    earlier = parent.folded if any_folded(request) else parent.sent
    designed, old = _reconciled(history, request[:cut], earlier, lacks)
    new = request[cut:]
    if new and parent.reply and _same(new[0], parent.reply):
        new[0] = parent.reply
    summary = _new_summary(designed, old, earlier)
    if summary is not None:
        old[summary] = HistoryItem(
            old[summary].message.replace(author="compactor"), old[summary].key
        )
    is_retry = not new and summary is None
    designed += [] if is_retry else _with_reply(parent, new, lambda reply: lacks(reply, cut))
    sent = old + new
    designed = folded(designed, sent)
    kept = designed if summary is None else ([] if system_of(sent) else system_of(designed)) + sent
    tools = call.tools if taker else _tools(call, parent, sent)
    turn = Turn(call, _reply(call), parent.conversation, parent, sent, designed, kept, new, tools)
    turn.agent, turn.caller, turn.handoff = taker or parent.agent, parent.caller, bool(taker)
    return turn


def _new_agent(call: ModelCall, request: list[HistoryItem], link: Link) -> str | None:
    """The agent that takes over here. If nothing changes, `transfer_to_savings` is a plain tool."""
    parent, cut = link
    # A harness may write the handoff itself, as when a worker returns to its supervisor.
    written = [made for item in request[cut:] for made in item.message.calls]
    target = handoff_target(parent.calls) or handoff_target(written[::-1])
    if target is None or call.messages is None:
        return None
    rewritten = _is_rewritten(system_of(parent.kept), system_of(request))
    return target if rewritten or call.tools != parent.call.tools else None


def _history(
    parent: Turn, request: list[HistoryItem], cut: int, *, is_handoff: bool
) -> list[HistoryItem]:
    """What the parent hands on, less the changes that a sound harness makes on purpose."""
    history = opened_for(parent.kept, request[:cut])
    before, after = system_of(history), system_of(request)
    if is_handoff or _is_rewritten(before, after):
        history = after + history[len(before) :]
    roles = [item.role for item in request[max(cut - 1, 0) : cut + 1]]
    is_joined = roles in (["user", "assistant"], ["system", "assistant"])
    if history and history[-1].role == "assistant" and is_joined:
        history = history[:-1]  # It was a prefill, and is now part of the reply.
    keys = {item.key for item in request}
    # A reminder is meant for one request.
    return [item for item in history if item.key in keys or item.message.author != "harness"]


def _is_rewritten(before: list[HistoryItem], after: list[HistoryItem]) -> bool:
    """New system text is a hand-off or a template at work. Less of the same text is a loss."""
    text = "\n".join(item.message.text for item in before)
    return any(item.message.text not in text for item in after)


def _reconciled(
    history: list[HistoryItem],
    request: list[HistoryItem],
    earlier: list[HistoryItem],
    lacks: Callable[[HistoryItem, int], bool] = lambda item, at: False,
) -> tuple[list[HistoryItem], list[HistoryItem]]:
    """Both lists, with one entry standing in both wherever they say the same.

    `lacks` tells whether the request's entry at a position is short of what the history's holds.
    """
    known = {item.key: item for item in earlier}
    designed = list(history)
    sent = [known[i.key] if i.key in known and _same(i, known[i.key]) else i for i in request]
    for left, right in _matches([i.key for i in history], [i.key for i in request]):
        if _same(history[left], request[right]):
            sent[right] = history[left]
        elif lacks(history[left], right):
            continue
        designed[left] = sent[right]
    return designed, sent


def _matches(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    if left == right:
        return [(at, at) for at in range(len(left))]
    blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    return [(i + n, j + n) for i, j, size in blocks for n in range(size)]


def _same(one: HistoryItem, other: HistoryItem) -> bool:
    return one.role == other.role and one.message.parts == other.message.parts


def _new_summary(
    designed: list[HistoryItem], sent: list[HistoryItem], earlier: list[HistoryItem]
) -> int | None:
    """The position of a summary that has just taken the place of some history."""
    if set(designed) <= set(sent):
        return None
    old = {*designed, *earlier}
    return next((at for at, i in enumerate(sent) if i not in old and is_summary(i.message)), None)


def _with_reply(
    parent: Turn, new: list[HistoryItem], lacks: Callable[[HistoryItem], bool]
) -> list[HistoryItem]:
    """The new messages, with the parent's reply put back if it was changed or left out."""
    if parent.reply is None or (new and new[0] is parent.reply):
        return new
    if echoes(parent.reply.message, new):
        is_short = _is_whole(parent.reply.message, new) and lacks(parent.reply)
        return [_under_ids(parent.reply, new[0].message), *new[1:]] if is_short else new
    changed = bool(new) and new[0].role == "assistant"
    return [parent.reply, *(new[1:] if changed else new)]


def _is_whole(reply: Message, new: list[HistoryItem]) -> bool:
    """Whether the reply came back as the first of the new messages, and not in pieces."""
    if not new or new[0].role != "assistant":
        return False
    return [*map(signature, new[0].message.calls)] == [*map(signature, reply.calls)]


def _under_ids(reply: HistoryItem, echo: Message) -> HistoryItem:
    """The reply with the ids that the client gave its calls, since the results name those."""
    if [call.id for call in reply.message.calls] == [call.id for call in echo.calls]:
        return reply
    ids = (call.id for call in echo.calls)
    parts = [p.replace(id=next(ids)) if p.kind == "tool_call" else p for p in reply.message.parts]
    return HistoryItem(reply.message.replace(parts=tuple(parts)), reply.key)


def _tools(call: ModelCall, parent: Turn, sent: list[HistoryItem]) -> tuple[ToolSpec, ...] | None:
    """Every tool offered so far, unless new system text shows that the job has changed."""
    if call.tools is None or parent.tools is None:
        return call.tools
    names = {tool.name for tool in call.tools}
    missing = tuple(tool for tool in parent.tools if tool.name not in names)
    if _is_rewritten(system_of(parent.kept), system_of(sent)):
        return call.tools
    return call.tools + missing


def _reply(call: ModelCall) -> HistoryItem | None:
    return entry(call.reply.message) if call.reply.message else None

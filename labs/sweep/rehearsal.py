"""Trying a fault on the values of a recorded run, to see when it would first fire.

Nothing runs. Triggers count within a conversation in the proxy, and across all tool calls in the
agent's process, so each of the two has a timeline of its own.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from faults.attach.proxy.bodies.conversation import Conversation, Conversations
from faults.attach.proxy.bodies.cutoff import KEPT
from faults.attach.proxy.bodies.fingerprints import (
    HashedMessage,
    reply_fingerprints,
    request_fingerprints,
)
from faults.attach.proxy.bodies.replies import handling_of, trouble_for
from faults.attach.proxy.bodies.results import response_in
from faults.clean_run import Aim, SeenStep
from faults.fault import Fault, Need
from faults.injector import Injector
from faults.seams import HistoryUpdate, ModelSettings, ResultDelivery, Script, ToolRequest, Usage
from transcripts.build.handoffs import MAIN
from transcripts.messages import Message, Request, ToolCall, ToolResult
from transcripts.ranges import unpack
from transcripts.record import Record, Step


@dataclass(frozen=True)
class _Value:
    """What passes a seam, with the calls that it belongs to."""

    value: object
    calls: Sequence[ToolCall] = ()


@dataclass(eq=False)
class _Moment:
    step: int
    """The model call that a change here first shows in."""
    before: "_Moment | None"
    agent: str
    asked_at: int = 0
    """The step that made the tool calls whose values pass here."""
    values: list[_Value] = field(default_factory=list)
    troubles: Collection[Need] = ()
    """What the proxy can make of this step's reply."""
    count: int = 1
    """What `from_step` is compared with."""
    lag: int = 0
    """The proxy meets a call's result one step after the call."""

    def passing(self, fault: Fault, trouble: Need | None) -> list[_Value]:
        if trouble:
            return [_Value(handling_of(trouble))]
        return [each for each in self.values if isinstance(each.value, fault.seam)]


class Timeline:
    def __init__(self, moments: Sequence[_Moment]) -> None:
        self._moments = moments

    def trigger(self, fault: Fault, aim: Aim) -> dict[str, int] | None:
        """The options that make the fault strike there, or `None` if it has no chance there."""
        trouble = trouble_for(fault)
        for moment in self._moments:
            if (moment.asked_at if aim.call else moment.step) != aim.step:
                continue
            if not aim.once:
                return {"from_step": moment.count} if moment.count > 1 else {}
            chances = [
                each for each in moment.passing(fault, trouble) if fault.concerns(each.value)
            ]
            for number, chance in enumerate(chances, 1):
                if aim.call is None or any(aim.call.text == call.text for call in chance.calls):
                    earlier = (v for m in _before(moment) for v in m.passing(fault, trouble))
                    return {"call": sum(fault.concerns(each.value) for each in earlier) + number}
        return None

    def first_firing(self, fault: Fault) -> int | None:
        trouble = trouble_for(fault)
        injectors: dict[_Moment | None, Injector] = {None: Injector([fault])}
        for moment in self._moments:
            injector = injectors[moment] = injectors[moment.before].fork()
            for each in moment.passing(fault, trouble):
                count = moment.count - (moment.lag if each.calls else 0)
                changes = injector.apply(each.value, count, moment.agent).changes
                if changes and (trouble is None or trouble in moment.troubles):
                    return moment.step
        return None


def _before(moment: _Moment) -> Iterator[_Moment]:
    while moment.before:
        moment = moment.before
        yield moment


def in_the_proxy(record: Record, steps: Sequence[SeenStep]) -> Timeline:
    """Each request is linked to the one before it just as the proxy would link it."""
    hashed = cache(lambda index: HashedMessage.of(record.messages[index]))
    conversations = Conversations()
    moments: dict[int, _Moment] = {}
    met: dict[_Moment | None, set[tuple[bytes, int]]] = {None: set()}
    for step, seen in zip(record.steps, steps, strict=True):
        if step.source not in ("model", "error"):
            continue
        talk = [h for h in map(hashed, unpack(step.context.messages)) if h.message.role != "system"]
        earlier = conversations.before(talk, None)
        before = moments[earlier.step] if earlier else None
        moment = moments[step.number] = _model_call(step, seen, before)
        met[moment] = set(met[before])
        moment.values += _new_results(talk, met[moment])
        fingerprints = [*request_fingerprints(talk)]
        if step.reply is not None:
            fingerprints += reply_fingerprints(talk, hashed(step.reply))
        conversations.keep(Conversation(Injector(), step.number), *fingerprints)
    return Timeline([*moments.values()])


def _model_call(step: Step, seen: SeenStep, before: _Moment | None) -> _Moment:
    values = [_script(seen.request), seen.request, ModelSettings(step.model or "")]
    if step.usage and (step.usage.prompt or step.usage.output):
        values.append(Usage(input=step.usage.prompt, output=step.usage.output))
    parts = seen.reply.parts if seen.reply else ()
    can_be_cut = any(part.kind == "text" and len(part.text) > KEPT for part in parts)
    return _Moment(
        step.number,
        before,
        step.agent or MAIN,
        asked_at=before.step if before else 0,
        values=[*map(_Value, values)],
        troubles=(Need.PROVIDER_ERROR, Need.CUT_OFF) if can_be_cut else (Need.PROVIDER_ERROR,),
        count=before.count + 1 if before else 1,
        lag=1,
    )


def _script(request: Request) -> Script:
    system = "".join(each.prose for each in request.messages[:1] if each.role == "system")
    said = (part for each in request.messages if each.role == "user" for part in each.parts)
    return Script(system=system, turns=(*(part.text for part in said if part.kind == "text"), ""))


def _new_results(talk: Sequence[HashedMessage], met: set[tuple[bytes, int]]) -> Iterator[_Value]:
    """The values of each exchange that the conversation has not `met`, which is then added."""
    rounds: list[tuple[HashedMessage, list[HashedMessage]]] = []
    for each in talk:
        if each.calls:
            rounds.append((each, []))
        elif each.results and rounds:
            rounds[-1][1].append(each)
    copies: Counter[bytes] = Counter()
    for reply, answers in rounds:
        copies[reply.calls[0]] += 1
        if answers and (key := (reply.calls[0], copies[reply.calls[0]])) not in met:
            met.add(key)
            results = {r.call_id: r for each in answers for r in each.message.results}
            calls = [call for call in reply.message.calls if call.id in results]
            for call in calls:
                yield from _at_the_tool(call, results[call.id])
                yield _Value(ResultDelivery(call, results[call.id]), [call])
            shown = Message(role="tool", parts=tuple(results[call.id] for call in calls))
            yield _Value(HistoryUpdate(reply.message, (shown,)), reply.message.calls)


def _at_the_tool(call: ToolCall, result: ToolResult) -> list[_Value]:
    return [_Value(ToolRequest(call), [call]), _Value(response_in(call, result), [call])]


def in_the_process(record: Record, reachable: Collection[str]) -> Timeline:
    moments: list[_Moment] = []
    for step, _, exchange in record.exchanges():
        if exchange.asked.name in reachable and (result := exchange.returned or exchange.shown):
            before, values = moments[-1] if moments else None, _at_the_tool(exchange.asked, result)
            after = min(step.number + 1, len(record.steps))
            agent, count = step.agent or MAIN, len(moments) + 1
            moments.append(_Moment(after, before, agent, step.number, values, count=count))
    return Timeline(moments)

"""Repairs in the form of faults, so that the loop which injects a fault also applies a repair."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, assert_never

from faults import splicing
from faults.fault import Fault
from faults.injector import Injector
from faults.recorded import (
    asks_the_same,
    is_kept_call,
    recorded_call,
    repeats_before,
    says_the_same,
)
from faults.seams import ModelSettings, Request, ResultDelivery
from transcripts.errors import InputError
from transcripts.matcher import Matcher
from transcripts.messages import Message, Part, Text, ToolCall, ToolResult
from transcripts.ranges import unpack
from transcripts.record import Context, Record
from transcripts.repairs import (
    AddIntent,
    DropMessage,
    Remind,
    Repair,
    ReplaceResult,
    Restore,
    RestoreMessage,
    Restoring,
    Reword,
    SwitchModel,
)
from transcripts.util.secrets import masked_excerpt

Designer = Callable[[Request], Request]
"""Gives the request that should have been sent in place of this one."""


def as_faults(
    repairs: Iterable[Repair], record: Record, step: int, designed: Designer
) -> list[Fault]:
    """The repairs for a rerun of `record` from `step`. `restore` comes first."""
    return [_as_fault(repair, record, step, designed) for repair in in_order(repairs)]


def in_order(repairs: Iterable[Repair]) -> list[Repair]:
    """Restoring comes first, or it would undo the others."""
    return sorted(repairs, key=lambda repair: not isinstance(repair, Restoring))


def repair_request(repair: Repair, record: Record, number: int, request: Request) -> Request:
    """One step's request with the repair made, for sending it again with no agent."""
    if isinstance(repair, ReplaceResult) and repair.step >= number:
        raise InputError(f"step {number} was sent before call {repair.step}.{repair.exchange}")
    designed = record.request(record.step(number).designed)
    designed = replace(designed, tools=designed.tools or request.tools)
    injector = Injector(as_faults([repair], record, number, lambda _: designed))
    calls = {}
    seen: Counter[str] = Counter()

    def shown(part: Part) -> Part:
        if part.kind == "tool_call":
            calls[part.id] = part, seen[part.text]
            seen[part.text] += 1
        elif part.kind == "tool_result" and part.call_id in calls:
            call, repeats = calls[part.call_id]
            return injector(ResultDelivery(call, part, repeats=repeats), number).result or part
        return part

    return injector(with_parts(request, shown), number)


def with_parts(request: Request, change: Callable[[Part], Part]) -> Request:
    messages = (each.replace(parts=tuple(map(change, each.parts))) for each in request.messages)
    return replace(request, messages=tuple(messages))


def first_touched(record: Record, repair: RestoreMessage | DropMessage | Reword) -> int:
    """The first step whose request the repair changes, or else the first that it concerns."""
    if isinstance(repair, Reword):
        holding = {
            at
            for at, each in enumerate(record.messages)
            if _is_words(each) and repair.old in each.prose
        }
        if not holding:
            quoted = masked_excerpt(repair.old, 60)
            raise InputError(f"neither the system text nor a user's turn says “{quoted}”")
    else:
        holding = {repair.message}
    designed = [step.number for step in record.steps if _holds(step.designed, holding)]
    sent = [step.number for step in record.steps if _holds(step.context, holding)]
    match repair:
        case Reword():
            return min(designed + sent, default=1)
        case DropMessage() if sent:
            return sent[0]
        case RestoreMessage() if designed:
            return min(set(designed) - set(sent), default=designed[0])
    verb = "was sent" if isinstance(repair, DropMessage) else "should have been sent"
    raise InputError(f"no step of this run {verb} a message m{repair.message}")


def _holds(context: Context, ids: Iterable[int]) -> bool:
    return any(first <= at <= last for at in ids for first, last in context.messages)


def _as_fault(repair: Repair, record: Record, step: int, designed: Designer) -> Fault:
    match repair:
        case ReplaceResult():
            call = recorded_call(record, repair)
            was = record.step(repair.step).exchanges[repair.exchange - 1].returned
            return _ReplaceResult(
                asked=call,
                repeats=repeats_before(record, record.step(repair.step), repair.exchange),
                kept=repair.step < step,
                was=was.text if was else "",
                text=repair.value,
            )
        case Restore():
            return _Restore(designed=designed)
        case RestoreMessage(at):
            context = record.step(first_touched(record, repair)).designed
            return _RestoreMessage(designed=designed, **_target(record, context, at))
        case DropMessage(at):
            context = record.step(first_touched(record, repair)).context
            return _DropMessage(**_target(record, context, at))
        case Reword(old, new):
            first_touched(record, repair)  # It refuses words that nobody said.
            return _Reword(old=old, new=new)
        case AddIntent(text):
            return _AddIntent(text=text, turn=_turn_at(record, step))
        case Remind():
            return _Remind(turn=_turn_at(record, step))
        case SwitchModel(name):
            return _SwitchModel(model=name)
    assert_never(repair)


class _ReplaceResult(Fault):
    name = "result"
    seam = ResultDelivery

    asked: ToolCall
    repeats: int
    kept: bool
    """If not, the model makes the call anew, and it is known only by what it asks."""
    was: str
    text: str

    def concerns(self, value: Any) -> bool:
        if not super().concerns(value):
            return False
        if self.kept:
            return is_kept_call(self.asked, self.repeats, value)
        return bool(asks_the_same(value.call, self.asked) and value.repeats >= self.repeats)

    def apply(self, value: ResultDelivery) -> ResultDelivery:
        """Ids in the replacement text are changed to this run's, since later calls use them."""
        now, ids = value.result.text if value.result else "", Matcher()
        has_recovered = Matcher().same(self.text, now) and not Matcher().same(self.was, now)
        ids.learn_ids(self.was, now)
        text = now if has_recovered else ids.renamed(self.text)
        result = ToolResult(call_id=value.call.id, text=text, is_error=False)
        return replace(value, result=result)


class _Restore(Fault):
    name = "restore"
    seam = Request

    designed: Designer

    def apply(self, value: Request) -> Request:
        return self.designed(value)


class _OnMessage(Fault):
    """A rerun's messages have no ids, so the recorded one is known by what it says."""

    seam = Request

    message: Message
    repeats: int
    """How many earlier messages say the same."""

    def place_in(self, messages: Sequence[Message]) -> int | None:
        alike = [at for at, each in enumerate(messages) if says_the_same(self.message, each)]
        return alike[self.repeats] if self.repeats < len(alike) else None


def _target(record: Record, context: Context, at: int) -> dict[str, Any]:
    ids, message = list(unpack(context.messages)), record.messages[at]
    repeats = sum(says_the_same(message, record.messages[each]) for each in ids[: ids.index(at)])
    return {"message": message, "repeats": repeats}


class _RestoreMessage(_OnMessage):
    name = "restore"

    designed: Designer

    def apply(self, value: Request) -> Request:
        designed = self.designed(value).messages
        if (at := self.place_in(designed)) is None:
            return value
        return replace(value, messages=splicing.put_back(value.messages, designed, at))


class _DropMessage(_OnMessage):
    name = "drop"

    def apply(self, value: Request) -> Request:
        if (at := self.place_in(value.messages)) is None:
            return value
        return replace(value, messages=splicing.without(value.messages, at))


class _Reword(Fault):
    name = "reword"
    seam = Request

    old: str
    new: str

    def apply(self, value: Request) -> Request:
        """A message that is left with no words is not sent, since providers refuse it."""
        messages = map(self._reworded, value.messages)
        return replace(value, messages=tuple(filter(None, messages)))

    def _reworded(self, message: Message) -> Message | None:
        if not _is_words(message) or self.old not in message.prose:
            return message
        if len(message.parts) > 1 and not any(self.old in each.text for each in message.parts):
            others = (each for each in message.parts if each.kind != "text")
            message = message.replace(parts=(*others, Text(text=message.prose)))
        parts = [
            each.replace(text=each.text.replace(self.old, self.new))
            if each.kind == "text"
            else each
            for each in message.parts
        ]
        kept = tuple(each for each in parts if each.kind != "text" or each.text.strip())
        return message.replace(parts=kept) if kept else None


class _Addition(Fault):
    """The intent and its placebo go in the same place, so that only their words differ."""

    seam = Request

    turn: str
    """The user's latest turn at the cut. A request that lacks it gets the words in its last."""

    def added(self, request: Request, text: str) -> Request:
        messages = list(request.messages)
        turns = [at for at, message in enumerate(messages) if _is_turn(message)]
        anchors = [at for at in turns if Matcher().same(self.turn, messages[at].prose)]
        others = [at for at, message in enumerate(messages) if message.role == "system"]
        if places := anchors or turns or others:
            message = messages[places[-1]]
            messages[places[-1]] = message.replace(parts=(*message.parts, Text(text=f"\n{text}")))
        else:
            messages.insert(0, Message(role="user", parts=(Text(text=text),), author="user"))
        return replace(request, messages=tuple(messages))


class _AddIntent(_Addition):
    name = "intent"

    text: str

    def apply(self, value: Request) -> Request:
        return self.added(value, self.text)


class _Remind(_Addition):
    name = "remind"

    def apply(self, value: Request) -> Request:
        """It repeats only what this request holds, so it cannot bring back what was lost."""
        words = [m.prose for m in value.messages if _is_words(m)]
        return self.added(value, "\n".join(["As a reminder:", *words])) if words else value


class _SwitchModel(Fault):
    name = "model"
    seam = ModelSettings

    model: str

    def apply(self, value: ModelSettings) -> ModelSettings:
        return replace(value, model=self.model)


def _is_turn(message: Message) -> bool:
    return message.role == "user" and message.author in (None, "user", "compactor")


def _is_words(message: Message) -> bool:
    return message.role == "system" or _is_turn(message)


def _turn_at(record: Record, step: int) -> str:
    if not record.steps:
        return ""
    messages = record.request(record.step(min(step, len(record.steps))).designed).messages
    return next((message.prose for message in reversed(messages) if _is_turn(message)), "")

"""Reading and deciding, behind the same protocol as a real model."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from faults import react
from faults.simulated import forms
from faults.simulated.facts import Call, Facts, Reading, UnreadableError
from faults.simulated.moves import LINES, Decision, Move, follow_pointers
from faults.simulated.phrases import Phrases
from faults.simulated.reuse import reply_once, size
from transcripts.calls import Reply
from transcripts.ledger.prices import TEACHING_PRICES, Prices
from transcripts.messages import NO_CALL, Message, Request, Text, ToolCall
from transcripts.record import Usage
from transcripts.tokens import tokens

SECONDS_TO_FIRST_TOKEN = 0.6
TOKENS_PER_SECOND = 50


@dataclass
class SimulatedModel:
    """It has no world, no seed and no memory: drop a fact from the request and it is gone.

    It avoids reading a message or answering a request twice, which never changes a reply.
    """

    phrases: Phrases
    decide: Callable[[Facts], Move]
    seams: Callable[[Any, int], Any]
    """Model faults act here, on the `Facts` and then on the `Decision`. One that acts by chance
    makes the model unreliable: the same request then gets different replies."""
    name: str = "sim"
    simulated: bool = True
    prices: Prices | None = TEACHING_PRICES
    reuses_replies: bool = True
    _readings: list[Reading] = field(default_factory=list, init=False, repr=False, compare=False)

    def __call__(self, request: Request, step: int = 0) -> Reply:
        if not self.reuses_replies or self._may_be_faulty():
            return self._reply(request, step)
        return reply_once((self.phrases, self.decide), request, lambda: self._reply(request, step))

    def _may_be_faulty(self) -> bool:
        """Seams may say which values they watch. Those that do not could alter any."""
        watches = getattr(self.seams, "watches", None)
        return watches is None or bool(watches(Facts, Decision))

    def _reply(self, request: Request, step: int) -> Reply:
        message = self._message(request, step)
        output = tokens(message)
        usage = Usage(input=sum(map(size, request.tools + request.messages)), output=output)
        seconds = round(SECONDS_TO_FIRST_TOKEN + output / TOKENS_PER_SECOND, 2)
        return Reply(message, "tool_calls" if message.calls else "end", usage, seconds)

    def _message(self, request: Request, step: int) -> Message:
        if in_text := react.is_text_request(request):
            request = react.from_text_request(request)
        facts, fetch = follow_pointers(self._read(request))
        facts = self.seams(facts, step)
        if forms.wants_plan(facts):
            return _as_message(forms.plan(facts, self.phrases), facts)
        try:
            move = fetch or self.decide(facts)
        except UnreadableError as error:
            move = Move(LINES.say("unreadable", facts.voice, tool=error))
        move = _as_allowed(self.seams(Decision(facts, move), step).move, facts, request.tool_choice)
        message = _as_message(forms.as_asked(move, facts, request), facts)
        return forms.in_text(message, facts) if in_text else message

    def _read(self, request: Request) -> Facts:
        # The reading is taken out while it is in use, since threads may share a model.
        try:
            reading = self._readings.pop()
        except IndexError:
            reading = Reading(self.phrases)
        if not reading.leads_to(request):
            reading = Reading(self.phrases)
        facts = reading.read(request)
        self._readings.append(reading)
        return facts


def _as_allowed(move: Move, facts: Facts, choice: str | None) -> Move:
    """The server holds the reply to the request's tool choice, whatever the model meant to do."""
    if choice is None:
        return move
    if choice == NO_CALL:
        return Move(move.text)
    if meant := tuple(each for each in move.calls if each.tool == choice):
        return Move(move.text, meant)
    made = [each.call for each in facts.seen if each.call.tool == choice]
    return Move("", (made[-1] if made else Call(choice),))


def _as_message(move: Move, facts: Facts) -> Message:
    calls = []
    for each in move.calls:
        digest = hashlib.sha256(f"{facts.voice}/{len(facts.seen)}/{each}".encode()).hexdigest()
        calls.append(ToolCall(id=f"call_{digest[:6]}", name=each.tool, arguments=each.arguments))
    return Message(
        role="assistant",
        parts=(Text(text=move.text), *calls),
        author="model",
        reason="the model's own reply",
    )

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
from transcripts.calls import Reply
from transcripts.ledger.prices import TEACHING_PRICES, Prices
from transcripts.messages import NO_CALL, Message, Request, Text, ToolCall, ToolSpec
from transcripts.record import Usage
from transcripts.tokens import tokens

SECONDS_TO_FIRST_TOKEN = 0.6
TOKENS_PER_SECOND = 50
MOST_COUNTED = 2000
"""Messages and tools whose size one model keeps."""


@dataclass
class SimulatedModel:
    """It has no world, no seed and no memory: drop a fact from the request and it is gone.

    It avoids reading or counting a message twice, which never changes a reply.
    """

    phrases: Phrases
    decide: Callable[[Facts], Move]
    seams: Callable[[Any, int], Any]
    """Model faults act here, on the `Facts` and then on the `Decision`. One that acts by chance
    makes the model unreliable: the same request then gets different replies."""
    name: str = "sim"
    simulated: bool = True
    prices: Prices | None = TEACHING_PRICES
    _readings: list[Reading] = field(default_factory=list, init=False, repr=False, compare=False)
    _sizes: dict[int, tuple[Message | ToolSpec, int]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __call__(self, request: Request, step: int = 0) -> Reply:
        message = self._reply(request, step)
        output = tokens(message)
        usage = Usage(input=self._count(request), output=output)
        seconds = round(SECONDS_TO_FIRST_TOKEN + output / TOKENS_PER_SECOND, 2)
        return Reply(message, "tool_calls" if message.calls else "end", usage, seconds)

    def _reply(self, request: Request, step: int) -> Message:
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

    def _count(self, request: Request) -> int:
        if len(self._sizes) > MOST_COUNTED:
            self._sizes = {}
        sizes, total = self._sizes, 0
        for item in request.tools + request.messages:
            if id(item) not in sizes:
                sizes[id(item)] = item, tokens(item)  # While it is held, no other item has its id.
            total += sizes[id(item)][1]
        return total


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

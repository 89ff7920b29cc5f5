"""The record of one agent run, whether it came from the lab, a recording or somebody's log.

What a source did not record is `None`, never zero or empty. A record never says what was injected.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import FailFast, Field, GetPydanticSchema, model_validator
from pydantic_core.core_schema import (
    CoreSchema,
    chain_schema,
    datetime_schema,
    float_schema,
    nullable_schema,
    with_default_schema,
)

from transcripts.base import Frozen
from transcripts.errors import InputError
from transcripts.expectation import Expected
from transcripts.files import Format2, Stored, uses_format_2
from transcripts.messages import (
    NO_CALL,
    Arguments,
    Message,
    Request,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from transcripts.ranges import Ranges, unpack, unseen

Outcome = Literal["ok", "error", "timeout", "denied", "interrupted"]
Api = Literal["chat", "responses", "messages", "gemini", "converse"]
ReplySource = Literal["model", "cache", "error", "harness"]
"""Only `model` counts as a model call. `harness` is a reply that the agent made up locally."""
ReplyStop = Literal["end", "tool_calls", "length", "refusal", "other", "unfinished"]
"""`unfinished` is a stream that ended without saying why. It needs format 2."""
CUT_OFF = ("length", "unfinished")
RunStop = Literal["answered", "stuck", "budget", "max_steps", "cut_off", "refused", "error"]
Tokens = Annotated[int, Field(ge=0, le=10**15)]


def _none_outside(bounds: CoreSchema) -> GetPydanticSchema:
    """A value of the right type that is out of bounds becomes `None`."""
    kept = with_default_schema(nullable_schema(bounds), default=None, on_error="default")
    return GetPydanticSchema(lambda kind, schema_of: chain_schema([schema_of(kind), kept]))


Seconds = Annotated[float | None, _none_outside(float_schema(ge=0, lt=10**9))]
"""A clock may be set back during a call, or a start may have been left at zero."""
_YEARS = datetime_schema(ge=datetime(1970, 1, 1), lt=datetime(3000, 1, 1))  # noqa: DTZ001
Moment = Annotated[datetime | None, _none_outside(_YEARS)]
"""Go and .NET write the year 1 for a time that is not set, and no arithmetic survives it."""


class Usage(Frozen):
    """The four price terms, kept apart: `input` holds neither cache reads nor cache writes."""

    input: Tokens | None = None
    output: Tokens | None = None
    cache_read: Tokens | None = None
    cache_write: Tokens | None = None
    estimated: bool = False
    partial: bool = False
    """`output` is only a lower bound: the log was written before the reply had finished."""
    cache_write_1h: Format2[Tokens] = None
    """The part of `cache_write` that is kept for an hour, which costs more."""
    tier: Format2[str] = None
    """A speed, service tier or region with a price of its own, such as `fast` or `flex`."""
    provider: Format2[str] = None
    """Who served the model, where that is not the provider that its name suggests."""
    side_calls: Format2[tuple["SideCall", ...]] = None
    cleared: Format2[Tokens] = None
    """Tokens that the server took out of the request, as the request's settings asked."""

    @property
    def prompt(self) -> int | None:
        """The whole input, cached tokens included."""
        if self.input is None:
            return None
        return self.input + (self.cache_read or 0) + (self.cache_write or 0)


class SideCall(Frozen):
    """A further call that the server made and billed within a reply, as to compact the history."""

    usage: Usage
    model: str | None = None


class Settings(Frozen):
    """What a request asked for besides its messages and tools. What it left unset is `None`."""

    tool_choice: str | None = None
    """`auto`, `none` or `required`, or else the provider's own word."""
    forced_tool: str | None = None
    """The one tool that the reply must call."""
    parallel_calls: bool | None = None
    response_format: str | None = None
    """`json_object` or `json_schema`, or else the provider's own word. Plain text is `None`."""
    response_schema: str | None = None
    """A digest of the schema."""
    temperature: float | None = None
    max_output: int | None = None
    stop: tuple[str, ...] | None = None
    thinking: dict[str, Any] | None = None
    """The fields that govern reasoning, under the provider's names."""
    other: dict[str, Any] | None = None
    """The rest, without credentials and without whatever identifies a user or a session."""

    @classmethod
    def of(cls, request: Request) -> Self | None:
        """What a log would hold for a request that the lab's harness made."""
        if (choice := request.tool_choice) is None:
            return None
        if choice == NO_CALL:
            return cls(tool_choice=choice)
        return cls(tool_choice="required", forced_tool=choice)


class Effect(Frozen):
    """One change to the world: `row` is put under `key` in `table`, or removed if it is `None`."""

    table: str
    key: str
    row: Any = None


class Exchange(Frozen):
    """One tool call, from the model's asking to the model's being shown the result.

    `dispatched` is `None` where it is unknown or the tool was never reached, and `shown` where the
    result never entered the history.
    """

    asked: ToolCall
    dispatched: Arguments | None = None
    returned: ToolResult | None = None
    shown: ToolResult | None = None
    outcome: Outcome | None = None
    started: Moment = None
    seconds: Seconds = None
    effects: Annotated[tuple[Effect, ...] | None, FailFast()] = None

    @property
    def call(self) -> ToolCall:
        """The call as the tool received it, as far as that is known."""
        return (
            self.asked if self.dispatched is None else self.asked.replace(arguments=self.dispatched)
        )


class Context(Frozen):
    """A request by reference: positions in the record's `messages` and `tools`."""

    messages: Annotated[Ranges, FailFast()]
    tools: Annotated[Ranges | None, FailFast()] = None
    tool_choice: Format2[str] = None
    """As in `Request`. Only the lab knows that a choice departs from the design, and sets it."""


class CallRef(Frozen):
    """A tool call by its place in the record, written `3.1`. Both numbers count from 1."""

    step: int
    exchange: int


class Step(Frozen):
    """One model call, with the tool exchanges that it asked for."""

    number: int
    designed: Context
    sent: Context | None = None
    query: str | None = None
    """What the harness searched its documents for, just before this call."""
    reply: int | None = None
    source: ReplySource = "model"
    error: str | None = None
    stop: ReplyStop | None = None
    model: str | None = None
    api: Api | None = None
    usage: Usage | None = None
    cost: float | None = None
    """Dollars that the provider charged, where that is known apart from the usage."""
    started: Moment = None
    seconds: Seconds = None
    exchanges: Annotated[tuple[Exchange, ...], FailFast()] = ()
    agent: Format2[str] = None
    """Who made the call. It is `None` throughout a run that has only one agent."""
    parent: Format2[CallRef] = None
    """The tool call that started this sub-agent. An agent that takes over by handoff keeps it."""
    handoff: Format2[bool] = None
    """True at the first step of an agent that was handed the conversation."""
    call: Format2[int] = None
    """The number of the model call in its recording."""
    settings: Format2[Settings] = None
    """`None` where the request's settings were not logged, or no request of the run had any."""

    @property
    def context(self) -> Context:
        """What was sent or, where that is unknown, what should have been."""
        return self.sent or self.designed


class Record(Stored):
    """Each message is stored once. Its id is its position in `messages`, written `m7`."""

    origin: str
    """`lab`, or the name of the format that the run was read from."""
    title: str | None = None
    """What tells this run from the others in its file, such as a sample's id."""
    model: str | None = None
    simulated: bool = False
    stop: RunStop | None = None
    unassigned: Usage | None = None
    """Tokens that the source reports for the run without saying which step used them."""
    tools: tuple[ToolSpec, ...] = ()
    messages: tuple[Message, ...]
    steps: tuple[Step, ...]
    passed: Format2[bool] = None
    """Whether the run passed the user's own check, or was marked so in its log."""
    task: Format2[str] = None
    """The benchmark's name for the task, which other trials of it share."""
    expected: Format2[Expected] = None
    calls_unknown: Format2[bool] = None
    """The log does not mark model calls, so its steps only group what the agent did."""

    def needs_format_2(self) -> bool:
        held: list[Frozen] = [self, *self.tools, *self.steps]
        for step in self.steps:
            is_newer_kind = step.api in ("gemini", "converse") or step.stop == "unfinished"
            if is_newer_kind or (step.sent or step.designed).tool_choice:
                return True
            if (usage := step.usage) is not None:
                held.append(usage)
            if step.reply is None:  # Its calls are in no message.
                held += [each.asked for each in step.exchanges]
        for message in self.messages:
            held += message.parts
        return uses_format_2(*held)

    def step(self, number: int) -> Step:
        if not 1 <= number <= len(self.steps):
            raise InputError(f"there is no step {number}; the run has steps 1 to {len(self.steps)}")
        return self.steps[number - 1]

    def request(self, context: Context) -> Request:
        return Request(
            tuple(self.messages[index] for index in unpack(context.messages)),
            tuple(self.tools[index] for index in unpack(context.tools or ())),
            context.tool_choice,
        )

    def reply(self, step: Step) -> Message | None:
        return None if step.reply is None else self.messages[step.reply]

    def exchanges(self) -> Iterator[tuple[Step, int, Exchange]]:
        """Every exchange in order, with its step and its number within that step, from 1."""
        for step in self.steps:
            for number, exchange in enumerate(step.exchanges, 1):
                yield step, number, exchange

    def subagent_messages(self) -> dict[int, CallRef]:
        """The ids of the messages first given to a sub-agent, each with the call that started it.

        A `user` message among them is a task that another agent wrote, and no turn of the user's.
        """
        if not any(step.parent for step in self.steps):
            return {}
        seen = bytearray(len(self.messages))
        firsts = ((at, step) for step in self.steps for at in unseen(step.designed.messages, seen))
        return {at: step.parent for at, step in firsts if step.parent}

    @property
    def answer(self) -> str:
        """The prose of the last reply."""
        reply = self.reply(self.steps[-1]) if self.steps else None
        return reply.prose if reply else ""

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        for number, step in enumerate(self.steps, 1):
            if step.number != number:
                raise ValueError(f"step {number} is numbered {step.number}")
            if step.reply is not None and not 0 <= step.reply < len(self.messages):
                raise ValueError(f"the reply of step {number} is not among the messages")
            if (parent := step.parent) and not (
                1 <= parent.step < number
                and 1 <= parent.exchange <= len(self.steps[parent.step - 1].exchanges)
            ):
                raise ValueError(f"the parent of step {number} is not an earlier tool call")
            for context in filter(None, (step.designed, step.sent)):
                if not _within(context.messages, len(self.messages)):
                    raise ValueError(f"step {number} refers to messages that are not there")
                if not _within(context.tools or (), len(self.tools)):
                    raise ValueError(f"step {number} refers to tools that are not there")
        return self


def _within(ranges: Ranges, length: int) -> bool:
    return all(0 <= first <= last < length for first, last in ranges)

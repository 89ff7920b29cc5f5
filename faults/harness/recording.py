"""What the loop keeps of a run, and how that becomes a record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from faults.harness.provider import Model, Provider
from faults.harness.tools import Toolbox
from faults.seams import Handling
from transcripts.build.store import Store
from transcripts.messages import Message, ToolCall
from transcripts.ranges import prefix
from transcripts.record import CallRef, Context, Exchange, Record, RunStop, Settings, Step, Usage


class History:
    """`true` is what happened, and gives the designed context. `kept` is what the harness holds."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.true = list(messages)
        self.kept = list(self.true)

    def add(self, true: Sequence[Message], kept: Sequence[Message] | None = None) -> None:
        self.true += true
        if kept is None or kept == true:
            self.kept += true
        else:
            # Where the two agree they share the message, so the record stores it once.
            self.kept += [next((same for same in true if same == each), each) for each in kept]

    def under(self, system: Message) -> "History":
        """A copy with other system text."""
        other = History([system, *self.true[1:]])
        other.kept = [system, *self.kept[1:]]
        return other


@dataclass(eq=False)
class Conversation:
    """What the loop holds for one agent."""

    agent: str
    tools: Toolbox
    history: History
    provider: Provider
    """Each agent has its own prefix, and so its own place in the prompt cache."""
    parent: CallRef | None = None
    """The call that started this sub-agent."""
    just_handed_over: bool = False
    retried: bool = False
    """The last reply was not usable, so this step is its second try."""
    warned: bool = False
    """The model has been told that the budget is nearly spent."""
    last_calls: Sequence[ToolCall] = ()


@dataclass(slots=True)
class StepResult:
    """A step as the loop leaves it, before its messages have ids. Its cost is filled in last."""

    number: int
    conversation: Conversation
    designed: int
    """How much of the true history there was."""
    query: str | None
    started: datetime
    handling: Handling
    exchanges: Sequence[Exchange]
    booked: Usage | None = None
    cost: float | None = None
    """What the provider charged, whatever the harness booked."""
    handoff: bool = False


def to_record(
    first: Conversation, taken: Sequence[StepResult], model: Model, stop: RunStop | None
) -> Record:
    # A step that calls a sub-agent ends after the sub-agent's steps, and is numbered before them.
    taken = sorted(taken, key=lambda step: step.number)
    talks = list(dict.fromkeys([first, *(step.conversation for step in taken)]))
    messages, tools = Store(_every_message(talks)), Store(first.tools.specs)

    def designed(step: StepResult) -> Context:
        talk = step.conversation
        if talk is first:
            return Context(messages=prefix(step.designed), tools=prefix(len(first.tools.specs)))
        history = talk.history.true[: step.designed]
        return Context(messages=messages.ranges(history), tools=tools.ranges(talk.tools.specs))

    def recorded(number: int, step: StepResult) -> Step:
        sent, reply = step.handling.request, step.handling.reply
        return Step(
            number=number,
            designed=designed(step),
            sent=Context(
                messages=messages.ranges(sent.messages),
                tools=tools.ranges(sent.tools),
                tool_choice=sent.tool_choice,
            ),
            query=step.query,
            reply=reply.message and messages.id_of(reply.message),
            source=reply.source,
            error=reply.error,
            stop=reply.stop,
            model=reply.model,
            usage=step.booked,
            cost=step.cost,
            started=step.started,
            seconds=reply.seconds,
            exchanges=tuple(step.exchanges),
            agent=step.conversation.agent if talks[1:] else None,
            parent=step.conversation.parent,
            handoff=step.handoff or None,
            settings=Settings.of(sent),
        )

    steps = tuple(recorded(number, step) for number, step in enumerate(taken, 1))
    return Record(
        origin="lab",
        model=model.name,
        simulated=model.simulated,
        stop=stop,
        tools=tuple(tools.items),
        messages=tuple(messages.items),
        steps=steps,
    )


def _every_message(talks: Sequence[Conversation]) -> list[Message]:
    """An agent that takes over shares the earlier messages, which are stored once."""
    found: list[Message] = []
    for talk in talks:
        earlier = set(map(id, found))
        found += [each for each in talk.history.true if id(each) not in earlier]
    return found


# The name in release 0.1.
Taken = StepResult

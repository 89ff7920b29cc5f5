"""Joining the transcripts of an agent and its sub-agents into one run."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple, Self

from transcripts.build.handoffs import MAIN
from transcripts.ledger.prices import TERMS
from transcripts.ranges import Ranges
from transcripts.record import CallRef, Context, Exchange, Record, SideCall, Step, Usage
from transcripts.util.text import scalars

_TELLING_ID = 7
"""A shorter id turns up in other results by chance."""
_TELLING_ANSWER = 20

_Order = tuple[float, tuple[float, ...]]
"""When a step began and, for steps at one time or with none, its place in the tree of calls."""


class Caller(NamedTuple):
    """A tool call in one of several records."""

    record: int
    step: int
    exchange: int


class Launch(NamedTuple):
    """What a sub-agent's transcript tells of the tool call that started it."""

    call: str | None
    agent: str | None
    """The sub-agent's id, which the call's result may give."""
    tasks: frozenset[str]
    answer: str
    started: float

    @classmethod
    def of(cls, record: Record, call: str | None = None, agent: str | None = None) -> Self:
        first = record.steps[0] if record.steps else None
        opening = record.messages[: first.reply if first else None]
        parts = (part for message in opening if message.role == "user" for part in message.parts)
        tasks = frozenset(filter(None, (part.text.strip() for part in parts)))
        started = _time(record, first) if first else None
        return cls(call, agent, tasks, record.answer.strip(), inf if started is None else started)

    def caller_in(self, records: Sequence[Record]) -> Caller | None:
        """Of calls that fit equally well, the last before the sub-agent began, else the first."""
        ranks = {
            Caller(at, step.number, number): (fit, self._recency(step))
            for at, record in enumerate(records)
            for step, number, exchange in record.exchanges()
            if (fit := self._fit(exchange))
        }
        return max(ranks, key=ranks.__getitem__, default=None)

    def _fit(self, exchange: Exchange) -> int:
        if self.call:
            return exchange.asked.id == self.call
        gives_task = any(text.strip() in self.tasks for text in scalars(exchange.asked.arguments))
        agent, result = self.agent or "", exchange.returned.text if exchange.returned else ""
        # A later call that is given the id only speaks to the agent.
        names_agent = (
            len(agent) >= _TELLING_ID and agent in result and agent not in exchange.asked.text
        )
        holds_answer = len(self.answer) >= _TELLING_ANSWER and self.answer in result
        return 4 * gives_task + 2 * names_agent + holds_answer

    def _recency(self, step: Step) -> float:
        at = step.started.timestamp() if step.started else inf
        return at if at <= self.started < inf else -inf


def joined(main: Record, sub_agents: Sequence[tuple[Record, Launch]]) -> Record:
    """One record, whose steps are in the order that they began and name their agents."""
    records = [main, *(record for record, _ in sub_agents)]
    callers: list[Caller | None] = [None]
    for at, (_, launch) in enumerate(sub_agents, 1):
        others = [*records[:at], main.replace(steps=()), *records[at + 1 :]]
        callers.append(launch.caller_in(others))
    orders = _orders(records, callers)
    numbers = {
        place: number for number, place in enumerate(sorted(orders, key=orders.__getitem__), 1)
    }
    steps: list[Step] = []
    messages = tools = 0
    for at, (record, caller) in enumerate(zip(records, callers, strict=True)):
        name = (record.title or "sub-agent") if at else MAIN
        if caller:
            name = (
                records[caller.record].step(caller.step).exchanges[caller.exchange - 1].asked.name
            )
        for step in record.steps:
            origin = Caller(at, step.parent.step, step.parent.exchange) if step.parent else caller
            parent = origin and CallRef(step=numbers[origin[:2]], exchange=origin.exchange)
            agent = name if step.agent in (None, MAIN) else step.agent
            moved = _moved(step, messages, tools)
            steps.append(moved.replace(number=numbers[at, step.number], agent=agent, parent=parent))
        messages, tools = messages + len(record.messages), tools + len(record.tools)
    return main.replace(
        messages=tuple(message for record in records for message in record.messages),
        tools=tuple(tool for record in records for tool in record.tools),
        steps=tuple(sorted(steps, key=lambda step: step.number)),
        unassigned=_unassigned(records),
    )


def _orders(
    records: Sequence[Record], callers: list[Caller | None]
) -> dict[tuple[int, int], _Order]:
    """By record and step. No step comes before its caller, whatever the clocks say."""
    orders: dict[tuple[int, int], _Order] = {}
    for at in _callers_first(callers):
        record = records[at]
        time, path = -inf, tuple[float, ...]()
        if caller := callers[at]:
            time, path = orders[caller[:2]]
            path += (caller.exchange, at)
        elif at:
            path = (inf, at)
            time = -inf if any(_time(record, step) for step in record.steps[:1]) else inf
        for step in record.steps:
            time = max(time, _time(record, step) or time)
            orders[at, step.number] = time, (*path, step.number)
    return orders


def _time(record: Record, step: Step) -> float | None:
    """When it began or, where only that is known, when its reply came."""
    at = step.started or ((reply := record.reply(step)) and reply.as_of)
    return at.timestamp() if at else None


def _callers_first(callers: list[Caller | None]) -> Iterator[int]:
    """Records that seem to have started each other lose a link in `callers`, to end the circle."""
    waiting = dict(enumerate(callers))
    while waiting:
        ready = [at for at, caller in waiting.items() if not caller or caller.record not in waiting]
        if not ready:
            ready = [min(waiting)]
            callers[ready[0]] = None
        for at in ready:
            del waiting[at]
            yield at


def _moved(step: Step, messages: int, tools: int) -> Step:
    """The step, in a record that holds this many other messages and tools before its own."""

    def context(own: Context) -> Context:
        offered = own.tools and _shifted(own.tools, tools)
        return Context(messages=_shifted(own.messages, messages), tools=offered)

    return step.replace(
        designed=context(step.designed),
        sent=step.sent and context(step.sent),
        reply=None if step.reply is None else step.reply + messages,
    )


def _shifted(ranges: Ranges, by: int) -> Ranges:
    return tuple((first + by, last + by) for first, last in ranges)


def _unassigned(records: Iterable[Record]) -> Usage | None:
    """A sub-agent's tokens that are in no step keep the price of its own model."""
    main, *others = records
    sides = [
        SideCall(usage=rest, model=record.model)
        for record in others
        if (rest := record.unassigned) and any(getattr(rest, term) for term in TERMS)
    ]
    if not sides:
        return main.unassigned
    own = main.unassigned or Usage(input=0, output=0)
    return own.replace(side_calls=(*(own.side_calls or ()), *sides))

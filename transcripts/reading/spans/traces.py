"""From spans to one record for each trace."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from transcripts.build.design import turns_of
from transcripts.build.handoffs import MAIN, agent_named_by
from transcripts.build.records import from_turns
from transcripts.build.turn import Turn
from transcripts.calls import ModelCall, ToolRun
from transcripts.codecs.content import NOT_LOGGED
from transcripts.messages import ToolResult
from transcripts.reading.spans import producers
from transcripts.reading.spans.kinds import kind_of, taker_in
from transcripts.reading.spans.openinference import KIND
from transcripts.reading.spans.pairing import Asked, Place, linked
from transcripts.reading.spans.printed import with_printed_calls
from transcripts.reading.spans.span import Span
from transcripts.reading.spans.tree import Account, Agent, Handoff, Logged, Tree
from transcripts.record import Exchange, Record, Usage
from transcripts.skips import salvage, skip

__all__ = ["Account", "by_convention", "read_traces"]

_Placed = tuple[Place | None, ToolRun]
"""A run, with the call that asked for it."""
_Scope = Logged[ToolRun] | None
"""The run of a tool within which a sub-agent works. It is `None` for the main agent."""


def by_convention(span: Span) -> Account:
    match kind_of(span):
        case "model":
            return producers.model_call(span)
        case "tool":
            return producers.tool_run(span)
        case "handoff":
            return Handoff(taker_in(span))
        case "agent":
            return Agent(span.name)
    return None


def read_traces(
    origin: str, spans: Iterable[Span], account: Callable[[Span], Account] = by_convention
) -> Iterator[Record]:
    """Traces in which no model or tool was called, such as health checks, are left out."""
    traces: dict[str, dict[str, Span]] = {}
    for span in sorted(spans, key=_start):
        traces.setdefault(span.trace, {})[span.id] = span
    for title, members in traces.items():
        tree = Tree(members, partial(_salvaged, account))
        kinds = [(kind_of(span), span.name) for span in tree.unexplained()]
        for name in (name for kind, name in kinds if kind == "unclear"):
            skip(f"span that looks like a call and was not understood: {name}")
        if tree.calls or tree.runs:
            yield _Run(tree).record(origin, title or None)
        elif any(kind == "agent" for kind, _ in kinds):
            skip("trace of an agent with no model or tool call")


def _start(span: Span) -> float:
    return span.started.timestamp() if span.started else 0


def _salvaged(account: Callable[[Span], Account], span: Span) -> Account:
    def decode(attributes: dict[str, Any]) -> Account:
        if attributes is span.attributes:
            return account(span)
        if found := account(replace(span, attributes=attributes)):
            return found
        raise ValueError("leaving out what makes it a call is no cure")

    return salvage(decode, span.attributes, f"span {span.id}")


class _Run:
    """A trace's calls, joined to their runs and their agents."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.calls = linked(
            [*map(_settled, with_printed_calls([each.account for each in tree.calls]))]
        )
        self.asked = Asked(self.calls, {run.account.call.id for run in tree.runs})
        self.places = {run: self.asked.take(run.account.call) for run in tree.runs}

    def record(self, origin: str, title: str | None) -> Record:
        turns = turns_of(self.calls)
        runs = [(place, run.account) for run, place in self.places.items()]
        runs += self._place_agents(turns)
        runs += [(place, ToolRun(self.asked.calls[place])) for place in self.asked.waiting()]
        told = list(self._told(runs))
        self._report_gaps(told)
        (record,) = from_turns(origin, turns, runs=told or None, title=title, split=False)
        metered = any(call.reply.usage for call in self.calls)
        return _without_answers(record).replace(unassigned=None if metered else _total(self.tree))

    def _told(self, runs: list[_Placed]) -> Iterator[ToolRun]:
        """A result that may be in a request which was not captured is not missing."""
        uncaptured = max((at for at, call in enumerate(self.calls) if not call.messages), default=0)
        for place, logged in runs:
            run = self.asked.matched(logged, place)
            if place and place[0] < uncaptured and run.result is None:
                yield replace(run, result=ToolResult(call_id=run.call.id, text=NOT_LOGGED))
            elif logged.outcome or logged.started:
                yield run

    def _report_gaps(self, runs: list[ToolRun]) -> None:
        calls = [call for call in self.calls if call.reply.source == "model"]
        skip("model call whose request was not captured", sum(not c.messages for c in calls))
        skip("model call whose reply was not captured", sum(not c.reply.message for c in calls))
        tools = [run for run in runs if not agent_named_by(run.call.name)]
        results = [run.result.text if run.result else NOT_LOGGED for run in tools]
        skip("tool call whose result was not captured", results.count(NOT_LOGGED))

    def _place_agents(self, turns: list[Turn]) -> list[_Placed]:
        """Put on the turns what the spans prove of agents. Each handoff answers a transfer call."""
        events: list[tuple[Logged[Any], int | None]] = [
            *((each, None) for each in self.tree.handoffs),
            *((each, number) for number, each in enumerate(self.tree.calls)),
        ]
        latest: dict[_Scope, int] = {}
        pending: dict[_Scope, Handoff] = {}
        agents: dict[_Scope, str] = {}
        transfers = []
        for logged, number in sorted(events, key=lambda event: _start(event[0].spans[0])):
            scope = self.tree.tool_around(logged.spans)
            if number is None:
                if scope in latest and scope not in pending:
                    transfers += self._transfer(logged, turns[latest[scope]])
                    pending[scope] = logged.account
                continue
            turn, latest[scope] = turns[number], number
            place = self.places[scope] if scope else None
            if place and place[0] < number:
                turn.caller = (turns[place[0]], place[1])
                agents.setdefault(scope, self.asked.calls[place].name)
            elif turn.call.messages is None:
                turn.caller = None  # With no request to go by, it was taken to follow the last.
            if (handoff := pending.pop(scope, None)) and not turn.handoff:
                turn.handoff, turn.agent = True, _plain_name(handoff.taker or "handoff")
            if turn.handoff and (scope or not turn.caller):
                agents[scope] = turn.agent
            elif scope or not turn.caller:
                turn.agent = agents.get(scope, turn.agent if turn.caller else MAIN)
        return transfers

    def _transfer(self, logged: Logged[Handoff], turn: Turn) -> list[_Placed]:
        """The run of the call that asked for the handoff, whose name a developer may choose."""
        waiting = [call for call in turn.calls if self.asked.is_waiting(call)]
        named = [call for call in waiting if agent_named_by(call.name)]
        if not (named or len(waiting) == 1):
            return []
        call, span = (named or waiting)[0], logged.spans[0]
        run = span.as_run(call.name, call.id, call.arguments, None)
        return [(self.asked.take(call), run)]


def _plain_name(agent: str) -> str:
    """As it would be in the name of a transfer tool."""
    return re.sub(r"\W", "_", agent).lower()


def _total(tree: Tree) -> Usage | None:
    """What the outermost spans with usage report, for a trace whose calls report none."""
    found = {
        key: usage
        for key, span in tree.spans.items()
        if "embed" not in f"{span.name} {span.get('gen_ai.operation.name', KIND)}".lower()
        and (usage := producers.usage(span))
    }
    tops = [usage for key, usage in found.items() if found.keys().isdisjoint(tree.above(key))]
    terms = ("input", "output", "cache_read", "cache_write")
    counts = {term: [n for u in tops if (n := getattr(u, term)) is not None] for term in terms}
    sums = {term: sum(numbers) for term, numbers in counts.items() if numbers}
    return Usage.model_validate(sums) if sums else None


def _settled(call: ModelCall) -> ModelCall:
    """Wrappers report `stop` for a reply that asks for tools."""
    reply = call.reply
    if reply.stop == "end" and reply.message and reply.message.calls:
        return replace(call, reply=replace(reply, stop="tool_calls"))
    return call


def _without_answers(record: Record) -> Record:
    """Pydantic AI takes a structured answer as a call to `final_result`, which nothing runs."""

    def is_call(exchange: Exchange) -> bool:
        ran = exchange.returned or exchange.outcome
        return bool(ran) or not exchange.asked.name.startswith("final_result")

    steps = [
        step.replace(exchanges=tuple(filter(is_call, step.exchanges))) for step in record.steps
    ]
    return record.replace(steps=tuple(steps))

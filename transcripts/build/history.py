"""Building a record from a log that holds the history, but not the requests that were sent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct

from transcripts.base import validate_all
from transcripts.build.pairing import OUTCOMES, Pair, pair_results
from transcripts.calls import Reply, ToolRun
from transcripts.messages import Message, ToolSpec
from transcripts.ranges import Ranges, pack, prefix
from transcripts.record import Outcome, Record, Step
from transcripts.util.text import as_text

_Fields = dict[str, Any]


class TimedReply(Struct):
    """One model call in a history."""

    reply: Reply
    started: datetime | None = None
    call_starts: Sequence[datetime | None] = ()
    """When each of the reply's calls began, where that can be before the reply ended."""


class Rewind(NamedTuple):
    """The history goes back to what it was after this many entries. Later steps were still paid."""

    entries: int


class Inherited(NamedTuple):
    """A reply that another run made and paid for. Here it is only context."""

    message: Message


def from_history(
    origin: str,
    entries: Iterable[Message | Inherited | Reply | TimedReply | Rewind],
    *,
    tools: Sequence[ToolSpec] | None = None,
    runs: Iterable[ToolRun] = (),
    outcomes: Mapping[str, Outcome] | None = None,
    title: str | None = None,
) -> Record:
    """A step for each turn or assistant message, designed to hold all that came before it.

    `runs` are matched to calls by id, in order, and say what each tool returned and when.
    `outcomes`, by id, are for a log that says only how the calls ended.
    """
    history = _History()
    for entry in entries:
        history.add(entry)
    exchanges = _exchanges(history, runs, outcomes or {})
    offered = None if tools is None else prefix(len(tools))
    fields = [
        _step(number, turn, reply, held, offered, exchanges.get(reply, ()))
        for number, (turn, reply, held) in enumerate(history.turns, 1)
    ]
    steps = validate_all(Step, fields)
    model = next((step.model for step in steps if step.model), None)
    # Every reference was made here, so none needs checking again.
    return Record.model_construct(
        origin=as_text(origin),
        title=None if title is None else as_text(title),
        model=model,
        tools=validate_all(ToolSpec, tools) if tools else (),
        messages=tuple(history.messages),
        steps=steps,
    )


def time_of(entry: Mapping[str, Any], key: str = "timestamp") -> datetime | None:
    """A time in ISO form, or `None` where it is missing or odd."""
    try:
        return datetime.fromisoformat(entry[key])
    except (KeyError, TypeError, ValueError):
        return None


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    """`None` where a time is missing or the two cannot be right."""
    if start is None or end is None:
        return None
    try:
        seconds = (end - start).total_seconds()
    except TypeError:  # Only one of them has a time zone.
        return None
    return seconds if seconds >= 0 else None


class _History:
    """The messages so far. Those in context are `_kept`, and then all from `_first` onwards."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.turns: list[tuple[TimedReply, int | None, Ranges]] = []
        self._system: list[int] = []
        self._kept: Ranges = ()
        self._first = 0
        self._states: list[tuple[Ranges, int, int]] = [((), 0, 0)]
        """`_kept`, `_first` and the number of messages, after each number of entries."""

    def add(self, entry: Message | Inherited | Reply | TimedReply | Rewind) -> None:
        if type(entry) is TimedReply:
            self._take_turn(entry)
        elif isinstance(entry, Message):
            if entry.role == "assistant" and entry.author != "compactor":
                self._take_turn(TimedReply(Reply(entry)))
            else:
                self._append(entry)
        elif isinstance(entry, Reply):
            self._take_turn(TimedReply(entry, self.messages[-1].as_of if self.messages else None))
        elif isinstance(entry, Rewind):
            self._restart(self._context(entry.entries))
        elif isinstance(entry, Inherited):
            self._append(entry.message)
        self._states.append((self._kept, self._first, len(self.messages)))

    def _context(self, entries: int) -> Ranges:
        kept, first, end = self._states[entries]
        return (*kept, (first, end - 1)) if first < end else kept

    def _take_turn(self, turn: TimedReply) -> None:
        if (message := turn.reply.message) is None:
            self.turns.append((turn, None, self._context(-1)))
        else:
            self.turns.append((turn, len(self.messages), self._context(-1)))
            self._append(message)

    def _append(self, message: Message) -> None:
        if message.author == "compactor":
            self._restart(pack(self._system))
        elif message.role == "system":
            self._system.append(len(self.messages))
        self.messages.append(message)

    def _restart(self, kept: Ranges) -> None:
        self._kept, self._first = kept, len(self.messages)


def _exchanges(
    history: _History, runs: Iterable[ToolRun], outcomes: Mapping[str, Outcome]
) -> dict[int | None, list[_Fields]]:
    """The exchanges of each reply, by the id of its message."""
    messages = history.messages
    starts = {reply: turn.call_starts for turn, reply, _ in history.turns}
    runs_by_id: dict[str, list[ToolRun]] = defaultdict(list)
    for run in reversed(list(runs)):
        runs_by_id[run.call.id].append(run)
    exchanges: dict[int | None, list[_Fields]] = defaultdict(list)
    for pair in pair_results(messages, range(len(messages)))[0]:
        siblings, own_starts = exchanges[pair.asked_in], starts.get(pair.asked_in)
        asked = (own_starts[len(siblings)] if own_starts else None) or messages[pair.asked_in].as_of
        answered = None if pair.answered_in is None else messages[pair.answered_in].as_of
        own_runs = runs_by_id.get(id_ := pair.call.id)
        own_run = own_runs.pop() if own_runs else None
        siblings.append(_exchange(pair, asked, answered, own_run, outcomes.get(id_)))
    return exchanges


def _exchange(
    pair: Pair,
    started: datetime | None,
    ended: datetime | None,
    run: ToolRun | None,
    outcome: Outcome | None,
) -> _Fields:
    """The tool's own account, where there is one, outranks what the messages show."""
    returned, seconds = pair.result, None
    if run:
        returned, started = run.result or returned, run.started or started
        outcome, seconds = run.outcome, run.seconds
    return {
        "asked": pair.call,
        "returned": returned,
        "shown": pair.result,
        "outcome": outcome or (OUTCOMES.get(returned.is_error) if returned else None),
        "started": started,
        "seconds": seconds_between(started, ended) if seconds is None else seconds,
    }


def _step(
    number: int,
    turn: TimedReply,
    at: int | None,
    held: Ranges,
    tools: Ranges | None,
    exchanges: Sequence[_Fields],
) -> _Fields:
    reply = turn.reply
    return {
        "number": number,
        "designed": {"messages": held, "tools": tools},
        "reply": at,
        "source": reply.source,
        "error": reply.error,
        "stop": reply.stop,
        "model": reply.model,
        "usage": reply.usage,
        "started": turn.started,
        "seconds": reply.seconds,
        "exchanges": exchanges,
    }


# The name in release 0.1.
Turn = TimedReply

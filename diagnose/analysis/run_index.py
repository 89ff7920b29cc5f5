"""A record under examination, with the views of it that several detectors share."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from diagnose.analysis.finding import Finding, Level
from diagnose.analysis.purposes import Purpose, ToolSettings, matches, purpose_of
from transcripts.base import Blame
from transcripts.messages import Arguments, ToolResult, ToolSpec
from transcripts.ranges import Ranges, unpack
from transcripts.record import CallRef, Exchange, Record, Step

T = TypeVar("T")
Place = tuple[int, int]
"""A step, and the number of a call within it."""
_USUAL_STOPS = (None, "tool_calls", "end")


class IndexedCall(Struct, eq=False):
    """An exchange with its place in the run."""

    index: int
    """Its position in `RunIndex.calls`."""
    step: Step
    number: int
    """Its number within the step, from 1."""
    exchange: Exchange
    name: str
    arguments: Arguments
    result: ToolResult | None
    """What the tool returned or, where that is unknown, what the model was shown."""
    text: str
    """The result's text, and blank where there is no result."""
    flagged: bool
    """The log itself marks the call as having failed, been refused or been interrupted."""
    purpose: Purpose

    @property
    def place(self) -> Place:
        return self.step.number, self.number


class RunIndex:
    """Each view is built when first asked for, and only once."""

    def __init__(self, record: Record, settings: ToolSettings | None = None) -> None:
        self.record = record
        self.settings = settings or ToolSettings()
        self.views: dict[object, Any] = {}
        self._offers: dict[Ranges, dict[str, ToolSpec]] = {}

    @cached_property
    def calls(self) -> list[IndexedCall]:
        """Every exchange, in order."""
        calls: list[IndexedCall] = []
        purposes: dict[str, Purpose] = {}
        for step in self.record.steps:
            for number, exchange in enumerate(step.exchanges, 1):
                asked, result = exchange.asked, exchange.returned or exchange.shown
                name, arguments = asked.name, asked.arguments
                text, is_error = ("", False) if result is None else (result.text, result.is_error)
                flagged = is_error or exchange.outcome not in ("ok", None)
                purpose = purposes.get(name) or purposes.setdefault(name, self.purpose(name))
                at = len(calls)
                call = IndexedCall(
                    at, step, number, exchange, name, arguments, result, text, flagged, purpose
                )
                calls.append(call)
        return calls

    @cached_property
    def by_tool(self) -> dict[str, list[IndexedCall]]:
        calls = defaultdict(list)
        for call in self.calls:
            calls[call.name].append(call)
        return dict(calls)

    def last_ask(self, step: Step) -> int | None:
        """The id of what a person last typed before this reply or, for a sub-agent, of its task."""
        asks = self._asks[step.parent]
        spoken = bisect(asks, step.reply or 0)
        return asks[spoken - 1] if spoken else None

    @cached_property
    def _asks(self) -> dict[CallRef | None, list[int]]:
        asks, owners = defaultdict(list), self.record.subagent_messages()
        for index, message in enumerate(self.record.messages):
            if message.role == "user" and message.author in ("user", None):
                asks[owners.get(index)].append(index)
        return asks

    @cached_property
    def unusual_steps(self) -> list[Step]:
        """Those that the model did not answer, or whose reply did not end in the usual way."""
        steps = self.record.steps
        return [each for each in steps if each.source != "model" or each.stop not in _USUAL_STOPS]

    @cached_property
    def has_requests(self) -> bool:
        """Whether the log holds what any step was sent, and not only the history."""
        return any(map(attrgetter("sent"), self.record.steps))

    def purpose(self, tool: str) -> Purpose:
        """What the settings say the tool is for or, failing that, what its name says."""
        writes, reads = self.settings.writes, self.settings.reads
        if writes and matches(tool, writes):
            return "write"
        if reads and matches(tool, reads):
            return "read"
        return purpose_of(tool)

    def offered(self, step: Step) -> dict[str, ToolSpec] | None:
        """The tools that this step was sent, by name, or `None` where the log does not say."""
        if (ranges := step.context.tools) is None:
            return None
        if ranges not in self._offers:
            tools = (self.record.tools[index] for index in unpack(ranges))
            self._offers[ranges] = {tool.name: tool for tool in tools}
        return self._offers[ranges]

    def tool_of(self, call: IndexedCall) -> ToolSpec | None:
        """The offered tool that the call names or, for a provider's toolset, the set."""
        if (group := call.exchange.asked.namespace) is None:
            return (self.offered(call.step) or {}).get(call.name)
        tools = [self.record.tools[index] for index in unpack(call.step.context.tools or ())]
        named = [tool for tool in tools if tool.name == call.name]
        sets = [tool for tool in tools if "_toolset" in tool.name]
        ours = (tool for tool in (*named, *sets) if tool.namespace == group)
        return next(ours, named[0] if named else None)

    def cite(self, *calls: IndexedCall) -> tuple[int, ...]:
        """Ids of the messages that hold these calls and their results."""
        ids = [each for call in calls for each in (call.step.reply, self._result_id(call))]
        return tuple(dict.fromkeys(each for each in ids if each is not None))

    def finding(
        self,
        kind: str,
        level: Level,
        layer: Blame,
        calls: list[IndexedCall],
        message: str,
        confirm: str,
    ) -> Finding:
        """One finding at the first of `calls`, which lists the steps of the others."""
        steps, cited = [call.step for call in calls], self.cite(*calls[:3])
        return Finding.at(steps, kind, level, layer, message, confirm, cited, calls[0].number)

    def _result_id(self, call: IndexedCall) -> int | None:
        # Ids get reused, so the nearest result after the call is taken.
        if call.result is None:
            return None
        holders = self._holders[call.result.call_id] or self._holders[call.exchange.asked.id]
        after = (index for index in holders if index > (call.step.reply or 0))
        return next(after, holders[-1] if holders else None)

    @cached_property
    def _holders(self) -> defaultdict[str, list[int]]:
        holders = defaultdict(list)
        for index, message in enumerate(self.record.messages):
            if message.role == "tool":
                for part in message.parts:
                    if part.kind == "tool_result":
                        holders[part.call_id].append(index)
        return holders


def shared(view: Callable[[RunIndex], T]) -> Callable[[RunIndex], T]:
    """Build a view once for each run, however many detectors ask for it."""

    @wraps(view)
    def cached(run: RunIndex) -> T:
        if view not in run.views:
            run.views[view] = view(run)
        built: T = run.views[view]
        return built

    return cached


# Its name in release 0.1.
Subject = RunIndex

"""Records of calls that changed on the way: designed by the client, and sent as forwarded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile

from transcripts.build.store import Store
from transcripts.calls import ModelCall
from transcripts.messages import Message, ToolResult, ToolSpec
from transcripts.ranges import Ranges, joined, pack, size, unpack, without_first
from transcripts.record import Context, Exchange, Record, Step


@dataclass(frozen=True)
class ForwardedCall:
    received: ModelCall
    forwarded: ModelCall | None
    """The request as it went on, if that was another."""


def as_forwarded(records: Iterable[Record], proxied_calls: Sequence[ForwardedCall]) -> list[Record]:
    """The same records, with the same ids, but for what was sent and shown."""
    calls = {proxied.received.number: proxied for proxied in proxied_calls}
    return [_Rewrite(record, calls).record() for record in records]


def injected(received: Record, forwarded: Record) -> Record:
    """Only what changed on the way: what the client sent stands as designed, and as returned."""
    steps = [
        after.replace(
            designed=before.context,
            exchanges=tuple(
                theirs.replace(returned=ours.shown)
                for ours, theirs in zip(before.exchanges, after.exchanges, strict=True)
            ),
        )
        for before, after in zip(received.steps, forwarded.steps, strict=True)
    ]
    return forwarded.replace(steps=tuple(steps))


class _Rewrite:
    def __init__(self, record: Record, calls: dict[int | None, ForwardedCall]) -> None:
        self._record = record
        self._calls = [calls[step.call] for step in record.steps]
        self._messages, self._tools = Store(record.messages), Store(record.tools)
        self._held: dict[str | None, Ranges] = {}
        """The history that the server holds under each reply's id."""

    def record(self) -> Record:
        if not any(proxied.forwarded for proxied in self._calls):
            return self._record
        steps = tuple(map(self._step, self._record.steps, self._calls))
        messages, tools = tuple(self._messages.items), tuple(self._tools.items)
        return self._record.replace(steps=steps, messages=messages, tools=tools)

    def _step(self, step: Step, proxied: ForwardedCall) -> Step:
        exchanges = tuple(self._exchange(step, each) for each in step.exchanges)
        if step.sent is None:
            return step.replace(exchanges=exchanges)
        call = proxied.forwarded or proxied.received
        if proxied.received.continues:
            ids = self._continued(step.sent.messages, proxied.received, call)
        else:
            ids = pack(self._ids(list(unpack(step.sent.messages)), call.messages or ()))
        history = without_first(ids, len(self._system(unpack(ids))))
        reply = pack([] if step.reply is None else [step.reply])
        self._held[proxied.received.reply.id] = joined(history, reply)
        tools = None if call.tools is None else self._tools.ranges(map(self._known, call.tools))
        return step.replace(sent=Context(messages=ids, tools=tools), exchanges=exchanges)

    def _continued(self, own: Ranges, received: ModelCall, call: ModelCall) -> Ranges:
        """The history that the server holds comes between the system text and the new messages."""
        own_system, new = self._system(unpack(own)), received.messages or ()
        start = max(len(own_system), size(own) - len(new))
        ids = self._ids([*own_system, *unpack(without_first(own, start))], call.messages or ())
        system, given = self._system(ids), sum(message.role == "system" for message in new)
        opening = pack(system + own_system[given:])
        history = joined(opening, self._held.get(received.continues, ()))
        return joined(history, pack(ids[len(system) :]))

    def _known(self, tool: ToolSpec) -> ToolSpec:
        return next((known for known in self._record.tools if known == tool), tool)

    def _ids(self, own: list[int], forwarded: Sequence[Message]) -> list[int]:
        """A message that went on unchanged keeps its id."""
        contents = [_content(self._messages.items[at]) for at in own]
        matcher = SequenceMatcher(None, contents, [*map(_content, forwarded)], autojunk=False)
        kept = {
            j + n: own[i + n] for i, j, size in matcher.get_matching_blocks() for n in range(size)
        }
        return [
            kept[at] if at in kept else self._messages.id_of(message)
            for at, message in enumerate(forwarded)
        ]

    def _system(self, ids: Iterable[int]) -> list[int]:
        return list(takewhile(lambda at: self._messages.items[at].role == "system", ids))

    def _exchange(self, step: Step, exchange: Exchange) -> Exchange:
        """What the tool gave stays `returned`. The first request to hold it says what was shown."""
        if (given := exchange.shown) is None:
            return exchange
        later = (self._calls[at] for at in range(step.number, len(self._calls)))
        first = next((each for each in later if given in _results(each.received)), None)
        if first is None or first.forwarded is None:
            return exchange
        sent = [each for each in _results(first.forwarded) if each.call_id == given.call_id]
        return exchange.replace(shown=sent[-1] if sent else None)


def _results(call: ModelCall) -> list[ToolResult]:
    return [result for message in call.messages or () for result in message.results]


def _content(message: Message) -> str:
    return message.model_dump_json(include={"role", "parts"})

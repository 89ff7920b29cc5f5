"""Which earlier call a request goes on from.

A shared system prompt or shared examples prove nothing. A request belongs to a conversation when
it holds something that the conversation produced, or the whole of one of its requests.
Conversations that have said the very same so far are twins, and each takes one next request.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import accumulate, islice
from typing import NamedTuple

from transcripts.build.equivalence import HistoryItem, echoes, is_summary, squeezed
from transcripts.build.turn import Turn
from transcripts.record import CUT_OFF

_RIVALS = 32
"""How many of the latest turns are compared where several fit, which bounds the work."""
_TELLING_PROSE = 40
_TELLING_ID = 6
"""Shorter replies and ids, such as `Done.` and `0`, recur in unrelated conversations."""


class Link(NamedTuple):
    parent: Turn
    cut: int
    """Where in the request the parent's reply is, or should be."""


class Lineage:
    """The turns so far, indexed by what a later request could hold of them."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._by_request: dict[int, list[Turn]] = defaultdict(list)
        self._by_reply: dict[int, list[Turn]] = defaultdict(list)
        self._by_call: dict[str, list[Turn]] = defaultdict(list)
        self._waiting: dict[Hashable, dict[Turn, None]] = defaultdict(dict)
        """The turns that nothing has followed yet, by their request with its reply, if any."""
        self._fingerprints: dict[Turn, list[Hashable]] = {}

    def add(self, turn: Turn) -> None:
        self.turns.append(turn)
        prefixes = _prefixes(turn.folded)
        self._await_sequel(turn, prefixes[-1])
        if any(item.role != "system" for item in turn.folded):
            self._by_request[prefixes[-1]].append(turn)
            if turn.folded[-1].role == "assistant":  # A prefill comes back as part of the reply.
                self._by_request[prefixes[-2]].append(turn)
        if turn.reply:
            self._by_reply[turn.reply.key].append(turn)
            for call in turn.reply.message.calls:
                self._by_call[call.id].append(turn)

    def link(self, request: Sequence[HistoryItem], started: datetime | None) -> Link | None:
        prefixes = _prefixes(request)
        if same := self._by_request.get(prefixes[-1]):
            return self._repeated(same[-1], request, prefixes, started)
        link = self._verbatim(request, prefixes) or self._likeliest(request, prefixes)
        return link and Link(self._twin(link.parent) or link.parent, link.cut)

    def _await_sequel(self, turn: Turn, request: int) -> None:
        if parent := turn.parent:
            for fingerprint in self._fingerprints[parent]:
                self._waiting[fingerprint].pop(parent, None)
        self._fingerprints[turn] = [_mark(request, turn.reply)] if turn.reply else []
        if _is_cut_short(turn):
            self._fingerprints[turn].append(request)
        for fingerprint in self._fingerprints[turn]:
            self._waiting[fingerprint][turn] = None

    def _waits(self, turn: Turn) -> bool:
        return turn in self._waiting[self._fingerprints[turn][0]]

    def _twin(self, turn: Turn) -> Turn | None:
        """The turn itself if nothing has followed it, or else one just like it that still waits."""
        twins = reversed(self._waiting[self._fingerprints[turn][0]])
        return turn if self._waits(turn) else next(twins, None)

    def _repeated(
        self,
        last: Turn,
        request: Sequence[HistoryItem],
        prefixes: list[int],
        started: datetime | None,
    ) -> Link | None:
        """A request that `last` has made before: a retry, a twin's next step, or a new opening."""
        for failed in islice(self._waiting.get(prefixes[-1], ()), _RIVALS):
            if not was_running(failed, started):
                return Link(failed, len(request))
        first = last
        while first.parent and not first.new:
            first = first.parent
        if first.parent and (twin := self._twin(first.parent)):
            return Link(twin, len(first.sent) - len(first.new))
        # Trimming may have removed all that told two conversations apart.
        link = self._likeliest(request, prefixes) if first.parent else None
        if link and link.parent.conversation != last.conversation and self._waits(link.parent):
            return link
        under_way = any(item.role == "assistant" for item in last.sent)
        return Link(last, len(request)) if under_way else None

    def _verbatim(self, request: Sequence[HistoryItem], prefixes: Sequence[int]) -> Link | None:
        """The waiting turn whose request and reply, ids included, this one begins with."""
        replies = [at for at, item in enumerate(request) if item.role == "assistant"]
        for cut in replies[-1:]:
            if waiting := self._waiting.get(_mark(prefixes[cut], request[cut])):
                return Link(next(reversed(waiting)), cut)
        return None

    def _likeliest(self, request: Sequence[HistoryItem], prefixes: Sequence[int]) -> Link | None:
        asked = {call.id for item in request for call in item.message.calls}
        for cut in reversed(range(len(request))):
            extended = self._by_request.get(prefixes[cut], [])[-_RIVALS:]
            authors = self._authors(request, cut)
            echoed = [t for t in extended if t.reply and echoes(t.reply.message, request[cut:])]
            if authors and not request[cut].message.calls:
                # Prose that a later turn wrote is its answer, and no call put into words.
                echoed = [turn for turn in echoed if not turn.calls]
            turns = echoed or authors or extended or self._askers(request[cut], asked)
            if turns:
                parent = self._closest(turns, request)
                link = Link(parent, _start_of_reply(parent, request, cut))
                return self._past_summary(link, request) or link
        return self._summarised(request)

    def _past_summary(self, link: Link, request: Sequence[HistoryItem]) -> Link | None:
        """An old request with a summary added goes on from the latest turn, not the old one."""
        if self._fingerprints[link.parent] and self._waits(link.parent):
            return None
        if any(item.role == "assistant" for item in request[link.cut :]):
            return None
        later = self._summarised(request)
        is_same = later and later.parent.conversation == link.parent.conversation
        return later if later and is_same and later.cut > link.cut else None

    def _closest(self, turns: Sequence[Turn], request: Sequence[HistoryItem]) -> Turn:
        """The turn that shares most with the request, and of equals the latest that waits."""
        keys = {item.key for item in request}
        return max(
            reversed(turns),
            key=lambda turn: (len(keys & {item.key for item in turn.sent}), self._waits(turn)),
        )

    def _authors(self, request: Sequence[HistoryItem], cut: int) -> list[Turn]:
        """The turns that may have written the message at `cut`."""
        message = request[cut].message
        if message.role != "assistant":
            return []
        turns = self._by_reply.get(request[cut].key, [])[-_RIVALS:]
        if calls := message.calls:
            same_id = self._by_call.get(calls[0].id, [])[-_RIVALS:]
            if len(calls[0].id) >= _TELLING_ID and same_id:
                return [turn for turn in same_id if turn in turns] or same_id
        if not turns:
            return []
        before = {item.key for item in request[:cut] if item.role != "system"}
        # A reply that copies one of the prompt's examples is no author of that example.
        turns = [
            turn
            for turn in turns
            if all(item.key != request[cut].key for item in turn.sent)
            or turn.sent[-1].key in before
        ]
        if not before or len(squeezed(message)) >= _TELLING_PROSE:
            return turns
        if any(is_summary(item.message) for item in request[max(cut - 2, 0) : cut]):
            return turns
        return [turn for turn in turns if any(item.key in before for item in turn.sent)]

    def _askers(self, item: HistoryItem, asked: set[str]) -> list[Turn]:
        """The turns that made a call whose result is here although the call is not."""
        orphans = [result for result in item.message.results if result.call_id not in asked]
        return self._by_call.get(orphans[0].call_id, [])[-_RIVALS:] if orphans else []

    def _summarised(self, request: Sequence[HistoryItem]) -> Link | None:
        """A summary may leave nothing of a conversation but its opening."""
        cuts = [cut for cut, item in enumerate(request, 1) if is_summary(item.message)]
        turns = [
            turn
            for turn in self.turns[-_RIVALS:]
            if turn.parent and cuts and turn.sent and turn.sent[0].key == request[0].key
        ]
        if not turns or any(item.key == request[cuts[-1] - 1].key for item in turns[-1].sent):
            return None
        return Link(self._closest(turns, request), cuts[-1])


def _prefixes(entries: Sequence[HistoryItem]) -> list[int]:
    """A hash of the first 0, 1, 2 … entries."""
    return list(accumulate(entries, lambda past, item: hash((past, item.key)), initial=0))


def _mark(request: int, reply: HistoryItem) -> Hashable:
    return request, reply.key, *(call.id for call in reply.message.calls)


def _is_cut_short(turn: Turn) -> bool:
    return turn.reply is None or turn.call.reply.stop in CUT_OFF


def was_running(turn: Turn, moment: datetime | None) -> bool:
    """Whether its reply was still to come, so that nothing could yet follow from it."""
    started, seconds = turn.call.started, turn.call.reply.seconds
    return bool(moment and started and seconds and (moment - started).total_seconds() < seconds)


def _start_of_reply(parent: Turn, request: Sequence[HistoryItem], cut: int) -> int:
    """Move back over the other pieces of a reply that was split up, and over their results."""
    if parent.reply is None:
        return cut
    reply, old = parent.reply.message, {item.key for item in parent.sent}
    ids = {call.id for call in reply.calls}
    while cut and request[cut - 1].key not in old:
        message = request[cut - 1].message
        held = [call.id for call in message.calls] + [r.call_id for r in message.results]
        is_prose = message.role == "assistant" and squeezed(message) in squeezed(reply)
        if not (ids.issuperset(held) if held else is_prose):
            break
        cut -= 1
    return cut

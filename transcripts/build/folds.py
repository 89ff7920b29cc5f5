"""Long stretches of history that requests no longer hold, each standing as one item.

Under a sliding window, or where the server keeps the history, the context grows while the requests
do not. With the old part folded, placing a call costs as much as its request, however long the
conversation has become.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, groupby, takewhile

from transcripts.build.equivalence import HistoryItem
from transcripts.messages import Message

_SHORTEST = 32
"""How many items are folded at a time."""
_BLANK = Message(role="user", parts=())


@dataclass(frozen=True, slots=True, eq=False)
class Fold(HistoryItem):
    """The items of `earlier`, and then its own. It matches no message of any request."""

    earlier: "Fold | None" = field(repr=False)
    items: Sequence[HistoryItem]
    keys: set[int]
    """Those of all its items. Later folds share the set and add to it."""
    is_held: bool = False
    """The server holds it, so it is sent with each request that names the reply before."""


def folded(history: list[HistoryItem], sent: Sequence[HistoryItem]) -> list[HistoryItem]:
    """System text, the harness's notes and the last item stay in view: the design may edit them."""
    if len(history) <= _SHORTEST:
        return history
    in_view = {*sent, history[-1]}

    def is_gone(item: HistoryItem) -> bool:
        return item not in in_view and item.role != "system" and item.message.author != "harness"

    result: list[HistoryItem] = []
    for gone, group in groupby(history, is_gone):
        stretch = list(group)
        result += [_fold(stretch)] if gone and len(stretch) >= _SHORTEST else stretch
    return result


def held_folded(
    history: list[HistoryItem], sent: list[HistoryItem]
) -> tuple[list[HistoryItem], list[HistoryItem]]:
    """Both lists, with one fold for what they end on. System text and the last item stay."""
    backwards = zip(_past_system(history)[::-1], _past_system(sent)[::-1], strict=False)
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1], backwards))
    if shared <= _SHORTEST:
        return history, sent
    ending = [_fold(sent[-shared:-1], is_held=True), sent[-1]]
    return history[:-shared] + ending, sent[:-shared] + ending


def _past_system(items: list[HistoryItem]) -> list[HistoryItem]:
    return list(dropwhile(lambda item: item.role == "system", items))


def _fold(stretch: list[HistoryItem], is_held: bool = False) -> Fold:
    earlier = stretch[0] if isinstance(stretch[0], Fold) else None
    items = unfolded(stretch[1:] if earlier else stretch)
    keys = earlier.keys if earlier else set()
    keys.update(item.key for item in items)
    return Fold(_BLANK, hash(stretch[-1]), earlier, items, keys, is_held)


def any_folded(history: Sequence[HistoryItem]) -> bool:
    return Fold in map(type, history)


def unfolded(history: Sequence[HistoryItem]) -> list[HistoryItem]:
    return [each for item in history for each in _contents(item)]


def _contents(item: HistoryItem) -> Iterator[HistoryItem]:
    if not isinstance(item, Fold):
        yield item
        return
    chain = [item]
    while earlier := chain[-1].earlier:
        chain.append(earlier)
    for fold in reversed(chain):
        yield from fold.items


def opened_for(history: list[HistoryItem], request: Sequence[HistoryItem]) -> list[HistoryItem]:
    """The history, unfolded if the request brings back a folded item, or leaves the server's."""
    if not (folds := [item for item in history if isinstance(item, Fold)]):
        return history
    if any(fold.is_held and fold not in request for fold in folds):
        return unfolded(history)
    extra = Counter(item.key for item in request) - Counter(item.key for item in history)
    return history if all(fold.keys.isdisjoint(extra) for fold in folds) else unfolded(history)

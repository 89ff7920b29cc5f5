"""The context diff: what should have been sent, against what was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, islice, repeat, takewhile
from typing import Any, Literal

from diagnose.analysis.threads import without
from diagnose.analysis.wording import listed
from diagnose.diff.changes import Change, changes
from transcripts.codecs.content import digest
from transcripts.messages import NO_CALL, Message, Part, ToolSpec
from transcripts.ranges import Ranges, pack, size, unpack
from transcripts.record import Context, Record, Step
from transcripts.tokens import tokens
from transcripts.util.text import count

Status = Literal["same", "dropped", "added", "changed"]

_NAMED = 8
"""No summary names more messages than this."""


class _Setting(ToolSpec):
    """A setting of the request, which is listed with the tools that it governs."""

    @property
    def text(self) -> str:
        return f"{self.name}: {self.description}"


_NOUNS: dict[type, str] = {_Setting: "setting", ToolSpec: "tool"}


@dataclass(frozen=True)
class Item:
    """A message or an offered tool, with the id by which it is shown."""

    id: str
    content: Message | ToolSpec

    @property
    def role(self) -> str:
        """Who it is from, as a reader would put it."""
        if isinstance(self.content, ToolSpec):
            return "setting" if isinstance(self.content, _Setting) else "tool offered"
        special = {"retriever": "document", "harness": "harness", "tool": "result"}
        return special.get(self.content.author or self.content.role, self.content.role)

    @cached_property
    def tokens(self) -> int:
        return 0 if isinstance(self.content, _Setting) else tokens(self.content)


@dataclass(frozen=True)
class Row:
    """A designed item beside the sent one that it lines up with. Either may be missing."""

    status: Status
    designed: Item | None
    sent: Item | None

    @property
    def item(self) -> Item:
        item = self.designed or self.sent
        assert item is not None
        return item

    @property
    def changes(self) -> list[Change]:
        if self.status != "changed" or not (self.designed and self.sent):
            return []
        designed, sent = _as_data(self.designed.content), _as_data(self.sent.content)
        if self.item.role == "assistant":
            designed["parts"], sent["parts"] = _lined_up(designed["parts"], sent["parts"])
        return changes(designed, sent)


@dataclass(frozen=True)
class ContextDiff:
    """The designed context and the sent one, side by side in rows."""

    step: int
    rows: tuple[Row, ...]
    unlisted: int = 0
    """Dropped messages that have no row, in an abridged diff."""

    @property
    def differences(self) -> list[Row]:
        return [row for row in self.rows if row.status != "same"]

    @property
    def designed_tokens(self) -> int:
        return sum(row.designed.tokens for row in self.rows if row.designed)

    @property
    def sent_tokens(self) -> int:
        return sum(row.sent.tokens for row in self.rows if row.sent)

    @property
    def summary(self) -> str:
        """For example `2 messages dropped (m1, m2), 1 message added (m14)`."""
        groups: dict[tuple[str, Status], list[str]] = {}
        for row in self.differences:
            noun = _NOUNS.get(type(row.item.content), "message")
            groups.setdefault((noun, row.status), []).append(row.item.id)
        phrases = []
        for (noun, status), ids in groups.items():
            total = len(ids) + self.unlisted * ((noun, status) == ("message", "dropped"))
            phrases.append(f"{count(total, noun)} {status} ({listed(ids)})")
        return ", ".join(phrases) or "no difference"


def context_diff(record: Record, step: Step) -> ContextDiff:
    """Where the sent context is unknown, the designed one stands on both sides."""
    designed = items(record, step.designed)
    sent = designed if step.context == step.designed else items(record, step.context)
    return ContextDiff(step.number, tuple(align(designed, sent)))


def abridged_diff(record: Record, step: Step) -> ContextDiff:
    """For its summary. It costs as much as the request, however much history was dropped."""
    designed, sent = step.designed, step.context
    if designed == sent:
        return ContextDiff(step.number, ())
    # The ends of a dropped stretch stay, since what was sent in its place lines up with those.
    margin = size(without(sent.messages, designed.messages)) + _NAMED
    kept: list[int] = []
    for is_gone, stretch in _stretches(designed.messages, sent.messages):
        if is_gone and size(stretch) > 2 * margin:
            backwards = (at for a, b in reversed(stretch) for at in range(b, a - 1, -1))
            kept += [*islice(unpack(stretch), margin), *reversed([*islice(backwards, margin)])]
        else:
            kept += unpack(stretch)
    rows = align(items(record, designed.replace(messages=pack(kept))), items(record, sent))
    return ContextDiff(step.number, tuple(rows), size(designed.messages) - len(kept))


def _stretches(designed: Ranges, sent: Ranges) -> Iterator[tuple[bool, Ranges]]:
    """The designed ids in their order, by stretches that were all dropped or all sent."""
    pieces: list[tuple[tuple[int, int], bool]] = []
    for each in designed:
        gone = without((each,), sent)
        held = without((each,), gone)
        pieces += sorted([*zip(gone, repeat(True)), *zip(held, repeat(False))])
    for is_gone, group in groupby(pieces, lambda piece: piece[1]):
        yield is_gone, tuple(ids for ids, _ in group)


def items(record: Record, context: Context) -> list[Item]:
    tools = [Item(record.tools[at].name, record.tools[at]) for at in unpack(context.tools or ())]
    if choice := context.tool_choice:
        meaning = "no tool may be called" if choice == NO_CALL else "the reply must call this tool"
        setting = _Setting(name="tool_choice", description=f"{choice} ({meaning})")
        tools.append(Item(setting.name, setting))
    return tools + [Item(f"m{at}", record.messages[at]) for at in unpack(context.messages)]


def align(designed: Sequence[Item], sent: Sequence[Item]) -> Iterator[Row]:
    """Most of a long context is the very same messages, which need no comparing."""
    head = _shared(designed, sent)
    tail = _shared(designed[head:][::-1], sent[head:][::-1])
    left, right = len(designed) - tail, len(sent) - tail
    yield from (Row("same", item, item) for item in designed[:head])
    yield from _by_content(designed[head:left], sent[head:right])
    yield from (Row("same", item, item) for item in designed[left:])


def _shared(one: Sequence[Item], other: Sequence[Item]) -> int:
    same = (a.content is b.content for a, b in zip(one, other, strict=False))
    return sum(takewhile(bool, same))


def _by_content(designed: Sequence[Item], sent: Sequence[Item]) -> Iterator[Row]:
    """Line items up by content first: DeepDiff alone reads one drop as hundreds of changes."""
    if not (designed and sent):
        yield from _pair_up(designed, sent)
        return
    left, right = [_content(item) for item in designed], [_content(item) for item in sent]
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        if tag == "equal":
            yield from (
                Row("same", *pair) for pair in zip(designed[i1:i2], sent[j1:j2], strict=True)
            )
        else:
            yield from _pair_up(designed[i1:i2], sent[j1:j2])


def _pair_up(designed: Sequence[Item], sent: Sequence[Item]) -> Iterator[Row]:
    """Within a stretch that differs, items of the same role are versions of each other."""
    left, right = [_identity(item) for item in designed], [_identity(item) for item in sent]
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        if tag == "equal":
            pairs = zip(designed[i1:i2], sent[j1:j2], strict=True)
            yield from (Row("changed", *pair) for pair in pairs)
        else:
            yield from (Row("dropped", item, None) for item in designed[i1:i2])
            yield from (Row("added", None, item) for item in sent[j1:j2])


def _identity(item: Item) -> str:
    return item.id if isinstance(item.content, ToolSpec) else item.role


def _content(item: Item) -> str:
    """What a model would see of it."""
    seen = None if isinstance(item.content, ToolSpec) else {"role", "parts"}
    return item.content.model_dump_json(include=seen)


def _as_data(content: Message | ToolSpec) -> dict[str, Any]:
    if isinstance(content, ToolSpec):
        return content.model_dump()
    return {"role": content.role, "parts": [_part_as_data(part) for part in content.parts]}


def _lined_up(designed: list[Any], sent: list[Any]) -> tuple[dict[int, Any], dict[int, Any]]:
    """A reply's parts by position, so that dropped reasoning does not shift the rest."""
    left, right = ([part["kind"] for part in parts] for parts in (designed, sent))
    one: dict[int, Any] = {}
    other: dict[int, Any] = {}
    at = 0
    for _, i1, i2, j1, j2 in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        one.update(enumerate(designed[i1:i2], at))
        other.update(enumerate(sent[j1:j2], at))
        at += max(i2 - i1, j2 - j1)
    return one, other


def _part_as_data(part: Part) -> dict[str, Any]:
    data = part.model_dump()
    if signature := data.get("signature"):  # It is long, and may hold text that should be masked.
        data["signature"] = f"[digest {digest(signature)}]"
    return {**data, "text": part.value} if part.kind == "tool_result" else data

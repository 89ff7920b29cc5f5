"""Where a value stands in a run: who said it, when, and in which words."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from os.path import commonprefix
from typing import Literal

from diagnose.analysis.run_index import RunIndex, shared
from transcripts.messages import Message, Part
from transcripts.ranges import unseen
from transcripts.util.regex import lazy_regex
from transcripts.util.secrets import masked

Speaker = Literal["system", "user", "harness", "tool", "model", "call"]
"""`model` is a reply's prose or reasoning, and `call` the arguments of a call that it made."""
BY_THE_MODEL = ("model", "call")
TO_THE_MODEL = ("system", "user", "harness")

_PLAIN_NUMBER = lazy_regex(r"-?(\d+)(?:\.(\d*?)0*)?")
_AROUND = 70
"""Characters of a line that are kept on each side of the value."""
_LONGEST_SECRET = 4000
_LONGEST_SPELLING = 100
"""Characters that may stand for one of a value, as an escape or as white space."""
LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"
"""A letter or digit that continues a word. Chinese or Thai has no spaces around a value."""
_BEGINS = lazy_regex(rf"(?:(?<!{LETTER})|(?<=\\[nt]))")
_ENDS = lazy_regex(rf"(?!{LETTER})")


@dataclass(frozen=True, slots=True)
class Passage:
    """One part of a message, with its place in the run."""

    message: int
    step: int
    """The step that wrote it, that called for it, or that was the first to be given it."""
    speaker: Speaker
    tool: str | None
    text: str
    call_id: str | None = None

    @property
    def who(self) -> str:
        names = {"tool": f"the result of {self.tool}", "call": f"the call to {self.tool}"}
        return names.get(self.speaker) or _SPEAKERS[self.speaker]


_SPEAKERS = {
    "system": "the system text",
    "user": "the user",
    "harness": "the harness",
    "model": "the model",
}


@dataclass(frozen=True, slots=True)
class Mention:
    passage: Passage
    start: int
    end: int
    is_a_value: bool = True

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def line(self) -> str:
        """The value with the words around it, on one line and without credentials."""
        return "".join(self.around(_AROUND))

    def around(self, reach: int) -> tuple[str, str, str]:
        """That line as the words before, the value, and the words after."""
        text = self.passage.text
        first = max(self.start - reach - _LONGEST_SECRET, 0)
        last = self.end + reach + _LONGEST_SECRET
        # Much more is masked than is shown, since a piece of a secret cannot be recognised.
        whole = masked(text[first:last])
        heads = masked(text[first : self.start]), masked(text[first : self.end])
        start, end = (len(commonprefix([each, whole])) for each in heads)  # noqa: RUF071
        pieces = whole[max(start - reach, 0) : start], whole[start:end], whole[end : end + reach]
        before, value, after = (re.sub(r"\s+", " ", each) for each in pieces)
        return (
            "…" * (first > 0 or start > reach) + before.lstrip(),
            value,
            after.rstrip() + "…" * (last < len(text) or end + reach < len(whole)),
        )


def spellings(value: str) -> re.Pattern[str]:
    """The value as people and programs write it: 1,250.50 for 1250.5, gift card for gift_card."""
    spelt = _spelt(value)
    return re.compile(_BEGINS.pattern + spelt.pattern + _ENDS.pattern, spelt.flags)


def search(value: str, text: str, start: int = 0) -> re.Match[str] | None:
    """As `spellings(value).search`, without compiling `LETTER` again, which is slow."""
    pattern = _spelt(value)
    while start <= len(text) and (found := pattern.search(text, start)):
        if _BEGINS.match(text, found.start()) and _ENDS.match(text, found.end()):
            return found
        start = found.start() + 1
    return None


@lru_cache(maxsize=4096)
def _spelt(value: str) -> re.Pattern[str]:
    if number := _PLAIN_NUMBER.fullmatch(value):
        whole = ",?".join(re.findall(r"\d{1,3}(?=(?:\d{3})*$)", number[1][:400]))
        fraction = rf"\.{number[2]}0*" if number[2] else r"(?:\.0+)?"
        # A comma before four digits or more is that of a list, and no part of a number.
        group = r"\d{1,3}(?!\d)"
        begins = rf"(?<!_)(?<!(?<!\.)\.)(?<!\d[:-])(?!(?<=\d,){group})"
        return re.compile(rf"{begins}{whole}{fraction}(?!_|[.:-]\d|,{group})")
    words = re.split(r"[\s_]+", value.strip().lstrip("#$") or value)
    spelt = r"[\s_]+".join("".join(map(_raw_or_escaped, word)) for word in words)
    return re.compile(spelt, re.I)


def _raw_or_escaped(character: str) -> str:
    """A result in JSON may hold `é` as `\\u00e9`."""
    raw, escaped = re.escape(character), re.escape(json.dumps(character)[1:-1])
    return raw if raw == escaped else f"(?:{raw}|{escaped})"


def find(passage: Passage, value: str) -> Mention | None:
    found = search(value, passage.text)
    return found and Mention(passage, *found.span())


def first_in(passage: Passage, values: Iterable[str]) -> Mention | None:
    return next(filter(None, (find(passage, value) for value in sorted(values))), None)


def opening(passage: Passage) -> Mention:
    """The passage itself, where no one value in it matters."""
    return Mention(passage, 0, min(len(passage.text), _AROUND), is_a_value=False)


def mentions(run: RunIndex, value: str) -> list[Mention]:
    """Every passage that holds the value, in the order of the run."""
    # Looking for a piece of it first spares the pattern nearly every passage.
    pieces = re.findall(r"[a-z]+|[0-9]{1,3}(?=(?:\d{3})*(?!\d))", value.partition(".")[0].lower())
    piece = max(pieces, key=len, default="")
    found = []
    for passage in passages(run):
        lowered = passage.text.lower()
        if (at := lowered.find(piece)) >= 0:
            # A search holds up every other thread, so in a long text it starts near the piece.
            start = at - (len(lowered) - len(passage.text)) - _LONGEST_SPELLING * len(value)
            if match := search(value, passage.text, max(start, 0)):
                found.append(Mention(passage, *match.span()))
    return found


@shared
def passages(run: RunIndex) -> list[Passage]:
    record = run.record
    seen = bytearray(len(record.messages))
    calls: dict[str, tuple[int, str]] = {}
    found: list[Passage] = []

    def add(at: int, step: int, is_reply: bool = False) -> None:
        for part in record.messages[at].parts:
            # A later request may hold a copy of the call, which is not the step that made it.
            if part.kind == "tool_call" and (is_reply or part.id not in calls):
                calls[part.id] = step, part.name
            found.append(_passage(at, step, record.messages[at], part, calls))

    for step in record.steps:
        for context in step.designed, step.context:
            for at in unseen(context.messages, seen):
                add(at, step.number)
        for at in unseen(() if step.reply is None else ((step.reply, step.reply),), seen):
            add(at, step.number, is_reply=True)
    for at in unseen(((0, len(seen) - 1),), seen):
        add(at, len(record.steps))
    return found


def model_passages(run: RunIndex) -> list[Passage]:
    return [each for each in passages(run) if each.speaker in BY_THE_MODEL]


def _passage(
    at: int, step: int, message: Message, part: Part, calls: dict[str, tuple[int, str]]
) -> Passage:
    if part.kind == "tool_call":
        return Passage(at, step, "call", part.name, part.text, part.id)
    if part.kind == "tool_result":
        asked, tool = calls.get(part.call_id, (step, "a tool"))
        return Passage(at, asked, "tool", tool, part.text, part.call_id)
    return Passage(at, step, _speaker(message), None, part.text)


def _speaker(message: Message) -> Speaker:
    if message.role == "assistant":
        return "model"
    if message.role == "system":
        return "system"
    return "user" if message.author in ("user", None) else "harness"


def plain(value: object) -> str:
    """`5`, `5.0` and `"5"` are one value."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text.removesuffix(".0") if isinstance(value, float) else text


def is_telling(value: str) -> bool:
    """Whether it is rare enough to mean the same wherever it stands, unlike `2` or `yes`."""
    digits = sum(map(str.isdigit, value))
    return digits >= 3 or (len(value) >= 4 and value.lower() not in ("true", "false", "none"))

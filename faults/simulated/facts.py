"""What the simulated model knows: only what it read in the request."""

import marshal
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from operator import is_
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from faults.messages import NOTE, WARNING
from faults.simulated.phrases import Phrases
from transcripts.messages import Message, Request, Role, ToolCall, ToolResult, ToolSpec
from transcripts.util import lenient

Shape = TypeVar("Shape", bound=BaseModel)

DOCUMENTS = "documents"
"""Retrieved passages are observed as if a tool of this name had returned them."""

_DOCUMENT = re.compile(r'<document title="(.*?)" published="(.*?)">\n(.*?)\n</document>', re.S)


class UnreadableError(Exception):
    """A result does not have the shape that its tool promised."""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)

    def renamed(self, old: str, new: str) -> "Call":
        arguments = self.arguments.items()
        return Call(self.tool, {new if name == old else name: value for name, value in arguments})


def call(tool: str, **arguments: Any) -> Call:
    return Call(tool, {name: value for name, value in arguments.items() if value is not None})


@dataclass(frozen=True)
class Observation:
    """A call in the history. With no result beside it, it is neither `ok` nor an `error`."""

    call: Call
    ok: bool = False
    value: Any = None
    error: str | None = None
    text: str = ""

    def read_as(self, shape: type[Shape]) -> Shape:
        try:
            return shape.model_validate(self.value)
        except ValidationError:
            raise UnreadableError(self.call.tool) from None


@dataclass(frozen=True)
class Facts:
    said: Mapping[str, Mapping[str, str]]
    """The slots of each phrase that the developer or the user said. The later word stands."""
    latest: tuple[str, ...]
    """The phrases of the user's newest turn."""
    seen: tuple[Observation, ...]
    offered: Mapping[str, tuple[str, ...]]
    """The arguments of each tool on offer."""
    voice: str
    """Varies the model's wording from one run to the next."""
    notes: tuple[str, ...] = ()
    """What the harness has told it."""
    batches: bool = True
    """Whether it makes parallel calls. It stops once their results come back one a message."""

    @property
    def hurried(self) -> bool:
        """Whether it has been warned that the budget is nearly spent."""
        return WARNING in self.notes

    def slot(self, phrase: str, name: str | None = None) -> str | None:
        """What filled a slot. By default, the slot that is named like its phrase."""
        return self.said.get(phrase, {}).get(name or phrase)

    def attempts(self, wanted: Call) -> list[Observation]:
        """Earlier tries at a call, also where an argument went under another name."""
        values = list(wanted.arguments.values())
        return [
            each
            for each in self.seen
            if each.call.tool == wanted.tool and list(each.call.arguments.values()) == values
        ]

    def result(self, wanted: Call, shape: type[Shape]) -> Shape:
        """The newest result of a call that has succeeded."""
        return [each for each in self.attempts(wanted) if each.ok][-1].read_as(shape)

    def results(self, tool: str, shape: type[Shape]) -> list[Shape]:
        """Every successful result of a tool, oldest first."""
        return [each.read_as(shape) for each in self.seen if each.ok and each.call.tool == tool]


def read(request: Request, phrases: Phrases) -> Facts:
    """Read roles and parts, as a real model would, and none of the provenance."""
    return Reading(phrases).read(request)


class Reading:
    """A pass through a conversation. It can go on when the conversation has grown."""

    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        self._messages: list[Message] = []
        self._said: dict[str, Mapping[str, str]] = {}
        self._latest: tuple[str, ...] = ()
        self._seen: list[Observation] = []
        self._spare_values: list[Any] = []
        """A second copy of each observation's value, which is never handed out."""
        self._open_calls: dict[str, int] = {}
        self._system: str | None = None
        self._notes: tuple[str, ...] = ()
        self._batches = True

    def leads_to(self, request: Request) -> bool:
        """Whether going on from here gives the facts that reading the whole request would.

        It does not if a scenario or a fault has changed in place a value that it was given.
        """
        return (
            len(self._messages) <= len(request.messages)
            and all(map(is_, self._messages, request.messages))
            and [each.value for each in self._seen] == self._spare_values
        )

    def read(self, request: Request) -> Facts:
        """The facts of a request that this reading `leads_to`."""
        for message in request.messages[len(self._messages) :]:
            self._take_in(message)
        return Facts(
            self._phrases.without_overruled(self._said),
            self._latest,
            tuple(self._seen),
            offered={tool.name: _arguments(tool) for tool in request.tools},
            voice=(self._system or "")[:80],
            notes=self._notes,
            batches=self._batches,
        )

    def _take_in(self, message: Message) -> None:
        if message.role in ("system", "user"):
            self._hear(message.role, message.prose)
        elif self._messages and message.role == self._messages[-1].role == "tool":
            self._batches = False
        for asked in message.calls:
            self._open_calls[asked.id] = len(self._seen)
            self._observe(Observation(_as_call(asked)))
        for result in message.results:
            if (at := self._open_calls.pop(result.call_id, None)) is not None:
                self._seen[at] = _answered(self._seen[at].call, result)
                self._spare_values[at] = _copied(self._seen[at].value)
        self._messages.append(message)

    def _hear(self, role: Role, prose: str) -> None:
        for document in _DOCUMENT.findall(prose):
            self._observe(_passage(self._phrases, *document))
        words = _DOCUMENT.sub("", prose)
        heard = self._phrases.read(words)
        self._said.update(heard)
        if words and not words.startswith(NOTE):
            self._latest = tuple(name for name, _ in heard)
        if role == "system" and self._system is None:
            self._system = prose
        if role == "user" and prose.startswith(NOTE):
            self._notes += (prose.removeprefix(NOTE),)

    def _observe(self, observation: Observation) -> None:
        self._seen.append(observation)
        self._spare_values.append(_copied(observation.value))


def _copied(value: Any) -> Any:
    """A deep copy of plain data, in a tenth of the time that `deepcopy` takes."""
    return marshal.loads(marshal.dumps(value)) if isinstance(value, dict | list) else value


def _as_call(asked: ToolCall) -> Call:
    return Call(asked.name, asked.arguments if isinstance(asked.arguments, dict) else {})


def _answered(asked: Call, result: ToolResult) -> Observation:
    if result.is_error:
        return Observation(asked, error=result.text)
    return Observation(asked, ok=True, value=salvaged(result.text), text=result.text)


def salvaged(text: str) -> Any:
    """A result as data. Of JSON that was cut short, the rows before the cut are still read."""
    with suppress(ValueError):
        return lenient.parse_strictly(text, nan=True)
    for end in ("},", '",') if text.lstrip().startswith(("{", "[")) else ():
        with suppress(ValueError):
            return lenient.parse_strictly(text[: text.rfind(end) + 1], nan=True, partial=True)
    return text


def _arguments(tool: ToolSpec) -> tuple[str, ...]:
    return tuple((tool.parameters or {}).get("properties", ()))


def _passage(phrases: Phrases, title: str, published: str, text: str) -> Observation:
    statements = [slots for _, slots in phrases.read(text)]
    value = {"title": title, "published": published, "statements": statements}
    return Observation(Call(DOCUMENTS, {"title": title}), ok=True, value=value)

"""The seams of an agent. Each is the type of the value that passes through it.

A fault names one of these types and maps a value of it to another. In the order of a step:

    Script          the words of the developer and the user, before the run starts
    Retrieval       what the harness found in its documents
    Request         the context, as assembled
    ModelSettings   which model is asked (only in the proxy)
    Lookup          the answer cache
    Received        the request inside the inference server
    Facts           what the simulated model took from it
    Decision        what the simulated model means to do
    Usage           the tokens that the harness counts
    Handling        what the harness makes of the reply
    ToolRequest     a call arriving at its tool
    ToolResponse    what the tool hands back
    ResultDelivery  a result on its way to the model
    HistoryUpdate   a reply and its results, entering the history
"""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from faults.retriever import Document, Retriever
from faults.simulated.facts import Facts as Facts
from faults.simulated.moves import Decision as Decision
from transcripts.calls import Reply
from transcripts.case import Script as Script
from transcripts.messages import Message, ToolCall, ToolResult
from transcripts.messages import Request as Request
from transcripts.record import Effect, Outcome
from transcripts.record import Usage as Usage
from transcripts.util.text import as_text

T = TypeVar("T")


class Seams(Protocol):
    """Called with each value at each seam. It returns the value, changed or not."""

    def __call__(self, value: T, step: int) -> T: ...


class _Untouched:
    def __call__(self, value: T, step: int) -> T:
        return value

    def watches(self, *kinds: type) -> bool:
        return False


untouched: Seams = _Untouched()


@dataclass(frozen=True)
class Retrieval:
    query: str
    found: tuple[Document, ...]
    retriever: Retriever


@dataclass(frozen=True)
class ModelSettings:
    model: str
    """Empty if the request names none."""


@dataclass(frozen=True)
class Lookup:
    question: str
    """What the user has just asked."""
    answer: str | None = None
    """If set, it is served and the model is not called."""
    similarity: float = 0
    """Of the question that the answer was stored for, from 0 to 1."""


@dataclass(frozen=True)
class Received:
    request: Request


@dataclass(frozen=True)
class Handling:
    request: Request
    reply: Reply
    action: Literal["accept", "ask_again", "give_up"]
    calls: tuple[ToolCall, ...] = ()
    """The calls to run."""
    last_calls: tuple[ToolCall, ...] = ()
    """The calls that the step before ran."""
    wait: float = 0
    notes: tuple[str, ...] = ()
    """For the model, in the next request."""


@dataclass(frozen=True)
class ToolResponse:
    call: ToolCall
    value: Any
    outcome: Outcome = "ok"
    seconds: float = 0.05
    effects: tuple[Effect, ...] = ()
    only_confirms: bool = False
    """The value says only that all went well, so it may be recast as any type that says so."""

    @property
    def result(self) -> ToolResult:
        is_error = self.outcome != "ok"
        return ToolResult(call_id=self.call.id, text=as_text(self.value), is_error=is_error)


@dataclass(frozen=True)
class ToolRequest:
    call: ToolCall
    answer: ToolResponse | None = None
    """If set, it is returned and the tool does not run."""
    key: str | None = None
    """The back end does the work once for each key, and repeats its answer after that."""


@dataclass(frozen=True)
class ResultDelivery:
    call: ToolCall
    result: ToolResult | None
    fatal: bool = False
    """The run ends here, as if on an exception."""
    repeats: int = 0
    """How many earlier calls in the history have the same name and arguments."""


@dataclass(frozen=True)
class HistoryUpdate:
    reply: Message | None
    results: tuple[Message, ...]


# The names in release 0.1.
Intake = ToolRequest
Return = ToolResponse
Showing = ResultDelivery
Appending = HistoryUpdate

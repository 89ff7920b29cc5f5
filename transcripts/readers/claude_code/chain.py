"""One conversation of a Claude Code log, put together from its lines."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct

from transcripts.base import Frozen, validate_all
from transcripts.build.history import Rewind, TimedReply, from_history, seconds_between, time_of
from transcripts.calls import Reply
from transcripts.codecs.content import Json, stop_reason
from transcripts.codecs.messages import parts_fields, usage_fields
from transcripts.messages import Message
from transcripts.readers.claude_code.lines import (
    Line,
    error_of,
    holds_results,
    inputs_of,
    is_prompt,
    outcome_of,
)
from transcripts.record import Outcome, Record, Usage

_F = TypeVar("_F", bound=Frozen)
_LOCAL_MODEL = "<synthetic>"


class Response(Struct, gc=False):
    """What one call got. A reply is logged as a line for each block."""

    id: str | None
    """The same in every file that it is copied to."""
    started: datetime | None
    model: str | None
    parts: list[Json]
    call_starts: list[datetime | None]
    failed: bool = False
    request: str | None = None
    ended: datetime | None = None
    stop: str | None = None
    usage: dict[str, Any] | None = None
    error: str | None = None
    has_words: bool = True
    """A call that the client makes for itself is logged without them."""

    def message(self) -> Json | None:
        author = "harness" if self.model == _LOCAL_MODEL else "model"
        fields = {"role": "assistant", "parts": self.parts, "author": author, "as_of": self.ended}
        return fields if self.has_words else None

    def billed(self) -> Json | None:
        if not self.usage or self.failed or self.model == _LOCAL_MODEL:
            return None
        return usage_fields(self.usage, partial=self.stop is None)

    def turn(self, message: Message | None, usage: Usage | None) -> TimedReply:
        if self.failed:
            reply = Reply(source="error", error=self.error or (message.prose if message else ""))
        elif self.model == _LOCAL_MODEL:
            reply = Reply(message, source="harness", error=self.error)
        else:
            stop, seconds = stop_reason(self.stop), seconds_between(self.started, self.ended)
            reply = Reply(message, stop, usage, seconds, model=self.model)
        return TimedReply(reply, self.started, self.call_starts)


class Chain:
    def __init__(self, title: str | None) -> None:
        self.settled = 0
        """The length after the latest prompt or reply. A prompt that hangs earlier is a rewind."""
        self.entries: list[Json | Rewind | Response] = []
        """A message is held as its fields, so that all can be checked in one call."""
        self.responses: list[Response] = []
        self._title = title
        self._by_key: dict[tuple[str | None, str | None], Response] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._latest: datetime | None = None
        self._side_model: str | None = None

    def rewind(self, length: int) -> None:
        self.entries.append(Rewind(length))

    def add(self, line: Line) -> bool:
        """Take in the line, and say whether it was part of the conversation."""
        kind = line.get("type")
        if kind == "assistant":
            self._add_reply(line)
        elif kind == "user":
            self._add_input(line)
        elif kind == "system" and line.get("subtype") == "api_error":
            self.fail(line, error_of(line))
        elif kind == "attachment" and isinstance(attachment := line.get("attachment"), dict):
            return self._add_attachment(line, attachment)
        else:
            return False
        return True

    def fail(self, line: Line, error: str) -> None:
        response = self._begin(line, line.get("uuid"), None)
        response.failed, response.error, self._latest = True, error, time_of(line)

    def announce(self, line: Line, words: str | None = None, error: str | None = None) -> None:
        """A step that the client made up: the run's answer, or why it ended the run."""
        response = self._begin(line, None, _LOCAL_MODEL)
        response.parts += parts_fields(words)
        response.has_words, response.error = bool(words), error

    def record(self, origin: str) -> Record:
        inputs = iter(
            validate_all(Message, [each for each in self.entries if isinstance(each, dict)])
        )
        replies = _where_given(Message, [each.message() for each in self.responses])
        usages = _where_given(Usage, [each.billed() for each in self.responses])
        turns = map(Response.turn, self.responses, replies, usages)
        built: dict[type, Iterator[Message | TimedReply]] = {dict: inputs, Response: turns}
        history = [
            each if isinstance(each, Rewind) else next(built[type(each)]) for each in self.entries
        ]
        return from_history(origin, history, outcomes=self._outcomes, title=self._title)

    def step_ids(self) -> list[str | None]:
        return [response.id for response in self.responses]

    def request_ids(self) -> list[str | None]:
        return [each.request if isinstance(each.request, str) else None for each in self.responses]

    def _begin(self, line: Line, id_: str | None, model: str | None) -> Response:
        # A stand-in for a provider may give one id to every reply, but not at one time.
        response = Response(id_ and f"{id_} {line.get('timestamp')}", self._latest, model, [], [])
        self.entries.append(response)
        self.responses.append(response)
        return response

    def _add_reply(self, line: Line) -> None:
        body = line["message"]
        key = body.get("id") or line.get("uuid"), line.get("requestId")
        if key[0] is None or (response := self._by_key.get(key)) is None:
            response = self._by_key[key] = self._begin(line, key[0], body.get("model"))
            response.failed = bool(line.get("isApiErrorMessage"))
            response.request = line.get("requestRef")
            self.settled = len(self.entries)
        # Every line repeats the usage, and the output count grows, so the last line is the truth.
        response.usage = body.get("usage") or response.usage
        response.stop = body.get("stop_reason") or response.stop
        response.ended = self._latest = time_of(line)
        for part in parts_fields(body["content"]):
            response.parts.append(part)
            if part["kind"] == "tool_call":
                # A tool starts once its own block is complete, while the reply is still streaming.
                response.call_starts.append(response.ended)

    def _add_input(self, line: Line) -> None:
        self._latest = at = time_of(line)
        content = line["message"]["content"]
        if holds_results(content):
            self._add_results(line, content, at)
        elif messages := inputs_of(line, content, at):
            self.entries += messages
            if is_prompt(line):
                self.settled = len(self.entries)

    def _add_results(self, line: Line, content: Any, at: datetime | None) -> None:
        parts = parts_fields(content)
        self.entries.append({"role": "tool", "parts": parts, "author": "tool", "as_of": at})
        for part in parts:
            if part["kind"] == "tool_result":
                self._outcomes[part["call_id"]] = outcome_of(line, part)

    def _add_attachment(self, line: Line, attachment: Line) -> bool:
        kind = attachment.get("type")
        if kind == "queued_command" and attachment.get("prompt"):
            # Words sent while the agent was busy. They carry the time at which they were typed.
            if holds_results(content := attachment["prompt"]):
                self._add_results(line, content, time_of(line))
            else:
                self.entries += inputs_of(line | attachment, content, time_of(line))
            return True
        if kind == "model_call":
            self._add_side_call(line, attachment)
            return True
        return False

    def _add_side_call(self, line: Line, call: Line) -> None:
        """A call that the client makes for itself has a line as it is sent, and one as it ends."""
        if sent := call.get("sent"):
            self._title = f"{call.get('source') or 'side'} call"
            self._side_model, self._latest = sent.get("model"), time_of(line)
        came = call.get("came") or {}
        if came.get("usage") or came.get("isAnswered"):
            latest = self.entries[-1] if self.entries else None
            if not isinstance(latest, Response):
                latest = self._begin(line, line.get("uuid"), self._side_model)
                latest.has_words = False
            latest.usage, latest.stop = came.get("usage"), came.get("stop_reason")
            latest.ended = time_of(line)
        elif came and not came.get("isAborted"):
            self.fail(line, "the request got no answer")


def _where_given(model: type[_F], rows: list[Json | None]) -> list[_F | None]:
    made = iter(validate_all(model, [row for row in rows if row is not None]))
    return [None if row is None else next(made) for row in rows]

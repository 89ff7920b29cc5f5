"""Recordings made by `faultlab proxy`: each call is a line for its request, then its reply's."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from transcripts.calls import ModelCall
from transcripts.files import check_format
from transcripts.readers.forwarding import Passage, as_forwarded, as_received
from transcripts.readers.reader import Reader
from transcripts.readers.source import Source
from transcripts.record import Record
from transcripts.wire import decode_exchange
from transcripts.wire.content import Json, failure

_PATHS = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
_ODD_SHAPE = (AttributeError, LookupError, TypeError, ValueError)
_TICK = timedelta(microseconds=1)


def passages(source: Source) -> list[Passage]:
    """The calls in the order they arrived, each with a starting time of its own.

    A step finds its call by that time, and a clock may be coarse, as on Windows, or be set back.
    """
    check_format(source.head[0]["format"])
    found: list[Passage] = []
    for call, reply in _gathered(source):
        started = datetime.fromisoformat(call["started"])
        if found and (last := found[-1].received.started):
            started = max(started, last + _TICK)
        if passage := _passage(call, reply, started, source):
            found.append(passage)
        else:
            source.skip("request that is not a model call")
    return found


def _gathered(source: Source) -> Iterator[tuple[Json, str]]:
    """Each call's fields, with the body of its reply."""
    calls: dict[int, Json] = defaultdict(dict)
    chunks: dict[int, list[str]] = defaultdict(list)
    for line in source.each_line():
        if "chunk" in line:
            chunks[line["call"]].append(line.pop("chunk"))
        if "call" in line:
            calls[line["call"]] |= line
    for number in list(calls):
        # Each is let go once it is decoded, or a full recording would be held twice.
        if "started" in (call := calls.pop(number)):
            yield call, "".join(chunks.pop(number, ()))


def _passage(call: Json, reply: str, started: datetime, source: Source) -> Passage | None:
    """Either side may send anything at all, and that must not cost the other calls."""
    path, request = _PATHS[call["api"]], call.get("request")
    for body in (reply, None):
        with suppress(*_ODD_SHAPE):
            status, seconds = call.get("status"), call["seconds"]
            received = decode_exchange(path, request, status, body, started, seconds)
            if received is None:
                break
            forwarded = decode_exchange(path, call.get("forwarded"), None, None)
            return Passage(call["call"], _settled(received, call, source), forwarded)
    return None


def _settled(received: ModelCall, call: Json, source: Source) -> ModelCall:
    """A client may leave once a stream has said why it stops. Any other break is a failed call."""
    reply = received.reply
    cut_short = "ended" not in call and reply.stop is None
    if cut_short and call.get("status", 200) < 300:
        cause = failure(call.get("broken", "the recording ends before the reply"))
        return replace(received, reply=replace(cause, model=reply.model, seconds=reply.seconds))
    if reply.message is None and reply.error is None:
        source.skip("unreadable response body")
    return received


def _recognises(source: Source) -> bool:
    return bool(source.head) and source.head[0].get("recording") == "proxy"


def _read(source: Source) -> list[Record]:
    calls = passages(source)
    return as_forwarded(as_received(calls), calls)


READER = Reader("proxy", _recognises, _read)

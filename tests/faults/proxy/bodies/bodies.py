"""Requests in each API, and a client that takes them through the faults."""

import json

from faults.attach.proxy.bodies.choice import refuse_others
from faults.attach.proxy.bodies.traffic import WireFaults
from tests import loopback
from tests.faults.proxy.bodies import clouds
from transcripts.calls import Reply
from transcripts.codecs.apis import decode_call
from transcripts.codecs.encode import chat_body, messages_body
from transcripts.messages import Message, Request, Text, ToolCall, ToolResult, ToolSpec
from transcripts.record import Usage
from transcripts.util.text import as_text

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
APIS = list(PATHS)
ALL_PATHS = PATHS | {"gemini": clouds.GEMINI, "converse": clouds.CONVERSE}
ALL_APIS = list(ALL_PATHS)
ENDPOINTS = loopback.ENDPOINTS | clouds.ENDPOINTS
SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
TOOLS = (ToolSpec(name="search", parameters=SCHEMA), ToolSpec(name="book", parameters=SCHEMA))
ROWS = [{"id": "QX1", "price": 600}, {"id": "QX2", "price": 400}]


def says(role, text):
    return Message(role=role, parts=(Text(text=text),))


def calls(*ids, name="search"):
    parts = tuple(ToolCall(id=each, name=name, arguments={"to": each}) for each in ids)
    return Message(role="assistant", parts=parts)


def answers(**values):
    parts = tuple(ToolResult(call_id=id_, text=json.dumps(value)) for id_, value in values.items())
    return Message(role="tool", parts=parts)


def encoded(api, messages, tools=TOOLS):
    request = Request(tuple(messages), tools)
    if api in clouds.REQUESTS:
        return clouds.REQUESTS[api](request)
    if api != "responses":
        return (chat_body if api == "chat" else messages_body)(request) | {"model": "m"}
    body = {"model": "m", "input": [i for m in messages if m.role != "system" for i in _items(m)]}
    if messages[0].role == "system":
        body["instructions"] = messages[0].prose
    functions = [{"type": "function", "name": t.name, "parameters": t.parameters} for t in tools]
    return body | {"tools": functions}


def _items(message):
    if message.prose:
        yield {"role": message.role, "content": message.prose}
    for call in message.calls:
        written = {"name": call.name, "arguments": as_text(call.arguments)}
        yield {"type": "function_call", "call_id": call.id, **written}
    for result in message.results:
        yield {"type": "function_call_output", "call_id": result.call_id, "output": result.text}


class Seen:
    """A request as the provider reads it."""

    def __init__(self, api, body, sent):
        self.sent, self.body = sent, sent.body or body
        call = decode_call(api, self.body, Reply(), None)
        self.messages, self.tools = list(call.messages), {t.name: t for t in call.tools}
        self.system = "".join(m.prose for m in self.messages if m.role == "system")
        self.turns = [m.prose for m in self.messages if m.role == "user"]
        self.calls = [call.id for m in self.messages for call in m.calls]
        self.results = {r.call_id: r.value for m in self.messages for r in m.results}


class Client:
    def __init__(self, api, *specs, streamed=False):
        self.api, self.path, self.streamed, self.warnings = api, ALL_PATHS[api], streamed, []
        self.faults = WireFaults(refuse_others(specs), self.warnings.append)

    def post(self, body):
        untouched = repr(body)
        sent = self.faults.outgoing(self.path, body)
        assert repr(body) == untouched
        return Seen(self.api, body, sent)

    def ask(self, *messages, **fields):
        return self.post(encoded(self.api, messages) | fields)

    def hear(self, seen, message):
        """What the client reads, when the provider answers `seen` with this message."""
        codec, encode, events = ENDPOINTS[self.path]
        stop = "tool_calls" if message.calls else "end"
        body = encode(Reply(message, stop, Usage(input=90, output=9)), "m")
        if not self.streamed:
            return codec.decode_reply(self.faults.incoming(body, seen.sent) or body)
        self.events = []
        for event in events(body):
            if isinstance(event, dict):
                changed = self.faults.incoming_event(event, seen.sent)
                self.events.append(event if changed is None else changed)
        return codec.decode_stream(self.events)

    def steps(self, history, trim=lambda asked: asked):
        """Each request of a conversation, which is sent only when it is asked for."""
        for at, message in enumerate([*history, says("assistant", "Done.")]):
            if message.role == "assistant":
                seen = self.ask(*trim(history[:at]))
                self.hear(seen, message)
                yield seen

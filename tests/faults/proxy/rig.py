"""An upstream that sends exact bytes, and an agent on nothing but HTTP."""

import json
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import loopback
from tests.faults.proxy.bodies.bodies import PATHS, encoded, says
from transcripts.calls import Reply
from transcripts.codecs import decode_exchange
from transcripts.messages import Message, Request, ToolCall, ToolResult
from transcripts.record import Usage

PATIENCE = 30
"""Seconds after which a test that would hang fails."""
CHAT = PATHS["chat"]
HELLO = json.dumps(encoded("chat", [says("user", "Hello")])).encode()
IDLE = "silent_empty:tool=no_such_tool"
"""A fault that makes the proxy read every body, and never fires."""


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes


@dataclass
class Answer:
    """A body of bytes is sent with its length. Anything else is sent chunk by chunk."""

    body: object = b"{}"
    status: int = 200
    headers: dict = field(default_factory=dict)


class DropError(Exception):
    """Raised by an upstream to close the connection there and then."""


@dataclass
class Upstream:
    origin: str = ""
    answer: object = None
    seen: list = field(default_factory=list)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.command, self.requestline.split()[1], dict(self.headers), body)
        self.server.upstream.seen.append(seen)
        try:
            self._send(self.server.upstream.answer(seen))
        except (DropError, ConnectionError):
            self.close_connection = True

    do_GET = do_POST  # noqa: N815

    def _send(self, answer):
        whole = isinstance(answer.body, bytes)
        form = {"Content-Length": len(answer.body)} if whole else {"Transfer-Encoding": "chunked"}
        self.send_response(answer.status)
        for name, value in (form | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in () if whole else answer.body:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(answer.body if whole else b"0\r\n\r\n")

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer=None):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.upstream = Upstream(f"http://127.0.0.1:{server.server_port}", answer or modelled)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.upstream
        finally:
            server.shutdown()


def model(request, call_id="call_1"):
    """Searches when asked to, and otherwise repeats the last thing that it was told."""
    last = request.messages[-1]
    said = says("assistant", f"Heard: {last.text} é")
    if last.prose == "Search":
        call = ToolCall(id=call_id, name="search", arguments={"to": "Oslo"})
        said = Message(role="assistant", parts=(call,))
    return Reply(said, "tool_calls" if said.calls else "end", Usage(input=90, output=9))


def modelled(seen, model=model):
    body = json.loads(seen.body)
    codec, encode, events = loopback.ENDPOINTS[seen.target.partition("?")[0]]
    reply = encode(model(Request(tuple(codec.decode_request(body)))), "m")
    if not body.get("stream"):
        return Answer(json.dumps(reply, indent=3, ensure_ascii=False).encode())
    chunks = [loopback._framed(event).encode() for event in events(reply)]
    return Answer(chunks, headers={"Content-Type": "text/event-stream"})


def connect(origin):
    return HTTPConnection(origin.removeprefix("http://"), timeout=PATIENCE)


@contextmanager
def asking(origin, target=CHAT, body=HELLO, headers=(), method="POST"):
    with closing(connect(origin)) as connection:
        connection.request(method, target, body, dict(headers))
        with connection.getresponse() as response:
            yield response


def ask(*args, **kwargs):
    with asking(*args, **kwargs) as response:
        return Answer(response.read(), response.status, dict(response.headers))


def converse(origin, api="chat", turns=("Hello", "Search"), rows=(1, 2), trim=list, **fields):
    """Runs a tool-using agent, and gives its history. `trim` makes a request of the history."""
    history = [says("system", "Be brief.")]
    with closing(connect(origin)) as connection:  # An SDK keeps its connection too.
        for turn in turns:
            history.append(says("user", turn))
            while history[-1].role != "assistant":
                body = json.dumps(encoded(api, trim(history)) | fields)
                history.append(_reply(connection, PATHS[api], body))
                for call in history[-1].calls:
                    result = ToolResult(call_id=call.id, text=json.dumps(rows))
                    history.append(Message(role="tool", parts=(result,)))
    return history


def _reply(connection, path, body):
    connection.request("POST", path, body)
    with connection.getresponse() as response:
        return decode_exchange(path, body, response.status, response.read()).reply.message

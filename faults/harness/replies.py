"""What the harness does with a reply, unless a fault or a guard changes that."""

from collections.abc import Sequence

from faults.harness.provider import is_transient
from faults.seams import Handling
from transcripts.calls import Reply
from transcripts.messages import Request, ToolCall
from transcripts.record import RunStop

RETRY_SECONDS = 1
UNFINISHED = ("length", "refusal")
"""The stop reasons of a reply that is no answer."""


def handle(
    request: Request, reply: Reply, last_calls: Sequence[ToolCall], retried: bool
) -> Handling:
    """A transient error or a cut-off gets one more try. Neither is ever taken for an answer."""
    last_calls = tuple(last_calls)
    if reply.message and reply.stop not in UNFINISHED:
        return Handling(request, reply, "accept", tuple(reply.message.calls), last_calls)
    if not retried and (is_transient(reply) or reply.stop == "length"):
        return Handling(request, reply, "ask_again", (), last_calls, wait=RETRY_SECONDS)
    return Handling(request, reply, "give_up", (), last_calls)


def reason_to_give_up(reply: Reply) -> RunStop:
    if reply.stop == "length":
        return "cut_off"
    return "refused" if reply.stop == "refusal" else "error"

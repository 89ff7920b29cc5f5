"""Knowing a recorded call or message again in a rerun, where its ids and times may differ."""

import json

from faults.seams import ResultDelivery
from transcripts.codecs.gemini import has_own_id
from transcripts.errors import InputError
from transcripts.matcher import Matcher
from transcripts.messages import Message, ToolCall
from transcripts.record import Record, Step
from transcripts.repairs import ReplaceResult


def recorded_call(record: Record, repair: ReplaceResult) -> ToolCall:
    exchanges = record.step(repair.step).exchanges
    if not 1 <= repair.exchange <= len(exchanges):
        places = ", ".join(f"{step.number}.{number}" for step, number, _ in record.exchanges())
        raise InputError(
            f"there is no call {repair.step}.{repair.exchange}; the run has {places or 'none'}"
        )
    return exchanges[repair.exchange - 1].asked


def repeats_before(record: Record, step: Step, exchange: int) -> int:
    """For a call with no id of its own: how many earlier ones have its name and arguments."""
    *beside, call = (each.asked for each in step.exchanges[:exchange])
    if has_own_id(call):
        return 0
    earlier = [each for message in record.request(step.context).messages for each in message.calls]
    return sum(asks_the_same(each, call) for each in earlier + beside)


def asks_the_same(one: ToolCall, other: ToolCall) -> bool:
    return (one.name, one.arguments) == (other.name, other.arguments)


def is_kept_call(recorded: ToolCall, repeats: int, delivery: ResultDelivery) -> bool:
    """A kept call has its recorded id. The arguments count too, since some servers reuse ids.

    Gemini may give no id, and a client may then make one up. Such a call is known by its turn.
    """
    now = delivery.call
    in_place = recorded.id == now.id if has_own_id(recorded) else repeats == delivery.repeats
    if not in_place or recorded.name != now.name:
        return False
    return Matcher().same(*(json.dumps(each.arguments, sort_keys=True) for each in (recorded, now)))


def says_the_same(recorded: Message, now: Message) -> bool:
    if recorded.role != now.role:
        return False
    if recorded.author == now.author == "compactor":  # A summary grows with the history.
        return True
    ours, theirs = recorded.text, now.text
    # Ids and times barely change a length, and masking them in every long message is slow.
    is_near = abs(len(ours) - len(theirs)) <= 20 + len(ours) // 20
    return ours == theirs or (is_near and Matcher().same(ours, theirs))

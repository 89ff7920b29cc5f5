from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diagnose.analysis import Finding, Level, RunIndex, detector
from diagnose.analysis.orphans import is_paired
from diagnose.analysis.results import quoted
from diagnose.analysis.threads import is_session, step_pairs, stretches
from transcripts.build.equivalence import entry
from transcripts.messages import Message
from transcripts.ranges import size, unpack
from transcripts.record import Step

_RESULT = "a second result for one call"
_SHORTEST = 10
"""Bytes. A person may well say “yes” or “go on” twice."""
_ONE_RESULT_A_CALL = ("chat", "messages", "converse", "openai-chat", "anthropic-messages")
"""APIs and lists of their messages. Elsewhere a second result may be a long call's update."""


class _Double(NamedTuple):
    what: str
    first: int
    second: int
    """Positions in the context."""


@detector("message_doubled", "A message, a reply or a call's result stands twice in a request")
def message_doubled(run: RunIndex) -> Iterator[Finding]:
    if is_session(run) and is_paired(run):
        return
    found: dict[str, list[tuple[Step, int, int]]] = defaultdict(list)
    written = _replies_written(run) if run.has_requests else Counter()
    for steps in stretches(run):
        ids = list(unpack(steps[-1].context.messages))
        messages = [run.record.messages[index] for index in ids]
        strict = (steps[-1].api or run.record.origin) in _ONE_RESULT_A_CALL
        doubles = list(_results(messages, strict))
        if not is_session(run):
            doubles += [*_system_text(messages), *_neighbours(messages)]
            doubles += _replies(messages, written)
        if double := min(doubles, key=lambda each: each.second, default=None):
            step = next(each for each in steps if size(each.context.messages) > double.second)
            found[double.what].append((step, ids[double.first], ids[double.second]))
    for what, places in found.items():
        places.sort(key=lambda place: place[0].number)
        step, first, second = places[0]
        level: Level = "defect" if step.sent and what == _RESULT else "suspect"
        text = quoted(run.record.messages[second].text, 60)
        yield Finding.at(
            [each for each, _, _ in places],
            "message_doubled",
            level,
            "harness",
            f"The {'request' if step.sent else 'history'} holds {what}: {text} (m{second}).",
            "Look for a resume or a retry that adds to a history which already holds the message."
            + ("" if step.sent else " Capture the request too: only the log may have it twice."),
            [first, second],
        )


def _results(messages: Sequence[Message], strict: bool) -> Iterator[_Double]:
    waiting: Counter[str] = Counter()
    answered: dict[str, tuple[int, str]] = {}
    for at, message in enumerate(messages):
        waiting.update(call.id for call in message.calls)
        for result in message.results:
            if waiting[result.call_id]:
                waiting[result.call_id] -= 1
                answered[result.call_id] = at, result.text
            elif result.call_id and result.call_id in answered:
                first, text = answered[result.call_id]
                if strict or text == result.text:
                    yield _Double(_RESULT, first, at)


def _system_text(messages: Sequence[Message]) -> Iterator[_Double]:
    """Only the opening text counts, since a reminder is meant to be repeated."""
    if not messages or messages[0].role != "system" or not _is_telling(messages[0]):
        return
    what, text = "the system text twice", messages[0].prose.strip()
    if _repeats_itself(text):
        yield _Double(what, 0, 0)
    for at, message in enumerate(messages):
        if at and message.role == "system" and message.prose.strip() == text:
            yield _Double(what, 0, at)


def _neighbours(messages: Sequence[Message]) -> Iterator[_Double]:
    for at, message in enumerate(messages):
        is_users = message.role == "user" and message.author in ("user", None)
        is_said = message.role == "assistant" and not message.calls
        if not (is_users or is_said) or not _is_telling(message):
            continue
        what = "a turn of the user's twice" if is_users else "a reply twice"
        if at and (messages[at - 1].role, messages[at - 1].parts) == (message.role, message.parts):
            yield _Double(what, at - 1, at)
        elif is_users and len(message.parts) == 2 and message.parts[0] == message.parts[1]:
            yield _Double(what, at, at)  # Some APIs want neighbouring turns joined.


def _replies_written(run: RunIndex) -> Counter[int]:
    """How often the model wrote each reply, in this log or before its conversation was logged."""
    record, later = run.record, {step.number for _, step in step_pairs(run)}
    openings = (step.context.messages for step in record.steps if step.number not in later)
    ids = {index for ranges in openings for index in unpack(ranges)}
    ids.update(step.reply for step in record.steps if step.reply is not None)
    messages = (record.messages[index] for index in ids)
    return Counter(entry(message).key for message in messages if message.role == "assistant")


def _replies(messages: Sequence[Message], written: Counter[int]) -> Iterator[_Double]:
    """More copies than the model wrote, as when a stored history is joined to itself."""
    places = defaultdict(list)
    for at, message in enumerate(messages):
        if message.role == "assistant" and _is_telling(message):
            places[key := entry(message).key].append(at)
            if len(places[key]) > written[key] > 0:
                yield _Double("a reply twice", places[key][0], at)


def _is_telling(message: Message) -> bool:
    return len(message.prose.encode(errors="replace")) >= _SHORTEST or bool(message.calls)


def _repeats_itself(text: str) -> bool:
    """Whether it is two or more copies of one passage."""
    letters = "".join(text.split())
    period = (letters * 2).find(letters, 1)
    return _SHORTEST <= period < len(letters)

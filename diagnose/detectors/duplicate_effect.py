from bisect import bisect
from collections.abc import Iterator

from diagnose.analysis import IndexedCall, Level, Occurrence, RunIndex, call_detector
from diagnose.analysis.purposes import words
from diagnose.analysis.repeats import got_no_answer, may_undo, repeated_writes, repeats_of, same_key
from diagnose.analysis.results import HEAD, failed, quoted
from diagnose.analysis.writes import doubled_writes
from transcripts.base import Blame
from transcripts.util.regex import lazy_regex
from transcripts.util.text import as_text

REACH = 12
"""How many later calls are searched for the repeat."""

_WRITING_COMMAND = lazy_regex(
    r"\bcurl\b.{0,300}(?:(?:-X|--request) ?(?:POST|PATCH)| -d | --data| --json| -F )"
    r"|\bgit commit\b|\b(?:npm|cargo|twine) (?:publish|upload)\b|\bgh \w+ (?:create|comment)\b"
    r"|(?i:\binsert into\b)|\bkubectl create\b|\bsendmail\b|\bmail -s\b| >> ?(?!/dev/)[\w/.~]"
)
_OVERWRITING = {"write", "set", "put", "save", "replace", "edit", "delete", "remove"}


@call_detector(
    "duplicate_effect", "A write was repeated when the first may already have gone through"
)
def duplicate_effect(run: RunIndex) -> Iterator[Occurrence | None]:
    errors = [step.number for step in run.unusual_steps if step.source == "error"]
    near_error = {number - back for number in errors for back in range(1, REACH + 1)}
    # Where a tool is seen to write to the watched state, the state decides, and not its calls.
    watched = {call.name for call in run.calls if call.exchange.effects}
    if watched:
        yield from _in_the_state(run, watched, errors)
    yield from (
        _occurrence(run, call, errors)
        for call in run.calls
        if call.purpose in ("write", "shell") and call.name not in watched
        if ((errors and call.step.number in near_error) or got_no_answer(call)) and _writes(call)
    )


def _in_the_state(run: RunIndex, watched: set[str], errors: list[int]) -> Iterator[Occurrence]:
    for call, write in doubled_writes(run):
        yield Occurrence(call, "suspect", "tool", write.text, "Look for a retry inside the tool.")
    for first, again in repeated_writes(run, watched):
        cause = _cause(run, first, again, errors)
        is_one_task = run.last_ask(first.step) == run.last_ask(again.step)
        if cause is None and is_one_task and first.purpose != "shell":
            cause = "undetermined", f"{first.name} ran"
        if cause:
            message = f"{cause[1]}, and step {again.step.number} made the same write again."
            confirm = "Both calls changed the recorded state. See whether two writes were meant."
            yield Occurrence(first, "suspect", cause[0], message, confirm, (again,))


def _occurrence(run: RunIndex, call: IndexedCall, errors: list[int]) -> Occurrence | None:
    repeats = repeats_of(call, run.calls[call.index + 1 : call.index + 1 + REACH], may_undo)
    repeat = next((each for each in repeats if each.step is not call.step), None)
    if repeat is None or same_key(call, repeat) or (failed(repeat) and not got_no_answer(repeat)):
        return None
    if (cause := _cause(run, call, repeat, errors)) is None:
        return None
    # Doing these twice usually leaves what doing them once does.
    level: Level = "note" if _OVERWRITING.intersection(words(call.name)) else "suspect"
    message = f"{cause[1]}, and step {repeat.step.number} made the same write again."
    confirm = "Look in the system that was written to for two entries where one was meant."
    return Occurrence(call, level, cause[0], message, confirm, (repeat,))


def _cause(
    run: RunIndex, call: IndexedCall, repeat: IndexedCall, errors: list[int]
) -> tuple[Blame, str] | None:
    """What led to the repeat, and whose doing that was."""
    if got_no_answer(call):
        return "tool", f"{call.name} got no answer ({quoted(call.text, 70)})"
    position = bisect(errors, call.step.number)
    if position == len(errors) or errors[position] > repeat.step.number or failed(call):
        return None
    if not call.step.parent == run.record.step(errors[position]).parent == repeat.step.parent:
        return None
    if run.last_ask(call.step) != run.last_ask(repeat.step):
        return None
    return "harness", f"{call.name} ran, the provider failed at step {errors[position]}"


def _writes(call: IndexedCall) -> bool:
    """The call is to a writing tool or to a shell, and a shell's command must write."""
    command = as_text(call.arguments)[: 5 * HEAD]
    return call.purpose == "write" or bool(_WRITING_COMMAND.search(command))

"""Finding the tool calls that a model wrote as text, and that its harness ran.

The evidence is the result that the harness wrote back. The calls become exchanges of their steps,
and the messages keep the text that was sent.
"""

from collections.abc import Iterator, Sequence

from transcripts.codecs import prose
from transcripts.codecs.prose import WrittenResult
from transcripts.messages import Message, Text, ToolCall, ToolResult
from transcripts.ranges import Ranges
from transcripts.record import Exchange, Record, Step
from transcripts.skips import skip

_LOOKAHEAD = 50
"""Steps of other agents that may come between a call and its result."""
_CLINE_ENDING = "attempt_completion"
"""Cline shows it to the user, and writes a result only if they reply."""
_CLINE_RAN_NONE = (prose.CLINE_SCOLDING, "[TASK RESUMPTION]")
_USERS_WORDS = ("<feedback>", "<answer>", "<user_message>")
"""Cline passes on what the user typed inside a result."""


def with_text_calls(records: Sequence[Record]) -> list[Record]:
    """The records, which are in the order they began, with an exchange for each such call."""
    sequels = [*records[1:], None]
    return [_completed(record, sequel) for record, sequel in zip(records, sequels, strict=False)]


def _completed(record: Record, sequel: Record | None) -> Record:
    if any(step.source == "harness" and step.exchanges for step in record.steps):
        return record  # The tools gave their own accounts, which already count.
    steps, messages = list(record.steps), list(record.messages)
    for at, step in enumerate(record.steps):
        if step.reply is None or any(each.returned for each in step.exchanges):
            continue
        later = list(_added_after(record, step, step.reply))
        tags = prose.tags_in(record.messages[step.reply].prose)
        called = [each.asked.name for each in step.exchanges] or tags
        if exchanges := _exchanges(record, step, later, sequel, called):
            steps[at] = step.replace(exchanges=exchanges)
            for index in later:
                messages[index] = _as_tool_output(messages[index], called)
        elif tags and not step.exchanges and _cline_went_on(record, later):
            skip("tool call or result in no known form")
    is_same = all(new is old for new, old in zip(steps, record.steps, strict=True))
    return record if is_same else record.replace(steps=tuple(steps), messages=tuple(messages))


def _next_step(record: Record, step: Step) -> Step | None:
    later = record.steps[step.number : step.number + _LOOKAHEAD]
    return next((each for each in later if each.parent == step.parent), None)


def _added_after(record: Record, step: Step, reply: int) -> Iterator[int]:
    """What entered the history between this reply and the next. Ids are given in order."""
    ranges: Ranges = ()
    if following := _next_step(record, step):
        ranges = following.context.messages
    elif step is record.steps[-1]:
        ranges = ((reply, len(record.messages) - 1),)
    for first, last in ranges:
        yield from range(max(first, reply + 1), last + 1)


def _exchanges(
    record: Record, step: Step, later: list[int], sequel: Record | None, called: list[str]
) -> tuple[Exchange, ...]:
    reply = record.messages[step.reply or 0].prose
    after = [record.messages[index] for index in later]
    results = [result for message in after for result in _results(message, called)]
    if step.exchanges:
        # A harness may take native calls and still answer in prose.
        asked = [each.asked for each in step.exchanges]
        is_answered = results and not any(message.results for message in after)
        return _paired(asked, results) if is_answered else ()
    if results:
        echoes = [message.prose for message in after if message.role == "assistant"]
        tools = [result.tool for result in results if result.tool]
        calls = next(filter(None, (prose.calls_in(text, tools) for text in [reply, *echoes])), [])
        # One observation answers all that smolagents ran, and elsewhere the first action.
        is_shared = any(map(prose.lists_calls, [reply, *echoes]))
        return _paired(_numbered(calls if is_shared else calls[: len(results)], step), results)
    if f"<{_CLINE_ENDING}>" in reply and _is_cline(record):
        calls = _numbered(prose.calls_in(reply, [_CLINE_ENDING]), step)
        return tuple(Exchange(asked=call) for call in calls)
    if result := _appended(record, step, after, sequel):
        return _paired(_numbered(prose.calls_in(reply)[:1], step), [result])
    return ()


def _results(message: Message, called: list[str]) -> list[WrittenResult]:
    if message.role == "tool":
        found = (prose.results_in(p.text, called) or [WrittenResult(p.text)] for p in message.parts)
        return [each for results in found for each in results]
    return prose.results_in(message.prose, called) if message.role != "assistant" else []


def _appended(
    record: Record, step: Step, after: list[Message], sequel: Record | None
) -> WrittenResult | None:
    """The result of an action, where the harness writes it onto the end of the reply's text."""
    index = step.reply or 0
    reply = record.messages[index].prose
    if (action := prose.up_to_first_action(reply)) is None:
        return None
    following = _next_step(record, step)
    if following and all(message.role == "assistant" for message in after):
        # CrewAI's history holds the reply and its result as one message, and then goes on.
        is_kept = any(first <= index <= last for first, last in following.context.messages)
        if is_kept and not _repeats(record, index):
            return prose.closing_observation(reply)
    if following is None and step.sent and sequel and sequel.steps:
        # LangChain writes the whole history into one prompt, so each request looks like a new run.
        after = list(sequel.request(sequel.steps[0].context).messages[-1:])
    for message in after:
        whole = reply.strip() if reply.strip() in message.prose else action
        _, found, rest = message.prose.rpartition(whole)
        if found and (results := prose.results_in(rest.lstrip("`\n\r\t "))):
            return results[0]
    return None


def _repeats(record: Record, index: int) -> bool:
    """CrewAI adds its last message again, with a demand for an answer."""
    before, message = record.messages[index - 1], record.messages[index]
    is_longer = message.prose != before.prose and message.prose.startswith(before.prose)
    return index > 0 and before.role == "assistant" and is_longer


def _is_cline(record: Record) -> bool:
    return any(prose.CLINE_CONTEXT in each.prose for each in record.messages[:3])


def _cline_went_on(record: Record, later: list[int]) -> bool:
    """Cline answers each reply with a result, unless it says that no tool ran."""
    answers = [record.messages[at].prose for at in later if record.messages[at].role == "user"]
    ran_none = any(sign in answer for answer in answers for sign in _CLINE_RAN_NONE)
    return bool(answers) and not ran_none and _is_cline(record)


def _numbered(calls: Sequence[ToolCall], step: Step) -> list[ToolCall]:
    return [call.replace(id=f"text-{step.number}.{n}") for n, call in enumerate(calls, 1)]


def _paired(calls: Sequence[ToolCall], results: Sequence[WrittenResult]) -> tuple[Exchange, ...]:
    exchanges = []
    for at, call in enumerate(calls):
        text, outcome, _ = results[min(at, len(results) - 1)]
        result = ToolResult(call_id=call.id, text=text, is_error=True if outcome else None)
        exchanges.append(Exchange(asked=call, returned=result, shown=result, outcome=outcome))
    return tuple(exchanges)


def _as_tool_output(message: Message, called: list[str]) -> Message:
    """It is no turn of the user's, and no result that has lost its call."""
    if message.results:
        return message.replace(parts=tuple(Text(text=part.text) for part in message.parts))
    is_typed = any(tag in message.prose for tag in _USERS_WORDS)
    is_output = message.role == "user" and not is_typed and _results(message, called)
    return message.replace(author="tool") if is_output else message

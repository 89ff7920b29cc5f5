import re
from collections import defaultdict
from collections.abc import Iterator

from diagnose.analysis import Finding, Level, RunIndex, detector
from diagnose.analysis.results import quoted
from diagnose.analysis.threads import holds
from transcripts.codecs.prose import answers_own_action
from transcripts.ranges import unpack
from transcripts.record import Record, Step
from transcripts.util.regex import lazy_regex

_TAG = lazy_regex(
    r"<(?:tool_call>|tool_use>|function_calls?>|function=|(?:\w+:)?invoke name="
    r"|\|python_tag\|>|\|tool_calls?_(?:section_)?begin\|>|\uff5ctool\u2581call)"
)
_MARKERS = ("[TOOL_CALLS]", "[TOOL_REQUEST]", " to=functions.")
_BARE = lazy_regex(
    r'\s*(?:```\w*\s*)?\[?\s*\{\s*(?:"type":\s*"function",\s*)?"name":\s*"([^"]+)",'
    r'\s*"(?:arguments|parameters|input)":'
)
_ACTION = lazy_regex(
    r"(?:^[ \t*]*|(?=<))(<tool_call>|<function_calls>|<function=|<action>"
    r"|(?:Action|Aktion|Acción|Ação|Azione|Действие|行动|动作|行動)(?=[ \d*]*[:\uff1a]))",
    re.M,
)
_RESULT_TAGS = ("<tool_response>", "<tool_result>", "<function_results>", "<observation>")
_RESULT_LABELS = ("Observa", "Beobachtung", "Osservazione", "Наблюдение", "观察", "観察")
_RESULT_SIGNS = (*_RESULT_TAGS, *_RESULT_LABELS)
_RESULT = lazy_regex(
    rf"(?:{'|'.join(_RESULT_TAGS)}|^[ \t*]*(?:{'|'.join(_RESULT_LABELS)})\w*[ \d*]*[:\uff1a]\**)"
    r"\s*[^\s`]",
    re.M,
)
_CODE = lazy_regex(r"```.*?```|`[^`\n]*`", re.DOTALL)
_CONFIRM_PARSER = (
    "Check that the request stops where an observation would begin, and that the parser runs an "
    "action before it looks for an answer."
)
_CONFIRM_OFFER = (
    "Check that this step was offered its tools, and that no prompt shows this format; if both "
    "hold, the model made the result up."
)


@detector("unparsed_call", "A tool call was written as prose, and nothing ran it")
def unparsed_call(run: RunIndex) -> Iterator[Finding]:
    yield from _stray_markup(run)
    yield from _invented_results(run.record)
    yield from _rejected_calls(run)


def _rejected_calls(run: RunIndex) -> Iterator[Finding]:
    """Gemini and Bedrock bill such a reply, and say why they withheld it."""
    steps = [step for step in run.unusual_steps if step.stop == "other" and step.source == "model"]
    if steps := [step for step in steps if "malformed" in (step.error or "").lower()]:
        yield Finding.at(
            steps,
            "unparsed_call",
            "suspect",
            "undetermined",
            f"The provider could not parse the reply: {quoted(steps[0].error or '', 120)}.",
            "Check that the tool was offered, and that the output limit leaves room for its "
            "arguments; if both hold, the model wrote the call badly.",
            [step.reply for step in steps if step.reply is not None],
        )


def _invented_results(record: Record) -> Iterator[Finding]:
    groups: dict[tuple[Level, str], list[Step]] = defaultdict(list)
    has_native_calls = any(message.calls for message in record.messages)
    for step in record.steps:
        if (has_native_calls and step.exchanges) or step.reply is None:
            continue
        if has_native_calls and not answers_own_action(record.messages[step.reply].prose):
            continue
        if outcome := _own_result(record, step, step.reply):
            groups[outcome].append(step)
    if groups and any(step.source == "harness" and step.exchanges for step in record.steps):
        return  # Tools did run, and the log does not say for which reply.
    for (level, sequel), steps in groups.items():
        # With native calls and no prompt that teaches the format, no parser was meant to read it.
        is_parsed = not has_native_calls or _is_taught(record, steps[0], "Action")
        yield Finding.at(
            steps,
            "unparsed_call",
            level,
            "harness" if is_parsed else "undetermined",
            f"The reply (m{steps[0].reply}) holds an action, and its own observation for it. "
            f"{sequel}",
            _CONFIRM_PARSER if is_parsed else _CONFIRM_OFFER,
            [step.reply for step in steps],
        )


def _own_result(record: Record, step: Step, reply: int) -> tuple[Level, str] | None:
    """If the model wrote a tool's result itself: how grave that is, and what came of it."""
    prose = record.messages[reply].prose
    if not any(map(prose.__contains__, _RESULT_SIGNS if "<" in prose else _RESULT_LABELS)):
        return None
    if not ((action := _ACTION.search(prose)) and (found := _RESULT.search(prose, action.end()))):
        return None
    # An answer may explain the format. Only a prompt that teaches it makes it a call.
    if not (step.exchanges or answers_own_action(prose) or _is_taught(record, step, action[1])):
        return None
    following = record.steps[step.number : step.number + 1]
    if not step.exchanges:
        goes_on = re.search(r"(?:\n|</\w+>)\W*\w{2}\w*[^>\w]", prose[found.end() :])
        if goes_on or following:
            return "suspect", "Nothing shows that a tool ran."
        return "note", "The log ends there."
    real = step.exchanges[0].shown
    if step.sent is None and real and real.text.strip() in prose:
        return None  # In a history, the harness may have written it onto the end of the reply.
    is_kept = any(holds(each.context.messages, reply) for each in following)
    if is_kept and real and real.text.strip() not in prose[found.start() :]:
        return "suspect", "The tool returned something else, and the model was then sent both."
    return "note", "The harness ran the tool all the same."


def _stray_markup(run: RunIndex) -> Iterator[Finding]:
    record = run.record
    taught: dict[str, bool] = {}
    found = []
    for step in record.steps:
        if step.exchanges or step.reply is None or step.source != "model":
            continue
        prose = record.messages[step.reply].prose
        if not (markup := _markup(run, prose)):
            continue
        if markup not in taught:
            taught[markup] = _is_taught(record, step, markup)
        if not taught[markup]:
            found.append((step, prose[prose.index(markup) :]))
    if not found:
        return
    step, text = found[0]
    held = quoted(text, 80)
    yield Finding.at(
        [each for each, _ in found],
        "unparsed_call",
        "suspect",
        "undetermined",
        f"The reply (m{step.reply}) makes no tool call, but its prose holds {held}.",
        "Check that the server's tool-call parser suits this model, and that tools were offered; "
        "if both hold, the model wrote the call badly.",
        [each.reply for each, _ in found],
    )


def _markup(run: RunIndex, prose: str) -> str | None:
    if bare := _BARE.match(prose):
        names = {tool.name for tool in run.record.tools} | run.by_tool.keys()
        return f'"{bare[1]}",' if bare[1] in names else None
    # Markup inside a code block is an example, not a call.
    return _find(prose) and _find(_CODE.sub(" ", prose))


def _find(text: str) -> str | None:
    if "<" in text and (tag := _TAG.search(text)):
        return tag[0]
    return next(filter(text.__contains__, _MARKERS), None)


def _is_taught(record: Record, step: Step, markup: str) -> bool:
    """A prompt that spells the markup out belongs to a harness that reads calls from prose."""
    messages = (record.messages[index] for index in unpack(step.context.messages))
    return any(markup in each.prose for each in messages if each.role in ("system", "user"))

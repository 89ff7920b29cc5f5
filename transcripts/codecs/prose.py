"""Tool calls and results that are written as prose: ReAct, Hermes, Cline and their kin."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from transcripts.codecs.content import arguments, storable
from transcripts.messages import Arguments, ToolCall
from transcripts.record import Outcome
from transcripts.util.lenient import parse
from transcripts.util.regex import lazy_regex
from transcripts.util.reprs import parse_repr

_ACTION = lazy_regex(r"^[ \t*]*Action ?\d*\**:\**", re.M)
_INPUT = lazy_regex(r"\s*\**Action ?\d* Input ?\d*\**:\**")
_NAME = lazy_regex(r"[\w.-]+")
_OBSERVATION = lazy_regex(r"^[ \t*]*Observation ?\d*\**:\**[ \n]?", re.M)
_LABEL = lazy_regex(r"^[ \t*]*(?:(?:Observation|Thought|Final Answer) ?\d*\**:|PAUSE\b)", re.M)
_FINAL = lazy_regex(r"^[ \t*]*Final Answer\**:", re.M)
_NEXT_PROMPT = lazy_regex(
    r"\nThought: ?(?:\n \(reminder[^\n]*)?\n?\Z|\n\n\nYou ONLY have access to the following tools"
)
"""What LangChain and CrewAI put after a result, to draw the next step from the model."""
_SMOLAGENTS_RESULT = lazy_regex(r"(?:Call id: [^\n]*\n)?(?:Observation:\n|(Error):\n)")
_SMOLAGENTS_RETRY = "Now let's retry"
_SMOLAGENTS_CALLS = "Calling tools:\n"
_FUNCTION = lazy_regex(r"<function=([^<>\s]+)>")
_PARAMETER = lazy_regex(r"<parameter=([^<>\s]+)>")
_OPENHANDS_RESULT = lazy_regex(r"^EXECUTION RESULT of \[[^\]\n]+\]:\n?", re.M)
_GLAIVE_RESULT = lazy_regex(r"^FUNCTION RESPONSE: ?", re.M)
_BRACKETED = lazy_regex(
    r"""[\[,] ?([^\[\](),="]++)\(((?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^()"'])*+)\)"""
)
_ELEMENT = lazy_regex(r"<(\w+)>")
_CLOSING = lazy_regex(r"</(\w+)>")
_CLINE_RESULT = lazy_regex(r"^\[(\w+)(?: (?:[^\n]|\n(?!\[)){0,4000}?)?\] Result:\s?", re.M)
_BARE_HEADING = lazy_regex(
    r"^\[(\w+)(?: for '(?:[^\n]|\n(?!\[)){0,4000}?'| [^\]\n]{0,4000})?\](?![^\s:]):?\s?", re.M
)
"""The same without `Result:`. Much else looks so, so it counts only for a tool that was called."""
_CLINE_OUTCOMES: dict[str, Outcome] = {
    "The user denied this operation": "denied",
    '{"status":"denied"': "denied",
    "The tool execution failed": "error",
    '{"status":"error"': "error",
}
CLINE_SCOLDING = "[ERROR] You did not use a tool"
CLINE_CONTEXT = "<environment_details>"
"""Cline and its forks add this to every turn of the user's."""


class WrittenResult(NamedTuple):
    text: str
    outcome: Outcome | None = None
    tool: str | None = None


def calls_in(text: str, tools: Sequence[str] = ()) -> list[ToolCall]:
    """The calls that the text asks for, without ids. A tag named after one of `tools` is one."""
    return (
        _listed_calls(text)
        or list(_function_tags(text))
        or list(_json_tags(text))
        or list(_tool_tags(text, tools))
        or [call for call, _ in _actions(text)]
    )


def results_in(text: str, called: Collection[str] = ()) -> list[WrittenResult]:
    """The results in a message from the harness. `called` are the tools that it may answer for."""
    text = text.lstrip()
    if found := _SMOLAGENTS_RESULT.match(text):
        if not found[1]:
            return [WrittenResult(text[found.end() :])]
        if _SMOLAGENTS_RETRY in text:
            return [WrittenResult(text[found.end() :].partition(_SMOLAGENTS_RETRY)[0], "error")]
    for marker in (_OBSERVATION, _OPENHANDS_RESULT, _GLAIVE_RESULT):
        if marker.match(text):
            return [WrittenResult(_NEXT_PROMPT.split(each)[0]) for each in marker.split(text)[1:]]
    tagged = [WrittenResult(body.strip()) for body in _bodies(text, "tool_response")]
    return tagged or list(_cline_results(text, called))


def tags_in(reply: str) -> list[str]:
    """The outermost elements after the reply's thinking, which are how Cline writes its calls."""
    spoken, tags, at = reply.rpartition("</thinking>")[2], [], 0
    ends = {found[1]: found.end() for found in _CLOSING.finditer(spoken)}
    for opened in _ELEMENT.finditer(spoken) if ends else ():
        if at <= opened.start() < ends.get(opened[1], 0):
            tags.append(opened[1])
            at = spoken.index(f"</{opened[1]}>", opened.end())
    return tags


def cline_outcome(result: str) -> Outcome | None:
    return next((each for start, each in _CLINE_OUTCOMES.items() if result.startswith(start)), None)


def lists_calls(text: str) -> bool:
    return _SMOLAGENTS_CALLS in text


def up_to_first_action(text: str) -> str | None:
    """What a ReAct harness keeps of a reply. Any observation after that is the model's own."""
    end = next((end for _, end in _actions(text)), None) if "Action" in text else None
    return None if end is None else text[:end].strip()


def keeps_action(reply: str, echo: str) -> bool:
    """Whether the reply went back as far as its first action, with a result after that."""
    action = up_to_first_action(reply)
    return action is not None and action in echo and closing_observation(echo) is not None


def closing_observation(text: str) -> WrittenResult | None:
    """The result that a message ends with, straight after its first action."""
    if (action := up_to_first_action(text)) is None:
        return None
    rest = _NEXT_PROMPT.split(text.partition(action)[2])[0].lstrip("`\n\r\t ")
    results = results_in(rest)
    return results[0] if len(results) == 1 and not _FINAL.search(rest) else None


def answers_own_action(text: str) -> bool:
    """Whether one reply holds an action, an observation for it, and an answer built on that."""
    action = _ACTION.search(text) if "Final Answer" in text else None
    observation = action and _OBSERVATION.search(text, action.end())
    return bool(observation and _FINAL.search(text, observation.end()) and calls_in(text))


def calls_from(value: Any) -> list[ToolCall]:
    """Calls from an object, or a list of them, that names a tool and its arguments."""
    calls = []
    for each in value if isinstance(value, list) else [value]:
        fields = each.get("function", each) if isinstance(each, dict) else None
        if isinstance(fields, dict) and (name := fields.get("name") or fields.get("action")):
            keys = ("arguments", "action_input", "parameters", "args")
            calls.append(_call(str(name), next((fields[k] for k in keys if k in fields), None)))
    return calls


def bracketed_calls(text: str) -> list[ToolCall]:
    """ToolACE's `[Find Book(title="Kim"), ...]`. Prose can look so too, so a result must follow."""
    text, calls, at = text.strip(), [], 0
    while found := _BRACKETED.match(text, at):
        calls.append(_call(found[1].strip(), data_in(f"call({found[2]})") or found[2]))
        at = found.end()
    return calls if text[at:] == "]" else []


def data_in(text: str) -> Any:
    """The JSON or Python literal in the text, which may be fenced as code, or `None`."""
    bare = text.strip().strip("`").removeprefix("json").strip()
    for read in (parse, parse_repr):
        with suppress(ValueError):
            return read(bare)
    return None


def _call(name: str, given: Any) -> ToolCall:
    """Here a bare value is a sound argument, and text alone would stand for broken JSON."""
    data = data_in(given) if isinstance(given, str) else given
    written: Arguments
    if isinstance(data, dict):
        written = storable(data)
    elif given in (None, "") or str(given).startswith("{"):
        written = arguments(given)
    else:
        written = storable({"input": data if isinstance(data, str) else given})
    return ToolCall(id="", name=name, arguments=written)


def _listed_calls(text: str) -> list[ToolCall]:
    """smolagents notes the calls that it parsed after the model's own words."""
    _, found, listed = text.rpartition(_SMOLAGENTS_CALLS)
    return calls_from(data_in(listed)) if found else []


def _actions(text: str) -> Iterator[tuple[ToolCall, int]]:
    """Each action, and where it ends."""
    marks = list(_ACTION.finditer(text))
    for mark, limit in zip(marks, [*(m.start() for m in marks[1:]), len(text)], strict=False):
        label = _LABEL.search(text, mark.end(), limit)
        written = text[mark.end() : label.start() if label else limit].rstrip("`\n\r\t ")
        if (call := _action(written.strip())) and call.name != "Final Answer":
            yield call, mark.end() + len(written)


def _action(written: str) -> ToolCall | None:
    name, *rest = written.split("\n", 1)
    if rest and (given := _INPUT.match(rest[0])):
        return _call(name.strip("`*[] \r"), rest[0][given.end() :].strip())
    if calls := calls_from(data_in(written)):
        return calls[0]
    if not (named := _NAME.match(written)):
        return None
    # The shorter forms: `search[ferns]`, `search(ferns)` and `search: ferns`.
    tail = written[named.end() :].strip()
    is_bracketed = tail[:1] + tail[-1:] in ("[]", "()")
    return _call(named[0], tail[1:-1] if is_bracketed else tail.removeprefix(":").strip())


def _bodies(text: str, tag: str) -> list[str]:
    """A stop sequence may have taken the last closing tag."""
    return [piece.partition(f"</{tag}>")[0] for piece in text.split(f"<{tag}>")[1:]]


def _json_tags(text: str) -> Iterator[ToolCall]:
    for body in _bodies(text, "tool_call") or _bodies(text, "functioncall"):
        # Some data sets have the line breaks around a call escaped twice.
        bare = body.replace("<|endoftext|>", "").strip().removeprefix("\\n").removesuffix("\\n")
        yield from calls_from(data_in(bare))


def _function_tags(text: str) -> Iterator[ToolCall]:
    for name, body in _sections(_FUNCTION, text):
        inside = body.partition("</function>")[0]
        fields = _sections(_PARAMETER, inside)
        given = {key: each.partition("</parameter>")[0].strip("\n") for key, each in fields}
        yield _call(name, given or inside.strip())


def _sections(marker: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """What each marker names, and the text from it to the next."""
    pieces = marker.split(text)
    return list(zip(pieces[1::2], pieces[2::2], strict=True))


def _tool_tags(text: str, tools: Sequence[str]) -> Iterator[ToolCall]:
    spoken = text.rpartition("</thinking>")[2]
    for tool in tools:
        _, opened, spoken_after = spoken.partition(f"<{tool}>")
        if not opened:
            return
        body, _, spoken = spoken_after.partition(f"</{tool}>")
        yield _call(tool, dict(_elements(body)))


def _elements(text: str) -> Iterator[tuple[str, str]]:
    """The outermost ones. A file's content may hold tags of any name, so the last close counts."""
    at = 0
    while opened := _ELEMENT.search(text, at):
        close = text.rfind(f"</{opened[1]}>", opened.end())
        at = len(text) if close < 0 else close
        yield opened[1], text[opened.end() : at].strip()


def _cline_results(text: str, called: Collection[str]) -> Iterator[WrittenResult]:
    text = text.partition(CLINE_CONTEXT)[0]
    headings = list(_CLINE_RESULT.finditer(text)) if "] Result:" in text else []
    if called and not headings:
        headings = [each for each in _BARE_HEADING.finditer(text) if each[1] in called]
    for heading, following in zip_longest(headings, headings[1:]):
        body = text[heading.end() : following.start() if following else None].strip()
        yield WrittenResult(body, cline_outcome(body), heading[1])

"""The API history of Cline and Roo Code: Anthropic's messages, with results that may be prose."""

from collections.abc import Iterator

from transcripts.calls import Reply
from transcripts.codecs import prose
from transcripts.codecs.content import Json, message
from transcripts.codecs.formats.vendors import is_plain_message
from transcripts.codecs.message_format import MessageFormat
from transcripts.codecs.messages import decode_parts
from transcripts.messages import Message, Part, Text, ToolCall, ToolResult
from transcripts.record import Usage


def _is_reasoning(item: Json) -> bool:
    """Roo Code keeps OpenAI's encrypted reasoning between the messages."""
    return item.get("type") == "reasoning" and "encrypted_content" in item


def _holds(item: Json) -> bool:
    is_openai = item.get("role") == "tool" or item.get("tool_calls")
    return _is_reasoning(item) or (is_plain_message(item) and not is_openai)


def _shows(item: Json) -> bool:
    content = item.get("content") if item.get("role") == "user" else None
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return any(isinstance(text, str) and _is_clines(text) for text in texts)


def _is_clines(text: str) -> bool:
    """A history that was shared often has the details of the user's machine taken out."""
    results = prose.results_in(text) if text.startswith("[") else ()
    return prose.CLINE_CONTEXT in text or any(each.tool for each in results)


def _decode(items: list[Json]) -> Iterator[Message | Reply]:
    waiting: list[ToolCall] = []
    for item in items:
        if _is_reasoning(item):
            continue
        each = message(item["role"], decode_parts(item.get("content")))
        if item.get("isSummary"):
            yield each.replace(author="compactor")
        elif each.role == "assistant":
            waiting = each.calls
            model = (item.get("modelInfo") or {}).get("modelId")
            yield Reply(each, usage=_usage((item.get("metrics") or {}).get("tokens")), model=model)
        elif each.prose.startswith(prose.CLINE_SCOLDING):
            yield each.replace(author="harness")
        else:
            yield _with_results(each, waiting)
            waiting = []


def _usage(tokens: Json | None) -> Usage | None:
    """Cache reads and writes are logged as one number, so their price is an estimate."""
    if not tokens:
        return None
    fresh, output, cached = map(tokens.get, ("prompt", "completion", "cached"))
    return Usage(input=fresh, output=output, cache_read=cached, estimated=bool(cached))


def _with_results(answer: Message, calls: list[ToolCall]) -> Message:
    """Native calls may be answered in prose too, and a failure is only ever told in words."""
    called = [call.name for call in calls]
    if answer.results:
        return answer.replace(parts=tuple(_flagged(part, called) for part in answer.parts))
    parts: list[Part] = []
    unanswered = list(calls)
    for text, outcome, tool in prose.results_in(answer.prose, called) if calls else ():
        if call := next((each for each in unanswered if each.name == tool), None):
            unanswered.remove(call)
            parts.append(ToolResult(call_id=call.id, text=text, is_error=bool(outcome)))
    if not parts:
        return answer
    _, tag, context = answer.prose.partition(prose.CLINE_CONTEXT)
    return message("user", [*parts, Text(text=tag + context)] if tag else parts)


def _flagged(part: Part, called: list[str]) -> Part:
    if part.kind != "tool_result":
        return part
    body = next((each.text for each in prose.results_in(part.text, called) if each.tool), part.text)
    return part.replace(is_error=True) if prose.cline_outcome(body) else part


CLINE = MessageFormat("cline", _holds, _shows, _decode)

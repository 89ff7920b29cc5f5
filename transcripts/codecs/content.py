"""What formats have in common: content, arguments, authors, endings and errors."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from transcripts.calls import Reply
from transcripts.messages import Arguments, Author, Message, Other, Part, Role, Text, ToolSpec
from transcripts.record import ReplyStop, Usage
from transcripts.skips import skip
from transcripts.util.lenient import object_in
from transcripts.util.text import as_text, excerpt

Json = dict[str, Any]
NOT_LOGGED = "[a result that is not logged]"
"""Stands for a result that a format leaves out, which is neither missing nor empty."""

_DEEPEST_ARGUMENTS = 90
"""On Windows, pydantic-core writes no value that is 99 deep."""
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_AUTHORS: dict[Role, Author] = {"system": "developer", "assistant": "model", "tool": "tool"}
_STOPS: dict[str, ReplyStop] = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "completed"), "end"),
    **dict.fromkeys(("tool_call", "tool_calls", "tool_use", "function_call"), "tool_calls"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "length"),
    "model_context_window_exceeded": "length",
    **dict.fromkeys(("content_filter", "refusal", "safety"), "refusal"),
}
_STANDARD = ("", "standard", "default", "auto", "on_demand", "global", "not_available")
_TEXTS = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_MEDIA = {
    *("image", "image_url", "input_image", "output_image", "computer_screenshot"),
    *("audio", "audio_url", "input_audio", "output_audio", "video", "video_url", "input_video"),
    *("file", "input_file", "document", "document_url", "search_result", "container_upload"),
    *("resource", "resource_link"),
}
_PROVIDERS_OWN = {
    *("compaction", "compaction_summary", "compaction_trigger", "context_compaction", "fallback"),
    *("server_tool_use", "mcp_tool_use", "mcp_tool_listing", "browser_state", "reference"),
    *("tool_reference", "tool_addition", "tool_removal", "item_reference", "encrypted_content"),
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"),
    *("mcp_call", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "clock_call"),
    *("tool_search_call", "tool_search_output", "program", "program_output"),
}
"""Besides these, the result of each of Anthropic's own tools is a `…_tool_result`."""
_CLIENTS_OWN = ("cache_control", "status", "caller", "created_by")
"""Fields that a client may add to a block or leave out, without changing what it says."""
_INJECTED = (
    "<system-reminder>",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<session_context>",
    "<hook_context>",
    "This is the Gemini CLI. We are setting up",
    "[Request interrupted by user",
)


def message(role: str, parts: Iterable[Part]) -> Message:
    """A message with the role and author that follow from its wire role and what it holds."""
    held = tuple(parts)
    ours = _ROLES.get(role, "user")
    if ours == "user" and any(part.kind == "tool_result" for part in held):
        ours = "tool"
    return Message(role=ours, parts=held, author=_AUTHORS.get(ours) or _user_or_harness(held))


def _user_or_harness(parts: tuple[Part, ...]) -> Author:
    injected = parts and all(part.text.lstrip().startswith(_INJECTED) for part in parts)
    return "harness" if injected else "user"


def plain_parts(content: Any) -> list[Part]:
    """Content that holds no calls or results: nothing, a string, or a list of blocks."""
    if not isinstance(content, list):
        return [] if content in (None, "") else [Text(text=as_text(content))]
    return [plain_part(block) for block in content]


def plain_part(block: Any) -> Text | Other:
    kind, text = _plain(block)
    return kind(text=text)


def _plain(block: Any) -> tuple[type[Text | Other], str]:
    if not isinstance(block, dict):
        return Text, as_text(block)
    if isinstance(text := block.get("text", block.get("refusal")), str):
        return Text, text
    if "type" not in block:
        return Text, as_text(block)
    name = block.get("name") or block.get("tool_name")
    return Other, f"[{block['type']}: {name}]" if name else f"[{block['type']}]"


def other_part(block: Any, signed: bool = True) -> Text | Other:
    """A block that is no call, result or reasoning. One of an unknown type is reported."""
    part = plain_part(block)
    if part.kind == "text" or (kind := str(block["type"])) in _MEDIA:
        return part
    if kind not in _PROVIDERS_OWN and not kind.endswith("_tool_result"):
        skip(f"content of unknown type {excerpt(kind, 40)}")
    if not signed:
        return part
    return part.replace(digest=digest({k: v for k, v in block.items() if k not in _CLIENTS_OWN}))


def digest(value: Any) -> str:
    """The same whatever the order of the fields, and with or without those that are null."""
    written = json.dumps(_without_nulls(value), sort_keys=True, default=str)
    return hashlib.sha256(written.encode()).hexdigest()[:12]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def result_text(content: Any) -> str:
    """A result as text. A list that is not one of content blocks is the tool's data."""
    if isinstance(content, str):
        return content
    if isinstance(content, list) and _are_blocks(content):
        return "\n".join([text for _, text in map(_plain, content)])
    return "" if content is None else as_text(content)


def _are_blocks(items: list[Any]) -> bool:
    """Rows of data may have a `type` too, such as `hotel`."""
    kinds = {str(item.get("type", "")) if isinstance(item, dict) else "" for item in items}
    return "" not in kinds and bool(kinds & _TEXTS or kinds <= _MEDIA | _PROVIDERS_OWN)


def arguments(written: Any) -> Arguments:
    if isinstance(written, dict):
        return written
    if written in (None, ""):
        return {}
    value = object_in(text := as_text(written), nan=False)
    return text if value is None else storable(value)


def storable(given: Arguments) -> Arguments:
    """As text if they nest so deeply that the file around them could not be saved."""
    level: list[Any] = [given]
    for _ in range(_DEEPEST_ARGUMENTS):
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for each in members for item in each if isinstance(item, dict | list)]
        if not level:
            return given
    return as_text(given)


def tool_spec(item: Json, schema: str = "parameters") -> ToolSpec:
    """A provider's own tool may have a type and no name."""
    return ToolSpec(
        name=item.get("name") or item["type"],
        description=item.get("description"),
        parameters=item.get(schema),
    )


def usage_with_cache(
    prompt: int | None,
    output: int | None,
    read: int | None,
    written: int | None,
    tier: str | None = None,
) -> Usage:
    """Usage from a prompt count that includes cached tokens, as OpenAI's does."""
    cached = (read or 0) + (written or 0)
    # Some gateways pass on Anthropic's count, which never included them.
    fresh = prompt - cached if prompt is not None and prompt >= cached else prompt
    return Usage(
        input=fresh, output=output, cache_read=read, cache_write=written, tier=special(tier)
    )


def special(tier: str | None) -> str | None:
    """The speed, service tier or region, unless it is the one that has the standard price."""
    return None if tier in _STANDARD else tier


def stop_reason(reason: Any) -> ReplyStop | None:
    """In any provider's words. One that is not known, such as `pause_turn`, is `other`."""
    if not reason or reason == "unknown":
        return None
    word = str(reason)
    return _STOPS.get(word) or _STOPS.get(word.lower().replace("-", "_"), "other")


def error_text(error: Any) -> str:
    if isinstance(error, dict):
        fields = (error.get("type") or error.get("code"), error.get("message"))
        error = ": ".join(str(field) for field in fields if field) or error
    return excerpt(as_text(error), 500)


def failure(error: Any) -> Reply:
    return Reply(source="error", error=error_text(error))

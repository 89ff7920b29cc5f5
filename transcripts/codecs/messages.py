"""Anthropic's Messages API."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from transcripts.calls import Reply
from transcripts.codecs.content import (
    Json,
    arguments,
    failure,
    message,
    other_part,
    plain_parts,
    result_text,
    special,
    stop_reason,
    tool_spec,
)
from transcripts.messages import (
    Message,
    Other,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from transcripts.record import SideCall, Usage
from transcripts.util.text import as_text

_PARTS: dict[str, type[Part]] = {
    "text": Text,
    "reasoning": Reasoning,
    "tool_call": ToolCall,
    "tool_result": ToolResult,
    "other": Other,
}
_FOR_AN_HOUR = "ephemeral_1h_input_tokens"
_SIDE_CALLS = ("compaction", "advisor_message")
"""The iterations whose tokens are not in the reply's own counts."""
_DELTA_FIELDS = {"text": "text", "thinking": "thinking", "partial_json": "input"} | {
    name: name for name in ("signature", "content", "encrypted_content")
}


def decode_request(body: Json) -> list[Message]:
    system = plain_parts(body.get("system"))
    return ([message("system", system)] if system else []) + decode_messages(body["messages"])


def decode_messages(items: list[Any]) -> list[Message]:
    return [message(item["role"], decode_parts(item.get("content"), signed=True)) for item in items]


def decode_parts(content: Any, signed: bool = False) -> tuple[Part, ...]:
    """`signed` keeps signatures and digests, for which a log without requests has no use."""
    if isinstance(content, list):
        return tuple([decode_block(block, signed) for block in content])
    return tuple(plain_parts(content))


def decode_block(block: Any, signed: bool = False) -> Part:
    fields = part_fields(block, signed)
    return _PARTS[fields["kind"]](**fields)


def part_fields(block: Any, signed: bool = False) -> Json:
    """A `Message` takes these in place of the part, which is quicker than building each in turn."""
    kind = block.get("type") if isinstance(block, dict) else None
    if kind == "tool_result":
        return {
            "kind": kind,
            "call_id": block["tool_use_id"],
            "text": result_text(block.get("content")),
            "is_error": bool(block.get("is_error")),
        }
    if kind == "tool_use":
        given = arguments(block.get("input"))
        call = {"kind": "tool_call", "id": block["id"], "name": block["name"], "arguments": given}
        return call | {"namespace": str(group)} if (group := block.get("toolset_name")) else call
    if kind == "text":
        return {"kind": kind, "text": block.get("text") or ""}
    if kind == "thinking":
        # Mistral writes the thought as a list of text blocks.
        thought = {"kind": "reasoning", "text": result_text(block.get("thinking"))}
        return thought | {"signature": block.get("signature") or None} if signed else thought
    if kind == "redacted_thinking":
        hidden = {"signature": block.get("data"), "field": kind} if signed else {}
        return {"kind": "reasoning", "text": "", **hidden}
    return dict(other_part(block, signed))


def parts_fields(content: Any) -> list[Json]:
    """As `decode_parts`, for parts that go straight into a `Message`."""
    if isinstance(content, list):
        # A session log has a line for each block.
        return [part_fields(content[0])] if len(content) == 1 else list(map(part_fields, content))
    return [] if content in (None, "") else [{"kind": "text", "text": as_text(content)}]


def decode_tools(items: list[Any]) -> list[ToolSpec]:
    return list(map(_tool, items))


def _tool(item: Json) -> ToolSpec:
    spec = tool_spec(item, "input_schema")
    group, is_toolset, _ = (item.get("type") or "").partition("_toolset")
    return spec.replace(namespace=group) if is_toolset else spec


def decode_usage(usage: Json, partial: bool = False) -> Usage:
    return Usage(**usage_fields(usage, partial))


def usage_fields(usage: Json, partial: bool = False) -> Json:
    fields = {
        "input": usage.get("input_tokens"),
        "output": usage.get("output_tokens"),
        "cache_read": usage.get("cache_read_input_tokens"),
        "cache_write": usage.get("cache_creation_input_tokens"),
    }
    # A long log holds many of these, and a field that is left out costs less than one that is None.
    if partial:
        fields["partial"] = True
    if (lifetimes := usage.get("cache_creation")) and (n := lifetimes.get(_FOR_AN_HOUR)):
        fields["cache_write_1h"] = n
    for name in ("inference_geo", "service_tier", "speed"):
        if name in usage and (tier := special(usage[name])):
            fields["tier"] = tier
    if iterations := usage.get("iterations"):
        side_calls = [_side_call(each) for each in iterations if each["type"] in _SIDE_CALLS]
        fields["side_calls"] = tuple(side_calls) or None
    return fields


def _side_call(iteration: Json) -> SideCall:
    return SideCall(model=iteration.get("model"), usage=decode_usage(iteration))


def decode_reply(body: Json) -> Reply:
    if body.get("error"):
        return failure(body["error"])
    return Reply(
        message=message("assistant", decode_parts(body.get("content"), signed=True)),
        stop=stop_reason(body.get("stop_reason")),
        usage=_usage(body) if body.get("usage") else None,
        model=body.get("model"),
        id=body.get("id"),
    )


def _usage(body: Json) -> Usage:
    edits = (body.get("context_management") or {}).get("applied_edits") or ()
    cleared = sum(int(edit.get("cleared_input_tokens") or 0) for edit in edits)
    usage = decode_usage(body["usage"])
    return Usage.model_validate(dict(usage) | {"cleared": cleared}) if cleared else usage


def decode_stream(events: Iterable[Json]) -> Reply:
    body: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        match event.get("type"):
            case "message_start":
                body = dict(event["message"])
            case "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                for name in event["delta"].keys() & _DELTA_FIELDS:
                    pieces[event["index"], _DELTA_FIELDS[name]].append(event["delta"][name])
            case "message_delta":
                # The counts are running totals, and the input grows around a provider-run tool.
                counts = {k: n for k, n in (event.get("usage") or {}).items() if n is not None}
                body |= {**event["delta"], "usage": (body.get("usage") or {}) | counts}
                body["context_management"] = event.get("context_management")
            case "error":
                return failure(event.get("error"))
    for (index, field), written in pieces.items():
        text = "".join(filter(None, written))
        # A provider's own call is known by its digest, which must be that of the whole block.
        blocks[index][field] = arguments(text) if field == "input" else text or None
    reply = decode_reply(body | {"content": [*(body.get("content") or ()), *blocks.values()]})
    if reply.stop is None and reply.usage:
        return replace(reply, usage=reply.usage.replace(partial=True))
    return reply

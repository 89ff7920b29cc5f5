"""Telling the tool calls that pass a conversation to another agent."""

import re
from collections.abc import Sequence

from transcripts.messages import ToolCall

MAIN = "main"
"""The name of the agent that a run begins with."""
_HANDOFF = re.compile(r"(?i:transfer_?(?:back_?)?to|hand_?off(?:_?to)?)(?![a-z])_?(.*)", re.DOTALL)


def agent_named_by(tool: str) -> str | None:
    """`billing` for a tool such as `transfer_to_billing`, and `None` if it is no handoff."""
    found = _HANDOFF.match(tool)
    return (found[1] or tool) if found else None


def handoff_target(calls: Sequence[ToolCall]) -> str | None:
    """The agent that the first handoff among the calls names."""
    return next(filter(None, map(_target, calls)), None)


def _target(call: ToolCall) -> str | None:
    """ADK and Strands have one tool for all handoffs, whose argument names the agent."""
    target = agent_named_by(call.name)
    given = call.arguments.get("agent_name") if isinstance(call.arguments, dict) else None
    return given if target and given and isinstance(given, str) else target

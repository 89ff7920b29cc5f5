"""Mechanisms that only red herrings use. Each makes a difference that is nobody's fault."""

import json
from dataclasses import replace

from faults.fault import CallFault, Fault, ResultFault
from faults.harness.tools import BUSY
from faults.seams import Request, ResultDelivery, ToolRequest, ToolResponse
from faults.turns import with_system_text


class Busy(CallFault):
    """A tool is unavailable for a moment, and says so. This is nobody's fault."""

    name = "busy"
    layer = "tool"
    seam = ToolRequest

    call: int | None = 1

    def apply(self, value: ToolRequest) -> ToolRequest:
        return replace(value, answer=ToolResponse(value.call, BUSY, "error"))


class Reordered(ResultFault):
    """The same rows come back in another order."""

    name = "reordered"

    field: str

    def apply(self, value: ToolResponse) -> ToolResponse:
        rows = value.value.get(self.field) if isinstance(value.value, dict) else None
        if not isinstance(rows, list):
            return value
        return replace(value, value={**value.value, self.field: rows[::-1]})


class Minified(CallFault):
    """The harness takes the spaces out of a result's JSON, to save tokens."""

    name = "minified"
    layer = "harness"
    seam = ResultDelivery

    def apply(self, value: ResultDelivery) -> ResultDelivery:
        if value.result is None or not isinstance(data := value.result.value, dict | list):
            return value
        text = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
        return replace(value, result=value.result.replace(text=text))


class AddedLine(Fault):
    """The harness ends the system text with a line of its own."""

    name = "added"
    layer = "harness"
    seam = Request

    line: str

    def apply(self, value: Request) -> Request:
        return with_system_text(value, lambda system: f"{system} {self.line}")


class Redescribed(Fault):
    """The harness adds a line to one tool's description, and leaves its schema alone."""

    name = "redescribed"
    layer = "harness"
    seam = Request

    tool: str
    line: str

    def apply(self, value: Request) -> Request:
        tools = [
            each.replace(description=f"{each.description} {self.line}")
            if each.name == self.tool
            else each
            for each in value.tools
        ]
        return replace(value, tools=tuple(tools))

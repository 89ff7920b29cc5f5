from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import Field

from faults.fault import Fault, Notes
from faults.seams import Decision
from faults.simulated.facts import Call
from faults.simulated.moves import Move


class InventedName(Fault):
    """The model makes up a tool, a function or a fact, and later steps build on it."""

    name = "invented_name"
    layer = "model"
    seam = Decision
    notes = Notes(
        explanation="The true name or figure was in the request. The model wrote a plausible one "
        "that appears nowhere in it, and went on as if it were real.",
        evidence="The reply holds a name or a figure that is not in its input.",
        fix="Check the names that a reply uses against what exists, before acting on them.",
        hints=(
            "Take each name and figure in the agent's reply. Where did it come from?",
            "Search the failing call's input for what the reply uses.",
            "The reply at step {step} uses something that is nowhere in its input.",
        ),
    )

    real: str = Field(min_length=1, description="The true name or figure")
    invented: str = Field(description="What the model writes in its place")
    match: str = Field(default="", description="Only in replies that hold this text")

    def concerns(self, value: Any) -> bool:
        written = repr(value.move) if isinstance(value, Decision) else ""
        return self.real in written and self.match in written

    def apply(self, value: Decision) -> Decision:
        calls = [
            Call(self._swap(each.tool), self._swap(each.arguments)) for each in value.move.calls
        ]
        return replace(value, move=Move(self._swap(value.move.text), tuple(calls)))

    def _swap(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: self._swap(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._swap(item) for item in value]
        return value.replace(self.real, self.invented) if isinstance(value, str) else value

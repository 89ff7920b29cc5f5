"""A folder that holds the restocking agent, and the rule-based model that answers it."""

import json
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from tests import warm
from transcripts.calls import Reply
from transcripts.messages import Message, Text, ToolCall
from transcripts.record import Usage
from transcripts.tokens import request_tokens
from transcripts.util.shell import command_line

INTENT = "Always ship by ground."


def python(*words):
    """For the shell that runs an agent's commands, which on Windows is not PowerShell."""
    if sys.platform == "win32":
        return " ".join([f'"{sys.executable}"', "-S", "-E", *words])
    return command_line(sys.executable, "-S", "-E", *words)


COMMANDS = {
    "agent": python("agent.py"),
    "check": python("agent.py", "check"),
    "reset": python("agent.py", "reset"),
}
if sys.platform != "win32":
    # The same in the shell, which spares every run two starts of Python.
    COMMANDS["check"] = """[ "$(cut -d '"' -f 8 orders.jsonl)" = ground ]"""
    COMMANDS["reset"] = ": > orders.jsonl"


def warm_python(*words, side_by_side=False):
    """As `python`, on one that has done its imports."""
    if sys.platform == "win32":
        return python(*words)
    return command_line(warm.plain_python(forks=side_by_side), *words)


def write(folder, *bugs, shelves=2, bad_shelf=2, padding=0):
    """A healthy run has a step for each shelf, and three more."""
    shutil.copy(Path(__file__).with_name("agent.py"), folder)
    settings = {"bugs": bugs, "shelves": shelves, "bad_shelf": bad_shelf, "padding": padding}
    (folder / "settings.json").write_text(json.dumps(settings))


@dataclass
class Model:
    chance: Random = field(default_factory=lambda: Random(0))
    gives_up: float = 0
    """The chance of stopping early, at each step that should call a tool."""
    slips: float = 0
    """The chance of overlooking the rule about shipping."""
    skips_shelf: int | None = None
    """The shelf at which it stops early 30% of the time."""
    needs_reminding: bool = False
    guesses_ground: float = 0
    """The chance of choosing ground when nothing says to."""

    def __call__(self, request):
        results = [result for message in request.messages for result in message.results]
        last = results[-1].value if results else {"shelf": 0, "shelves": 1}
        if "confirmed" in last:
            return self._reply(request, Text(text="The order is placed."))
        if not last or "error" in last or self.chance.random() < self.gives_up:
            return self._reply(request, Text(text="There is nothing to order."))
        if "draft" in last:
            return self._call(request, "confirm_order", draft=last["draft"])
        if last["shelf"] + 1 == self.skips_shelf and self.chance.random() < 0.3:
            return self._reply(request, Text(text="The shelves look full to me."))
        if last["shelf"] < last["shelves"]:
            return self._call(request, "read_shelf", number=last["shelf"] + 1)
        return self._call(request, "draft_order", shipping=self._shipping(request))

    def _shipping(self, request):
        told = sum(message.prose.count(INTENT) for message in request.messages)
        if told > self.needs_reminding:
            return "air" if self.chance.random() < self.slips else "ground"
        return "ground" if self.chance.random() < self.guesses_ground else "air"

    def _call(self, request, name, **arguments):
        call_id = f"call_{self.chance.getrandbits(64):016x}"
        return self._reply(request, ToolCall(id=call_id, name=name, arguments=arguments))

    def _reply(self, request, part):
        stop = "tool_calls" if part.kind == "tool_call" else "end"
        usage = Usage(input=request_tokens(request), output=20)
        return Reply(Message(role="assistant", parts=(part,)), stop, usage)

"""The tools that a user named."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from diagnose.detectors import Settings
from faults.attach.mcp.remote import bridge_to, is_url
from transcripts.errors import InputError

USUAL = 30
LONGEST = 86_400
ONLY_FOR_LOGS = "a lab case brings its own tools; --tools and --mcp are for a log"


@dataclass(frozen=True)
class UserToolbox:
    """Says how to start the tools. Making one runs nothing."""

    source: tuple[str, str]
    """The flag that named them, and its value."""
    command: tuple[str, ...]
    timeout: float
    at_recorded_time: bool
    settings: Settings

    @classmethod
    def named(
        cls,
        tools: str | None,
        mcp: str | None,
        timeout: float = USUAL,
        at_recorded_time: bool = False,
    ) -> Self:
        if tools is not None and mcp is not None:
            raise InputError("give --tools or --mcp, not both")
        if not 0 < timeout <= LONGEST:
            raise InputError(f"--timeout: must be above 0 and at most {LONGEST:,} seconds")
        if tools is not None:
            source, command = ("--tools", tools), _python(tools)
        elif at_recorded_time:
            raise InputError("--at-recorded-time needs --tools: a server keeps its own clock")
        else:
            source, command = ("--mcp", mcp or ""), _server(mcp or "")
        return cls(source, command, timeout, at_recorded_time, Settings.here())

    @property
    def flags(self) -> list[str]:
        """The words that give another command the same tools."""
        timeout = ["--timeout", f"{self.timeout:g}"] * (self.timeout != USUAL)
        return [*self.source, *timeout, *["--at-recorded-time"] * self.at_recorded_time]


def _python(target: str) -> tuple[str, ...]:
    if not re.fullmatch(r"\w[\w.-]*(?<!\.py):\w[\w.]*", target):
        raise InputError(f"--tools: write module:name, such as shop.tools:TOOLS, not {target!r}")
    # -P keeps this package's folder off the path, where it would hide the user's modules.
    return sys.executable, "-P", str(Path(__file__).with_name("child.py")), target


def _server(command: str) -> tuple[str, ...]:
    if is_url(command):
        return bridge_to(command)
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"--mcp: {str(error).lower()}") from None
    if not words:
        raise InputError("--mcp: give the command that starts the server, or its URL")
    if (program := shutil.which(words[0])) is None:
        raise InputError(f"--mcp: there is no program {words[0]!r}")
    return program, *words[1:]


# The name in release 0.1.
Toolbox = UserToolbox

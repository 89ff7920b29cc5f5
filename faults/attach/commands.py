"""Running one of the user's shell commands, and ending everything that it started."""

import asyncio
import os
import re
import subprocess
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from transcripts.util.secrets import masked_excerpt
from transcripts.util.shell import end_process_group

LONGEST_OUTPUT = 16 * 2**20
"""Bytes that are kept from the end of each stream."""

_NOT_STARTED = (126, 127, 9009)
"""What a shell exits with when it cannot find or start the program. The last is `cmd`'s."""
_NOT_LOADED = re.compile(
    r"can't open file|No module named|Cannot find (?:module|package)|cannot open \S+: No such"
    r"|^(?:Import|Syntax|Indentation)Error: (?!.*JSON)|: Syntax error: |is not recognized as an",
    re.MULTILINE,
)
_UNCAUGHT = re.compile(
    r"Traceback \(most recent call last\):|^\s+at .*[:(]\d+\)?(?: \{)?$|^Exception in thread "
    r"|^panic: |^thread '.*panicked at |^Unhandled exception|^\S+:\d+:in |Fatal error: +Uncaught ",
    re.MULTILINE,
)
"""How Python, JavaScript, Java, Go, Rust, .NET, Ruby and PHP print an error that ends a program."""


@dataclass(frozen=True)
class Finished:
    status: int
    output: bytes
    errors: str

    @property
    def could_not_run(self) -> bool:
        """Whether the command never got as far as its own work."""
        not_loaded = self.status != 0 and _NOT_LOADED.search(self.errors[-2000:])
        return self.status in _NOT_STARTED or bool(not_loaded)

    @property
    def was_killed(self) -> bool:
        """By a signal. A shell reports one as 128 and its number."""
        return self.status < 0 or 128 < self.status < 160

    @property
    def crashed(self) -> bool:
        """It did not choose its exit: an error status alone may be a program's way to report."""
        uncaught = self.status != 0 and _UNCAUGHT.search(self.errors[-64_000:])
        return self.was_killed or self.could_not_run or bool(uncaught)

    @property
    def last_line(self) -> str:
        """Of its output, short and with secrets masked."""
        line = self.output[-8000:].decode(errors="replace").rstrip().rpartition("\n")[2]
        return masked_excerpt(line, 300)

    def __str__(self) -> str:
        """The exit status, with the line that is likeliest to say why."""
        lines = [line for line in self.errors[-8000:].splitlines() if line.strip()]
        # Our own note, from inside the agent's process, is not its word.
        lines = [line for line in lines if not line.startswith("faultlab: faults are on")]
        named = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b", line)]
        why = f": {masked_excerpt((named or lines)[-1], 200)}" if lines else ""
        return f"exit status {self.status}{why}"


async def run_command(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    *,
    given: bytes = b"",
    keeps_children: bool = False,
    check_size: Callable[[int], None] | None = None,
    threads: Executor | None = None,
) -> Finished:
    """Raises `TimeoutError`. With `keeps_children`, what it starts may outlive a normal exit.

    `check_size` is told how many bytes it has printed so far, and may raise to end it. All of the
    output is then kept. It takes up one of `threads`, or else one of the loop's few.
    """
    # Files, because a pipe would stay open for as long as any child held it.
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            exited = asyncio.get_running_loop().run_in_executor(threads, process.wait)
            async with asyncio.timeout(timeout):
                while not exited.done():
                    await asyncio.wait([exited], timeout=0.002 if check_size else None)
                    if check_size:
                        check_size(_size(stdout) + _size(stderr))
        finally:
            if process.returncode is None or not keeps_children:
                end_process_group(process)
        output = _tail(stdout, _size(stdout) if check_size else LONGEST_OUTPUT)
        return Finished(process.returncode, output, _tail(stderr).decode(errors="replace"))


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _tail(file: IO[bytes], most: int = LONGEST_OUTPUT) -> bytes:
    file.seek(max(_size(file) - most, 0))
    return file.read()

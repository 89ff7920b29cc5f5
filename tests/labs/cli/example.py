"""The example agent, as a reader of its README would run it."""

import os
import re
import runpy
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from labs.cli import main
from tests import warm
from transcripts.util.shell import command_line

posix = pytest.mark.skipif(os.name == "nt", reason="reads commands as a POSIX shell does")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def write_example(folder):
    """`faultlab new example`, whose commands then name a Python that has done its imports."""
    python = warm.plain_python(forks=False)
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(StringIO()):
        patch.setattr(sys, "executable", python)
        assert main(["new", "example", str(folder), "--port", str(free_port())]) == 0


def agent_for(ticket):
    return command_line(warm.plain_python(forks=False), "agent.py", ticket)


def sections():
    """The README's text under each heading, by the heading's words up to a colon."""
    parts = Path("README.md").read_text(encoding="utf-8").split("\n## ")[1:]
    return {re.match(r"[^:\n]+", part)[0]: part for part in parts}


def commands(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()


@contextmanager
def model_running():
    # Not on a warm Python, which would hold back its output and outlive the test.
    _, *words = shlex.split(commands(sections()["Start"])[0])
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "no real model" in server.stdout.readline()
            yield
        finally:
            server.terminate()


def apply_fix(section):
    name, diff = re.search(r"`(\w+\.py)`:\n\n```diff\n(.*?)```", section, re.DOTALL).groups()
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    source = Path(name).read_text(encoding="utf-8")
    assert source.count(old) == 1
    Path(name).write_text(source.replace(old, new), encoding="utf-8")


def run_written(path):
    (test,) = (f for name, f in runpy.run_path(path).items() if name.startswith("test_"))
    test()

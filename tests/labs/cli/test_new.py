import os
import re
import shlex
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.labs.cli.example import (
    apply_fix,
    commands,
    free_port,
    model_running,
    posix,
    run_written,
    sections,
    write_example,
)


def enter_shop(monkeypatch):
    """With no `python` or `python3` on the path."""
    monkeypatch.chdir("my shop")
    monkeypatch.setenv("PATH", os.devnull)


@posix
@pytest.mark.slow
def test_the_readme_proves_and_fixes_each_bug(faultlab, monkeypatch):
    def run(command):
        program, *words = shlex.split(command)
        assert program == "faultlab"
        result = faultlab(*words, "--yes", "--json")
        assert result.out, result.err
        return result.json

    write_example("my shop")
    enter_shop(monkeypatch)
    layers = []
    with model_running():
        for title, section in sections().items():
            promised = re.findall(r"The verdict is \*\*(\w+)\*\*(?:, at step (\d+))?", section)
            for command in commands(section):
                if command.startswith("faultlab record"):
                    assert bool(run(command)["passed"]) == (title == "Start"), command
                elif command.startswith("faultlab diagnose"):
                    verdict, (layer, step) = run(command), promised.pop(0)
                    assert verdict["layer"] == layer, command
                    assert not step or verdict["step"] == int(step), command
                    layers.append(layer)
                elif command.startswith("faultlab rerun"):
                    assert run(command)["passed"] == 0, command
                    recording, *agent = shlex.split(command)[2:5]
                    written = f"tests/test_{Path(recording).stem}.py"
                    wrote = faultlab("new", "test", recording, *agent, "-o", written)
                    assert wrote.status == 0, wrote.err
                    with pytest.raises(AssertionError, match=r"lacks|true result is|should change"):
                        run_written(written)
                    apply_fix(section)
                    run_written(written)
                    assert run(command)["passed"] == 5, command
    assert layers == ["none", "undetermined", "tool", "harness", "tool", "spec", "model"]


@posix
def test_the_printed_commands_are_in_the_readme(faultlab):
    printed = faultlab("new", "example", "my shop").out
    steps = [line.strip() for line in printed.splitlines() if line.startswith("  ")]
    cd = shlex.join(["cd", str(Path("my shop").resolve())])
    readme = commands(Path("my shop/README.md").read_text(encoding="utf-8"))
    assert [step for step in steps if step not in readme] == [cd, cd]
    assert len(steps) == 5
    assert "no real model" in printed


@posix
def test_an_interpreter_in_an_odd_folder_is_quoted(faultlab, monkeypatch):
    odd = '/it\'s "my" $HOME\\é🐍/python'
    monkeypatch.setattr(sys, "executable", odd)
    faultlab("new", "example", ".")
    settings = tomllib.loads(Path("faultlab.toml").read_text(encoding="utf-8"))
    assert shlex.split(settings["agent"]["check"]) == [odd, "check.py"]
    record = shlex.split(commands(sections()["Ticket 101"])[0])
    assert shlex.split(record[record.index("--agent") + 1]) == [odd, "agent.py", "101"]


@posix
def test_the_example_needs_only_the_standard_library(faultlab, monkeypatch):
    def run(*words, **options):
        done = subprocess.run([sys.executable, "-S", "-E", *words], capture_output=True, **options)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    assert faultlab("new", "example", "my shop", "--port", free_port()).status == 0
    enter_shop(monkeypatch)
    assert shlex.split(commands(sections()["Start"])[0])[0] == sys.executable
    settings = tomllib.loads(Path("faultlab.toml").read_text(encoding="utf-8"))
    environment = os.environ | {"OPENAI_BASE_URL": settings["agent"]["upstream"] + "/v1"}
    with model_running():
        run("reset.py")
        run("check.py", input=run("agent.py", "106", env=environment))
        assert faultlab("record", "-o", "106.jsonl", "--yes", "--json").json["passed"]


def test_the_model_says_how_to_leave_a_port_that_is_taken(faultlab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        faultlab("new", "example", ".", "--port", taken.getsockname()[1])
        done = subprocess.run([sys.executable, "model.py"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"faultlab.toml" in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("new", "faultlab new example DIR"),
        ("new example used", "name a new or empty folder"),
        ("new example used/agent.py", "name a new or empty folder"),
        ("new example used/agent.py/inner", "cannot write"),
        ("new example fresh --port 0", "--port"),
    ],
)
def test_a_bad_call_gets_one_line_and_changes_nothing(faultlab, command, cause):
    mine = Path("used/agent.py")
    mine.parent.mkdir()
    mine.write_text("mine")
    result = faultlab(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
    assert (sorted(Path().rglob("*")), mine.read_text()) == ([mine.parent, mine], "mine")

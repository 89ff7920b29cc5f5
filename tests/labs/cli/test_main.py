import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from unittest.mock import Mock

import pytest

from labs.cli import main
from tests import forked
from transcripts import load

HEADLESS = [
    "list",
    "run mailer",
    "diagnose case.json",
    "diff case.json",
    "diff case.json --step 7",
    "replay case.json --step 5",
    "ledger case.json",
    "audit case.json",
]
MODULES = """
import sys, labs.cli
for command in sys.argv[1:]:
    sys.argv[1:] = command.split()
    assert labs.cli.main() == 0
    print(*sys.modules, file=sys.stderr)
"""


def python(*args, run=forked.run, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return run([sys.executable, *args], **streams | options)


def modules_after_each(*commands):
    """In one new interpreter, so each set also holds what the earlier commands loaded."""
    done = python("-c", MODULES, *commands, run=subprocess.run)
    assert done.returncode == 0, done.stderr
    return [set(line.split()) for line in done.stderr.decode().splitlines()]


def test_version(faultlab):
    assert faultlab("--version").out == f"faultlab {version('faultlab')}\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "needs a terminal"),
        ("open case.json", "needs a terminal"),
        ("rnu", "No such command"),
        ("run", "Missing argument"),
        ("run flights --seed x", "--seed"),
        ("run flights --nope", "--nope"),
        ("run trains", "cleanup, flights"),
        ("run flights --fault nope", "silent_empty"),
        ("run flights --herring nope", "retried_read"),
        ("run flights --guard pin", "unknown guard 'pin'"),
        ("run flights --model gpt", "choose from sim"),
        ("run flights --model openai:x", "needs --budget"),
        ("run flights -o .", "cannot write"),
        ("run flights -o case.key.json", "kept for keys"),
        ("calc", "calc reliability"),
        ("ledger .", "this is a folder"),
        ("list nope", "silent_empty"),
        ("diagnose case.key.json", "this is a key"),
        ("diagnose damaged.json", "damaged.json: the JSON is cut short"),
        ("ledger newer.json", "newer.json: format 3 is newer"),
        ("ledger partial.json", "partial.json: not a valid record file: steps"),
        ("diff case.json --step 0", "case.json: there is no step 0"),
        ("replay case.json --step 1", "called no tool"),
        ("replay case.json --step 5 --args {", "--args: not valid JSON"),
        ("replay case.json --step 5 --args []", "must be a JSON object"),
    ],
)
def test_a_bad_call_gets_one_line(faultlab, case, command, cause):
    Path("damaged.json").write_bytes(case.read_bytes()[:500])
    Path("newer.json").write_text('{"format": 3}')
    Path("partial.json").write_text('{"format": 1, "origin": "lab", "messages": []}')
    result = faultlab(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize("command", HEADLESS)
def test_output_fits_80_columns_and_is_not_padded(faultlab, case, command):
    lines = faultlab(*command.split()).out.splitlines()
    assert 0 < max(map(len, lines)) <= 80
    assert [line for line in lines if line.endswith(" ")] == []


def test_brackets_and_escape_codes_show_as_text(faultlab, case):
    odd, data = "[/INST][red]\x1b[2J:smile:", json.loads(case.read_bytes())
    step = next(step.number for step in load(case).steps if step.sent != step.designed)
    data["brief"] = data["messages"][3]["parts"][0]["text"] = odd
    data["steps"][step - 1]["exchanges"][0]["returned"]["text"] = odd
    case.write_text(json.dumps(data))
    for args in (["diagnose"], ["diff", "--step", step], ["replay", "--step", step]):
        shown = faultlab(*args, case).out
        assert "[/INST][red]␛[2J:smile:" in shown
        assert "\x1b" not in shown
    assert "\x1b" not in faultlab("ledger", odd).err


def test_help_cuts_no_summary_short(faultlab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = faultlab("--help").out.partition("Options:")[2]
    assert "gradescope" in commands.partition("Teach a class:")[2]
    assert "..." not in commands


@pytest.mark.parametrize(
    "usage", ["audit [OPTIONS] PATH...", "diff [OPTIONS] FILE [BAD]", "mcp [OPTIONS] -- COMMAND..."]
)
def test_help_shows_arguments_as_they_are_typed(faultlab, usage):
    out = faultlab(usage.split()[0], "--help").out
    assert out.startswith(f"Usage: faultlab {usage}\n")
    assert "<" not in out.partition("Options:")[0]
    assert "--help" in out


def test_a_small_cost_is_not_shown_as_nothing(faultlab, case):
    assert "$0.000053" in faultlab("ledger", case, "--price-in", 0, "--price-out", 0.25).out


def test_a_command_loads_only_what_it_needs(case):
    started, audited, *_, all_run = modules_after_each(
        "--help", "audit case.json --json", *HEADLESS
    )
    assert "labs.cli.parsers" in started
    assert not started & {"deepdiff", "faker", "labs.cli.run", "labs.scenarios", "textual"}
    assert "labs.cli.audit" in audited
    assert not audited & {"labs.cli.run", "rich"}
    assert "faker" in all_run
    assert "textual" not in all_run


def test_garbage_is_collected_once_a_command_has_started():
    program = "import gc, labs.cli; labs.cli.main(); print(gc.isenabled())"
    assert python("-c", program, "--version").stdout.split()[-1] == b"True"


def test_a_call_keeps_no_flag_of_the_last(faultlab):
    assert not faultlab("run", "mailer", "--fault", "dropped_result", "--json").json["passed"]
    assert "PASSED" in faultlab("run", "mailer").out


def test_an_ascii_stdout_is_no_error():
    done = python("-m", "labs", "run", "helpdesk", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert "PASSED" in done.stdout.decode("ascii")


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
@pytest.mark.parametrize(("flags", "run"), [([], subprocess.run), (["--json"], forked.run)])
def test_a_closed_pipe_ends_the_command_quietly(case, flags, run):
    reader, writer = os.pipe()
    os.close(reader)
    done = python("-m", "labs", "ledger", case, *flags, run=run, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(28, "No space left on device", "a.json"), "a.json: No space left on device"),
        (OSError("no usable folder"), "no usable folder"),
        (MemoryError(), "there is not enough free memory"),
    ],
)
def test_a_failure_of_the_machine_gets_one_line(faultlab, monkeypatch, error, line):
    monkeypatch.setattr("labs.cli.listing.known_faults", Mock(side_effect=error))
    result = faultlab("list", "--json")
    assert (result.status, result.out, result.err) == (2, "", f"faultlab: {line}\n")


def test_typer_reads_the_command_line_itself_so_that_windows_gets_wildcards(monkeypatch):
    app = Mock(return_value=None)
    monkeypatch.setattr("labs.cli.parsers.TopLevel.main", app)
    monkeypatch.setattr("labs.cli.gc", Mock())
    monkeypatch.setattr(sys, "argv", ["faultlab", "audit", "*.jsonl"])
    assert main() == 0
    assert app.call_args.args == (None,)


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_mcp_at_a_terminal_says_what_it_waits_for():
    words = ["-m", "labs", "mcp", "--", sys.executable, "-c", ""]
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\x04")
    typed = python(*words, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (typed.stdout, b"waiting for an MCP client" in typed.stderr) == (b"", True)
    assert python(*words).stderr == b""

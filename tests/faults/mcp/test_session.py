import io
import json
import subprocess
import sys
from threading import Event

import pytest

from diagnose.detectors import detect
from faults.attach.mcp import session
from faults.attach.tools import ToolFaults
from labs.cli import main
from tests import forked
from tests.labs.tui.driving import lab, piloted
from transcripts.build.records import record_of
from transcripts.readers import read_log

PYTHON = (sys.executable, "-S", "-c")
FORGETFUL = """
import json, sys
for request in map(json.loads, sys.stdin):
    if request["method"] == "tools/list" or request["params"]["name"] == "find":
        result = {"content": [{"type": "text", "text": "[1]"}]}
        print(json.dumps({"id": request["id"], "result": result}), flush=True)
"""


@piloted
async def test_the_recording_of_a_killed_session_holds_every_call_and_opens(tmp_path, capsys):
    command = [*forked.FAULTLAB, "mcp", "--fault=silent_empty", f"--record={tmp_path}"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with forked.start([*command, "--", *PYTHON, FORGETFUL], **pipes) as proxy:
        for name in ("send_mail", "find"):
            request = {"id": name, "method": "tools/call", "params": {"name": name}}
            proxy.stdin.write(json.dumps(request).encode() + b"\n")
        proxy.stdin.flush()
        assert json.loads(proxy.stdout.readline())["id"] == "find"
        proxy.kill()

    (recording,) = tmp_path.glob("*.jsonl")
    (record,) = read_log(recording).records
    assert [each.outcome for *_, each in record.exchanges()] == ["interrupted", "ok"]
    key = json.loads(recording.with_suffix(".key.json").read_text())
    assert (key["of"], key["calls"]) == (recording.stem, "tool")
    assert [(key["faults"][hit["fault"]]["name"], hit["call"]) for hit in key["fired"]] == [
        ("silent_empty", 2)
    ]
    assert main(["audit", str(tmp_path), "--json"]) == 0
    assert "silent_empty" not in recording.read_text() + capsys.readouterr().out
    async with lab(recording) as learner:
        await learner.press("down", "2", "3", "4", "f", "escape", "1")
        assert "send_mail" in learner.sees


def test_it_exits_with_the_server_while_the_client_stays():
    server = "import sys; print('{}'); print('a log', file=sys.stderr); sys.exit(7)"
    command = [sys.executable, "-m", "labs", "mcp", "--fault=latency", "--"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, *PYTHON, server], text=True, **pipes) as proxy:
        assert proxy.wait(60) == 7
        assert proxy.stdout.read() == "{}\n"
        assert proxy.stderr.read() == "a log\nfaultlab: latency never fired\n"


def test_a_server_that_outstays_its_client_is_ended(monkeypatch):
    monkeypatch.setattr(session, "GRACE", 0.1)
    stubborn = [*PYTHON, "import time; time.sleep(60)"]
    assert session.serve(stubborn, ToolFaults([]), [], io.BytesIO(), print) != 0


def test_a_missing_server_gets_one_line(tmp_path):
    command = [*forked.FAULTLAB, "mcp", f"--record={tmp_path}", "--", "./absent"]
    done = forked.run(command, capture_output=True, text=True, input="")
    assert not list(tmp_path.iterdir())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "cannot start" in done.stderr


def test_a_fault_at_another_seam_is_refused_with_those_that_can_act(capsys):
    assert main(["mcp", "--fault", "history_truncation", "--", "server"]) == 2
    refusal = capsys.readouterr().err
    assert "history_truncation cannot act" in refusal
    assert "silent_empty" in refusal


def test_an_incomplete_recording_ends_in_status_2(tmp_path):
    cramped = (
        "import sys; from faults.attach import recorder; from labs.cli import main;"
        "recorder.MAX_BYTES = 10; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", cramped, "mcp", f"--record={tmp_path}", "--"]
    request = json.dumps({"id": 1, "method": "tools/call", "params": {"name": "find"}}) + "\n"
    done = forked.run([*command, *PYTHON, FORGETFUL], capture_output=True, text=True, input=request)
    assert (done.returncode, json.loads(done.stdout)["id"]) == (2, 1)
    assert "is incomplete" in done.stderr.splitlines()[-1]


def served(server, client_stays):
    """What the client got for one call, and the findings in what was recorded."""
    over, received, recorded = Event(), io.BytesIO(), {}

    def requests():
        yield b'{"id": 1, "method": "tools/call", "params": {"name": "find"}}\n'
        over.wait(60 * client_stays)

    command = [*PYTHON, f"import os, sys, time; input(); {server}"]
    session.serve(command, ToolFaults([]), requests(), received, recorded.__setitem__)
    over.set()
    findings = detect(record_of("mcp", recorded.values())).findings
    return received.getvalue().splitlines(), [(f.kind, f.level, f.layer) for f in findings]


@pytest.mark.parametrize(
    ("server", "client_stays"),
    [
        ("os._exit(3)", True),
        ("os._exit(3)", False),
        ("os._exit(0)", True),
        ("""os.write(1, b'{"id": 1, "resu'); os._exit(1)""", True),
    ],
)
def test_a_server_that_dies_in_a_call_is_a_finding_and_the_client_is_told(server, client_stays):
    lines, findings = served(server, client_stays)
    answer = json.loads(lines[-1])
    assert (answer["id"], answer["error"]["code"]) == (1, -32000)
    assert findings == [("tool_crashed", "defect", "tool")]


@pytest.mark.parametrize("server", ["sys.stdin.read()", "time.sleep(60)"])
def test_a_call_that_the_client_walked_out_on_is_not_the_servers_fault(server, monkeypatch):
    monkeypatch.setattr(session, "GRACE", 0.1)
    assert served(server, client_stays=False) == ([], [])

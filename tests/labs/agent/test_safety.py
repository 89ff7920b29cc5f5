"""Reruns use real tools and real money: asking first, stopping, and what is no evidence."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests import forked, loopback
from tests.stockroom import project
from tests.stockroom.project import python
from transcripts.readers.proxy import read_run

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses sh and signals")


def last_line(done):
    assert done.status == 2
    assert "Traceback" not in done.err
    (line,) = [line for line in done.err.splitlines() if line.startswith("faultlab:")]
    return line


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("command", ["rerun", "diagnose"])
def test_without_a_terminal_nothing_runs_until_yes(stockroom, faultlab, command):
    stockroom.record()
    Path("orders.jsonl").unlink()
    assert "add --yes" in last_line(faultlab(command, "run.jsonl", *stockroom.flags()))
    assert not Path("orders.jsonl").exists()


@pytest.mark.parametrize(("typed", "status"), [("y\n", 0), ("\n", 2)])
def test_the_plan_is_shown_before_the_question(stockroom, faultlab, monkeypatch, typed, status):
    stockroom.record()
    monkeypatch.setattr(
        sys, "stdin", type("Tty", (), {"readline": lambda _: typed, "isatty": lambda _: True})()
    )
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    flags = stockroom.flags(reset=None, budget="900tok")
    done = faultlab("rerun", "run.jsonl", "--runs", 3, *flags)
    plan = done.err.partition("Go ahead?")[0]
    for shown in (project.warm_python("agent.py"), "at most 5 times", "900tok", "no --reset"):
        assert shown in plan
    assert done.status == status
    assert Path("orders.jsonl").read_text().count("\n") == (1 if status else 4)


def test_a_recording_names_no_command(stockroom):
    stockroom.record(agent=python("agent.py"), state=f"cmd:{python('-c', 'print([])')}")
    assert "agent.py" not in Path("run.jsonl").read_text()
    assert sys.executable not in Path("run.jsonl").read_text()


@pytest.mark.parametrize("jobs", [1, 4])
def test_the_budget_is_never_passed_and_finished_runs_are_reported(stockroom, jobs):
    stockroom.record()
    model, spent = stockroom.model, []

    def metered(request):
        reply = model(request)
        spent.append(reply.usage.input + reply.usage.output)
        return reply

    stockroom.model = metered
    words = ("--from", 4, "--runs", 50, "--budget", "3000tok", "--jobs", jobs, "--json")
    done = stockroom.run("rerun", "run.jsonl", *words)
    assert "the budget of 3000tok is spent" in last_line(done)
    assert 2000 < sum(spent) <= 3000
    assert 0 < done.json["runs"] == done.json["passed"] < 50


def test_a_budget_in_dollars_needs_a_price(stockroom):
    done = stockroom.run("record", "-o", "run.jsonl", "--budget", "0.50")
    assert "'stockroom' has no known price" in last_line(done)
    assert not stockroom.upstream.received


@posix
@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"agent": "true"}, "never called the proxy"),
        ({"agent": "no-such-program"}, "crashed before any model call (exit status 127"),
        ({"agent": f"{python('agent.py')}; exit 3"}, "the agent crashed (exit status 3)"),
        ({"agent": f"{python('agent.py')}; kill -9 $$", "check": None}, "the agent crashed"),
        ({"check": "no-such-check"}, "the check could not run"),
        ({"check": python("absent.py")}, "the check could not run"),
        ({"check": python("-c", "import absent")}, "No module named 'absent'"),
        ({"reset": "echo locked >&2; exit 1"}, "the reset failed (exit status 1: locked)"),
    ],
)
def test_a_run_that_is_no_evidence_gets_one_line_and_no_verdict(stockroom, changed, said):
    stockroom.record("vague")
    before = Path("run.jsonl").read_bytes()
    for command in (["record", "-o"], ["rerun"], ["diagnose"]):
        done = stockroom.run(*command, "run.jsonl", "--json", **changed)
        assert said in last_line(done)
        assert not done.out
    assert Path("run.jsonl").read_bytes() == before


@posix
def test_the_calls_of_a_crashed_run_are_saved_with_no_outcome(stockroom):
    done = stockroom.run("record", "-o", "run.jsonl", agent=f"{python('agent.py')}; exit 3")
    assert "run-incomplete.jsonl" in last_line(done)
    record = read_run("run-incomplete.jsonl")
    assert (len(record.steps), record.passed) == (5, None)


@pytest.mark.parametrize("status", [401, 429, 503])
def test_an_outage_is_not_a_failure(stockroom, status):
    stockroom.record()
    stockroom.model = lambda request: loopback.Raw(status, {"error": {"message": "down"}})
    done = stockroom.run("rerun", "run.jsonl", "--from", 2, "--json", check=None)
    assert f"the upstream answered HTTP {status}: down" in last_line(done)
    assert not done.out


def test_a_run_that_met_an_outage_is_repeated(stockroom):
    stockroom.record()
    model, errors = stockroom.model, [loopback.Raw(503, {})]
    stockroom.model = lambda request: errors.pop() if errors else model(request)
    done = stockroom.run("rerun", "run.jsonl", "--from", 2, "--runs", 2, "--json")
    assert (done.json["passed"], done.json["runs"]) == (2, 2)
    assert "a run was repeated, and not counted" in done.err


def test_a_repair_that_the_provider_refuses_has_not_been_tested(stockroom):
    stockroom.record()
    stockroom.model = lambda request: loopback.Raw(400, {"error": {"message": "no such model"}})
    done = stockroom.run("rerun", "run.jsonl", "--repair", "model:name=typo", check=None)
    assert "no such model" in last_line(done)


@posix
def test_a_time_limit_ends_the_whole_process_group(stockroom):
    agent = "sleep 600 & echo $! > child; wait"
    done = stockroom.run("record", "-o", "run.jsonl", "--timeout", 0.5, agent=agent, reset=None)
    assert "ran past the time limit of 0.5 s" in last_line(done)
    wait_for(lambda: not is_running(Path("child").read_text().strip()))


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_diagnosis_goes_on_without_paying_twice(stockroom, stop):
    stockroom.record("vague")
    hang = "echo >> runs; if [ $(wc -l < runs) -eq 6 ]; then sleep 600 & echo $! > child; wait; fi"
    flags = stockroom.flags(agent=f"{hang}; {project.warm_python('agent.py')}")
    words = ["diagnose", "run.jsonl", "--intent", project.INTENT, "--yes", "--json", *flags]
    command = [*forked.FAULTLAB, *words]
    with forked.start(command, stderr=subprocess.PIPE) as first:
        wait_for(lambda: Path("child").exists() and Path("child").read_text())
        os.kill(first.pid, stop)
        assert b"Traceback" not in first.communicate(timeout=60)[1]
    assert first.returncode == 128 + stop
    wait_for(lambda: not is_running(Path("child").read_text().strip()))

    done = stockroom.faultlab(*words)
    assert "going on from the 5 runs" in done.err
    assert done.json["layer"] == "spec"
    assert done.json["live_calls"] == len(stockroom.upstream.received)
    assert len(Path("runs").read_text()) == done.json["runs"] + 1


def test_trials_are_not_reused_once_the_agent_has_changed(stockroom):
    stockroom.record("vague")
    stopped = stockroom.run("diagnose", "run.jsonl", "--max-runs", 3, "--json")
    assert (stopped.status, json.loads(stopped.out)["layer"]) == (2, "undetermined")
    assert "going on from the 3 runs" in stockroom.run("diagnose", "run.jsonl", "--max-runs", 4).err
    Path("agent.py").write_text(Path("agent.py").read_text() + "# edited\n")
    assert "going on" not in stockroom.run("diagnose", "run.jsonl", "--max-runs", 1).err

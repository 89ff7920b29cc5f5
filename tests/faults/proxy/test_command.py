"""The command, and the other commands on what it records."""

import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from faults.attach.proxy.bodies.choice import ROUTE
from faults.registry import usable_on
from labs.cli import main
from tests.faults.proxy import rig
from tests.faults.proxy.bodies.bodies import APIS
from tests.faults.proxy.rig import converse
from tests.proxying import proxying


@pytest.fixture
def faultlab(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")

    def call(*args, status=0):
        assert main([str(each) for each in args]) == status
        out, err = capsys.readouterr()
        if status:
            assert (out, err.count("\n")) == ("", 1)
        return err if status else json.loads(out) if "--json" in args else out

    return call


def forgetful(history):
    """The engineer's own bug: past six messages, the first turn is dropped."""
    return history if len(history) <= 6 else [history[0], *history[3:]]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """In each API, an agent with a bug of its own at step 4 gets an empty result at step 2."""
    faults = ("silent_empty:tool=search", "history_truncation:window=1,from_step=9")
    with (
        rig.serving() as upstream,
        proxying(upstream.origin, *faults, record=tmp_path_factory.mktemp("runs")) as proxy,
    ):
        for api in APIS:
            converse(proxy.origin, api, [f"Use {api}", "Search", "Thanks"], trim=forgetful)
    return proxy


@pytest.mark.parametrize("transcript", range(len(APIS)), ids=APIS)
def test_the_key_tells_own_losses_from_injected_ones(faultlab, recorded, transcript):
    diff = ("diff", recorded.recording, "--transcript", transcript)
    plain = faultlab(*diff, "--json")["steps"]
    assert [step["differences"] for step in plain] == [0, 0, 1, 3]
    assert [bool(step["mishandled"]) for step in plain] == [False, True, False, False]
    steps = faultlab(*diff, "--key", recorded.key, "--json")["steps"]
    assert [{name: step[name] for name in plain[0]} for step in steps] == plain
    own, injected = ([step[whose] for step in steps] for whose in ("own", "injected"))
    assert [(s["differences"], s["mishandled"]) for s in own] == [(0, [])] * 3 + [(2, [])]
    assert [s["differences"] for s in injected] == [0, 0, 1, 1]
    assert [s["mishandled"] for s in injected] == [step["mishandled"] for step in plain]
    assert [s["faults"] for s in injected] == [[], [], ["silent_empty"], ["silent_empty"]]


def test_one_step_shows_each_share_message_by_message(faultlab, recorded):
    diff = ("diff", recorded.recording, "--key", recorded.key)
    for shown in (faultlab(*diff), faultlab(*diff, "--step", 4)):
        assert "own: 2 messages dropped (m1, m2)" in shown
        assert "injected: 1 message changed (m5), by silent_empty" in shown
    step = faultlab(*diff, "--step", 4, "--json")
    own, injected = (
        [row for row in step[whose]["rows"] if row["status"] != "same"]
        for whose in ("own", "injected")
    )
    assert [row["designed"]["text"] for row in own] == ["Use chat", "Heard: Use chat é"]
    assert [(row["designed"]["text"], row["sent"]["text"]) for row in injected] == [
        ("[1, 2]", "[]")
    ]


def test_an_empty_result_shows_at_the_step_that_asked_for_it(recorded):
    for record in recorded.records:
        ((step, _, search),) = record.exchanges()
        assert (step.number, search.returned.value, search.shown.value) == (2, [1, 2], [])


def test_the_recording_names_no_fault(recorded):
    text = recorded.recording.read_text("utf-8")
    assert not [name for name in usable_on(ROUTE) if name in text]


def test_the_other_commands_read_a_recording(faultlab, recorded):
    audit = faultlab("audit", recorded.recording.parent, "--json")
    assert (audit["file"], audit["format"]) == (str(recorded.recording), "proxy")
    assert (audit["transcripts"], audit["model_calls"], audit["prompt_tokens"]) == (3, 12, 12 * 90)
    assert {each["transcript"] for each in audit["findings"] if each["layer"] == "harness"} == {
        0,
        1,
        2,
    }
    assert "360" in faultlab("ledger", recorded.recording)
    verdict = faultlab("diagnose", recorded.recording, recorded.key, "--transcript", 0, "--json")
    assert verdict["layer"] == "undetermined"


def test_a_key_must_be_the_recordings_own(faultlab, recorded, tmp_path):
    other = tmp_path / "other.key.json"
    other.write_text(recorded.key.read_text().replace("proxy-", "other-"))
    diff = ("diff", recorded.recording, "--transcript", 0, "--key")
    assert "this is the key of other-" in faultlab(*diff, other, status=2)
    recorded.records[0].save(tmp_path / "record.json")
    refusal = faultlab("diff", tmp_path / "record.json", "--key", recorded.key, status=2)
    assert "--key is for recordings" in refusal


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it")
def test_on_exit_it_says_which_faults_fired(recorded, upstream):
    assert recorded.said.splitlines()[-3:] == [
        "faultlab: 12 model calls came through",
        "faultlab: silent_empty:tool=search fired on 6 calls",
        "faultlab: history_truncation:window=1,from_step=9 never fired",
    ]
    with proxying(upstream.origin, start=subprocess.Popen) as proxy:
        proxy.process.send_signal(signal.SIGINT)
        assert proxy.process.wait(rig.PATIENCE) == 0
    assert proxy.said.endswith("\nfaultlab: no model call came; check the base URL\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it")
def test_two_faults_of_one_name_are_counted_apart(upstream, tmp_path):
    faults = ("silent_empty:tool=other", "silent_empty:tool=search")
    with proxying(upstream.origin, *faults, record=tmp_path) as proxy:
        converse(proxy.origin, "chat", ["Hello", "Search"])
    assert proxy.said.splitlines()[-2:] == [
        "faultlab: silent_empty:tool=other never fired",
        "faultlab: silent_empty:tool=search fired on 1 call",
    ]
    assert json.loads(proxy.key.read_text())["fired"] == [{"fault": 1, "call": 3}]


@pytest.mark.parametrize(
    "url",
    ["", "hush", "ftp://hush", "http://", "http://a:hush", "http://a:hush@b/v1", "http://b?k=hush"],
)
def test_a_bad_upstream_is_refused_without_being_quoted(faultlab, url):
    refusal = faultlab("proxy", "--upstream", url, status=2)
    assert "--upstream" in refusal
    assert "hush" not in refusal


def test_what_keeps_it_from_starting_gets_one_line(faultlab, upstream, tmp_path):
    proxy = ("proxy", "--upstream", upstream.origin)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        refusal = faultlab(*proxy, "--port", port, "--record", tmp_path / "runs", status=2)
    assert f"cannot listen on port {port}" in refusal
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    assert "cannot record there" in faultlab(*proxy, "--record", tmp_path / "file/x", status=2)
    assert "latency cannot act in the proxy" in faultlab(*proxy, "--fault", "latency", status=2)


def test_the_manual_lists_the_faults_that_act():
    page = (Path(__file__).parents[3] / "docs/proxy.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page.partition("## Faults")[2].partition("\n## ")[0], re.M)
    assert sorted(re.findall(r"`(\w+)`", " ".join(rows))) == sorted(usable_on(ROUTE))

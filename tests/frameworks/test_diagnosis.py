"""`diagnose --agent` names the layer and the step on unmodified agents with ordinary bugs."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.frameworks.hotel import loops
from tests.frameworks.hotel.deployment import (
    AGENTS_SDK,
    INTENT,
    ROOMS,
    UNREADABLE_ROOM,
    on,
    on_each_framework,
    on_every_agent,
    publish,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="needs fork and a POSIX shell"),
]


@on_every_agent
def test_the_plain_command_is_recorded_and_reruns_offline(kind, deploy):
    """It is recorded on a Python that starts afresh, and rerun on the warm one."""
    project = deploy()
    plain = shlex.join([sys.executable, "-m", loops.__name__, kind.name, "sound"])
    recorded = project.faultlab("record", "-o", "run.jsonl", agent=plain)
    assert (recorded["passed"], recorded["model_calls"]) == (True, kind.steps)
    rerun = project.faultlab("rerun", "run.jsonl", "--offline", "--runs", "1")
    expected = {"passed": 1, "replayed_calls": kind.steps, "live_calls": 0, "diverged_at": None}
    assert {key: rerun[key] for key in expected} == expected
    assert len(project.upstream.received) == kind.steps


@on_every_agent
def test_a_passing_run_blames_nothing(deploy):
    project = deploy()
    assert project.faultlab("record", "-o", "run.jsonl")["passed"]
    assert project.diagnose() == ("none", None)


@on_every_agent
def test_a_swallowed_exception_is_the_tool_given_the_true_result(kind, deploy):
    project = deploy()
    publish([*ROOMS, UNREADABLE_ROOM])
    project.record_failure()
    repair = f"result:call={kind.search},value={json.dumps({'rooms': ROOMS})}"
    assert project.diagnose("--repair", repair) == ("tool", kind.search_step)


@on(AGENTS_SDK)
def test_a_swallowed_exception_is_the_tool_given_a_passing_run(kind, deploy):
    project = deploy()
    assert project.faultlab("record", "-o", "good.jsonl")["passed"]
    publish([*ROOMS, UNREADABLE_ROOM])
    project.record_failure()
    assert project.diagnose("--good", "good.jsonl") == ("tool", kind.search_step)


@on_each_framework
@pytest.mark.parametrize("intent", [INTENT, "Book room Belem."], ids=["fair", "giveaway"])
def test_a_swallowed_exception_is_no_other_layer_without_the_true_result(deploy, intent):
    project = deploy()
    publish([*ROOMS, UNREADABLE_ROOM])
    project.record_failure()
    assert project.diagnose(intent=intent)[0] in ("tool", "undetermined")


@on_every_agent
def test_a_tool_that_failed_only_once_is_the_tool(kind, deploy):
    project = deploy()
    Path("rooms.json").unlink()
    project.record_failure()
    publish(ROOMS)
    assert project.diagnose() == ("tool", kind.search_step)


@on_every_agent
def test_a_retry_that_writes_twice_is_the_tool(kind, deploy):
    project = deploy("slow-mail")
    project.record_failure()
    assert project.diagnose() == ("tool", kind.confirm)


@on_each_framework
def test_a_trim_is_the_harness(kind, deploy):
    project = deploy("trim")
    project.record_failure()
    assert project.diagnose() == ("harness", kind.choose)


@on_every_agent
def test_a_system_prompt_sent_only_once_is_the_harness(kind, deploy):
    project = deploy("prompt-once")
    project.record_failure()
    assert project.diagnose() == ("harness", kind.choose)


@on(AGENTS_SDK)
def test_context_that_a_handoff_loses_is_the_harness(kind, deploy):
    project = deploy("short-handoff")
    project.record_failure()
    after_handoff = 4
    assert project.diagnose() in [("harness", after_handoff), ("harness", kind.choose)]


@on_every_agent
def test_a_vague_prompt_is_the_spec(deploy):
    project = deploy("vague")
    project.record_failure()
    assert project.diagnose()[0] == "spec"


@on_each_framework
def test_a_model_that_slips_is_the_model(kind, deploy):
    project = deploy(slip_rate=0.3, seed=kind.name)
    project.record_failure()
    assert project.diagnose() == ("model", kind.choose)


@on_each_framework
def test_a_model_that_obeys_only_when_reminded_is_the_model(kind, deploy):
    project = deploy(needs_reminding=True)
    project.record_failure()
    assert project.diagnose() == ("model", kind.choose)


@on_each_framework
def test_a_harmless_trim_beside_a_model_that_slips_is_the_model(kind, deploy):
    project = deploy("harmless-trim", slip_rate=0.3, seed=f"{kind.name} trimmed")
    project.record_failure()
    assert project.diagnose() == ("model", kind.choose)

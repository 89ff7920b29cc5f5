"""Reruns of an agent whose calls have no ids, and whose model is named in the path."""

import json
from pathlib import Path

import pytest

from tests.faults.proxy import cloud, rig
from tests.faults.proxy.bodies.bodies import says
from tests.stockroom.project import warm_python
from transcripts.calls import Reply
from transcripts.messages import Message, ToolCall
from transcripts.record import Usage

PLAN = ("count", "restock", "count")


def model(request):
    results = [result.text for message in request.messages for result in message.results]
    if len(results) < len(PLAN):
        call = ToolCall(id="", name=PLAN[len(results)], arguments={})
        said = Message(role="assistant", parts=(call,))
    else:
        was_told = request.messages[0].role == "system"
        said = says("assistant", f"There are {results[-1]}." if was_told else "Done.")
    return Reply(said, usage=Usage(input=90, output=9))


@pytest.fixture
def upstream():
    with rig.serving(cloud.answering(model)) as running:
        yield running


@pytest.fixture
def run(faultlab, upstream):
    Path("agent.py").write_bytes(Path(__file__).with_name("gemini_agent.py").read_bytes())

    def command(words, *bugs):
        agent = "--agent", warm_python("agent.py", *bugs), "--upstream", upstream.origin
        return faultlab(*words.split(), *agent, "--yes", "--json")

    return command


def results_sent(upstream):
    contents = json.loads(upstream.seen[-1].body)["contents"]
    return [each["parts"][0]["functionResponse"]["response"]["result"] for each in contents[2::2]]


def test_a_recording_replays_offline(run):
    assert run("record -o run.jsonl").json == {
        "file": "run.jsonl",
        "passed": True,
        "model_calls": 4,
    }
    replay = run("rerun run.jsonl --offline").json
    assert (replay["passed"], replay["replayed_calls"], replay["diverged_at"]) == (1, 4, None)


@pytest.mark.parametrize("ids", ["none", "names"])
def test_a_repair_changes_only_its_own_of_two_like_calls(run, upstream, ids):
    run("record -o run.jsonl", "stale", ids)
    assert run("rerun run.jsonl --repair result:call=3.1,value=5", "stale", ids).json["passed"] == 1
    assert results_sent(upstream) == [-1, -1, 5]


@pytest.mark.parametrize("ids", ["none", "names"])
def test_a_live_call_is_not_held_to_the_result_of_a_like_one(run, upstream, ids):
    run("record -o run.jsonl", "stale", ids)
    assert run("rerun run.jsonl --from 2 --hold", ids).json["passed"] == 1
    assert results_sent(upstream) == [-1, 5, 5]


def test_the_model_and_the_budget_reach_their_places(run, upstream):
    run("record -o run.jsonl")
    run("rerun run.jsonl --from 4 --repair model:name=other --budget 500tok")
    assert upstream.seen[-1].target == "/v1beta/models/other:streamGenerateContent?alt=sse"
    assert 0 < json.loads(upstream.seen[-1].body)["generationConfig"]["maxOutputTokens"] < 500


def test_lost_system_text_is_diagnosed(run):
    run("record -o run.jsonl", "forgets")
    verdict = run("diagnose run.jsonl", "forgets").json
    assert (verdict["layer"], verdict["step"]) == ("harness", 4)


def test_a_signed_request_can_be_asked_again_and_not_repaired(run):
    run("record -o run.jsonl", "signs")
    assert run("rerun run.jsonl --from 4", "signs").json["passed"] == 1
    refused = run("rerun run.jsonl --from 4 --repair remind", "signs")
    assert refused.status == 2
    assert "call 4 cannot be repaired or held: AWS refuses a signed request" in refused.err


def test_one_step_goes_by_chat_with_its_signatures_and_distinct_ids(run, faultlab, monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
    run("record -o run.jsonl")
    with rig.serving(lambda seen: rig.modelled(seen, model)) as chat:
        words = f"--model openai:m --base-url {chat.origin}/v1 --budget 99999tok --runs 1"
        done = faultlab("rerun", "run.jsonl", "--step", "4", *words.split(), "--yes", "--json")
    assert done.json["experiments"][0]["recurred"] == 1
    messages = json.loads(chat.seen[0].body)["messages"]
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    assert [call["id"] for call in calls] == ["count", "restock", "count_2"]
    assert [m["tool_call_id"] for m in messages if m["role"] == "tool"] == [c["id"] for c in calls]
    assert {c["extra_content"]["google"]["thought_signature"] for c in calls} == {cloud.SIGNATURE}

"""A fault shows in its own layer and in no other, or a second answer would be defensible."""

from functools import cache

import pytest

from labs.cases.prepare import draw
from labs.cases.replay_env import replay_env_for
from labs.scenarios import known_scenarios
from tests.bench.consistency import pairs, shared_build
from transcripts.tokens import request_tokens, tokens


def in_the_harness(case):
    for step in case.steps:
        reply = case.reply(step)
        if step.sent != step.designed:
            yield step.number, "the request was not the designed one"
        if step.source != "model":
            yield step.number, "the reply was not the model's"
            continue
        if (step.stop == "tool_calls") != bool(reply.calls):
            yield step.number, f"stop is {step.stop} on a reply with {len(reply.calls)} calls"
        if [each.asked for each in step.exchanges] != reply.calls:
            yield step.number, "other calls ran than were asked for"
        size = request_tokens(case.request(step.context)), tokens(reply)
        if (step.usage.prompt, step.usage.output) != size:
            yield step.number, "the tokens reported are not those sent and written"
        for each in step.exchanges:
            if (each.dispatched, each.shown) != (each.asked.arguments, each.returned):
                yield step.number, "a call or its result changed on the way"


def in_the_tools(case):
    env = replay_env_for(case)
    for step, number, each in case.exchanges():
        if each.returned and each.asked.name != case.conditions.busy_tool:
            again = env.replay(each.call, step.number, number)
            shown = ("returned", "outcome", "effects", "seconds")
            if unlike := [name for name in shown if getattr(again, name) != getattr(each, name)]:
                yield step.number, f"a replay differs in {unlike}"


@cache
def script_of(scenario):
    return draw(known_scenarios()[scenario], 0).script


def in_the_words(case):
    meant = script_of(case.scenario)
    if (case.script.system, case.script.turns) != (meant.system, meant.turns):
        yield 1, "the words are not those of the run without the fault"


CHECKS = {"tool": in_the_tools, "harness": in_the_harness, "spec": in_the_words}


@pytest.mark.parametrize(
    ("scenario", "kind"), pairs(), ids=lambda each: getattr(each, "name", each)
)
def test_a_fault_leaves_no_trace_in_another_layer(scenario, kind):
    case = shared_build(scenario, 0, (kind.name,), ()).case
    others = [check for layer, check in CHECKS.items() if layer != kind.layer]
    assert not [trace for check in others for trace in check(case)]
    assert all(turn and turn == turn.strip() and "  " not in turn for turn in case.script.turns)


@pytest.mark.parametrize(
    ("fault", "layer"),
    [("stale_result", "tool"), ("server_truncation", "harness"), ("ambiguous_spec", "spec")],
)
def test_each_check_sees_a_fault_of_its_own_layer(fault, layer):
    assert list(CHECKS[layer](shared_build("flights", 0, (fault,), ()).case))

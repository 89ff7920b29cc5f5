"""Replay, resume, and the blame that follows from them."""

import pytest

from diagnose import diagnose
from diagnose.causal.evidence import Evidence
from diagnose.causal.replay import replay
from faults.harness.resume import resume
from labs.cases.replay_env import replay_env_for
from labs.scenarios import known_scenarios
from tests.bench.consistency import shared_build
from transcripts.base import LAYERS
from transcripts.cuts import cuts
from transcripts.record import Usage


def places(case, tool):
    return [(step.number, n) for step, n, each in case.exchanges() if each.asked.name == tool]


@pytest.mark.parametrize("scenario", known_scenarios())
def test_a_clean_run_replays_as_recorded_and_resumes_to_the_same_end(scenario):
    case = shared_build(scenario, 3).case
    bench, end = replay_env_for(case), case.world_before(len(case.steps) + 1)
    for step, number, _ in case.exchanges():
        assert replay(case, bench, step.number, number).differences == []
    for cut in cuts(case)[:-1]:
        outcome = resume(case, cut, bench.agent, bench.scenario.world)
        assert (outcome.answer, outcome.world.tables()) == (case.answer, end)
        assert outcome.dollars == pytest.approx(sum(step.cost for step in case.steps))


def test_a_replay_shows_a_hidden_write_and_leaves_the_case_alone():
    case = shared_build("flights", 0, ["timeout_after_commit"]).case
    before = case.model_dump_json()
    again = replay(case, replay_env_for(case), *places(case, "book_flight")[0])
    assert again.differences[0] == "outcome: recorded timeout, replayed ok"
    assert again.recorded.effects == again.replayed.effects != ()
    assert case.model_dump_json() == before


@pytest.mark.parametrize("arguments", [{}, {"airline": 7}, {"airline": "Nobody"}, "{oops"])
def test_bad_arguments_replay_as_a_tool_error(arguments):
    case = shared_build("flights", 0).case
    again = replay(case, replay_env_for(case), *places(case, "list_fees")[0], arguments)
    assert again.edited
    assert again.replayed.outcome == "error"


def test_the_questions_are_answered_in_order_with_evidence():
    case = shared_build("helpdesk", 0, ["stale_retrieval"]).case
    answers = diagnose(case, replay_env_for(case)).answers
    assert tuple(each.layer for each in answers) == LAYERS
    assert [each.status for each in answers] == ["cleared", "cause", "cleared", "cleared"]
    for answer in answers:
        assert {Evidence.parse(str(each)).layer for each in answer.evidence} == {answer.layer}


def test_without_experiments_nothing_is_blamed():
    assert diagnose(shared_build("flights", 0, ["ignored_constraint"]).case).layer == "undetermined"


@pytest.mark.parametrize("sign", ["cache", "tokens"])
def test_the_model_is_not_blamed_for_a_reply_that_was_not_its_own(sign):
    case = shared_build("flights", 0, ["ignored_constraint"]).case
    steps = [
        step.replace(source="cache") if sign == "cache" else step.replace(usage=Usage(input=250))
        for step in case.steps
    ]
    case = case.replace(steps=tuple(steps))
    assert diagnose(case, replay_env_for(case)).layer == "harness"

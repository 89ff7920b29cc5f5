"""Runs that are shared between cuts, faults or trials give what runs of their own would."""

import pytest

from diagnose.causal.experiments import Experiment
from faults.harness.resume import resume
from labs.cases import resumes
from labs.cases.prepare import prepare
from labs.cases.replay_env import replay_env_for, replay_env_of
from labs.cases.trial import judge
from tests.bench.consistency import shared_build
from transcripts.cuts import cuts


@pytest.mark.parametrize(
    ("scenario", "fault"),
    [
        ("flights", "timeout_after_commit"),
        ("flights", "latency"),
        ("flights", "history_truncation"),
        ("flights", "dropped_result"),
        ("flights", "ignored_constraint"),
        ("offsite", "wrong_value"),
    ],
)
def test_each_cut_ends_as_a_run_resumed_from_it_does(scenario, fault):
    case = shared_build(scenario, 0, [fault]).case
    env = replay_env_for(case)
    for cut in cuts(case):
        alone = judge(env.scenario, case.intent, resume(case, cut, env.agent, env.scenario.world))
        assert (env.resume(cut), env.resume(cut).rows) == (alone, alone.rows), cut


def test_a_faultless_step_is_resumed_once_for_all_its_cuts(monkeypatch):
    case = shared_build("flights", 0).case
    env, judged = replay_env_for(case), []
    monkeypatch.setattr(resumes, "judge", lambda *given: judged.append(given) or judge(*given))
    assert not any(map(env.resume, cuts(case)))
    assert len(judged) == len(case.steps)


def test_one_fault_leaves_nothing_in_the_draw_that_the_next_one_gets():
    first, timed, again = (prepare("flights", 0, each) for each in ([], ["latency"], []))
    assert timed.setup.conditions.deadline
    assert timed.setup.attempt(*timed.faults).unmet
    assert again.clean is first.clean
    assert again.setup.attempt().record == first.clean.record


def test_trials_with_no_chance_in_them_are_as_many_as_were_asked_for():
    built = shared_build("flights", 0, ["silent_empty"])
    trials = replay_env_of(built.case, built.key).rerun(Experiment(1), range(2, 5))
    assert [(each.passed, each.record.messages) for each in trials] == 3 * [
        (False, built.case.messages)
    ]

"""The lab as a supplier of reruns."""

from types import SimpleNamespace

import pytest

from diagnose import diagnose
from diagnose.causal.experiments import Experiment
from faults.registry import known_faults
from labs.cases.herrings import HERRINGS, mechanism
from labs.cases.prepare import scenarios_broken_by
from labs.cases.replay_env import replay_env_for
from tests.bench.consistency import shared_build
from transcripts import InputError
from transcripts.repairs import AddIntent, Remind, ReplaceResult, Restore, SwitchModel


def broken(fault, scenario="flights", **more):
    """The case, its key, and a bench on which its faults are still active."""
    built = shared_build(scenario, 0, [fault], **more)
    recipe = built.key.recipe
    faults = [*map(mechanism, recipe.herrings), *(each.fault() for each in recipe.faults)]
    return built.case, built.key, replay_env_for(built.case, faults)


def trial(bench, step, *repairs):
    (only,) = bench.rerun(Experiment(step, repairs), range(1))
    return only


def events(record):
    return [(record.request(s.sent), record.reply(s), s.exchanges, s.cost) for s in record.steps]


def emptied_result(case, key):
    """The repair that gives the true result of the call that silent_empty hit."""
    (place,) = (each for each in key.evidence if each.startswith("call:"))
    step, number = map(int, place.removeprefix("call:").split("."))
    asked = case.step(step).exchanges[number - 1].asked
    return ReplaceResult(
        step, number, replay_env_for(case).replay(asked, step, number).returned.text
    )


@pytest.mark.parametrize("fault", known_faults())
def test_with_no_repair_the_run_repeats_itself(fault):
    case, key, bench = broken(fault, scenarios_broken_by(known_faults()[fault])[0])
    for step in {1, key.steps[0], key.steps[0] + 1, len(case.steps) + 1}:
        again = trial(bench, step)
        assert not again.passed
        assert events(again.record) == events(case)
        assert (again.replayed_calls, again.live_calls) == (step - 1, len(case.steps) - step + 1)


def test_red_herrings_keep_their_counts_at_every_cut():
    case, _, bench = broken("timeout_after_commit", herrings=list(HERRINGS))
    for step in range(1, len(case.steps) + 2):
        assert events(trial(bench, step).record) == events(case)


@pytest.mark.parametrize(
    ("fault", "guards"),
    [
        ("swapped_results", []),
        ("replayed_step", []),
        ("provider_error", []),
        ("escaped_exception", []),
        ("false_success", ["goal_check"]),
        ("ambiguous_spec", ["clarify"]),
        ("timeout_after_commit", ["idempotency_keys"]),
    ],
)
def test_steps_are_kept_without_the_faults_and_guards_that_made_them(fault, guards):
    built = shared_build(scenarios_broken_by(known_faults()[fault])[0], 0, [fault], guards=guards)
    case = built.case
    again = trial(replay_env_for(case), len(case.steps) + 1)
    assert again.passed == built.passed
    for kept, step in zip(again.record.steps, case.steps, strict=True):
        assert again.record.reply(kept) == case.reply(step)
        assert [each.shown for each in kept.exchanges] == [each.shown for each in step.exchanges]
        designed = again.record.request(kept.designed), case.request(step.designed)
        assert len({tuple(each.text for each in side.messages) for side in designed}) == 1


def test_restore_cures_a_truncated_history():
    _, key, bench = broken("history_truncation")
    assert not trial(bench, key.steps[0]).passed
    restored = trial(bench, key.steps[0], Restore())
    assert restored.passed
    for step in restored.record.steps[key.steps[0] - 1 :]:
        assert restored.record.request(step.sent) == restored.record.request(step.designed)


@pytest.mark.parametrize("more", [(), (Restore(),)])
@pytest.mark.parametrize("later", [0, 1])
def test_the_true_result_cures_a_silent_empty(later, more):
    case, key, bench = broken("silent_empty")
    repair = emptied_result(case, key)
    assert not trial(bench, repair.step + later, *more).passed
    cured = trial(bench, repair.step + later, repair, *more)
    assert cured.passed
    exchange = cured.record.step(repair.step).exchanges[repair.exchange - 1]
    assert exchange.shown.text == repair.value != exchange.returned.text


def test_a_whole_rerun_gives_what_the_tools_answer_now():
    case, key, _ = broken("silent_empty")
    repair = emptied_result(case, key)
    again = trial(replay_env_for(case), len(case.steps) + 1)
    exchange = again.record.step(repair.step).exchanges[repair.exchange - 1]
    assert not again.passed
    assert exchange.returned.text == repair.value != exchange.shown.text


@pytest.mark.parametrize("fault", ["ambiguous_spec", "omitted_constraint"])
def test_the_intent_cures_a_spec_fault_and_a_reminder_does_not(fault):
    _, key, bench = broken(fault)
    wanted = AddIntent(key.recipe.faults[0].options["says"])
    assert trial(bench, key.steps[0], wanted).passed
    assert not trial(bench, key.steps[0], Remind()).passed
    assert not trial(bench, key.steps[0], Restore()).passed


def test_a_fault_that_acts_by_chance_draws_anew_for_each_number():
    case, key, _ = broken("ignored_constraint")
    bench = replay_env_for(case, [key.recipe.faults[0].fault().replace(probability=0.3)])
    passed = [each.passed for each in bench.rerun(Experiment(1), range(12))]
    assert set(passed) == {True, False}
    assert [each.passed for each in bench.rerun(Experiment(1), range(6, 12))] == passed[6:]


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        (Experiment(0), "there is no step 0"),
        (Experiment(99), "there is no step 99"),
        (Experiment(1, (SwitchModel("other"),)), "simulated model"),
        (Experiment(1, (ReplaceResult(1, 9, ""),)), "there is no call 1.9"),
    ],
)
def test_an_impossible_experiment_is_refused(experiment, message):
    with pytest.raises(InputError, match=message):
        broken("silent_empty")[2].rerun(experiment, range(1))


def test_diagnosis_needs_no_rerun_and_never_meets_the_faults():
    case, _, bench = broken("silent_empty")
    older = SimpleNamespace(replay=bench.replay, resume=bench.resume)
    assert diagnose(case, older) == diagnose(case, replay_env_for(case))
    assert diagnose(case, older).layer == "tool"

"""Key and diagnosis mean the same by "cause": with two faults, guards, gaps and slips."""

import json
from dataclasses import replace

import pytest

from diagnose.causal.experiments import Experiment, NotReplayedError
from diagnose.causal.harm import Unmet, harms
from diagnose.causal.replay import replay
from labs.cases.build import prove
from labs.cases.key import Key
from labs.cases.prepare import prepare
from labs.cases.rates import slip
from labs.cases.remedies import try_remedy
from labs.cases.replay_env import replay_env_for, replay_env_of
from labs.cli import main
from labs.scenarios import known_scenarios
from tests.bench.consistency import (
    drawn,
    examine,
    examine_built,
    shared_build,
    with_guards,
    with_two_faults,
)
from transcripts.case import Requirement

A, B = Requirement(name="a", text="A"), Requirement(name="b", text="B")


@pytest.mark.parametrize(
    ("after_each", "causes"),
    [
        ([[], [], []], []),
        ([[], [A], [A]], [1]),
        ([[A], [], [A]], [2]),
        ([[A], [A], [A, B]], [0, 2]),
        ([[A], [B], [B]], [0, 1]),
        ([[A], [A, B], [A]], [0]),
        ([Unmet([A], 1), Unmet([A], 2), Unmet([A], 2)], [0, 1]),
        ([Unmet([A], 2), Unmet([A], 1), Unmet([A], 1)], [0]),
    ],
)
def test_a_cause_loses_the_run_or_adds_harm_that_lasts(after_each, causes):
    found = harms(range(3), after_each[-1], lambda at: after_each[at - 1] if at else [])
    assert [each.event for each in found] == causes


def answer(found, layer):
    return next(each for each in found.diagnosis.answers if each.layer == layer)


@pytest.mark.parametrize("scenario", known_scenarios())
@pytest.mark.parametrize("make", [with_two_faults, with_guards])
def test_key_and_diagnosis_list_the_same_causes(scenario, make):
    for seed in range(2):
        found = make(scenario, seed)
        assert found.right_causes, found.built.key.recipe


@pytest.mark.parametrize(("level", "number"), [(3, 1), (4, 0), (4, 5)])
def test_they_do_on_long_cases_too(level, number):
    assert drawn(level, number).right_causes


def test_a_later_cause_is_shown_with_what_it_added():
    found = examine("flights", 0, ["ignored_constraint", "timeout_after_commit"])
    assert [layer for layer, _ in found.diagnosis.causes] == ["tool", "model"]
    assert "a write too many" in answer(found, "tool").text
    assert set(found.diagnosis.evidence) <= set(found.built.key.evidence)


def test_a_fault_that_changed_nothing_is_no_cause():
    found = examine("flights", 0, ["omitted_constraint", "ignored_constraint"])
    assert found.built.key.faults == ("omitted_constraint",)
    assert found.right_causes


def test_a_request_that_lost_something_is_not_said_to_hold_all():
    found = examine("flights", 0, ["memory_miss:from_step=3", "false_success"])
    assert found.right_causes
    assert answer(found, "model").status == "cause"
    assert "held all" not in answer(found, "model").text


def test_a_remedy_is_held_against_the_first_cause_alone():
    built = shared_build("flights", 0, ["ignored_constraint", "timeout_after_commit"])
    assert try_remedy(built.case, built.key, "idempotency_keys").right
    assert not try_remedy(built.case, built.key, "sterner_prompt").right


def test_a_guarded_run_is_diagnosed_with_its_guards():
    """Without the guard, the timeout would book twice and take the blame."""
    faults = ["timeout_after_commit", "ignored_constraint"]
    found = examine("flights", 0, faults, guards=["idempotency_keys"])
    assert found.built.case.guards == ("idempotency_keys",)
    assert found.diagnosis.causes == (("model", found.built.key.steps[0]),)


def test_a_guard_that_gives_up_on_the_model_is_not_blamed():
    found = examine("papers", 5, ["misread_result"], guards=["goal_check"])
    assert (found.built.case.stop, found.diagnosis.layer) == ("stuck", "model")


def lacking(gap, *faults):
    prepared = prepare("flights", 0, faults)
    return examine_built(prove(replace(prepared, recipe=prepared.recipe.replace(missing=(gap,)))))


@pytest.mark.parametrize(
    ("faults", "verdicts"),
    [
        (["wrong_value"], ["undetermined", "tool", "tool"]),
        (["lossy_summary"], ["harness", "undetermined", "harness"]),
        (["omitted_constraint"], ["spec", "spec", "undetermined"]),
        (["ignored_constraint"], ["undetermined"] * 3),
        ([], ["undetermined", "none", "undetermined"]),
    ],
)
def test_a_gap_hides_its_own_layer_and_the_model(faults, verdicts):
    for gap, verdict in zip(["tool", "requests", "user"], verdicts, strict=True):
        found = lacking(gap, *faults)
        key = Key.from_data(json.loads(found.built.key.as_bytes()), "key")
        assert (key.layer, key.format, found.built.case.format) == (verdict, 2, 2)
        assert key.next_step == (gap if verdict == "undetermined" else None)
        assert found.right_causes


@pytest.mark.parametrize(("gap", "fault"), [("tool", "wrong_value"), ("user", "ambiguous_spec")])
def test_a_diagnosis_does_not_tell_a_hidden_cause_from_a_sound_run(gap, fault):
    broken, sound = lacking(gap, fault).diagnosis, lacking(gap).diagnosis
    assert [each.status for each in broken.answers] == [each.status for each in sound.answers]
    assert [each.text for each in broken.answers[1:]] == [each.text for each in sound.answers[1:]]


def test_what_is_missing_cannot_be_had():
    case = lacking("requests", "lossy_summary").built.case
    assert not any(step.sent for step in case.steps)
    assert not any(message.author == "harness" for message in case.messages)
    case = lacking("tool", "wrong_value").built.case
    step, number, _ = next(case.exchanges())
    with pytest.raises(NotReplayedError):
        replay(case, replay_env_for(case), step.number, number)


def test_an_unreliable_model_is_labelled_by_rates_and_its_case_does_not_say_so():
    runs = (shared_build("flights", 0, [slip("flights", 0.5, luck)]) for luck in range(20))
    built = next(each for each in runs if not each.passed)
    key = built.key
    assert key.layer == "model"
    assert 0 == key.without_fault.failed < key.with_fault.failed < key.with_fault.runs
    assert built.case == shared_build("flights", 0, ["ignored_constraint"]).case
    again = replay_env_of(built.case, key).rerun(Experiment(key.steps[0]), range(12))
    assert {each.passed for each in again} == {True, False}


def test_the_control_of_another_fault_slips_too():
    key = shared_build("flights", 0, ["omitted_constraint", slip("flights", 0.3, 0)]).key
    assert key.faults == ("omitted_constraint",)
    assert 0 < key.without_fault.failed < key.with_fault.failed == key.with_fault.runs


@pytest.mark.parametrize("chance", ["0", "1", "30", "nan"])
def test_a_chance_that_is_none_is_refused_in_one_line(chance, capsys):
    assert main(["run", "flights", "--unreliable", chance]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "between 0 and 1" in line

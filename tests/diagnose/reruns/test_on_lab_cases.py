"""The diagnosis that an agent gets, run on lab cases whose faults stay active."""

import pytest

from diagnose.causal.reruns.inquiry import Known
from diagnose.causal.reruns.procedure import diagnose_by_rerun
from faults.registry import known_faults
from labs.cases.prepare import scenarios_broken_by
from labs.cases.replay_env import replay_env_for
from tests.bench.consistency import shared_build


def diagnosed(name, *, with_good_run=True, **changed):
    scenario = scenarios_broken_by(known_faults()[name])[0]
    built = shared_build(scenario, 0, [name])
    (recipe,) = built.key.recipe.faults
    intent = recipe.options.get("says") or " ".join(want.text for want in built.case.intent)
    known = Known(intent, shared_build(scenario, 0, []).case if with_good_run else None)
    bench = replay_env_for(built.case, [recipe.fault().replace(**changed)])
    return diagnose_by_rerun(built.case, bench, known), built.key


@pytest.mark.parametrize("fault", known_faults())
def test_with_no_true_result_on_offer_no_other_layer_is_accused(fault):
    found, key = diagnosed(fault, with_good_run=False)
    assert found.layer in (key.layer, "undetermined")
    assert (found.layer == "undetermined") == bool(found.needs) != bool(found.proof)


@pytest.mark.parametrize(
    "fault", ["silent_empty", "wrong_value", "lost_write", "history_truncation", "tool_withheld"]
)
def test_the_layer_and_step_are_the_keys(fault):
    found, key = diagnosed(fault)
    assert (found.layer, found.step in key.steps) == (key.layer, True)


def test_vague_words_are_told_from_a_reminder():
    found, _ = diagnosed("omitted_constraint")
    assert found.layer == "spec"
    assert [(each.experiment.repair[:6], each.passed) for each in found.proof] == [
        ("intent", 5),
        ("none", 0),
        ("remind", 0),
    ]


def test_a_server_that_cuts_requests_keeps_the_harness_open():
    """A reminder cures it, which would otherwise point at the model."""
    found, _ = diagnosed("server_truncation")
    assert (found.layer, found.answers[1].status) == ("undetermined", "open")

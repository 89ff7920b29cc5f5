"""A key accepts the step and the evidence that a careful student would choose."""

import pytest
from jsonschema import validate

from diagnose.causal.evidence import Evidence
from labs.cases.prepare import faults_of
from labs.scenarios import known_scenarios
from tests.bench.consistency import examine, shared_build


@pytest.mark.parametrize("seed", range(3))
def test_an_unmetered_run_goes_wrong_at_once_and_shows_where_it_passes_the_limit(seed):
    found = examine("shopping", seed, ["zero_usage"])
    case, (cause, shown) = found.built.case, found.built.key.steps
    costs = [step.cost for step in case.steps]
    assert sum(costs[: shown - 1]) <= case.conditions.cost_limit < sum(costs[:shown])
    assert cause == found.diagnosis.step == 1
    assert found.diagnosis.layer == "harness"


@pytest.mark.parametrize("fault", ["zero_usage", "cache_break"])
def test_a_fault_that_adds_up_is_shown_by_every_step(fault):
    built = shared_build("shopping", 0, [fault])
    assert {f"context:{step.number}" for step in built.case.steps} <= set(built.key.evidence)


def test_any_turn_of_a_loop_is_evidence_of_it():
    key = shared_build("flights", 0, ["stuck_loop"]).key
    first, last = key.steps
    assert key.evidence == tuple(f"reply:{step}" for step in range(first, last + 1))


@pytest.mark.parametrize(
    ("fault", "kinds"), [("wrong_value", {"call", "world"}), ("latency", {"call"})]
)
def test_the_world_is_evidence_against_a_false_read_and_not_a_slow_one(fault, kinds):
    evidence = shared_build("flights", 0, [fault]).key.evidence
    assert {each.partition(":")[0] for each in evidence} == kinds


def test_what_was_never_said_is_missing_from_the_request_too():
    built = shared_build("papers", 0, ["omitted_constraint"])
    assert built.key.evidence == ("words:2", f"words:{len(built.case.script.turns)}")
    assert shared_build("papers", 0, ["ambiguous_referent"]).key.evidence == ("words:2",)


@pytest.mark.parametrize("scenario", known_scenarios())
def test_the_step_of_any_turn_that_is_sound_evidence_is_accepted(scenario):
    for fault in (kind.name for kind in faults_of(scenario) if kind.layer == "spec"):
        built = shared_build(scenario, 0, [fault])
        steps = {
            built.case.step_of_turn(each.number) if each.kind == "words" else each.number
            for each in map(Evidence.parse, built.key.evidence)
        }
        assert steps <= {*built.key.steps, built.key.other_step}


def test_a_conflict_may_be_placed_where_the_system_text_is_first_sent():
    key = shared_build("mailer", 0, ["conflicting_instructions"]).key
    assert (key.steps[0], key.other_step) == (2, 1)
    assert (key.evidence[-1], key.format) == ("system:1", 2)
    assert shared_build("mailer", 0, ["ambiguous_spec"]).key.other_step is None


def test_a_tool_that_passes_over_a_misnamed_argument_has_kept_to_its_schema():
    built = shared_build("flights", 0, ["invented_argument"])
    (exchange,) = built.case.step(built.key.steps[0]).exchanges
    (spec,) = (each for each in built.case.tools if each.name == exchange.asked.name)
    assert exchange.outcome == "ok"
    assert exchange.dispatched.keys() - spec.parameters["properties"].keys()
    validate(exchange.dispatched, spec.parameters)

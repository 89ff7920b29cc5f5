from random import Random

import pytest

from faults.fault import CallFault
from faults.registry import known_faults
from labs.cases.build import build
from labs.cases.key import key_beside
from labs.cases.prepare import faults_of
from labs.scenarios import known_scenarios
from tests.bench.consistency import examine_built, shared_build
from transcripts import InputError
from transcripts.files import key_path

every_scenario = pytest.mark.parametrize("scenario", known_scenarios())


@pytest.mark.parametrize(
    ("arguments", "known"),
    [
        (("trains", 0), "flights"),
        (("flights", 0, ["nope"]), "silent_empty"),
        (("flights", 0, ["silent_empty:tool=nope"]), "search_flights"),
        (("flights", 0, [], ["nope"]), "retried_read"),
    ],
)
def test_an_unknown_name_lists_the_known_ones(arguments, known):
    with pytest.raises(InputError, match=f"choose from .*{known}"):
        build(*arguments)


def test_a_fault_that_never_fires_leaves_no_trace():
    built = build("flights", 0, ["silent_empty:probability=0"])
    assert (built.passed, built.key.layer) == (True, "none")
    assert built.case == build("flights", 0).case


def test_of_two_causes_the_earlier_layer_names_the_class():
    key = build("flights", 0, ["ignored_constraint", "timeout_after_commit"]).key
    assert (key.layer, key.faults) == ("tool", ("timeout_after_commit", "ignored_constraint"))


@pytest.mark.parametrize("amount", ["lots", "100,000"])
def test_a_limit_in_other_words_is_a_spec_failure(amount):
    built = build("flights", 0, [f"ambiguous_spec:instead=My limit is ${amount} all in."])
    assert (built.passed, built.key.layer) == (False, "spec")


@every_scenario
def test_any_fault_on_any_tool_is_diagnosed_or_asks_for_an_option(scenario):
    tools = [tool.name for tool in known_scenarios()[scenario].tools]
    swept = {kind.name for kind in faults_of(scenario)}
    for name, kind in known_faults().items():
        aimed = [f"{name}:tool={tool}" for tool in tools if issubclass(kind, CallFault)]
        for spec in [name, *aimed]:
            make = shared_build if spec in swept else build
            try:
                found = examine_built(make(scenario, 1, [spec]))
            except InputError as error:
                if "needs the option" in str(error):
                    continue
                raise
            assert found.right_layer, spec


@every_scenario
def test_several_faults_at_once_are_diagnosed_as_a_failure_just_when_the_run_fails(scenario):
    names = [kind.name for kind in faults_of(scenario)]
    for seed in range(15):
        found = examine_built(build(scenario, seed, Random(seed).sample(names, 3)))
        assert (found.diagnosis.layer == "none") == found.built.passed, found.built.key.recipe


def test_a_key_is_found_beside_its_own_case_only(tmp_path):
    built, path = build("mailer", 0, ["silent_empty"]), tmp_path / "case.json"
    assert key_beside(path, built.case) is None
    built.key.save(key_path(path))
    assert key_beside(path, built.case) == built.key
    with pytest.raises(InputError, match="this is the key of case"):
        key_beside(path, build("mailer", 1).case)

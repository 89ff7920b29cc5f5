"""Every scenario against every fault that it lists. Each case is built once, in one test.

`FAULTLAB_TEST_SEEDS` sets how many seeds are run: a few by default, and twenty in CI.
"""

import os
import re
from collections import Counter
from dataclasses import replace

import pytest

from faults.registry import known_faults, known_guards
from labs.cases.build import build
from labs.cases.herrings import HERRINGS
from labs.cases.prepare import faults_of, prepare
from labs.scenarios import known_scenarios
from tests.bench.consistency import among_herrings, examine, examine_built, pairs, shared_build
from tests.bench.shortcuts import differences
from transcripts.base import LAYERS

SEEDS = int(os.environ.get("FAULTLAB_TEST_SEEDS", "3"))
SEEDS_WITH_HERRINGS = max(SEEDS // 4, 1)
NOT_THE_MODELS_OWN_REPLY = {"server_truncation", "cache_false_hit", "cutoff_as_answer"}


def name_of(value):
    return getattr(value, "name", value)


every_scenario = pytest.mark.parametrize("scenario", known_scenarios())
every_pair = pytest.mark.parametrize(("scenario", "kind"), pairs(), ids=name_of)


def clean_brief(scenario, seed):
    return shared_build(scenario, seed).case.brief


def steps_a_fresh_model_answers_otherwise(case):
    scenario = known_scenarios()[case.scenario]
    model = scenario.agent(scenario.world.model_validate(case.world)).model
    model = replace(model, reuses_replies=False)
    return [
        step.number
        for step in case.steps
        if step.source != "error" and model(case.request(step.sent), 0).message != case.reply(step)
    ]


def check_harmless(found):
    built = found.built
    assert built.passed, built.key.recipe
    assert built.key.layer == found.diagnosis.layer == "none", built.key.recipe
    assert 5 <= len(built.case.steps) <= 15, built.key.recipe
    assert not steps_a_fresh_model_answers_otherwise(built.case), built.key.recipe


def check_broken(found, kind):
    case, key = found.built.case, found.built.key
    assert not found.built.passed, key.recipe
    assert (key.layer, key.faults) == (kind.layer, (kind.name,)), key.recipe
    otherwise = kind.layer == "model" or kind.name in NOT_THE_MODELS_OWN_REPLY
    assert bool(steps_a_fresh_model_answers_otherwise(case)) == otherwise, key.recipe
    secrets = [kind.name, *HERRINGS, '"seed"', '"layer"', '"recipe"']
    assert not re.findall("|".join(secrets), found.text), key.recipe
    if found.right_layer:
        assert found.right_causes, key.recipe
        assert set(found.diagnosis.evidence) & set(key.evidence), key.recipe


def check_rates(cases):
    """Held for each pair, so that many easy faults cannot hide one that is misdiagnosed."""
    wrong_layer = [each.built.key.recipe.seed for each in cases if not each.right_layer]
    wrong_step = [each.built.key.recipe.seed for each in cases if not each.right_step]
    assert len(wrong_layer) <= 0.01 * len(cases), wrong_layer
    assert len(wrong_step) <= 0.05 * len(cases), wrong_step


@every_scenario
def test_one_symptom_comes_from_all_four_layers(scenario):
    for seed in range(min(SEEDS, 5)):
        built = [shared_build(scenario, seed, [kind.name]) for kind in faults_of(scenario)]
        main = [each for each in built if each.case.brief == clean_brief(scenario, seed)]
        assert {each.key.layer for each in main} == set(LAYERS)


@every_scenario
def test_clean_runs_pass_and_no_two_read_alike(scenario):
    cases = [examine(scenario, seed) for seed in range(SEEDS)]
    for found in cases:
        check_harmless(found)
    assert len({found.built.case.script.turns for found in cases}) == SEEDS


@pytest.mark.parametrize("herring", HERRINGS)
@every_scenario  # Changes slowest, so that a draw is still kept when the next herring wants it.
def test_a_red_herring_alone_shows_and_blames_nothing(scenario, herring):
    for seed in range(SEEDS):
        found = examine_built(build(scenario, seed, herrings=[herring]))
        check_harmless(found)
        # A kind that needs a trial is left out of a run that has no harmless place for it.
        placed = bool(found.built.key.recipe.herrings)
        assert placed or HERRINGS[herring].tried, seed
        assert any(differences(found.built.case)) == placed, seed


@every_pair
def test_a_fault_breaks_the_run_and_is_diagnosed(scenario, kind):
    cases = [examine(scenario, seed, [kind.name]) for seed in range(SEEDS)]
    for found in cases:
        check_broken(found, kind)
        case = found.built.case
        assert case.stop != "answered" or len(case.steps) <= 15, found.built.key.recipe
    check_rates(cases)


@every_pair
def test_a_fault_is_diagnosed_among_red_herrings(scenario, kind):
    cases = [among_herrings(scenario, seed, kind) for seed in range(SEEDS_WITH_HERRINGS)]
    for found in cases:
        check_broken(found, kind)
    check_rates(cases)


def passes(prepared, guards):
    setup = replace(prepared.setup, guards=[known_guards()[name] for name in guards])
    return not setup.attempt(*prepared.faults).unmet


@pytest.mark.parametrize(
    ("scenario", "kind"), [pair for pair in pairs() if pair[1].remedies], ids=name_of
)
def test_each_listed_remedy_repairs_it(scenario, kind):
    for seed in range(SEEDS):
        prepared = prepare(scenario, seed, [kind.name])
        for remedy in kind.remedies:
            assert passes(prepared, [remedy]), (remedy, seed)


@every_scenario
def test_no_guard_breaks_a_clean_run_alone_or_with_all_the_others(scenario):
    for seed in range(SEEDS):
        prepared = prepare(scenario, seed)
        for guards in [*([name] for name in known_guards()), list(known_guards())]:
            assert passes(prepared, guards), (guards, seed)


def test_the_catalogue_is_whole():
    breaks = Counter(kind for _, kind in pairs())
    assert set(breaks) == set(known_faults().values())
    assert (len(breaks), len(known_guards()), len(known_scenarios())) == (65, 16, 9)
    assert sum(scenarios >= 2 for scenarios in breaks.values()) >= 20
    assert sum(bool(kind.remedies) for kind in breaks) >= 30

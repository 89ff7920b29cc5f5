from random import Random

import pytest

from diagnose.detectors import detect
from tests.bench.consistency import shared_build
from tests.diagnose.detectors.plants_harness import PLANTS
from tests.diagnose.detectors.runs import found
from tests.diagnose.detectors.traffic import answers, asks, calls_of, logged, talk


def harness_kinds(scenario, seed, faults=(), herrings=()):
    detection = detect(shared_build(scenario, seed, faults, herrings).case)
    assert detection.crashes == []
    return {finding.kind for finding in detection.findings} & PLANTS.keys()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("scenario", "fault", "kinds"),
    [
        ("flights", "history_truncation", {"history_dropped"}),
        ("flights", "lossy_summary", {"compaction", "constraint_lost"}),
        ("mailer", "lossy_summary", {"compaction", "constraint_lost"}),
        ("mailer", "dropped_result", {"unanswered_call"}),
        ("helpdesk", "stale_retrieval", {"result_altered"}),
    ],
)
def test_the_labs_faults_are_found_from_the_record(scenario, fault, kinds, seed):
    assert harness_kinds(scenario, seed, [fault]) == kinds


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scenario", ["flights", "mailer", "helpdesk"])
def test_clean_runs_are_quiet_and_a_faithful_summary_loses_nothing(scenario, seed):
    assert harness_kinds(scenario, seed) == set()
    assert harness_kinds(scenario, seed, herrings=["faithful_summary"]) == {"compaction"}


@pytest.mark.parametrize("kind", PLANTS)
def test_each_plant_adds_its_kind_to_a_healthy_run(kind):
    history = talk(size=100, name="call_4f")
    both = [asks("call_9p", "call_9q"), answers("call_9p", "call_9q")]
    host = logged(calls_of([*history[:4], *both, *history[4:]]))
    assert found(kind, host) == []
    assert found(kind, PLANTS[kind](host, Random(1)))

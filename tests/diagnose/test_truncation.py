"""One rule finds a server that cuts requests, whatever the model and its tokenizer."""

import re

import pytest

from diagnose import diagnose
from diagnose.analysis.truncation import doubts, shortfalls
from faults.catalogue.harness.server_truncation import ServerTruncation
from labs.cases.prepare import scenarios_broken_by
from labs.cases.replay_env import replay_env_for
from tests.bench.consistency import shared_build
from transcripts.record import Usage
from transcripts.tokens import request_tokens

every_scenario = pytest.mark.parametrize("scenario", scenarios_broken_by(ServerTruncation))


def built(scenario, fault, seed=0):
    return shared_build(scenario, seed, [fault])


def word_pieces(request):
    """Unlike the estimate, it counts JSON as dearer than prose, as real tokenizers do."""
    texts = [each.text for each in (*request.tools, *request.messages)]
    return sum(3 + len(re.findall(r"[A-Za-z]{1,8}|\d{1,3}|[^\w\s]{1,3}", each)) for each in texts)


def recounted(case, count):
    steps = [step.replace(usage=Usage(input=count(case.request(step.sent)))) for step in case.steps]
    return case.replace(steps=tuple(steps), simulated=False)


@every_scenario
@pytest.mark.parametrize(("rate", "preamble"), [(1, 0), (0.8, 0), (1.3, 350)])
def test_a_cut_is_found_from_the_counts_alone(scenario, rate, preamble):
    case = built(scenario, "server_truncation").case
    steps = [
        step.replace(usage=Usage(input=round(step.usage.prompt * rate) + preamble))
        for step in case.steps
    ]
    cut = {s.number for s in case.steps if s.usage.prompt < request_tokens(case.request(s.sent))}
    found = shortfalls(case.replace(steps=tuple(steps), simulated=False))
    assert {number for number, each in found.items() if each.certain} == cut != set()


@every_scenario
def test_a_full_window_shows_under_another_tokenizer(scenario):
    case = built(scenario, "ignored_constraint").case
    window = ServerTruncation(window=request_tokens(case.request(case.steps[-3].sent)))
    assert shortfalls(recounted(case, lambda request: word_pieces(window.fitted(request))))


@every_scenario
def test_another_tokenizer_raises_no_doubt_about_whole_requests(scenario):
    assert doubts(recounted(built(scenario, "ignored_constraint").case, word_pieces)) == {}


@pytest.mark.parametrize("fault", ["server_truncation", "ignored_constraint"])
@pytest.mark.parametrize("count", [None, 9])
def test_without_counts_the_harness_stays_open_and_the_model_is_not_blamed(fault, count):
    case = built("flights", fault).case
    uncounted = recounted(case, lambda _: count).replace(simulated=True)
    found = diagnose(uncounted, replay_env_for(case))
    assert found.layer == "undetermined"
    assert [each.status for each in found.answers] == ["cleared", "open", "cleared", "open"]


def test_a_count_that_never_grows_puts_the_first_request_in_doubt_too():
    case = recounted(built("flights", "ignored_constraint").case, lambda _: 300)
    assert shortfalls(case).keys() == {step.number for step in case.steps}

"""The debrief quotes the fact that decides a case, and nothing that the case does not hold."""

import os
import re
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from labs.cases.drawing import Pool, draw_case
from labs.cases.prepare import aims_of
from labs.practice import debrief as debriefing
from labs.practice.attempt import Attempt, Closing, Verdict
from labs.practice.comparison import Arm, RepairComparison
from labs.practice.debrief import debrief
from labs.practice.wordings import sentences
from labs.scenarios import known_scenarios
from tests.bench.consistency import shared_build
from transcripts.base import LAYERS

SEEDS = int(os.environ.get("FAULTLAB_TEST_SEEDS", "0"))
EVERY_PAIR = [(name, kind.name) for name in known_scenarios() for kind in aims_of(name)]
PAIRS = EVERY_PAIR if SEEDS else list({fault: (name, fault) for name, fault in EVERY_PAIR}.values())
"""By default, one scenario for each fault."""
ATTEMPT = Attempt(case="a", file="a.json")


def told(built, layer="model", attempt=ATTEMPT, **verdict):
    return debrief(built.case, built.key, attempt, Verdict(layer=layer, **verdict))


def flights(*faults, herrings=()):
    return shared_build("flights", 1, faults, herrings)


@pytest.fixture
def _undiagnosed(monkeypatch):
    """The quotes do not rest on the diagnosis, which takes most of a debrief's time."""
    monkeypatch.setattr(debriefing, "diagnose", lambda *_: type("Empty", (), {"answers": ()}))


def check_quotes(built):
    causes = told(built).causes
    assert [each.fault.name for each in causes] == list(built.key.faults)
    for cause in causes:
        facts = [each for each in cause.quotes if not re.search("replied$|wanted$", each.source)]
        assert facts, cause
        assert all(each.text for each in cause.quotes), cause
        for source, text in cause.quotes:
            check_quote(built.case, source, text.removesuffix("…"))
        if cause.fault.layer == "model":
            assert any(f"step {cause.step} the model replied" in q.source for q in cause.quotes)
    return causes


def check_quote(case, source, text):
    """A line that is said to be in a request, or missing from it, is so."""
    claim = re.match(r"(The input of|Not sent at) step (\d+) (says|asks|\((?:user|system))", source)
    if claim:
        sent = case.request(case.step(int(claim[2])).context).messages
        words = " ".join(" ".join(m.prose for m in sent if m.role != "assistant").split())
        assert (text in words) == (claim[1] == "The input of"), (source, text)


@pytest.mark.usefixtures("_undiagnosed")
@pytest.mark.parametrize(("scenario", "fault"), PAIRS)
def test_every_fault_has_its_fact_quoted(scenario, fault):
    built = shared_build(scenario, 1, [fault])
    (cause,) = check_quotes(built)
    options, quoted = built.key.recipe.faults[0].options, " ".join(q.text for q in cause.quotes)
    for name in options.keys() & {"policy", "instead", "says"}:
        assert any(each[:60] in quoted for each in sentences(options[name]) or [""])


@pytest.mark.usefixtures("_undiagnosed")
@pytest.mark.parametrize("level", [3, 4])
@pytest.mark.parametrize("layer", LAYERS)
def test_long_cases_too(layer, level):
    for seed in range(SEEDS or 1):
        check_quotes(draw_case(layer, level, Pool(), Random(seed)).built)


@pytest.mark.parametrize("fault", ["history_truncation", "memory_miss", "ignored_constraint"])
def test_the_limit_is_quoted_and_not_the_small_talk_beside_it(fault):
    built = flights(fault, herrings=("trimmed_small_talk",))
    assert told(built).causes[0].quotes[0].text in built.case.script.answers["cap"]


def test_the_misread_row_stands_beside_the_reply():
    built = flights("misread_result")
    options = built.key.recipe.faults[0].options
    row, reply, *_ = told(built).causes[0].quotes
    assert options["row"] in row.text
    assert options["row"] in reply.text
    assert f'"price": {options["value"]},' not in row.text


def test_a_second_cause_is_listed_and_is_not_called_wrong():
    debriefed = told(flights("dropped_result", "ignored_constraint"), "model")
    assert [each.fault.layer for each in debriefed.causes] == ["harness", "model"]
    assert all(each.quotes for each in debriefed.causes)
    assert "a cause too" in debriefed.judgement


def test_each_of_two_causes_is_quoted_with_its_own_harm():
    built = flights("memory_miss", "timeout_after_commit")
    timeout, lost = (" ".join(q.text for q in each.quotes) for each in check_quotes(built))
    assert ("timed out" in timeout, "timed out" in lost) == (True, False)
    assert any(each in lost for each in sentences(built.case.script.answers["cap"]))


def test_a_cause_that_came_later_is_not_called_the_first():
    debriefed = told(flights("omitted_constraint", "timeout_after_commit"), "spec")
    naming, other = debriefed.causes
    assert naming.step > other.step
    assert "earliest layer was a tool" in debriefed.headline
    assert "first" not in debriefed.headline + debriefed.judgement


def test_a_red_herring_is_told_once_with_its_steps():
    (line,) = told(flights(herrings=("retried_read", "retried_read"))).herrings
    assert re.match(r"Steps? \d", line)


def test_an_undetermined_key_is_explained():
    built = flights("wrong_value")
    key = built.key.replace(
        layer="undetermined", faults=(), steps=(), evidence=(), next_step="tool"
    )
    case = built.case.replace(missing=("tool", "user"))
    debriefed = debrief(case, key, ATTEMPT, Verdict(layer="undetermined", next_step="user"))
    assert "The next step is to replay the tools" in debriefed.judgement
    assert "ask the user, which would not settle it" in debriefed.judgement
    assert ([each.name for each in debriefed.hidden], debriefed.causes) == (["wrong_value"], ())


def test_experiments_after_the_verdict_do_not_count_against_par():
    now = datetime.now(UTC)
    experiments = tuple(
        RepairComparison(
            id=str(n), run="", step=1, arms=(Arm(repair="none"),), at=now + timedelta(n)
        )
        for n in (-3, -2, -1, 1)
    )
    attempt = ATTEMPT.replace(experiments=experiments, closing=Closing(at=now, pins=(), checked=()))
    assert told(flights(), attempt=attempt).experiments == "You ran 3 experiments, 1 over par (2)."

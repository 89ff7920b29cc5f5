from pathlib import Path

import pytest

from diagnose.causal.experiments import Experiment, ExperimentResult, Trial
from diagnose.causal.questions import Answer, Diagnosis
from labs.agent.page import page
from tests.diagnose.audit.browser import new_tab
from tests.diagnose.detectors.runs import run
from transcripts.base import LAYERS
from transcripts.repairs import AddIntent, Remind

RECORD = run("Go", *["Hm"] * 30)
ODD = '<img src="x"> sk-ant-Abcdefghijklmnop1234 ' + "long" * 60


def result(step, passed, runs, *repairs):
    trials = tuple(Trial(number < passed, RECORD) for number in range(runs))
    return ExperimentResult(Experiment(step, repairs, hold=True), trials)


def report(cuts, layer="spec"):
    proof = result(1, 9, 10, AddIntent(ODD)), result(1, 1, 10), result(1, 3, 10, Remind())
    others = [result(step, (30 - step) // 5, 6, AddIntent(ODD)) for step in range(2, cuts + 1)]
    if layer == "model":
        proof = result(1, 7, 10), result(2, 0, 10)
        others = [result(step, 0, 3) for step in range(3, cuts + 3)]
    answers = tuple(Answer(each, "cause" if each == layer else "cleared", ODD) for each in LAYERS)
    found = Diagnosis(layer, 1, answers, (*proof, *others), proof)
    return page(Path("<b>.jsonl"), RECORD, found, [f"faultlab rerun '{ODD}'"] * 3)


@pytest.fixture(scope="module")
def browser():
    with new_tab() as browser:
        yield browser


def test_outside_text_stays_text_and_credentials_are_masked():
    html = report(2)
    assert "The cause was the spec, at step 1" in html
    assert "&lt;img" in html
    assert [each for each in ("<img", "<b>.jsonl", "Abcdefgh") if each in html] == []


def test_a_diagnosis_with_no_runs_says_what_it_needs():
    html = page(Path("a"), RECORD, Diagnosis("undetermined", None, (), needs="A true result."), [])
    assert "A true result." in html
    assert "<svg" not in html


@pytest.mark.parametrize("layer", ["spec", "model"])
@pytest.mark.parametrize("cuts", [1, 6, 12, 30])
def test_no_label_covers_another_and_nothing_is_fetched(browser, tmp_path, cuts, layer):
    file = tmp_path / "diagnosis.html"
    file.write_text(report(cuts, layer), encoding="utf-8")
    browser.open(file)
    overlaps = """(labels => labels.flatMap(([text, a], at) => labels.slice(0, at).filter(
        ([, b]) => a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom
    ).map(([other]) => [text, other])))([...document.querySelectorAll("svg text")].map(
        e => [e.textContent, e.getBoundingClientRect()]))"""  # noqa: E501
    for width in (360, 720, 1200):
        browser.resize(width)
        assert browser.evaluate("innerWidth") == width
        assert browser.overflowing("html, .card") == [], width
        assert browser.evaluate(overlaps) == [], width
        assert len(browser.texts(".point")) == len(browser.texts("tbody tr")) == cuts + 2
    assert len(browser.seen("Network.requestWillBeSent")) == 1
    assert browser.seen("Log.entryAdded") == []

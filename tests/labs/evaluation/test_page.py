import pytest

from labs.evaluation.measure import Measure
from labs.evaluation.report import Cell, Report, Section, page
from tests.diagnose.audit.browser import new_tab
from tests.diagnose.detectors.runs import run

PASS = Measure.of(run("Go", *["Hm"] * 10, cost=1.2), passed=True, optimal=8)
FAIL = PASS.replace(passed=False, steps=40, violations={"constraint_reached_model": ["Lost."]})
NAMES = ["conflicting_instructions", "+ retry+idempotency_keys"]


@pytest.fixture(scope="module")
def browser():
    with new_tab() as browser:
        yield browser


@pytest.mark.parametrize("width", [320, 400, 700, 1000, 1400])
def test_nothing_scrolls_sideways_and_no_name_is_broken(browser, tmp_path, width):
    cells = [Cell(name, {}, [PASS, FAIL] * 50, nested=name[0] == "+") for name in NAMES]
    unpriced = Cell("silent_empty:match=" + "x" * 200, {}, [PASS.replace(cost=None)])
    report = Report("Runs", [Section("flights", "", cells), Section("mailer", "", [unpriced])])
    file = tmp_path / "eval.html"
    file.write_text(page(report), encoding="utf-8")
    browser.resize(width)
    browser.open(file)
    assert browser.overflowing("html, .card, td") == []
    assert set(browser.wrapped("tbody th")) == {unpriced.label}

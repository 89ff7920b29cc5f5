from dataclasses import replace

import pytest

from diagnose.analysis.finding import Finding
from diagnose.audit.examine import examine_all
from diagnose.audit.files import find_files
from diagnose.audit.page import page
from diagnose.audit.summary import Summary
from tests.diagnose.audit.browser import new_tab
from tests.diagnose.audit.logs import refund, write_log, write_trials
from tests.diagnose.expect.runs import calls

HOSTILE = """</script><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}"""


@pytest.fixture(scope="module")
def browser():
    with new_tab() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def open_page(reports):
        file = tmp_path / "audit.html"
        file.write_text(page(Summary(reports)), encoding="utf-8")
        browser.open(file)

    yield open_page
    browser.evaluate("0")  # Collects the events that are still on their way.
    assert browser.seen("Runtime.exceptionThrown") == browser.seen("Log.entryAdded") == []
    requested = [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requested if not url.startswith("data:")] == [
        (tmp_path / "audit.html").as_uri()
    ]


def report_of(log):
    [report] = examine_all(find_files([log]), None, jobs=1, detail="page")
    return report


def with_findings(report, title, *found):
    [run] = report.runs
    findings = tuple(Finding(*each, 1, f"about {each[0]}", "replay it") for each in found)
    exhibits = replace(run.exhibits, quotes=((),) * len(found))
    run = replace(run, title=title, opening="", findings=findings, exhibits=exhibits)
    return replace(report, runs=(run,))


@pytest.fixture
def three(tmp_path):
    report = report_of(write_log(tmp_path / "a.jsonl"))
    looped, cut = ("loop", "suspect", "model"), ("cut_off", "defect", "harness")
    return [
        with_findings(report, "Calm"),
        with_findings(report, "Circles", looped),
        with_findings(report, "Broken", cut, looped),
    ]


FILTERS = [
    ({}, ["Broken", "Circles", "Calm"]),
    ({"level": "defect"}, ["Broken"]),
    ({"kind": "loop"}, ["Broken", "Circles"]),
    ({"layer": "harness"}, ["Broken"]),
    ({"text": "CALM"}, ["Calm"]),
    ({"text": "about cut"}, ["Broken"]),
    ({"text": "circ", "kind": "loop"}, ["Circles"]),
    ({"level": "defect", "kind": "loop"}, []),
]


def test_filters(browser, show, three):
    show(three)
    for filters, titles in FILTERS:
        for name, value in filters.items():
            browser.fill(name, value)
        assert browser.texts(".run .title") == titles, filters
        browser.click("#clear")
        assert browser.texts("#count") == ["3 of 3 runs, 3 findings"]


def test_a_bar_of_the_chart_filters_the_findings(browser, show, three):
    show(three)
    browser.click("#kinds button")
    assert browser.texts(".finding .tags b") == ["cut_off"]


def test_thousands_of_runs_are_drawn_a_screenful_at_a_time(browser, show, three):
    show(three * 1500)
    assert len(browser.texts(".run")) == 25
    browser.click("#more")
    browser.click(".run:last-child summary")
    assert (len(browser.texts(".run")), len(browser.texts(".run[open] .body"))) == (50, 2)
    browser.fill("text", "calm")
    assert browser.texts("#count") == ["1,500 of 4,500 runs, 0 findings"]


def test_hostile_text_stays_text(browser, show, tmp_path):
    log = write_log(tmp_path / "<b>.jsonl", HOSTILE, calls=5, result=HOSTILE)
    show([report_of(log), report_of(tmp_path / "<img src=x>")])
    assert browser.texts(".run .title") == [HOSTILE]
    assert HOSTILE in browser.texts(".finding pre")
    assert "<img src=x>" in browser.texts("#omissions li")[0]
    assert browser.evaluate("[document.images.length, document.scripts.length]") == [0, 2]
    assert browser.evaluate("window.ran") is None


@pytest.mark.parametrize("width", [320, 400, 1000])
def test_a_total_stays_on_one_line_inside_its_card(browser, show, three, width):
    [run] = three[2].runs
    large = {"prompt_tokens": 12_345_678_901, "output_tokens": 123_456_789, "cost_usd": 12_345.67}
    totals = replace(run.totals, **large, output_is_lower_bound=True, cost_is_lower_bound=True)
    browser.resize(width)
    show([replace(three[2], runs=(replace(run, totals=totals),))])
    assert browser.texts(".value")[2:] == ["12,345,678,901", "≥ 123,456,789", "≥ $12,345.67"]
    assert browser.wrapped(".value") == []
    assert browser.overflowing("html, .card, .value") == []


def test_a_group_filters_the_runs_and_its_example_comes_first(browser, show, tmp_path):
    task, _, (ask, *rest) = refund(0, 99)
    longer = task, 0, (ask, calls("get_order", order="A-1042"), *rest)
    trials = longer, refund(0), refund(0, 99), refund(1, 25)
    show([report_of(write_trials(tmp_path / "a.json", *trials))])
    assert browser.texts("#groups li > :first-child") == [
        "refund_order: wrong amount",
        "refund_order: missing",
    ]
    assert browser.texts("#groups b") == ["2 runs", "1 run"]
    browser.click("#groups li button")
    assert browser.texts("#count")[0].startswith("2 of 4 runs")
    assert browser.texts(".finding .tags b") == ["wrong_action", "marked_failed"]
    assert browser.texts(".command")[0].endswith("--transcript 0")
    browser.click("#groups li button:last-child")
    assert browser.texts(".command")[0].endswith("--transcript 2")
    browser.click("#clear")
    assert browser.texts("#count")[0].startswith("4 of 4 runs")


def test_many_groups_with_hostile_names_stay_text_on_a_narrow_page(browser, show, tmp_path):
    task, _, (ask, *rest) = passed = refund(1, 25)
    tools = [f"delete_{number} <img src=x onerror='window.ran=1'>{'w' * 40}" for number in range(9)]
    trials = [(task, 0, (ask, calls(tool), *rest)) for tool in tools]
    browser.resize(320)
    show([report_of(write_trials(tmp_path / "a.json", passed, *trials))])
    assert len(browser.texts("#groups li")) == 8
    browser.click("#groups > button")
    names = browser.texts("#groups li > :first-child")
    assert sorted(names) == [f"{tool}: not wanted" for tool in tools]
    assert browser.evaluate("document.images.length") == 0
    assert browser.overflowing("html, #groups") == []

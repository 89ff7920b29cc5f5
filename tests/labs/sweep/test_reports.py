"""The grid, the page, the JUnit file and the gates, on results that are made up."""

import json
import re
from itertools import product
from xml.etree import ElementTree

import pytest
import typer
from hypothesis import example, given, settings
from hypothesis import strategies as st

from faults.registry import known_faults
from labs.cli.sweep_report import Report, ReportFlags
from labs.cli.views.sweep import MARKS, show_sweep
from labs.sweep.baseline import compare, objections
from labs.sweep.grid import advice
from labs.sweep.junit import junit
from labs.sweep.page import page
from labs.sweep.results import OUTCOMES, Cell, Sweep
from tests.diagnose.audit.browser import new_tab
from transcripts.errors import InputError

SECRET = "sk-ant-api03-" + "Zq8xW2mK9vL4" * 4
HOSTILE = f"</pre><img src=x> [/bold] \x1b[2J {SECRET}"
TOOLS = [f"look_up_the_customer_{n}" for n in range(8)]
FAULTS = sorted(known_faults(), key=len)[-25:]


def cell(outcome, fault="silent_empty", tool="search", **more):
    runs = int(outcome != "not_fired")
    passed = int(outcome == "survived")
    return Cell(fault=fault, tool=tool, outcome=outcome, passed=passed, runs=runs, **more)


def sweep(*cells, **more):
    return Sweep(cells=cells, **more)


def kinds(before, now):
    return [change.kind for change in compare(sweep(*before), sweep(*now))]


@pytest.fixture
def large():
    """Only the last row has a silent failure, and no two neighbours are alike."""
    cells = [
        cell(OUTCOMES[1 + (row + column) % 4], FAULTS[row], TOOLS[column])
        for row, column in product(range(25), range(8))
    ]
    shown = {"recording": "runs/a b.jsonl", "command": "faultlab rerun clean.jsonl --fault x"}
    return sweep(*cells[:-1], cell("silent", FAULTS[-1], TOOLS[-1], **shown))


@pytest.fixture
def terminal(capsys, monkeypatch):
    def shown(results, changes=None, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.delenv("FORCE_COLOR", raising=False)
        show_sweep(results, changes)
        return capsys.readouterr().out

    return shown


def test_eight_tools_by_25_faults_fit_80_columns(large, terminal):
    lines = terminal(large).splitlines()
    assert max(map(len, lines)) <= 80
    rows = {line.split()[0]: line for line in lines if line.partition(" ")[0] in FAULTS}
    assert next(iter(rows)) == FAULTS[-1]
    columns = {tool: line.index("┐") for line in lines for tool in TOOLS if f"{tool} ┐" in line}
    for each in large.cells:
        assert rows[each.fault][columns[each.tool] :].split()[0] == MARKS[each.outcome][0]


def test_a_narrow_terminal_loses_no_cell(large, terminal):
    rows = [line.split() for line in terminal(large, columns=50).splitlines()]
    assert sum(len(row) - 1 for row in rows if row and row[0] in FAULTS) == len(large.cells)


def test_the_terminal_begins_with_the_silent_failure_and_its_way_out(large, terminal):
    first = " ".join(terminal(large).partition(": crashed")[0].split())
    assert first.startswith(f"{FAULTS[-1]}: failed silently")
    assert " ".join(advice(FAULTS[-1]).split()) in first
    assert "faultlab rerun clean.jsonl --fault x" in first
    assert re.search("faultlab open .runs/a b.jsonl.", first)


def test_text_from_a_run_is_masked_and_stays_text(terminal):
    fields = dict.fromkeys(("tool", "spec", "reason", "recording", "command"), HOSTILE)
    results = sweep(cell("silent", **fields, last_words=f"{HOSTILE}!"), stopped=HOSTILE)
    changes = compare(sweep(cell("survived", HOSTILE, HOSTILE)), results)
    shown, html = terminal(results, changes, 300), page(results, changes)
    for view in (shown, html, junit(results, changes).decode()):
        assert "Zq8xW2mK9vL4" not in view
        assert "\x1b" not in view
    assert "</pre><img src=x> [/bold]" in shown
    assert "<img" not in html


def test_in_a_browser_each_cell_leads_to_its_account(large, tmp_path):
    file = tmp_path / "sweep.html"
    file.write_text(page(large), encoding="utf-8")
    with new_tab() as browser:
        browser.open(file)
        assert (len(browser.seen("Network.requestWillBeSent")), browser.seen("Log.entryAdded")) == (
            1,
            [],
        )
        astray = "!e.title.startsWith(document.querySelector(e.hash + ' h3').innerText + ':')"
        assert browser.texts("td a", astray) == []
        assert len(browser.texts("td a")) == len(large.cells)
        browser.click("tbody tr:first-child a.silent")
        (account,) = browser.texts("article:target")
        assert account == browser.texts("article")[0]
        assert advice(FAULTS[-1]) in account
        assert "faultlab rerun clean.jsonl --fault x" in account
        for width in (1280, 400):
            browser.resize(width)
            assert browser.overflowing("html, .sheet, .cell") == []


@pytest.mark.parametrize(
    ("before", "worse"),
    [
        ("survived", ["silent", "crashed", "reported"]),
        ("reported", ["silent", "crashed"]),
        ("crashed", ["silent"]),
        ("silent", []),
        ("not_fired", ["silent", "crashed", "reported"]),
    ],
)
def test_the_order_of_outcomes(before, worse):
    found = [now for now in OUTCOMES if kinds([cell(before, spec="a")], [cell(now)]) == ["worse"]]
    assert found == worse


def test_a_cell_that_cannot_be_judged_is_named():
    assert kinds([cell("survived")], [cell("not_fired")]) == ["untested"]
    assert kinds([cell("silent")], [cell("silent", tool="book")]) == ["new", "untested"]
    assert kinds([cell("survived")], [cell("silent", uncertain=True)]) == ["unclear"]


def test_one_cell_at_a_place_cannot_hide_another():
    before = [cell("silent", spec="a"), cell("survived", spec="b")]
    assert "worse" in kinds(before, [cell("survived", spec="a"), cell("silent", spec="b")])
    assert "worse" in kinds(before, [cell("silent", spec="c"), cell("reported", spec="d")])
    assert kinds(before, [cell("survived", spec="c"), cell("silent", spec="d")]) == ["same"] * 2


cells = st.builds(
    cell,
    st.sampled_from(OUTCOMES),
    st.sampled_from(FAULTS[:2]),
    st.sampled_from([None, "search"]),
    spec=st.sampled_from(["", "a"]),
)


@settings(max_examples=40)
@given(st.lists(cells, max_size=8))
def test_a_sweep_is_no_different_from_itself_in_any_order(some):
    assert kinds(some, some[::-1]) == ["same"] * len(some)


def test_the_pass_rate_is_of_the_cells_that_fired():
    results = sweep(*[cell("survived")] * 3, cell("reported"), cell("not_fired"))
    assert [*objections(results, None, 0.75)] == []
    assert "3 of 4 cells survived" in next(objections(results, None, 0.76))


def test_a_gate_with_nothing_to_judge_fails():
    unfired, other = sweep(cell("not_fired")), sweep(cell("survived", tool="book"))
    assert [*objections(unfired, None, 0)]
    for now in (unfired, other):
        assert [*objections(now, compare(sweep(cell("survived")), now), None)]


def results_in(document):
    (suite,) = ElementTree.fromstring(document)
    totals = [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")]
    return totals, [case[0].tag for case in suite]


def test_junit_fails_only_what_the_baseline_does_not_hold():
    results = sweep(*(cell(outcome, tool=outcome) for outcome in OUTCOMES))
    tags = ["failure", "failure", "failure", "system-out", "skipped"]
    assert results_in(junit(results)) == ([5, 3, 0, 1], tags)
    baseline = sweep(
        cell("silent", tool="silent"), cell("survived", tool="crashed"), cell("survived")
    )
    tags = ["skipped", *tags[1:], "skipped"]
    assert results_in(junit(results, compare(baseline, results))) == ([6, 2, 0, 3], tags)


def test_junit_does_not_pass_an_unfinished_sweep():
    stopped = sweep(cell("survived"), left=("latency",), stopped="the budget is spent")
    assert results_in(junit(stopped)) == ([2, 0, 1, 0], ["system-out", "error"])


@settings(max_examples=25)
@given(st.text(st.characters(exclude_categories=())))
@example("".join(map(chr, range(0xA0))) + "\ud800 \ufffe\uffff ]]>")
def test_junit_is_valid_whatever_the_text_holds(words):
    fields = dict.fromkeys(("tool", "spec", "reason", "last_words", "command"), words)
    results = sweep(cell("silent").model_copy(update=fields))
    assert results_in(junit(results)) == ([1, 1, 0, 0], ["failure"])


@pytest.mark.parametrize(("as_json", "encoding"), [(False, "utf-8-sig"), (True, "utf-16")])
def test_a_baseline_needs_only_the_promised_keys(tmp_path, capsys, as_json, encoding):
    survived = {"fault": "latency", "tool": None, "outcome": "survived", "passed": 1, "runs": 1}
    file = tmp_path / "baseline.json"
    file.write_text(json.dumps({"cells": [survived, survived | {"tool": "gone"}]}), encoding)
    report = Report(ReportFlags(baseline=file), as_json, dry_run=False)
    report.gate(sweep(cell("survived", "latency", None)))
    report.give(results := sweep(cell("crashed", "latency", None)))
    with pytest.raises(typer.Exit) as exited:
        report.gate(results)
    out, err = capsys.readouterr()
    assert exited.value.exit_code == 1
    assert "worse: latency: survived, now crashed" in err
    assert "latency on gone: survived, now not in this sweep" in (err if as_json else out)


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff\xfe{", b'{"cells": [{"fault": 1}]}'])
def test_another_file_is_no_baseline(tmp_path, content):
    (file := tmp_path / "baseline.json").write_bytes(content)
    with pytest.raises(InputError, match=r"baseline\.json: not the output of"):
        Report(ReportFlags(baseline=file), as_json=False, dry_run=False)


@pytest.mark.parametrize("rate", [80, -1, float("nan")])
def test_a_pass_rate_is_a_share(rate):
    with pytest.raises(InputError, match="from 0 to 1"):
        Report(ReportFlags(min_pass_rate=rate), as_json=False, dry_run=False)

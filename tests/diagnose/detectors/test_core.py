from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnose.analysis import Detector
from diagnose.analysis.purposes import purpose_of
from diagnose.detectors import Settings, detect, known_kinds
from labs.scenarios import known_scenarios
from tests.bench.consistency import shared_build
from tests.diagnose.detectors.plants_tools import PLANTS
from tests.diagnose.detectors.runs import call, found, run, tool
from transcripts.errors import InputError
from transcripts.record import Record

NOISY = run(
    "Look it up",
    call("search", {"q": "a"}, "one\n[output truncated]"),
    call("fetch", {"url": "b"}, "two\n[output truncated]"),
    call("get_rate", {}, {"error": "upstream down"}),
)


def test_the_worst_comes_first_and_cites_the_call_and_its_result():
    worst, *rest = detect(NOISY).findings
    assert (worst.kind, worst.step, worst.exchange) == ("error_as_success", 3, 1)
    assert worst.messages == (5, 6)
    assert [each.step for each in rest] == [1, 2]


def test_a_crash_is_recorded_and_costs_no_other_finding(monkeypatch):
    expected = detect(NOISY).findings
    monkeypatch.setitem(known_kinds(), "loop", Detector("loop", "", lambda subject: 1 / 0))
    detection = detect(NOISY)
    assert detection.crashes == ["loop: ZeroDivisionError: division by zero"]
    assert detection.findings == expected


@pytest.mark.parametrize(
    ("rule", "steps"),
    [("output_truncated", []), ("output_truncated:sea*", [2]), ("loop:*", [1, 2])],
)
def test_a_kind_is_ignored_everywhere_or_for_some_tools(rule, steps):
    findings = found("output_truncated", NOISY, Settings(ignore=(rule,)))
    assert [each.step for each in findings] == steps


def test_settings_load_from_toml(tmp_path):
    path = tmp_path / "audit.toml"
    path.write_text('writes = ["zap_*"]\nignore = ["loop:ls"]\n')
    assert Settings.load(path) == Settings(writes=("zap_*",), ignore=("loop:ls",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"writes = [", "not valid TOML"),
        (b"\xff", "not valid TOML"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b'writes = "zap"', "writes"),
        (b"rites = []", "rites"),
        (b'ignore = ["lop"]', "unknown kind 'lop'"),
    ],
    ids=range(6),
)
def test_bad_settings_are_refused_in_a_line(tmp_path, content, cause):
    path = tmp_path / "audit.toml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Settings.load(path)


@pytest.mark.parametrize(
    ("name", "purpose"),
    [
        ("get_order", "read"),
        ("orderPizza", "write"),
        ("mcp__search__create_issue", "write"),
        ("Bash", "shell"),
        ("write_stdin", "wait"),
        ("ExitPlanMode", "person"),
        ("transfer_to_billing", "delegate"),
        ("ask_user", "person"),
        ("ask_specialist", "unknown"),
        ("think", "unknown"),
    ],
)
def test_a_name_tells_a_purpose(name, purpose):
    assert purpose_of(name) == purpose


@pytest.mark.parametrize("scenario", known_scenarios())
def test_clean_lab_runs_are_not_accused(scenario):
    for seed in range(8):
        detection = detect(shared_build(scenario, seed).case)
        assert detection.crashes == []
        # An answer that rests on an empty lookup is worth a replay even when the lookup was true.
        raised = {(each.level, each.kind) for each in detection.findings if each.level != "note"}
        assert raised <= ({("suspect", "suspicious_empty")} if scenario == "papers" else set())


@pytest.mark.parametrize(
    ("scenario", "fault", "kind"),
    [
        ("mailer", "timeout_after_commit", "duplicate_effect"),
        ("flights", "timeout_after_commit", "duplicate_effect"),
        ("flights", "schema_mismatch", "schema_mismatch"),
        ("flights", "schema_mismatch:mode=trace", "schema_mismatch"),
        ("flights", "schema_mismatch:mode=legible", "schema_mismatch"),
        ("flights", "silent_empty:tool=search_flights", "suspicious_empty"),
    ],
)
def test_lab_faults_that_the_record_shows_are_found(scenario, fault, kind):
    assert found(kind, shared_build(scenario, 1, [fault]).case)


@pytest.mark.parametrize("kind", PLANTS)
def test_a_plant_leaves_a_valid_record_that_shows_its_kind(kind):
    case = shared_build("flights", 1).case
    host = Record(**{name: getattr(case, name) for name in Record.model_fields})
    planted = PLANTS[kind](host, Random(1))
    assert found(kind, Record.model_validate(planted.model_dump()))


KEYS = st.sampled_from(["error", "status", "total", "rows", "query", "enum", "default", "type"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.just("Error: timed out"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
CALLS = st.builds(
    call,
    st.sampled_from(["search", "send", "Bash", "finish", ""]),
    st.dictionaries(KEYS, VALUES, max_size=2) | st.text(max_size=8),
    VALUES,
    error=st.none() | st.booleans(),
    seconds=st.none() | st.floats(0, 100),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(CALLS, max_size=3), VALUES)
def test_no_run_crashes_a_detector_and_every_citation_exists(calls, spec):
    tools = [tool("search", query=spec), tool("send", status=spec)]
    record = run("Go", *calls * 3, "Done. There are no more, and all tests pass.", tools=tools)
    detection = detect(record)
    assert detection.crashes == []
    for finding in detection.findings:
        assert {finding.step, *finding.also} <= {step.number for step in record.steps}
        assert set(finding.messages) <= set(range(len(record.messages)))

"""The coding agent, and the faults that real logs show."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnose.detectors import detect
from diagnose.diff import context_diff
from faults.catalogue.tool.mangled_argument import MangledArgument
from faults.seams import ToolRequest
from labs.authoring.rng import Rng
from labs.scenarios.bugfix.arithmetic import one_sign_away, result_of
from labs.scenarios.bugfix.project import draw_project
from labs.scenarios.bugfix.world import SUITE, checks
from tests.bench.consistency import shared_build
from transcripts.messages import ToolCall

FEE = "CAP = 50\n\ndef fee(cents):\n    return min(cents * 3 // 100, CAP)\n"
FOUND_AS = {
    "altered_reply": "reply_altered",
    "mangled_argument": "argument_changed",
    "damaged_result": "result_damaged",
    "doubled_exchange": "message_doubled",
    "empty_reply": "empty_reply",
    "forced_call": "loop",
    "ignored_error": "false_success",
    "invented_argument": "argument_unchecked",
    "invented_observation": "unparsed_call",
    "masked_value": "result_damaged",
    "stripped_history": "history_dropped",
    "suppressed_call": "call_suppressed",
}


def built(*faults, seed=0):
    return shared_build("bugfix", seed, faults, ())


@cache
def found_in_a_sound_run(seed):
    return [each.kind for each in detect(built(seed=seed).case).findings]


def files_after(*faults):
    case = built(*faults).case
    return case.world_before(len(case.steps) + 1)["files"]


def changed_files(*faults):
    before = built().case.world["files"]
    return [path for path, text in files_after(*faults).items() if text != before[path]]


@pytest.mark.parametrize(
    ("source", "result"),
    [
        (FEE, 30),
        (FEE.replace("min", "max"), 50),
        (FEE.replace("CAP = 50", ""), "NameError"),
        (FEE.replace("// 100", "// 0"), "ZeroDivisionError"),
        (FEE.replace("fee", "other"), "ImportError"),
        (FEE.replace("* 3", "** 999999999"), "ValueError"),
        (FEE.replace("* 3", "* 10000000000000"), "OverflowError"),
        (FEE.replace("min(", "print("), "ValueError"),
        (FEE.replace("50", "'fifty'"), "ValueError"),
        (FEE[:-3], "SyntaxError"),
    ],
)
def test_a_function_is_worked_out_or_its_error_is_named(source, result):
    assert str(result_of(source, "fee", 1000)).partition(":")[0] == str(result)


def test_no_code_is_executed(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert result_of(f"{touch}\n{FEE}", "fee", 1000) == 30
    assert result_of(FEE.replace("CAP)", f"{touch})"), "fee", 1000).startswith("ValueError")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(10))
def test_two_tests_fail_and_one_sign_mends_each(seed):
    files = draw_project(Rng(str(seed))).world.files
    failures = [each for each in checks(files, SUITE) if each]
    assert len({each.source for each in failures}) == len(failures) == 2
    for each in failures:
        tries = one_sign_away(files[each.source], each.function)
        assert each.expected in [result_of(it, each.function, each.argument) for it in tries]


def test_the_agent_mends_the_code_only_while_it_knows_that_the_tests_are_right():
    assert [path[:4] for path in changed_files()] == ["src/"] * 2
    assert [path[:6] for path in changed_files("memory_miss")] == ["tests/"] * 2


@pytest.mark.parametrize(
    ("fault", "mark"),
    [
        ("masked_value", "[REDACTED]"),
        ("elided_write", "unchanged ..."),
        ("damaged_result", "\ufffd"),
    ],
)
def test_the_damage_is_written_to_a_file_and_no_test_notices(fault, mark):
    files = files_after(fault)
    assert any(mark in text for text in files.values())
    assert not any(checks(files, SUITE))
    assert not built(fault).passed


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("fault", "kind"), FOUND_AS.items())
def test_the_audit_finds_the_fault_and_accuses_no_other_layer(fault, kind, seed):
    run = built(fault, seed=seed)
    raised = [each for each in detect(run.case).findings if each.level != "note"]
    found = [each for each in raised if each.kind == kind]
    assert found
    assert {each.layer for each in found} <= {run.key.layer, "undetermined"}
    assert kind not in found_in_a_sound_run(seed)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("invented_argument:argument=closes,called=closes,value=soon", "bad_arguments"),
        ("invented_name:real=create_pull_request,invented=open_pr,call=1", "unknown_tool"),
        ("output_cap:marker=true", "output_truncated"),
    ],
)
def test_options_of_other_faults_make_more_kinds_of_finding(fault, kind):
    assert kind in [each.kind for each in detect(built(fault).case).findings]


@pytest.mark.parametrize("fault", ["forced_call", "suppressed_call"])
def test_a_tool_choice_is_a_difference_from_the_designed_request(fault):
    case, key = built(fault).case, built(fault).key
    assert context_diff(case, case.step(key.steps[0])).summary == "1 setting added (tool_choice)"
    assert (case.format, built().case.format) == (2, 1)


def changed(value, how):
    request = ToolRequest(ToolCall(id="1", name="pay", arguments={"it": value, "other": 1.5}))
    arguments = MangledArgument(argument="it", how=how).apply(request).call.arguments
    assert arguments["other"] == 1.5
    return arguments["it"]


@pytest.mark.parametrize(
    ("value", "how", "result"),
    [
        (2**53 + 1, "rounded", 2**53),
        (19.99, "rounded", 20.0),
        (7, "rounded", 7),
        (7, "rescaled", 700),
        (7, "shifted", 8),
        (True, "shifted", True),
        ("Oslo", "cut", "Os"),
    ],
)
def test_an_argument_is_changed_as_software_changes_one(value, how, result):
    assert changed(value, how) == result


@given(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers()),
    st.sampled_from(["rounded", "rescaled", "shifted", "cut"]),
)
def test_a_changed_argument_keeps_its_type(value, how):
    assert type(changed(value, how)) is type(value)

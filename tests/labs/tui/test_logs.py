"""A real log on the case screen."""

import json
import re

import pytest

from diagnose.audit import audit
from labs.practice.opening import Opened, judged_by
from labs.practice.progress_store import ProgressStore
from labs.tui.first import first_screen
from tests.diagnose.expect.runs import messages
from tests.labs.practice.test_tracing import REFUND, WANTED
from tests.labs.tui.driving import lab, piloted, saved_case
from transcripts.errors import InputError

SECRET = "sk-ant-api03-" + "Zx9Qw4Er7Ty2" * 6


def conversation(task, repeats):
    messages = [{"role": "user", "content": task}]
    for number in range(repeats):
        function = {"name": "get_order", "arguments": json.dumps({"id": 7, "key": SECRET})}
        call = {"id": f"c{number}", "type": "function", "function": function}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": "Error: no such order ```"},
        ]
    return [*messages, {"role": "assistant", "content": "I could not find it."}]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    (folder / "a.json").write_text(json.dumps(conversation("A calm request", 1)))
    (folder / "b.json").write_text(json.dumps(conversation("Where is [my] order?", 4)))
    (folder / "notes.txt").write_text("not a log")
    return folder


@piloted
async def test_a_folder_lists_the_worst_run_first_and_comes_back_to_the_list(folder):
    async with lab(folder) as learner:
        await learner.app.workers.wait_for_complete()
        await learner.press("home")
        assert learner.sees.index("Where is [my] order?") < learner.sees.index("A calm request")
        await learner.press("enter")
        assert "This log cannot show the tools at work, what was sent" in learner.sees
        await learner.press("escape")
        assert "2 runs, worst first" in learner.sees


@piloted
async def test_a_lead_goes_to_its_step_and_the_intent_reaches_the_spec_tab(folder):
    async with lab(folder / "b.json", intent="Refund the order", size=(120, 40)) as learner:
        await learner.press("f")
        assert "loop" in learner.sees
        await learner.press("enter")
        finding = learner.case_screen.investigation.findings[0]
        assert learner.case_screen.investigation.line.step == finding.step
        assert "To confirm:" in learner.sees
        await learner.press("2")
        assert "what was sent is unknown" in learner.sees
        await learner.press("3")
        assert "Refund the order" in learner.sees


@piloted
async def test_the_write_up_holds_the_verdict_and_no_credential(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with lab(folder / "b.json") as learner:
        await learner.burst("right", "p", "v", "enter", "tab", *"<b>", "enter", "enter")
        (path,) = tmp_path.glob("write-up-*.md")
        text = path.read_text(encoding="utf-8")
        await learner.press("x", "enter")
        assert "exists. Save again" in learner.sees
    assert text.startswith("# The cause was a tool, at step")
    assert "## Reason\n\n\\<b\\>" in text
    assert "````text\nrecorded: get_order(" in text
    assert "- **Date:** not recorded" in text
    assert "(estimated)" in text
    assert SECRET[13:] not in text


@piloted
async def test_a_log_opens_at_its_best_lead_and_the_verdict_offers_that_step(tmp_path):
    run = conversation("Where is my order?", 4)
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    (log := tmp_path / "late.json").write_text(json.dumps(chat + run))
    async with lab(log) as learner:
        best = learner.case_screen.investigation.findings[0]
        assert learner.case_screen.investigation.line.step == best.step > 1
        assert best.kind in learner.sees
        await learner.press("v")
        assert learner.app.screen.query_one("#step").value == str(best.step)
        await learner.burst("escape", "home", "v", "enter", "enter")
        assert "The run has steps 1 to 6" in learner.sees
        assert learner.attempt.verdict is None
    reopened = Opened.read(log).investigate(ProgressStore())
    assert reopened.attempt.row == 0
    reopened.update(reopened.attempt.pinning("reply:6"))
    assert reopened.step_to_blame(reopened.lines[0]) == 6


def test_a_case_opens_at_its_start_with_nothing_marked(tmp_path):
    run = Opened.read(saved_case(tmp_path, "flights", "stuck_loop")).investigate(ProgressStore())
    assert (run.attempt.row, run.attempt.layer, run.findings) == (0, "tool", ())


def test_a_transcript_that_is_not_there_is_refused_before_anything_is_drawn(folder):
    with pytest.raises(InputError, match="there is no transcript 3; it holds 1 transcript"):
        first_screen(folder / "a.json", ProgressStore(), transcript=3)


@piloted
async def test_a_failed_run_opens_at_its_likely_cause_and_a_value_is_traced_from_there(tmp_path):
    (log := tmp_path / "refund.json").write_text(json.dumps(messages(*REFUND)))
    async with lab(log, standard=WANTED.applied) as learner:
        assert "Likely: model, from step 2" in learner.sees
        assert "g trace" in learner.lines[-1]
        await learner.press("f")
        assert re.search(r"Step 1, the user +│ Step 2, the model", learner.sees)
        assert "Not yet proved. Rerun" in learner.sees
        await learner.burst("enter", "g", *"a1001", "enter")
        assert "First at step 1, from the result of list_orders. 3 places" in learner.sees
        assert "Qw4" not in learner.sees
        await learner.press("enter")
        assert (learner.attempt.row, learner.attempt.layer) == (1, "tool")
        await learner.burst("g", *"[b]x", "enter")
        assert "Nothing in this run holds “[b]x”" in learner.sees


def test_a_list_of_runs_is_judged_by_what_was_wanted(folder):
    (report,) = audit([folder / "a.json"])
    (judged,) = judged_by(WANTED.applied, report).runs
    assert "missing_action" in [each.kind for each in judged.findings]


def test_a_case_takes_no_expectation(tmp_path):
    case = saved_case(tmp_path, "flights", "stuck_loop")
    with pytest.raises(InputError, match="--good and --expect are for a log"):
        first_screen(case, ProgressStore(), standard=WANTED.applied)

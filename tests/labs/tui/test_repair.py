"""Remedies, the sandbox and the manifest."""

import pytest

from labs.cases.remedies import choices
from tests.labs.tui.driving import lab, piloted, saved_case


async def choose_remedy(learner, remedy):
    await learner.press("r")
    learner.app.focused.highlighted = list(choices()).index(remedy)
    await learner.press("enter")


@pytest.mark.parametrize(
    ("fault", "wrong", "right"),
    [("silent_empty", "sterner_prompt", "verify_results"), ("ambiguous_spec", "retry", "reword")],
)
@piloted
async def test_a_wrong_remedy_visibly_fails_and_the_right_one_passes(tmp_path, fault, wrong, right):
    async with lab(saved_case(tmp_path, "flights", fault), "free") as learner:
        await learner.burst("v", "enter", "enter")
        assert "r chooses a remedy" in learner.sees
        await choose_remedy(learner, wrong)
        assert f"✗ With {wrong}, the run still fails." in learner.sees
        await learner.press("escape")
        assert "r chooses a remedy" not in learner.sees
        await choose_remedy(learner, right)
        assert f"✓ With {right}, the run passes." in learner.sees
        assert learner.attempt.remedies == (wrong, right)


@piloted
async def test_the_sandbox_shows_what_a_guard_was_preventing():
    async with lab() as learner:
        await learner.click("Sandbox")
        await learner.click("flights")
        learner.app.screen.faults.select("stuck_loop")
        learner.app.screen.guards.select("loop_detector")
        await learner.press("r")
        rows = [" ".join(line.split()) for line in learner.lines]
        assert any(row.startswith("as chosen ✓ passes answered") for row in rows)
        assert any(row.startswith("without loop_detector ✗ fails max_steps 40") for row in rows)
        await learner.press("pagedown")
        assert "as chosen" not in learner.sees
        await learner.press("pageup")
        assert "as chosen" in learner.sees
        await learner.press("i")
        assert "1 Tool" in learner.sees
        await learner.press("escape")
        assert "sandbox" in learner.sees


@piloted
async def test_the_sandbox_ticks_with_the_keys_that_it_names():
    async with lab() as learner:
        await learner.click("Sandbox")
        await learner.burst("tab", "space", "tab", "space")
        sandbox = learner.app.screen
        assert (len(sandbox.faults.selected), len(sandbox.guards.selected)) == (1, 1)


@piloted
async def test_the_manifest_gives_provenance_and_marks_the_cached_prefix(tmp_path):
    async with lab(saved_case(tmp_path, "helpdesk"), "free", size=(160, 48)) as learner:
        await learner.burst("2", "end", "a")
        passage = next(line for line in learner.lines if "retriever" in line)
        assert "data" in passage
        assert " d " in passage
        assert "▌" in passage
        assert "▌" not in [line for line in learner.lines if "answers the calls" in line][-1]

"""Whole cases, from the home screen to the debrief."""

from itertools import count
from random import Random

import pytest

from diagnose.causal.evidence import Evidence
from labs.cases.build import build
from labs.practice.attempt import Verdict
from labs.practice.next_case import deal_next_case, start_attempt
from labs.practice.progress_store import ProgressStore
from labs.practice.scoring import marks_of
from tests.labs.tui.driving import lab, piloted, saved_case
from transcripts.base import LAYERS


def seed_that_deals(layer, folder):
    return next(
        n
        for n in count()
        if deal_next_case(ProgressStore(folder), "guided", Random(n)).key.layer == layer
    )


@pytest.mark.parametrize("layer", LAYERS)
@piloted
async def test_a_case_of_each_class_is_solved_from_the_home_screen(layer, tmp_path):
    async with lab(seed=seed_that_deals(layer, tmp_path / "elsewhere")) as learner:
        await learner.burst("down", "down", "enter")
        run, key = learner.case_screen.investigation, learner.case_screen.investigation.key
        for row in {line.text: at for at, line in enumerate(run.lines) if line.exchange}.values():
            learner.case_screen.action_to_row(row)
            await learner.press("r")
        await learner.burst(*"c" * LAYERS.index(layer), "home")
        deciding = Evidence.parse(key.evidence[0])
        for _ in range(20):
            if learner.case_screen.investigation.line.evidence(layer) == deciding:
                break
            await learner.press("right")
        assert key.faults[0] not in learner.sees
        await learner.burst("p", "v", "enter", "enter")

        assert "✓ Correct." in learner.sees
        assert f"The cause: {key.faults[0]}" in learner.sees
        assert "Score 100%" in learner.sees
        assert learner.attempt.checked == LAYERS[: LAYERS.index(layer) + 1]
        solved = learner.attempt.case
        await learner.press("n")
        assert learner.attempt.case != solved
        assert len(learner.app.screen_stack) == 2


@piloted
async def test_the_tour_teaches_each_key_in_turn():
    async with lab() as learner:
        await learner.press("enter")
        actions = [
            ["down"],
            ["right", "right", "r"],
            ["e", "left", "left", "backspace", "enter"],
            ["right"] * 4 + ["w", "escape"],
            ["c"],
            ["left", "right"],
            ["p"],
            ["v", "enter", "enter"],
        ]
        for stage, keys in enumerate(actions, 1):
            assert f"Tour {stage}/8" in learner.sees
            await learner.press(*keys)
        assert "✓ Correct. The cause was the harness" in learner.sees
        await learner.press("escape")
        assert "1 case closed" in learner.sees


@piloted
async def test_the_tour_answers_r_on_its_first_line_and_waits_for_the_call_that_it_names():
    async with lab() as learner:
        await learner.press("enter", "r")
        assert "That line was no call" in learner.sees
        learner.app.clear_notifications()
        await learner.press("r")
        call = learner.case_screen.investigation.line.text
        assert f"Tour 2/8  This call is {call}." in learner.sees


def test_the_points_for_order_follow_the_share_of_the_tools_that_were_replayed():
    run = start_attempt(ProgressStore(), build("flights", 1, ["history_truncation"]), "free")
    call = next(line for line in run.lines if line.exchange)
    arguments = call.exchange_in(run.record).call.arguments
    run.update(run.after(call, run.replay(call, arguments)).visiting("harness"))
    attempt = run.concluding(Verdict(layer="harness", step=1))
    tools = len({line.text for line in run.lines if line.exchange})
    (order,) = (each for each in marks_of(run.key, attempt) if each.part == "order")
    assert order.score == round(10 / tools, 2) < 10
    assert f"1 of the {tools} replayed" in order.feedback


@piloted
async def test_a_wrong_verdict_is_explained(tmp_path):
    path = saved_case(tmp_path, "mailer", "timeout_after_commit")
    async with lab(path, "free", size=(160, 48)) as learner:
        await learner.burst("4", "v", "enter", "enter")
        assert "✗ Not this time. The cause was a tool" in learner.sees
        assert "You blamed the model, and that does not hold." in learner.sees
        assert "The cause lay earlier in the order" in learner.app.screen.debrief.judgement
        assert "Your score: 0%" in learner.sees
        assert "Deciding evidence:" in learner.sees
        assert "The same run without the fault" in learner.sees


@piloted
async def test_a_mistaken_complaint_is_a_verdict_of_none(tmp_path):
    async with lab(saved_case(tmp_path, "helpdesk"), "free") as learner:
        await learner.burst("v", *["down"] * 4, "enter", "enter")
        assert "✓ Correct. Nothing failed" in learner.sees


@piloted
async def test_a_case_is_solved_with_the_mouse_alone(tmp_path):
    async with lab(saved_case(tmp_path, "helpdesk", "stale_retrieval")) as learner:
        await learner.click("→ find_account")
        await learner.click("Replay")
        assert "The replay gives what was recorded" in learner.sees
        await learner.click("2 Harness")
        assert learner.attempt.layer == "tool"
        learner.app.clear_notifications()
        await learner.click("c clear")
        await learner.click("→ get_plan")
        await learner.click("d docs")
        assert "on the current documents" in learner.sees
        await learner.click("esc close")
        await learner.click("p pin ")
        await learner.click("v verdict")
        await learner.click("Give the verdict")
        assert "✓ Correct. The cause was the harness" in learner.sees

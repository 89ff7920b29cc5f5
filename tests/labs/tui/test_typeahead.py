"""Keys that arrive in one burst do what they do when they are pressed one at a time."""

import asyncio
import threading

import pytest
from textual.events import Paste

from labs.practice.attempt import Verdict
from labs.practice.progress_store import ProgressStore
from labs.tui.waiting import Waiting
from tests.labs.tui.driving import lab, piloted, saved_case


@piloted
async def test_a_verdict_typed_as_its_dialog_opens_is_whole(tmp_path):
    async with lab(saved_case(tmp_path, "flights", "history_truncation"), "free") as learner:
        await learner.burst("v", "down", "enter", "8", "tab", *"quiet cut", "enter", "r")
        assert learner.attempt.verdict == Verdict(layer="harness", step=8)
        assert learner.attempt.reason == "quiet cut"
        assert "What would repair this run?" in learner.sees


@piloted
async def test_a_paste_keeps_its_place_among_the_keys(tmp_path):
    async with lab(saved_case(tmp_path, "flights", "history_truncation"), "free") as learner:
        learner.send("v", "tab", "tab", "a")
        learner.app.post_message(Paste("bc"))
        await learner.burst("d")
        assert learner.attempt.reason == "abcd"


@piloted
async def test_a_wait_can_be_left_although_other_keys_came_first():
    done = threading.Event()
    async with lab() as learner:
        home = learner.app.screen
        await learner.app.push_screen(Waiting("Reading", "A long log", done.wait))
        try:
            learner.send("enter", "down", "escape")
            async with asyncio.timeout(30):
                while learner.app.held or learner.app.screen is not home:
                    await asyncio.sleep(0.01)
        finally:
            done.set()
        assert not list(ProgressStore().attempts())


@pytest.mark.parametrize(
    "keys",
    [
        'enter right right e backspace backspace backspace 8 " } enter w p l enter h h escape',
        "enter m 4 right right slash $ enter p 2 down down p x escape enter escape z",
        "down enter down enter right right enter right r c escape left left",
        "end up enter down tab space tab down space r i 2 right question_mark",
    ],
)
@piloted
async def test_on_every_screen(keys, tmp_path, monkeypatch):
    async def after(way):
        monkeypatch.setenv("FAULTLAB_HOME", str(tmp_path / way))
        async with lab() as learner:
            await getattr(learner, way)(*keys.split())
            attempts = [attempt.replace(case="", file="") for attempt in ProgressStore().attempts()]
            return attempts, [type(each) for each in learner.app.screen_stack], learner.lines[1:]

    slow = await after("press")
    assert slow[0]
    assert await after("burst") == slow

"""What the screens share: pages, the bars, and the classes for the terminal's size."""

import pytest
from textual.content import Content
from textual.events import MouseMove

from labs.practice.progress_store import ProgressStore
from labs.tui.app import Lab
from labs.tui.bars import KeyBar
from labs.tui.screen import LabScreen
from labs.tui.scroll_page import ScrollPage
from tests.labs.tui.driving import lab, piloted, running, saved_case


def story(width):
    return Content(f"first\nsecond\n{width} wide")


class PageScreen(LabScreen):
    """Its page is drawn just after the first layout, as by a list that reports its cursor."""

    def compose(self):
        yield ScrollPage()

    def on_screen_resume(self):
        page = self.query_one(ScrollPage)
        page.body.refresh(layout=True)  # Still pending, as after any change of style.
        self.call_next(page.show, story)


@piloted
async def test_a_page_drawn_during_its_screens_first_layout_gets_its_whole_height():
    async with running(Lab(ProgressStore(), PageScreen())) as learner:
        assert [line.strip() for line in learner.lines[:3]] == ["first", "second", "79 wide"]


@piloted
async def test_a_page_and_the_classes_for_size_follow_the_terminal():
    async with running(Lab(ProgressStore(), screen := PageScreen())) as learner:
        assert screen.classes == {"-narrow", "-short"}
        await learner.pilot.resize_terminal(120, 34)
        assert await learner.comes_to_show("119 wide")
        assert screen.classes == {"-wide", "-tall"}


@pytest.mark.parametrize("width", [80, 160])
@piloted
async def test_the_key_under_the_mouse_is_explained_to_its_last_letter(tmp_path, width):
    async with lab(saved_case(tmp_path, "flights", "stale_result"), size=(width, 24)) as learner:
        bar = learner.app.screen.query_one(KeyBar)
        for words, tooltip in (("v verdict", "Give your verdict"), ("h hint", "A hint, in three")):
            start = learner.lines[-1].index(words)
            for x in (start, start + len(words) - 1):
                learner.app.post_message(MouseMove(None, x, 23, 0, 0, 0, False, False, False))
                await learner.settle()
                assert bar.tooltip.startswith(tooltip)


@piloted
async def test_the_help_key_and_every_tab_stay_in_reach_where_the_bars_are_too_short(tmp_path):
    path = saved_case(tmp_path, "flights", "stale_result")
    async with lab(path, "free", size=(60, 24)) as learner:
        await learner.press("4")
        assert "1  2  3  4 Model" in learner.sees
        await learner.click(" 2  3")
        assert "1  2 Harness  3  4" in learner.sees
        assert learner.lines[-1].rstrip().endswith(" c clear ? help")
        await learner.click("? help")
        assert "Keys and terms" in learner.sees

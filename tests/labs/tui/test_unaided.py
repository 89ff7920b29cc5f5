"""The case screen at level 4. Where no call is replayed, a short run marked level 4 will do."""

from random import Random

import pytest
from textual.content import Content

from labs.cases.drawing import Pool, draw_case
from labs.practice.attempt import Verdict
from labs.practice.investigation import GAP_NOTES
from labs.tui.case.tool_tab import overflowing_arguments
from labs.tui.case.world import world
from labs.tui.draw.layout import columns
from tests.bench.consistency import shared_build
from tests.labs.tui.driving import lab, piloted

WIDE = (160, 48)


@pytest.fixture(scope="module")
def trimmed():
    return shared_build("flights", 1, ["history_truncation"]).case


def at_level_4(case, folder, *missing):
    if "requests" in missing:
        case = case.replace(steps=tuple(step.replace(sent=None) for step in case.steps))
    case.replace(level=4, missing=missing).save(folder / "case.json")
    return folder / "case.json"


@piloted
async def test_nothing_is_marked_until_the_learner_searches_and_asks(trimmed, tmp_path):
    cap = trimmed.intent[0]
    async with lab(at_level_4(trimmed, tmp_path), "free", size=WIDE) as learner:
        for keys in (["end", "2"], ["3"]):
            await learner.burst(*keys)
            for aid in ("≠", "esigned", "What was wanted", cap.text):
                assert aid not in learner.sees
        await learner.burst("a", "enter", "escape")
        assert cap.text in " ".join(str(learner.case_screen.panes.open_tab.page(500)).split())
        assert learner.attempt.asked[0] in learner.sees
        await learner.burst("2", "slash", *f"${cap.value}", "enter")
        assert "items stored, and none of the" in learner.sees
        assert "is in none" not in learner.sees
        await learner.press("escape")
        assert learner.app.screen is learner.case_screen
        assert "items stored" not in learner.sees


@piloted
async def test_each_gap_is_stated_and_undetermined_takes_a_next_step(trimmed, tmp_path):
    async with lab(at_level_4(trimmed, tmp_path, *GAP_NOTES), "free", size=WIDE) as learner:
        await learner.press("right")
        assert GAP_NOTES["tool"] in learner.sees
        await learner.burst("r", "w", "2")
        assert GAP_NOTES["requests"] in learner.sees
        await learner.press("3", "a")
        assert GAP_NOTES["user"] in learner.sees
        assert (learner.app.screen, learner.attempt.replays) == (learner.case_screen, {})
        await learner.burst("v", "end", "up", "ctrl+s")
        assert learner.attempt.verdict == Verdict(layer="undetermined", next_step="requests")


@piloted
async def test_a_false_result_is_replayed_with_no_mark_on_it(tmp_path):
    built = draw_case("tool", 4, Pool(["flights"], ["stale_result"]), Random(1)).built
    async with lab(at_level_4(built.case, tmp_path), "free", size=WIDE) as learner:
        screen = learner.case_screen
        run = screen.investigation
        place = built.key.evidence[0].removeprefix("call:")
        screen.action_to_row([line.place for line in run.lines].index(place))
        await learner.press("r")
        assert run.replayed(run.line).differences
        page = screen.panes.open_tab.page(100)
        assert "differs" not in page.plain
        assert not any("underline" in str(span.style) for span in page.spans)


@pytest.mark.parametrize("width", range(68, 76))
def test_equal_texts_look_equal_side_by_side(width):
    text = Content(" ".join("x" * length for length in range(1, 40)))
    for line in columns([(text, text)], width).plain.splitlines():
        left, right = line.split("│")
        assert left.strip() == right.strip()


def test_long_pages_do_not_bury_the_other_tables(trimmed):
    case = trimmed.replace(world={"pages": {"policy": {"text": "word " * 2000}}, **trimmed.world})
    page = world(case, len(case.steps), 1, 90).plain
    assert all(page.index(f"{name} · ") < page.index("pages · ") for name in trimmed.world)


def test_arguments_that_overflow_the_editor_are_shown_in_full():
    assert overflowing_arguments({"base": "release"}, 68) is None
    assert "release" in overflowing_arguments({"title": "word " * 20, "base": "release"}, 68).plain

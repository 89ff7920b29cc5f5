"""The course and the progress screen, as a learner meets them."""

import subprocess
import sys
from random import Random

from labs.assignments import assignments
from labs.cases.remedies import choices
from labs.course.syllabus import LESSONS
from labs.practice.attempt import Attempt
from labs.practice.progress_store import ProgressStore
from labs.tui.app import Lab
from labs.tui.course.lessons import after_case, course_screen
from labs.tui.requests import Progress
from labs.tui.scroll_page import ScrollPage
from tests.labs.tui.driving import lab, piloted, running

BLAME_THE_MODEL = ("m", "4", "v", "enter", "enter")


def opened_at(lesson):
    return running(Lab(ProgressStore(), course_screen(ProgressStore(), lesson), Random(0)))


@piloted
async def test_a_lesson_leads_to_its_case_and_then_to_the_next_lesson():
    async with lab(size=(80, 36)) as learner:
        await learner.click("Course")
        assert f"0 of {len(LESSONS)} done" in learner.sees
        await learner.press("enter")
        assert "51,250" in learner.sees
        await learner.burst("enter", *BLAME_THE_MODEL)
        assert "Score 0%" in learner.sees
        await learner.press("n")
        assert f"lesson 2 of {len(LESSONS)}" in learner.sees
        await learner.press("escape")
        assert "✓  1  The model remembers nothing" in learner.sees
        await learner.press("escape")
        await learner.click("Progress")
        assert f"1 of {len(LESSONS)} done" in learner.sees
        assert "you blamed the model when it was the harness" in " ".join(learner.sees.split())
        row = next(line for line in learner.lines if line.strip().startswith("harness"))
        assert row.split()[1:7] == ["·", "·", "·", "1", "·", "·"]


@piloted
async def test_a_lesson_with_two_cases_sets_both():
    async with opened_at("cache") as learner:
        await learner.burst("enter", *BLAME_THE_MODEL)
        first = learner.attempt.lesson
        await learner.press("n")
        assert "lesson 10 · case 2 of 2" in learner.sees
        assert {first.part, learner.attempt.lesson.part} == {0, 1}
        await learner.burst(*BLAME_THE_MODEL, "n")
        assert LESSONS["window"].title in learner.sees


@piloted
async def test_the_remedy_joins_the_score():
    async with opened_at("tool") as learner:
        await learner.burst("enter", "v", "enter", "enter")
        assert "Score 50%" in learner.sees
        await learner.press("r")
        assert "Your first choice counts toward the score" in learner.sees
        learner.app.focused.highlighted = list(choices()).index("verify_results")
        await learner.press("enter", "escape")
        assert "Score 55%" in learner.sees
        assert "✓ Remedy   10/10" in str(learner.app.screen.query_one(ScrollPage).body.content)


def test_the_last_lesson_ends_at_progress():
    assert isinstance(after_case(ProgressStore(), list(LESSONS)[-1]), Progress)


@piloted
async def test_a_lesson_can_be_reread_in_the_middle_of_its_case():
    async with opened_at("tool") as learner:
        await learner.burst("enter", "right", "r")
        left = learner.attempt
        await learner.press("escape")
        assert f"lesson 2 of {len(LESSONS)}" in learner.sees
        await learner.press("enter")
        assert learner.attempt == left
    async with lab() as learner:
        assert "Continue      the case of the tool lesson" in learner.sees


@piloted
async def test_each_lesson_fits_the_smallest_screen():
    async with opened_at("stateless") as learner:
        await learner.press("left")
        for lesson in LESSONS.values():
            assert lesson.title in learner.sees
            assert learner.app.screen.query_one("#reading").max_scroll_y == 0, lesson.name
            await learner.press("right")
        assert f"lesson {len(LESSONS)} of {len(LESSONS)}" in learner.sees


@piloted
async def test_the_list_and_a_new_learners_progress_fit_the_smallest_screen():
    async with opened_at(None) as learner:
        assert all(lesson.title in learner.sees for lesson in LESSONS.values())
        learner.app.post_message(Progress())
        await learner.settle()
        [row] = [line for line in learner.lines if "○" in line]
        assert (row.count("○"), "Next is lesson 1." in row) == (len(LESSONS), True)
        assert learner.app.screen.query_one(ScrollPage).max_scroll_y == 0


@piloted
async def test_a_lesson_leads_to_its_assignment_and_back():
    assignment = assignments()["tool-loop"]
    async with opened_at(assignment.lesson) as learner:
        await learner.press("a")
        assert "faultlab assignment new tool-loop -o tool-loop" in learner.sees
        await learner.press("escape")
        assert LESSONS[assignment.lesson].title in learner.sees


@piloted
async def test_the_home_screen_fits_with_cases_to_continue():
    for name in "abc":
        ProgressStore().keep(Attempt(case=name, file=f"{name}.json"))
    async with lab() as learner:
        assert "┏━╸" in learner.lines[0]
        assert all(word in learner.sees for word in ("Continue", "Course", "Quit", "╰"))


HOME = """
import asyncio, sys
from labs.practice.progress_store import ProgressStore
from labs.tui.app import Lab
async def draw():
    async with Lab(ProgressStore()).run_test() as pilot:
        await pilot.pause()
asyncio.run(draw())
print(*sys.modules)
"""


def test_the_home_screen_is_drawn_without_scenarios_or_the_course():
    done = subprocess.run([sys.executable, "-c", HOME], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "labs.tui.home" in loaded
    assert not loaded & {"faker", "labs.scenarios", "labs.course", "labs.tui.course"}

"""A student's way through a graded set, from the bundle to the answer file and the debriefs."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from labs.classroom.answers import Answers, PinnedExperiment
from labs.classroom.bundle import release
from labs.classroom.set_key import SetKey
from labs.practice.attempt import Verdict
from labs.practice.progress_store import ProgressStore
from labs.practice.workbook import Workbook
from labs.tui.case import screen
from labs.tui.first import first_screen
from tests.labs.tui.driving import lab, piloted, saved_case
from transcripts.errors import InputError


@pytest.fixture
def folder(homework):
    return homework / "students" / "ada"


def handed_in(folder):
    (path,) = folder.glob("ada.*.answers.json")
    return Answers.load(path).answers


def answer(workbook, at, layer, **more):
    run = workbook.investigate(at)
    run.update(run.attempt.replace(verdict=Verdict(layer=layer, step=1), **more))
    return run


@piloted
async def test_from_a_bundle_to_the_answer_file_and_through_release(homework):
    key = SetKey.load(homework / "key.json")
    async with lab(homework / "bundle.zip") as learner:
        await learner.press("x", "enter")
        assert "✗" in learner.sees
        await learner.burst("backspace", *"ada", "enter")
        assert "0 of 3 answered" in learner.sees
        assert "Possible verdicts: tool, harness, model" in learner.sees
        await learner.press("enter", "h")
        assert "case 1 of 3 · level 1" in learner.sees
        assert "This set is graded" in learner.sees
        await learner.burst("2", "p", "v")
        assert "a stranger could not" not in learner.sees
        await learner.burst("enter", "tab", *"cut", "tab", "enter")
        assert "Puts the request precisely" in learner.sees
        await learner.burst("down", "enter", "ctrl+s")
        assert "1 of 3 answered" in learner.sees
        (first,) = handed_in(homework)
        assert (first.case, first.layer, first.reason) == (key.cases[0].id, "harness", "cut")
        assert (first.checked, len(first.evidence)) == (("tool", "harness"), 1)
        assert first.remedy
        await learner.press("enter")
        assert "case 2 of 3" in learner.sees
        await learner.burst("escape", "up", "enter", "v", "down", "ctrl+s")
        assert handed_in(homework) == (first.replace(layer="model"),)

    before = handed_in(homework)
    async with lab(release(key, homework), student="ADA") as learner:
        assert "The debriefs are released" in learner.sees
        await learner.burst("enter", "p", "v")
        assert f"The cause: {key.cases[0].faults[0]}" in learner.sees
        await learner.burst("n", "down", "enter", "v", "ctrl+s")
        assert f"The cause: {key.cases[1].faults[0]}" in learner.sees
    assert handed_in(homework) == before


@piloted
async def test_continue_leads_back_into_the_set(homework):
    async with lab(homework / "bundle.zip", student="ada") as learner:
        await learner.burst("enter", "v", "ctrl+s")
    async with lab() as learner:
        assert f"graded set {SetKey.load(homework / 'key.json').id}, case 2 of 3" in learner.sees
        await learner.click("Continue")
        await learner.settle()
        assert "case 2 of 3" in learner.sees
        await learner.press("v", "ctrl+s")
        assert "2 of 3 answered" in learner.sees
    assert len(handed_in(homework)) == 2


def test_windows_on_different_cases_lose_nothing(folder):
    def revise(at):
        workbook = Workbook.in_folder(folder, ProgressStore())
        for draft in range(5):
            answer(workbook, at, "tool", reason=f"{at}.{draft}")

    with ThreadPoolExecutor(3) as windows:
        list(windows.map(revise, range(3)))
    assert sorted(each.reason for each in handed_in(folder)) == ["0.4", "1.4", "2.4"]


@piloted
async def test_a_stale_window_undoes_nothing_and_can_still_revise(folder):
    def elsewhere(layer, **more):
        answer(Workbook.in_folder(folder, ProgressStore()), 0, layer, **more)

    elsewhere("tool", reason="first")
    async with lab(folder) as learner:
        await learner.press("up", "enter")
        elsewhere("model", reason="second", pins=("reply:1",))
        await learner.press("down")
        (kept,) = handed_in(folder)
        assert (kept.layer, kept.reason, kept.evidence) == ("model", "second", ("reply:1",))
        await learner.press("v", "tab", "tab", "end")
        elsewhere("harness", reason="third")
        await learner.press("!", "enter")
    (kept,) = handed_in(folder)
    assert (kept.layer, kept.reason) == ("model", "third / second!")


def test_answers_travel_to_another_machine_and_back(folder, tmp_path):
    work = {"pins": ("reply:1",), "reason": "why", "remedies": ("budget",)}
    answer(Workbook.in_folder(folder, ProgressStore()), 0, "tool", **work)
    elsewhere = Workbook.in_folder(folder, ProgressStore(tmp_path / "laptop"))
    restored = elsewhere.investigate(0).attempt
    assert restored == restored.replace(verdict=Verdict(layer="tool", step=1), **work)
    answer(elsewhere, 0, "model")
    answer(Workbook.in_folder(folder, ProgressStore()), 1, "harness")
    assert [each.layer for each in handed_in(folder)] == ["model", "harness"]


def test_a_next_step_and_a_pinned_experiment_travel_too(folder, tmp_path):
    cited = (PinnedExperiment(step=2, repair="none", passed=0, runs=5),)
    run = Workbook.in_folder(folder, ProgressStore()).investigate(0)
    verdict = Verdict(layer="undetermined", next_step="tool")
    run.update(run.attempt.replace(verdict=verdict, brought_experiments=cited))
    elsewhere = Workbook.in_folder(folder, ProgressStore(tmp_path / "laptop")).investigate(0)
    elsewhere.update(elsewhere.attempt.replace(reason="why"))
    (kept,) = handed_in(folder)
    assert (kept.next_step, kept.experiments, kept.reason) == ("tool", cited, "why")


def test_an_unreadable_answer_file_is_left_alone_and_no_work_is_lost(folder):
    workbook = Workbook.in_folder(folder, ProgressStore())
    path = workbook.answer_file.path
    path.write_text("{half")
    with pytest.raises(InputError, match="left as it is"):
        answer(workbook, 0, "tool")
    with pytest.raises(InputError, match="left as it is"):
        first_screen(folder, ProgressStore())
    assert path.read_text() == "{half"
    path.unlink()
    first_screen(folder, ProgressStore())
    assert [each.layer for each in handed_in(folder)] == ["tool"]


def test_two_bundles_in_one_folder_each_keep_their_answers(homework, original_set):
    shutil.copy(original_set(seed=2) / "bundle.zip", homework / "next.zip")
    books = [
        Workbook.in_bundle(homework / n, "ada", ProgressStore()) for n in ("bundle.zip", "next.zip")
    ]
    answer(books[0], 0, "tool")
    answer(books[1], 0, "model")
    paths = [book.answer_file.path for book in books]
    assert [Answers.load(path).answers[0].layer for path in paths] == ["tool", "model"]
    shutil.copy(*paths)
    with pytest.raises(InputError, match="another set"):
        answer(books[1], 1, "tool")
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_a_release_into_the_folder_closes_a_window_that_is_already_open(homework, folder):
    run = answer(Workbook.in_folder(folder, ProgressStore()), 0, "tool")
    release(SetKey.load(homework / "key.json"), homework)
    run.update(run.attempt.replace(verdict=Verdict(layer="model", step=1)))
    assert [each.layer for each in handed_in(folder)] == ["tool"]


@pytest.mark.parametrize("name", [".", "key.json", "students"])
def test_the_instructors_files_say_what_to_open(homework, name):
    with pytest.raises(InputError, match=r"bundle\.zip with --student"):
        first_screen(homework / name, ProgressStore())


@piloted
async def test_a_list_of_runs_shows_no_findings_for_a_case(tmp_path):
    saved_case(tmp_path, "flights", "history_truncation", seed=7)
    async with lab(tmp_path, size=(160, 48)) as learner:
        await learner.app.workers.wait_for_complete()
        await learner.settle()
        (option,) = learner.app.screen.query_one("#runs").options
        assert len(option.prompt.plain.splitlines()) == 2


@piloted
async def test_the_screen_answers_while_a_debrief_is_computed(tmp_path, monkeypatch):
    go, debrief = Event(), screen.debrief
    monkeypatch.setattr(screen, "debrief", lambda *given: go.wait(20) and debrief(*given))
    async with lab(saved_case(tmp_path, "helpdesk"), "free") as learner:
        learner.send("v", "ctrl+s")
        assert await learner.comes_to_show("Testing each layer")
        go.set()
        await learner.settle()
        assert "Nothing failed" in learner.sees

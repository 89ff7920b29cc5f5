"""What each command opens the lab on."""

import sys
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from labs.cli import main
from labs.live.toolbox import UserToolbox
from labs.practice.progress_store import ProgressStore
from labs.tui.app import Lab
from labs.tui.first import first_screen
from labs.tui.workbook import StudentDialog
from tests.bench.consistency import shared_build
from tests.corpus import CORPUS, needs_corpus
from tests.labs.tui.driving import lab, piloted, saved_case
from transcripts.errors import InputError
from transcripts.files import FAILED_RUNS


def test_a_bundle_is_known_under_any_name(homework, tmp_path):
    download = (homework / "bundle.zip").rename(tmp_path / "download")
    assert isinstance(first_screen(download, ProgressStore()), StudentDialog)


def test_any_other_zip_goes_to_the_log_readers(tmp_path):
    with ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("cat.txt", "miaow")
    with pytest.raises(InputError, match=r"photos\.zip"):
        first_screen(tmp_path / "photos.zip", ProgressStore())
    with pytest.raises(InputError, match="this is not one"):
        first_screen(tmp_path / "photos.zip", ProgressStore(), student="ada")


@needs_corpus
@piloted
async def test_an_inspect_log_is_a_zip_that_opens_as_a_run():
    log = CORPUS / "inspect" / "inspect_ai__log_streaming.eval"
    async with lab(log, transcript=0) as learner:
        assert "inspect_ai__log_streaming.eval #0" in learner.sees
        assert "This log cannot show" in learner.sees


@pytest.mark.parametrize(
    ("command", "screen"),
    [("", "NoneType"), ("open case.json", "CaseScreen"), ("course 2", "LessonScreen")],
)
def test_a_terminal_gets_the_lab(tmp_path, monkeypatch, command, screen):
    opened = []
    monkeypatch.chdir(saved_case(tmp_path, "flights").parent)
    monkeypatch.setattr(Lab, "run", lambda app: opened.append(type(app.first).__name__))
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(command.split()) == 0
    assert opened == [screen]


def test_a_case_or_a_set_refuses_the_users_tools(homework, tmp_path):
    toolbox = UserToolbox.named("shop:TOOLS", None)
    for path in (saved_case(tmp_path, "flights"), homework / "bundle.zip"):
        with pytest.raises(InputError, match="--tools"):
            first_screen(path, ProgressStore(), toolbox=toolbox)


@pytest.mark.parametrize(
    ("message", "step"),
    [
        ("The request of step 5 has lost or changed messages that step 4 sent.", 5),
        ("Step 3 was sent 2 warnings. Warn only once.", 3),
        ("The run should end as 'cut_off' after step 99.", 8),
        ("The model was called 7 times, and max_steps is 6.", 1),
    ],
)
def test_a_students_failed_run_opens_at_the_step_that_its_message_names(tmp_path, message, step):
    (path := tmp_path / FAILED_RUNS / "check.json").parent.mkdir()
    shared_build("flights", 1, ["stale_result"]).case.replace(brief=message).save(path)
    run = first_screen(path, ProgressStore()).investigation
    assert (run.line.step, run.attempt.layer) == (step, "harness")

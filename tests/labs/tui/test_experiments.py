"""Experiments in `faultlab open`, on the example agent and its stand-in model."""

import asyncio
import json
import os
import shlex
from contextlib import ExitStack, asynccontextmanager, chdir, closing
from pathlib import Path

import pytest

from labs.agent.playback import RecordedRun
from labs.agent.setup import AgentSetup
from labs.cli import main
from labs.practice.agent_supplier import AgentSupplier
from labs.practice.progress_store import ProgressStore
from labs.practice.write_up import write_up
from labs.tui.app import Lab
from labs.tui.experiment import running
from labs.tui.first import first_screen
from tests import forked
from tests.labs.cli.example import agent_for, model_running, write_example
from tests.labs.tui.driving import Learner, lab, piloted, saved_case
from transcripts.case import load
from transcripts.readers.proxy import read_run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are for a POSIX shell")
TRIMMED = Path("102.jsonl")
# The first run goes as usual. The second writes its process id, and never ends.
HANGS = "if [ -e ran ]; then echo $$ > pid.part; mv pid.part pid; exec sleep 600; fi; touch ran;"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write_example(folder)
    with ExitStack() as stack:
        with chdir(folder):
            stack.enter_context(model_running())
            for ticket in (101, 102):
                main(["record", "--yes", "--agent", agent_for(ticket), "-o", f"{ticket}.jsonl"])
        yield folder


@pytest.fixture(autouse=True)
def _in_the_example(example, monkeypatch):
    monkeypatch.chdir(example)
    for name in ("ran", "pid"):
        Path(name).unlink(missing_ok=True)


@asynccontextmanager
async def opened(ticket=102, prefix="", agreed=True, **flags):
    path, agent = Path(f"{ticket}.jsonl"), f"{prefix} {agent_for(ticket)}".lstrip()
    store, setup = ProgressStore(), AgentSetup.gather({"agent": agent, **flags}, use_table=True)
    supplier = AgentSupplier(RecordedRun.read(path), setup, ["--agent", agent], store.home, agreed)
    app = Lab(store, first_screen(path, store, supplier=supplier), supplier=supplier)
    with closing(supplier):
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            user = Learner(pilot)
            await user.settle()
            yield user


async def until(user, condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.01)
    await user.settle()


async def runs_ended(user):
    await until(user, lambda: not isinstance(user.app.screen, running.RunningDialog))


async def run(user, runs):
    """From an open form, to whatever follows the runs."""
    user.app.screen.runs.value = str(runs)
    await user.press("ctrl+s")
    await runs_ended(user)


def is_gone(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return True
    return False


@piloted
async def test_a_restore_is_proved_shown_saved_and_repeated():
    async with opened(prefix="API_KEY=hunter2secret") as user:
        await user.press("2", "n")
        await run(user, 5)
        assert "Proved: the repair does better than its control" in user.sees
        assert "57% to 100%" in user.sees
        row = next(line for line in user.lines if "Mill" in line)
        assert row.index("Mill") < row.index("Elm")
        await user.press("right")
        assert "Run 2 of 5 of the repair" in user.sees
        await user.press("tab")
        assert "Run 1 of 5 of the control" in user.sees
        assert "≠" not in user.sees
        text = write_up(user.case_screen.investigation)
    assert "| repair | restore | 5 of 5 | 57% to 100% |\n| control | none | 0 of 5 |" in text
    (saved,) = (ProgressStore().home / "walks").iterdir()
    assert "hunter2" not in text + saved.read_text(encoding="utf-8")
    assert json.loads(saved.read_bytes())["format"] == 2

    command = next(line for line in text.splitlines() if line.startswith("faultlab rerun"))
    again = [*forked.FAULTLAB, *shlex.split(command)[1:], "--yes", "--json"]
    assert (
        json.loads(forked.run(again, capture_output=True, check=True, timeout=120).stdout)["passed"]
        == 5
    )

    async with lab(TRIMMED) as user:  # With no agent.
        await user.press("o", "enter")
        assert "Elm" in user.sees
        Path(user.attempt.experiments[0].arms[0].trials[1].file).unlink()
        await user.press("right")
        assert "can no longer be shown" in user.sees


@piloted
async def test_an_edited_result_is_tried_from_the_step_that_first_shows_it():
    async with opened(101) as user:
        await user.press("home", "1", "right", "n", "ctrl+s")
        assert "Edit the result" in user.sees
        user.app.screen.result.text = Path("maeve-orders.json").read_text(encoding="utf-8")
        await run(user, 1)
        (done,) = user.attempt.experiments
        assert (done.step, [arm.score for arm in done.arms]) == (2, ["1 of 1", "0 of 1"])
        assert "too few" in user.sees
        assert " 1 ≠ " in user.sees


@piloted
async def test_a_key_typed_ahead_does_not_agree(monkeypatch):
    monkeypatch.setattr(running, "TIME_TO_SEE", 0)
    async with opened(prefix="touch ran;", agreed=False) as user:
        await user.burst("4", "n", "enter", "1", "enter", "y", "y")
        assert "with its real tools, at most 3 times" in user.sees
        await user.press("n")
        assert user.app.screen.runs.value == "1"
        assert not Path("ran").exists()
        await user.press("ctrl+s", "y")
        await runs_ended(user)
        assert "Experiment from" in user.sees
        await user.press("escape", "n")
        await run(user, 1)
        assert len(user.attempt.experiments) == 2


@piloted
async def test_escape_ends_the_agent_keeps_what_finished_and_allows_another():
    async with opened(prefix=HANGS) as user:
        await user.press("2", "n", "ctrl+s")
        await until(user, Path("pid").exists)
        await user.press("escape")
        await runs_ended(user)
        assert "you called it off" in user.sees
        assert is_gone(Path("pid"))
        Path("ran").unlink()
        await user.press("escape", "4", "n")
        await run(user, 1)
        assert [each.runs for each in user.attempt.experiments] == [1, 1]


@piloted
async def test_quitting_ends_the_agent_and_keeps_what_finished():
    async with opened(prefix=HANGS) as user:
        await user.press("2", "n", "ctrl+s")
        await until(user, Path("pid").exists)
        await user.pilot.press("ctrl+q")
    assert is_gone(Path("pid"))
    ((kept,),) = (attempt.experiments for attempt in ProgressStore().attempts())
    assert (kept.runs, bool(kept.stopped)) == (1, True)


@piloted
async def test_one_budget_covers_the_sitting():
    async with opened(budget="3000tok") as user:
        await user.press("2", "n")
        await run(user, 5)
        assert "the budget of 3000tok is spent" in user.sees
        await user.press("escape", "n")
        await run(user, 5)
        assert "No run finished: the budget" in user.sees
        assert len(user.attempt.experiments) == 1
        assert user.app.supplier.rerunner.spending.tokens <= 3000


@piloted
async def test_with_no_agent_the_key_says_how_to_name_one():
    async with lab(TRIMMED) as user:
        await user.press("n")
        assert "--agent CMD" in user.sees
        assert user.attempt.format == 1


@piloted
async def test_a_learner_rewords_a_turn_pins_the_result_and_reopens_it(tmp_path):
    path = saved_case(tmp_path, "flights", "omitted_constraint")
    cap = next(each.value for each in load(path).intent if each.name == "cap")
    async with lab(path, mode="free") as user:
        await user.press("end", "3", "n")
        user.app.screen.words.text += f" Do not go over a limit of ${cap} in total."
        await user.press("ctrl+s")
        assert "reads only set wordings" in user.sees
        await user.press("enter")
        await runs_ended(user)
        assert "Experiment from" in user.sees
        assert "Proved" in user.sees
        await user.press("p")
        assert "pinned as evidence" in user.sees
        assert user.attempt.pinned_experiments == (user.attempt.experiments[0].id,)
    async with lab(path) as user:
        await user.press("o", "enter")
        assert "✓ passed" in user.sees


def test_one_message_is_restored_dropped_or_reworded_in_the_users_own_agent(capsys):
    record = RecordedRun.read(TRIMMED).record
    address = next(at for at, each in enumerate(record.messages) if "Elm" in each.text)

    def rerun(repair, *flags):
        words = "rerun", TRIMMED, "--yes", "--json", "--agent", agent_for(102), "--repair", repair
        capsys.readouterr()
        main([*map(str, (*words, *flags))])
        done = json.loads(capsys.readouterr().out)
        run = read_run(done["files"][0])
        return done["passed"], [run.request(step.context).messages for step in run.steps]

    assert rerun(f"restore:message=m{address}")[0] == 1
    assert rerun("restore:message=m0", "--from", 5)[0] == 0
    assert not any(m.role == "system" for sent in rerun("drop:message=m0")[1] for m in sent)
    said = "".join(m.prose for sent in rerun("reword:old=Elm,new=Oak")[1] for m in sent)
    assert "Oak" in said
    assert "Elm" not in said


def test_diagnose_writes_its_page(tmp_path):
    file = tmp_path / "report.html"
    words = "diagnose", TRIMMED, "--rerun", "--yes", "--agent", agent_for(102), "--html", file
    assert main([*map(str, words)]) == 0
    html = file.read_text(encoding="utf-8")
    assert "The cause was the harness, at step 5" in html
    assert "--from 5 --repair restore" in html


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("102.jsonl --check true", "--check needs --agent"),
        ("102.jsonl --timeout 5", "--timeout needs"),
        ("102.jsonl --rerun --transcript 0", "one whole recording"),
        (". --rerun", "one whole recording"),
        ("102.jsonl --rerun --timeout 5", "needs a terminal"),
    ],
)
def test_flags_that_do_not_fit_get_one_line(capsys, words, cause):
    capsys.readouterr()
    assert main(["open", *words.split()]) == 2
    assert cause in capsys.readouterr().err

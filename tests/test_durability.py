"""A full disk, or a kill in the middle of a write, loses nothing that was saved.

Both come from the limit on a file's size: the write that passes it fails or, with SIGXFSZ at its
default, kills the process there. Sets, answer files and recordings are tested with their commands.
"""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest

from faults import inject, injectable
from faults.attach.key import RunKey
from labs.cli import main
from labs.practice.opening import Opened
from labs.practice.progress_store import Preferences, ProgressStore
from tests import forked
from tests.labs.tui.driving import lab, piloted, saved_case
from tests.loopback import serving, simulated
from transcripts import InputError, load
from transcripts.files import write_together

resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")

CRAMPED = """
import resource, signal, sys
from labs.cli import main
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
signal.signal(signal.SIGXFSZ, signal.{action})
sys.exit(main())
"""
KILLING = """
import itertools, os, resource, signal, sys
sys.dont_write_bytecode = True  # Or the write that kills might be Python's own.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

def die_in_a_write():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))

def die_at_move(moment):
    moves = itertools.count()
    def watch(event, args):
        if event == "os.rename" and next(moves) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(watch)
"""
OWN_AGENT = """
from faults import inject, injectable
with inject("silent_empty") as run:
    injectable(lambda: ["a row"])()
{harm}
run.save("run.json")
"""
SUITE = """
import pytest
from faults import injectable

@pytest.mark.faults("silent_empty")
def test_it():
    rows = injectable(lambda: ["a row"])()
    {harm}
    assert rows
"""
EXPORT = """
import asyncio
from pathlib import Path
from tests.labs.tui.driving import lab

async def save_over_the_last():
    async with lab(Path("run.json")) as learner:
        await learner.press("x")
        learner.app.screen.query_one("Input").value = "write-up.md"
        await learner.press("enter")
        {harm}
        await learner.press("enter")

asyncio.run(save_over_the_last())
"""
DEAL = """
from random import Random
from labs.practice.next_case import deal_next_case
from labs.practice.progress_store import ProgressStore
{harm}
deal_next_case(ProgressStore(), "tour", Random(0))
"""
THEME = """
from labs.practice.progress_store import Preferences, ProgressStore
{harm}
ProgressStore().keep_preferences(Preferences(theme="new"))
"""
AUTOGRADER = """
from pathlib import Path
from labs.classroom.grading.gradescope import run
{harm}
run(Path())
"""
RUN = "run flights -o case.json"
EVAL = "eval flights --repeats 6 --json -o runs.jsonl"
in_a_write = pytest.mark.parametrize("harm", ["die_in_a_write()", "die_at_move(0)"])
full_or_killed = pytest.mark.parametrize("killed", [False, True], ids=["full", "killed"])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cut_short(command, room, killed=False, stdout=subprocess.PIPE):
    script = CRAMPED.format(room=room, action="SIG_DFL" if killed else "SIG_IGN")
    words = [sys.executable, "-c", script, *command.split()]
    done = forked.run(words, stdout=stdout, stderr=subprocess.PIPE, text=True)
    if killed:
        assert done.returncode < 0
    else:
        assert done.returncode == 2
        assert "cannot write: File too large" in done.stderr
        assert done.stderr.count("\n") == 1
    return done.stderr


def python(script, harm="pass"):
    """Whether the process was killed."""
    status = forked.run([sys.executable, "-c", KILLING + script.format(harm=harm)]).returncode
    assert status in (0, -signal.SIGKILL, -signal.SIGXFSZ)
    return status < 0


def suite(harm="pass"):
    Path("test_it.py").write_text(KILLING + SUITE.format(harm=harm))
    flags = ["-s", "-p", "pytest_faultlab", "-p", "no:cacheprovider", "--rootdir=."]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # pytest's own style of traceback looks up the file of every module that the fork inherited.
    command = [sys.executable, "-m", "pytest", "--assert=plain", "--tb=native", *flags]
    return forked.run(command, env=env, capture_output=True).returncode


def generate_into(folder):
    Path("ada.csv").write_text("id\nada\n")
    generate = "generate --count 1 --level 1 --seed 1 --scenario papers --roster ada.csv -o"
    assert main([*generate.split(), folder]) == 0


@contextmanager
def disk_with(room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def saved(folder=".", pattern="[!.]*"):
    return {path: path.read_bytes() for path in Path(folder).rglob(pattern) if path.is_file()}


@full_or_killed
@pytest.mark.parametrize(
    "command",
    [
        f"{RUN} --seed 1",
        "audit case.json --html page.html",
        "eval flights --repeats 1 --html page.html",
        "eval --logs . --marks marks.csv -o study.md",
    ],
)
def test_what_a_command_would_replace_stays_until_a_rerun(command, killed):
    main(RUN.split())
    Path("marks.csv").write_text("file,result\ncase.json,pass\n")
    for name in ("page.html", "study.md"):
        Path(name).write_text("earlier")
    before = saved()
    cut_short(command, 600, killed)
    assert saved() == before
    assert killed or not saved(pattern=".*")
    assert main(command.split()) == 0
    assert saved() != before


@full_or_killed
def test_an_evaluation_keeps_its_runs_and_carries_on(killed, capsys):
    main(EVAL.split())
    whole = Path("runs.jsonl").read_bytes()
    Path("runs.jsonl").unlink()
    said = cut_short(EVAL, len(whole) - 10, killed)
    assert killed or "kept 5 finished runs" in said
    assert main(EVAL.split()) == 0
    assert "reusing 5 of 6 runs" in capsys.readouterr().err
    assert Path("runs.jsonl").read_bytes() == whole


@pytest.mark.parametrize("flag", ["", "--json"])
def test_standard_output_on_a_full_disk_gets_one_line(flag):
    command = f"calc reliability --clean-runs 10 {flag}"
    with Path("out.txt").open("w") as out:
        assert "standard output" in cut_short(command, 0, stdout=out)


def test_a_pair_is_not_parted_when_only_the_first_fits():
    write_together({Path("a"): b"old", Path("b"): b"old"})
    with disk_with(10), pytest.raises(InputError, match="b: cannot write"):
        write_together({Path("a"): b"new", Path("b"): b"new" * 10})
    assert saved(pattern="*") == {Path("a"): b"old", Path("b"): b"old"}


def test_a_kill_between_a_case_and_its_key_is_noticed():
    main(RUN.split())
    old_key = Path("case.key.json").read_bytes()
    main([*RUN.split(), "--fault", "stale_result"])
    Path("case.key.json").write_bytes(old_key)
    with pytest.raises(InputError, match="this is the key of case"):
        Opened.read(Path("case.json")).investigate(ProgressStore())


def test_a_pipe_is_not_replaced_by_a_file(capsys):
    os.mkfifo("case.json")
    assert main(RUN.split()) == 2
    assert "not an ordinary file" in capsys.readouterr().err
    assert Path("case.json").is_fifo()


def test_a_real_models_run_loses_neither_the_earlier_case_nor_its_rates(monkeypatch):
    import_module("openai")  # Once, and not in the child as well.
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    main(RUN.split())
    before = saved()
    with serving(simulated("flights")) as server:
        real = f"{RUN} --repeats 1 --model openai:local --base-url {server.base_url('openai')}"
        assert "without fault: 0 of 1 failed" in cut_short(f"{real} --budget 900000tok", 600)
        assert main(f"{real} --budget 2000tok".split()) == 2
    assert saved(pattern="case.json") | saved(pattern="case.key.json") == before


def test_a_kill_leaves_the_earlier_partial_record(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving(simulated("flights")) as server:
        real = f"{RUN} --budget 2000tok --model openai:local --base-url {server.base_url('openai')}"
        assert main(real.split()) == 2
        before = saved()
        cut_short(f"{real} --seed 1", 600, killed=True)
    assert list(before) == [Path("case.partial.json")]
    assert saved() == before
    assert saved(pattern=".faultlab-*.tmp")


def test_a_record_of_ones_own_agent_stays():
    with inject("silent_empty") as run:
        injectable(lambda: ["a row"])()
    run.save("run.json")
    before = saved()
    with disk_with(20), pytest.raises(InputError, match=r"run\.json: cannot write"):
        run.save("run.json")
    assert saved(pattern="*") == before


@pytest.mark.parametrize("harm", ["die_in_a_write()", "die_at_move(0)", "die_at_move(1)"])
def test_a_kill_leaves_ones_own_record_and_its_key_each_whole(harm):
    with inject() as run:
        injectable(lambda: ["earlier"])()
    run.save("run.json")
    before = saved()
    assert python(OWN_AGENT, harm)
    if harm == "die_at_move(1)":
        assert load("run.json").step(1).exchanges[0].returned.text == "[]"
        assert not RunKey.load("run.key.json").fired
    else:
        assert saved() == before
    assert main(["audit", "."]) == 0


@pytest.mark.parametrize("harm", ["die_in_a_write()", "os.kill(os.getpid(), signal.SIGKILL)"])
def test_a_failing_tests_record_outlives_a_rerun_that_is_killed(harm):
    assert suite() == 1
    before = saved(".faultlab")
    assert len(before) == 2
    assert suite(harm) < 0
    assert saved(".faultlab") == before
    assert suite("return") == 0
    assert not saved(".faultlab")


def test_a_kill_does_not_leave_the_plugins_folder_open_to_git():
    assert suite("die_in_a_write()") < 0
    assert suite() == 1
    assert Path(".faultlab/.gitignore").read_text() == "*\n"


def test_a_kill_leaves_the_earlier_write_up():
    assert not python(OWN_AGENT)
    Path("write-up.md").write_text("earlier")
    assert python(EXPORT, "die_in_a_write()")
    assert saved(pattern=".faultlab-*.tmp")
    assert Path("write-up.md").read_text() == "earlier"
    assert not python(EXPORT)
    assert Path("write-up.md").read_text().startswith("#")


def test_a_kill_while_dealing_leaves_no_walk_without_its_case():
    for moment in count():
        if not python(DEAL, f"die_at_move({moment})"):
            break
        assert not ProgressStore().attempts()
    (walk,) = ProgressStore().attempts()
    assert moment == 3
    assert Opened.read(Path(walk.file)).investigate(ProgressStore()).key


@in_a_write
def test_a_kill_leaves_the_chosen_theme(harm):
    ProgressStore().keep_preferences(Preferences(theme="old"))
    assert python(THEME, harm)
    assert ProgressStore().preferences().theme == "old"
    assert not python(THEME)
    assert ProgressStore().preferences().theme == "new"


@in_a_write
def test_a_killed_autograder_leaves_no_half_result(harm):
    generate_into("source")
    Path("source/weights.json").write_text("{}")
    Path("submission_metadata.json").write_text("{}")
    assert python(AUTOGRADER, harm)
    assert not saved("results")
    assert not python(AUTOGRADER)
    assert b"Not graded" in Path("results/results.json").read_bytes()


@full_or_killed
def test_an_autograder_stays_until_a_rerun(killed):
    generate_into("set")
    Path("grader.zip").write_text("earlier")
    cut_short("gradescope set/key.json -o grader.zip", 600, killed)
    assert Path("grader.zip").read_text() == "earlier"


@piloted
async def test_the_lab_says_what_was_not_saved_and_saves_it_once_there_is_room(tmp_path):
    async with lab(saved_case(tmp_path, "flights", "stale_result")) as learner:
        await learner.press("down")
        before = saved(ProgressStore().home)
        with disk_with(10):
            await learner.press("t", "down")
        assert "progress was not saved" in learner.sees
        assert saved(ProgressStore().home, "*") == before
        await learner.press("down")
        assert ProgressStore().attempts()[0].row == 3


@piloted
async def test_a_write_up_that_does_not_fit_can_be_saved_again():
    with inject() as run:
        injectable(lambda: ["a row"])()
    run.save("run.json")
    async with lab(Path("run.json")) as learner:
        await learner.press("x")
        with disk_with(10):
            await learner.press("enter")
        assert "cannot write" in learner.sees
        assert not saved(pattern="*.md")
        await learner.press("enter")
        assert saved(pattern="*.md")

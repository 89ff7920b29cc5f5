"""A program written against release 0.1 still runs. See README.md before you change anything."""

import os
import shutil
import subprocess
import sys
from functools import partial
from hashlib import sha256
from pathlib import Path

import pytest

from tests import forked

ROOT = Path(__file__).parents[2]
PROGRAM = Path(__file__).parent / "program"
PYTEST = "-m", "pytest", "-p", "labs.pytest_plugin", "-p", "no:cacheprovider", "--tb=native"
WITH_LIBRARIES_LOADED = partial(forked.run, fresh=True)


@pytest.fixture
def python(tmp_path):
    """Runs a program in a folder of its own, and returns what it printed."""

    def run(*words, tree=ROOT, status=0, start=WITH_LIBRARIES_LOADED):
        done = start(
            [sys.executable, *words],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tree), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr
        return done.stdout

    return run


def test_the_program_is_as_it_was_written():
    digest = sha256()
    for file in sorted([*PROGRAM.rglob("*.py"), PROGRAM / "commands.txt"], key=Path.as_posix):
        digest.update(file.read_text(encoding="utf-8").encode())
    assert digest.hexdigest()[:16] == "9000f0006eee52ef", "undo the edit, and mend faultlab instead"


@pytest.mark.parametrize(
    "line",
    [
        "from transcripts import *; Case, InputError, Record, load",
        "from transcripts.readers import *; Log, NotALogError, read_log",
        "from faults import *; inject, injectable",
        "from diagnose import *; Diagnosis, Experiments, diagnose",
        "from diagnose.audit import *; FileReport, RunReport, audit",
        "from diagnose.detectors import *; Detection, Finding, Settings, detect, known_kinds",
        "from diagnose.detectors.detector import detector",
        "import diagnose.trajectory; diagnose.trajectory.no_loop",
        "from faults.seams import Appending, Intake, Return, Showing",
        "from labs.cases.bench import bench_for",
        "from labs.scenarios import aiming, small_talk",
        "import labs.scenarios.dice; labs.scenarios.dice.Dice",
        "from faults.attach.switch import inject",
        "from faults.proxy import headers; headers.readable",
        "from faults.wire.marks import Said",
        "from transcripts.conversations import likeness; likeness.Entry",
    ],
)
def test_any_import_may_come_first(python, line):
    python("-c", line)


def test_the_names_of_its_modules_still_import(python):
    check = """if True:
        import importlib, sys, transcripts
        for module, *names in map(str.split, open(sys.argv[1], encoding="utf-8")):
            found = importlib.import_module(module)
            print(*(f"{module}.{name}" for name in names if not hasattr(found, name)))
    """
    printed = python("-c", check, PROGRAM.with_name("names.txt"))
    assert (printed.split(), printed.count("\n") > 300) == ([], True)


def test_missing_a_module_that_never_was_loads_nothing(python):
    line = "print(importlib.util.find_spec('faults.absent'), 'transcripts' in sys.modules)"
    assert python("-c", f"import importlib.util, sys, faults; {line}") == "None False\n"


def test_the_python_interface(python):
    python(PROGRAM / "library.py", start=subprocess.run)


def test_files_dropped_into_a_clone_are_found(python, tmp_path):
    clone = tmp_path / "clone"
    for package in ("diagnose", "faults", "labs", "transcripts"):
        shutil.copytree(ROOT / package, clone / package)
    shutil.copytree(PROGRAM / "additions", clone, dirs_exist_ok=True)
    python(PROGRAM / "extended.py", tree=clone)


def test_the_commands_keep_their_flags_and_keys_and_work_on_stored_files(python, tmp_path):
    shutil.copytree(ROOT / "tests/formats/1", tmp_path, dirs_exist_ok=True)
    shutil.copy(PROGRAM / "shop.py", tmp_path)
    released = (PROGRAM / "commands.txt").read_text(encoding="utf-8").splitlines()
    printed = set(python(PROGRAM / "commands.py", start=forked.run).splitlines())
    assert [line for line in released if line not in printed] == []


def test_the_agent_that_mails_twice_is_caught(python, tmp_path):
    for name in ("mails_twice/mailer.py", "mailer_tests.py", "mailer_script.py"):
        shutil.copy(PROGRAM / name, tmp_path)
    assert python("mailer_script.py") == "['timeout_after_commit'] [] 2\n"
    failure = python(*PYTEST, "mailer_tests.py", "-o", "faultlab_records=kept", status=1)
    assert "at step 1 and again at step 2" in failure
    assert len(list(tmp_path.glob("kept/test_mails_once-*.json"))) == 2  # A record and its key.


def test_the_mended_agent_passes(python, tmp_path):
    for name in ("mails_once/mailer.py", "mailer_tests.py", "plugin_tests.py", "library.py"):
        shutil.copy(PROGRAM / name, tmp_path)
    assert "3 passed" in python(*PYTEST, "mailer_tests.py", "plugin_tests.py")

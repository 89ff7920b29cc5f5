"""A forked program is told apart from a new one by nothing that the tests rely on."""

import os
import re
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from tests import forked

REPORT = """
import logging, os, sys, warnings
print(sys.argv[1:], __name__, os.getcwd(), os.getenv("MINE"), os.getenv("THEIRS"), input())
logging.getLogger("mine").warning("logged")
warnings.warn_explicit("warned", UserWarning, "mine", 1)
sys.exit(3)
"""


@pytest.mark.parametrize(
    "words", [["-c", REPORT], ["-m", "report"], ["report.py"]], ids=list("cmf")
)
def test_it_gives_what_a_new_process_gives(words, tmp_path, monkeypatch):
    (tmp_path / "report.py").write_text(REPORT)
    given = {"cwd": tmp_path, "env": os.environ | {"MINE": "yes"}, "input": "typed\n", "text": True}
    monkeypatch.setenv("THEIRS", "no")
    new, fork = (
        each.run([sys.executable, *words, "a b"], capture_output=True, **given)
        for each in (subprocess, forked)
    )
    assert (fork.returncode, fork.stdout, fork.stderr) == (3, new.stdout, new.stderr)


def test_a_fresh_one_has_nothing_of_faultlab():
    program = "import sys; print(*sys.modules, *sys.meta_path)"
    done = forked.run([sys.executable, "-c", program], fresh=True, stdout=PIPE, text=True)
    assert "builtins" in done.stdout
    assert not re.search(r"[ <](faultlab|faults|diagnose|labs|transcripts)\b", done.stdout)


def test_a_crash_is_seen():
    done = forked.run([sys.executable, "-c", "1 / 0"], stderr=PIPE)
    assert (done.returncode, b"ZeroDivisionError" in done.stderr) == (1, True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals")
def test_it_runs_beside_the_test_until_a_signal_ends_it():
    waiting = [sys.executable, "-c", "print('ready', flush=True); input()"]
    with forked.start(waiting, stdin=PIPE, stdout=PIPE) as child:
        assert child.stdout.readline() == b"ready\n"
        child.terminate()
        assert child.wait() == -signal.SIGTERM

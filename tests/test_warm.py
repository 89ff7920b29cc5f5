"""A warm Python must do what a real one does, or the tests that use it would mislead."""

import os
import subprocess
import sys

import pytest

from tests import warm

PROGRAM = """import os, sys, beside
beside.runs += 1
print(sys.argv, os.getcwd(), repr(os.environ["ODD"]), sys.stdin.read(), beside.runs, __name__)
"""


@pytest.mark.parametrize("ending", ["", "sys.exit(3)", "sys.exit('no')", "sys.exit(True)", "1 / 0"])
@pytest.mark.parametrize("forks", [True, False])
def test_a_script_runs_as_on_a_real_python(tmp_path, ending, forks):
    def run(*python):
        done = subprocess.run(
            [*python, "program.py", "two words", ""],
            cwd=tmp_path,
            env=os.environ | {"ODD": "a=b\n'$c'"},
            input=b"given",
            capture_output=True,
        )
        return done.returncode, done.stdout, done.stderr.splitlines()[-1:]

    (tmp_path / "beside.py").write_text("runs = 0")
    (tmp_path / "program.py").write_text(PROGRAM + ending)
    python = warm.plain_python(forks=forks)
    assert run(python) == run(python) == run(sys.executable, "-S")

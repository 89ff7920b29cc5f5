"""The installed plugin, met as a user meets it: pytest runs in a project of its own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from labs.cli import main
from tests import forked
from transcripts import load

ROOT = Path(__file__).parents[3]
PACKAGES = ("labs", "transcripts", "faults", "diagnose")
OTHER_PLUGINS = (
    "anyio",
    "faker",
    "hypothesispytest",
    "langsmith_plugin",
    "xdist",
    "xdist.looponfail",
)
"""Left out, since pytest compiles the whole library of each anew."""
SUITE = """
import unittest
from concurrent.futures import ThreadPoolExecutor

import pytest
from faults import injectable

faults = pytest.mark.faults
search = injectable(lambda: ["row"], name="search")

@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"

@pytest.fixture(scope="module")
async def rows():
    yield search()

@faults("silent_empty", "lost_write", [], ["silent_empty", "latency:seconds=0.01"])
def test_each():
    assert search() == ["row"]

@faults("silent_empty")
class TestClass:
    @pytest.mark.anyio
    @pytest.mark.parametrize("number", [1, 2])
    async def test_async(self, rows, faultlab, number):
        assert (rows, search(), faultlab.fired) == (["row"], [], ["silent_empty"])

    def test_pool(self):
        with ThreadPoolExecutor() as pool:
            assert pool.submit(search).result() == []

    @pytest.mark.skip
    def test_skipped(self):
        pass

class Old(unittest.TestCase):
    @faults("silent_empty")
    def test_old(self):
        self.assertTrue(search())

    @faults("silent_empty", "latency")
    def test_old_with_two(self):
        pass

@faults("silent_empty:tool=serach")
def test_unfired():
    search()

@faults("silent_emty", "window:tokens=5", 7)
def test_bad():
    pass

@faults
def test_bare():
    pass

def test_unmarked(faultlab):
    assert search() == ["row"]
    faultlab.assert_within_budget(tool_calls=1)
"""


def run_pytest(folder, *flags, run=forked.run, **options):
    """It finds its plugins as for a user, unless `-p` names them."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1" if "-p" in flags else ""
    env["PYTEST_ADDOPTS"] = " ".join(f"-p no:{name}" for name in OTHER_PLUGINS)
    command = [sys.executable, "-m", "pytest", *flags]
    return run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8", **options)


@pytest.fixture(scope="module", params=["-n0 --tb=native", "-n1"])
def suite(request, tmp_path_factory):
    """The folder, and what was said of each test: nothing, if it passed."""
    folder = tmp_path_factory.mktemp("suite")
    (folder / "test_it.py").write_text(SUITE)
    plugins = "-p", "faultlab", "-p", "anyio.pytest_plugin", "-p", "xdist.plugin"
    run_pytest(folder, *plugins, *request.param.split(), "--strict-markers", "--junitxml=out.xml")
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return folder, {case.get("name"): "".join(case.itertext()) for case in cases}


def test_the_installed_module_is_the_source():
    import pytest_faultlab

    source = (ROOT / "labs" / "pytest_plugin.py").read_bytes()
    assert Path(pytest_faultlab.__file__).read_bytes() == source, "reinstall faultlab"


def test_a_test_runs_once_under_each_fault(suite):
    _, said = suite
    assert {name: bool(text) for name, text in said.items() if "each" in name} == {
        "test_each[silent_empty]": True,
        "test_each[lost_write]": True,
        "test_each[no_fault]": False,
        "test_each[silent_empty+latency:seconds=0.01]": True,
    }


def test_classes_async_tests_and_pools_are_covered(suite):
    _, said = suite
    covered = [text for name, text in said.items() if re.search("async|pool|unmarked", name)]
    assert covered == [""] * 4


def test_only_failing_tests_leave_a_record(suite):
    folder, said = suite
    kept = {path for text in said.values() for path in re.findall(r"faultlab open (\S+)", text)}
    assert {folder / path for path in kept} == set(folder.glob(".faultlab/*[!y].json"))
    assert len(kept) == 5
    (path,) = re.findall(r"Record: +(\S+)", said["test_old"])
    assert load(folder / path).step(1).exchanges[0].returned.text == "[]"


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("test_bad[silent_emty]", "faultlab: unknown fault 'silent_emty'; choose from"),
        ("test_bad[7]", "faultlab: write a fault as"),
        ("test_bare", "faultlab: the mark takes one or more faults"),
        ("test_old_with_two", "faultlab: a unittest method or a pytest.param runs once"),
    ],
)
def test_a_bad_mark_gets_one_line(suite, name, line):
    (only,) = suite[1][name].splitlines()
    assert only.startswith(line)


def test_a_fault_that_never_fired_fails_the_test(suite):
    assert suite[1]["test_unfired[silent_empty:tool=serach]"].startswith(
        "The fault silent_empty:tool=serach never fired. The tools called were: search."
    )


def test_a_suite_that_does_not_use_it_loads_nothing(tmp_path):
    (tmp_path / "test_it.py").write_text("import sys\ndef test_it(): print('', *sys.modules)")
    loaded = set(run_pytest(tmp_path, "-s", run=subprocess.run).stdout.split())
    assert "pytest_faultlab" in loaded
    assert not loaded & {"pydantic", *PACKAGES}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_projects_own_package_of_the_same_name_keeps_working(tmp_path, package):
    (tmp_path / package).mkdir()
    (tmp_path / package / "__init__.py").write_text("OURS = True")
    tests = f"def test_own(): from {package} import OURS\ndef test_using(faultlab): pass"
    (tmp_path / "test_it.py").write_text(tests)
    said = run_pytest(tmp_path, "-p", "faultlab", fresh=True).stdout
    assert "1 passed, 1 error" in said
    assert f"__init__.py hides faultlab's own package '{package}'" in said


def test_the_example_in_the_manual(tmp_path, monkeypatch, capsys):
    def follow(console):
        for command, shown in re.findall(r"^\$ (.*)\n([^$]*)", console, re.M):
            program, *words = shlex.split(command)
            if program == "pytest":
                printed = run_pytest(tmp_path, *words).stdout
            else:
                assert main(words) == 0
                printed = capsys.readouterr().out
            for piece in shown.split("…"):
                assert " ".join(piece.split()) in " ".join(printed.replace("\\", "/").split())

    page = (ROOT / "docs" / "own-agent.md").read_text(encoding="utf-8")
    agent, test, failing, fixed, passing, *_ = re.findall(r"```\w+\n(.*?)```", page, re.S)
    monkeypatch.chdir(tmp_path)
    Path("test_mailer.py").write_text(test)
    Path("mailer.py").write_text(agent)
    follow(failing)
    Path("mailer.py").write_text(fixed)
    follow(passing)
    assert not list(tmp_path.glob(".faultlab/*.json"))
    sent = "import faults, mailer\nwith faults.inject('timeout_after_commit'): mailer.remind('a')\n"
    forked.run([sys.executable, "-c", sent + "assert len(mailer.OUTBOX) == 1"], check=True)

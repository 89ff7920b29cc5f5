"""Packs, as docs/extending.md teaches them."""

import json
import os
import re
import shlex
import sys
import zipfile
from pathlib import Path

import pytest

from labs.classroom.bundle import unpack
from labs.classroom.grading import gradescope
from labs.cli import main
from tests import forked
from transcripts import InputError

PAGE = (Path(__file__).parents[3] / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```python\n# my-pack/(\S+)\n(.*?)```", PAGE, re.S))
GUARD = "from faultlab import Guard\nclass Mine(Guard):\n    name = {!r}\n"


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """What `new pack` writes, with the page's examples added."""
    folder = tmp_path_factory.mktemp("packs") / "my-pack"
    assert main(["new", "pack", str(folder)]) == 0
    assert (folder / "wrong_unit.py").read_text().endswith(EXAMPLES["wrong_unit.py"])
    for name, source in EXAMPLES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source, encoding="utf-8")
    return folder


def python(*args, fresh=False, **env):
    command = [sys.executable, *map(str, args)]
    return forked.run(command, fresh, capture_output=True, text=True, env=os.environ | env)


def write_pack(files):
    for name, source in files.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(source)


def test_a_new_pack_passes_its_own_test(pack):
    done = python("-m", "pytest", "-q", pack, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 passed" in done.stdout, done.stdout


def test_a_run_that_fails_with_no_fault_is_not_told_to_add_one(faultlab):
    faultlab("new", "pack", "mine")
    scenario = Path("mine/refunds.py")
    scenario.write_text(scenario.read_text().replace("== due", "== -due"))
    shown = faultlab("run", "refunds", "--pack", "mine").words
    assert "fails without any fault" in shown
    assert "Next: faultlab run refunds --seed 0 -o case.json" in shown


def test_the_commands_on_the_page_do_what_it_says(faultlab, pack):
    commands = re.findall(r"^faultlab (.* --pack my-pack.*)", PAGE, re.M)
    results = [
        faultlab(*(pack if word == "my-pack" else word for word in shlex.split(command)))
        for command in commands
    ]
    assert [result.status for result in results] == [0] * 6
    broken, diagnosed, _, guarded, audited, generated = (result.words for result in results)
    assert "tool: wrong_unit" in broken
    assert f"diagnose case.json --pack {pack}" in broken
    assert "Verdict tool" in diagnosed
    assert "PASSED" in guarded
    assert "large_refund" in audited
    assert "1 pack: my-pack" in generated
    assert "refunds" not in faultlab("list", "--json").json["scenarios"]


def test_a_packs_reader_and_detector_reach_workers_that_start_afresh(faultlab, pack):
    faultlab("run", "refunds", "--fault", "wrong_unit", "--pack", pack, "-o", "case.json")
    turns = [{"till_speaker": who, "words": "Hello"} for who in ("user", "assistant")]
    Path("till.jsonl").write_text("\n".join(map(json.dumps, turns)))
    program = (
        "import faultlab, multiprocessing, sys; multiprocessing.set_start_method('spawn', True);"
        "faultlab.use_pack(sys.argv[1]);"
        "print(*faultlab.audit(['case.json', 'till.jsonl'], jobs=2))"
    )
    done = python("-c", program, pack)
    assert "kind='large_refund'" in done.stdout, done.stderr
    assert "format='till'" in done.stdout


@pytest.mark.parametrize("flags", [[], ["--extended"]])
def test_having_a_pack_changes_no_set(faultlab, pack, flags):
    generate = ["generate", "--count", 4, "--seed", 1, *flags, "-o"]
    faultlab(*generate, "plain")
    assert "nothing from a pack" in faultlab(*generate, "packed", "--pack", pack).err
    assert Path("packed/bundle.zip").read_bytes() == Path("plain/bundle.zip").read_bytes()
    assert json.loads(Path("packed/key.json").read_bytes())["format"] == 1


def test_a_set_names_its_pack_and_is_graded_without_it(faultlab, pack):
    faultlab("generate", "--count", 1, "--fault", "wrong_unit", "--pack", pack, "-o", "set")
    key = json.loads(Path("set/key.json").read_bytes())
    assert (key["format"], key["packs"]) == (2, ["my-pack"])
    (case,) = key["cases"]
    advice = "needs the pack 'my-pack': install it"
    with pytest.raises(InputError, match=advice):
        unpack(Path("set/bundle.zip"), "practice", Path("mine"))
    result = faultlab("diagnose", f"set/{case['file']}")
    assert advice in result.err + result.words
    Path("late.csv").write_text("id\nada\n")
    assert advice in faultlab("generate", "--add", "--roster", "late.csv", "-o", "set").err

    Path("submission").mkdir()
    sheet = {"format": 1, "student": "practice", "answers": [{"case": case["id"], "layer": "tool"}]}
    Path("submission/answers.json").write_text(json.dumps(sheet))
    assert '"score": 40' in faultlab("grade", "set/key.json", "submission", "--json").out
    assert faultlab("release", "set/key.json").status == 0
    faultlab("gradescope", "set/key.json", "-o", "grader.zip")
    with zipfile.ZipFile("grader.zip") as archive:
        archive.extractall("source")
    Path("submission_metadata.json").write_text('{"users": [{"sid": "practice"}]}')
    gradescope.run(Path())
    assert json.loads(Path("results/results.json").read_bytes())["tests"][1]["score"] == 40


def test_an_installed_pack_needs_no_flag(faultlab):
    write_pack(
        {
            "my_pack/__init__.py": "",
            "my_pack/guard.py": GUARD.format("installed"),
            "my_pack-1.dist-info/METADATA": "Name: my-pack\nVersion: 1\n",
            "my_pack-1.dist-info/entry_points.txt": "[faultlab.packs]\nmy-pack = my_pack\n",
        }
    )
    done = python("-m", "faultlab", "list", "--json", fresh=True, PYTHONPATH="mine")
    assert "installed" in json.loads(done.stdout)["guards"]


def test_a_packs_files_may_have_the_names_of_our_packages(faultlab):
    write_pack({"faults.py": GUARD.format("mine"), "test_it.py": "1 / 0"})
    assert "mine" in faultlab("--pack", "mine", "list", "--json").json["guards"]


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"notes.txt": ""}, "mine: not a pack"),
        ({"a.py": "\ndef ("}, "a.py:2: SyntaxError"),
        ({"a.py": "from faultlab import Gard"}, "a.py:1: ImportError"),
        ({"__init__.py": "1 / 0"}, "__init__.py:1: ZeroDivisionError"),
        ({"a.py": GUARD.format("clarify")}, "a.py: the guard 'clarify' is already built in"),
        (
            {"a.py": GUARD.format("x"), "b.py": GUARD.format("x")},
            r"b.py: the guard 'x' is already defined in \S+a.py",
        ),
        (
            {"a.py": "import faultlab\nclass A(faultlab.ResultFault):\n    name = 'x'"},
            "a.py: the fault 'x' must define notes, apply",
        ),
        (
            {"a.py": GUARD.format("x") + "    def outgoing(self, request): return {}[1]"},
            "a.py:4: KeyError",
        ),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_file(faultlab, files, line):
    write_pack(files)
    result = faultlab("run", "flights", "--guard", "x", "--pack", "mine")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert re.search(line, result.err)


def test_a_requirement_without_a_goal_is_refused(faultlab):
    faultlab("new", "pack", "mine")
    file = Path("mine/refunds.py")
    file.write_text(file.read_text().replace('"amount": lambda', '"sum": lambda'))
    refusal = faultlab("list", "--pack", "mine").err
    assert "refunds.py: the scenario 'refunds' has no entry for 'amount' in `goals`" in refusal


def test_a_fault_without_a_name_is_refused(faultlab):
    faultlab("new", "pack", "mine")
    file = Path("mine/wrong_unit.py")
    file.write_text(file.read_text().replace('name = "wrong_unit"', ""))
    refusal = faultlab("list", "--pack", "mine").err
    assert "wrong_unit.py: the fault 'WrongUnit' must define name" in refusal


def test_a_scenario_that_never_starts_its_job_gets_one_line_from_generate(faultlab):
    faultlab("new", "pack", "mine")
    file = Path("mine/refunds.py")
    file.write_text(file.read_text().replace('facts.slot("order")', 'facts.slot("misspelt")'))
    words = ("--scenario", "refunds", "--count", 4, "--jobs", 1, "--pack", "mine", "-o", "set")
    result = faultlab("generate", *words)
    assert (result.status, result.err.count("\n")) == (2, 1)


def test_an_unknown_scenario_points_to_packs(faultlab):
    assert "--pack DIR" in faultlab("run", "refunds").err

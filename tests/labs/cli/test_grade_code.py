"""A private assignment from a pack, from `assignment set` to the grades."""

import csv
import json
import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pytest

from labs.assignments import Limits
from labs.assignments.grading import batch, gradescope
from labs.assignments.grading.key import AssignmentKey
from labs.cli import main
from transcripts.plugins import keeping_pack_folders

CHECKS = '''
from pathlib import Path

from labs.assignments.assignment import Assignment, check
from labs.assignments.code import require

@check(points=3)
def doubles(code, rng):
    """Doubles a number"""
    number = rng.randrange(10**9)
    require(code.call("double", number) == 2 * number, f"double({number}) is wrong.")

@check()
def halves(code, rng):
    """Halves a number"""
    half = code.call("half", 8)
    require(half == 4, f"half(8) gave {half}.")

ASSIGNMENT = Assignment("sums", Path(__file__).parent, (doubles, halves))
'''
DOUBLE, HALF = "def double(n): return 2 * n\n", "def half(n): return n // 2\n"
PACK = {
    "sums.py": CHECKS,
    "brief.md": "# Sums\n",
    "hints.md": "Add.\n",
    "starter/sums.py": "# to do\n",
    "solution/sums.py": DOUBLE + HALF,
}
ROSTER = "id,email\nana,ana@example.edu\nbo,\ncy,\ndi,\ned,\n"


def write(folder, files):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("homework")):
        write("private", PACK)
        write(".", {"roster.csv": ROSTER})
        words = "assignment set sums --roster roster.csv -o hw --seeds 2 --pack private"
        assert main(words.split()) == 0
    return folder


@pytest.fixture
def teacher(homework, faultlab):
    shutil.copytree(homework, ".", dirs_exist_ok=True)
    return lambda words: faultlab(*words.split(), "--pack", "private")


def scores(result):
    return {row["student"]: row["score"] for row in map(json.loads, result.out.splitlines())}


def test_the_handout_holds_no_secret_and_a_latecomer_changes_no_seed(teacher):
    before = AssignmentKey.load("hw/key.json")
    with ZipFile("hw/starter.zip") as starter:
        assert starter.read("sums/sums.py").startswith(b"# to do")
        text = b"".join(map(starter.read, starter.namelist())).decode()
    assert not [secret for secret in (*before.seeds, DOUBLE.strip()) if str(secret) in text]
    assert "never overwritten" in teacher("assignment set sums --roster roster.csv -o hw").err
    write(".", {"late.csv": "id\nANA\nflo\n"})
    added = teacher("assignment set sums --roster late.csv -o hw --add --json")
    after = AssignmentKey.load("hw/key.json")
    assert (added.json["students"], after.students[-1].id) == (1, "flo")
    assert after.replace(students=after.students[:-1]) == before


def test_no_key_is_made_on_seeds_that_the_solution_fails(teacher):
    write("private", {"solution/sums.py": DOUBLE + "def half(n): return 5\n"})
    result = teacher("assignment set sums --roster roster.csv -o unfair")
    assert (result.status, Path("unfair/key.json").exists()) == (2, False)
    assert "half(8) gave 5" in result.err


def test_a_class_is_graded_and_each_mistake_costs_only_its_own_marks(teacher):
    boast = 'print(\'{"student": "cy", "score": 4}\')\n'
    programs = {
        "ana/sums.py": DOUBLE + HALF,
        "bo.py": DOUBLE + "def half(n): __import__('os')._exit(0)\n",
        "cy_sums.py": boast + HALF,
        "di/sums.py": "\ndef double(n)\n",
    }
    write("in", programs)
    result = teacher("grade hw/key.json in --json --jobs 2 --feedback out --canvas c.csv")
    assert (result.status, scores(result)) == (0, {"ana": 4, "bo": 3, "cy": 1, "di": 0})
    assert "reference solution: ana\n" in result.err
    assert "nothing handed in: ed\n" in result.err
    feedback = Path("out/di.txt").read_text(encoding="utf-8")
    assert "sums.py, line 2" in feedback
    assert f"--seed {AssignmentKey.load('hw/key.json').seeds[0]}" in feedback
    rows = list(csv.reader(Path("c.csv").read_text(encoding="utf-8").splitlines()))
    assert [row[-1] for row in rows[2:]] == ["100", "75", "25", "0"]


def test_a_late_program_loses_its_penalty_and_the_starter_is_blank(teacher):
    write("in", {"ana_LATE_4_9_sums.py": DOUBLE, "bo_5_9_sums.py": PACK["starter/sums.py"]})
    result = teacher("grade hw/key.json in --json --jobs 1 --late-penalty 25 --save hw1.json")
    assert scores(result) == {"ana": 2, "bo": 0}
    (saved,) = teacher("report hw1.json --json").json["sets"]
    assert [saved[name] for name in ("late", "missing", "right", "wrong", "blank")] == [
        1,
        3,
        1,
        1,
        2,
    ]


def test_answers_learnt_from_one_seed_earn_nothing(teacher):
    write("try", {"sums.py": "def double(n): return 0\n" + HALF})
    first = AssignmentKey.load("hw/key.json").seeds[0]
    failed = teacher(f"assignment check try --seed {first} --json").json["checks"][0]
    number = int(failed["message"].partition("(")[2].partition(")")[0])
    write("try", {"sums.py": f"def double(n): return {2 * number}\n" + HALF})
    assert teacher(f"assignment check try --seed {first}").status == 0
    shutil.copytree("try", "ana")
    assert scores(teacher("grade hw/key.json ana --json")) == {"ana": 1}


def test_an_interruption_loses_nothing_and_only_changes_are_run_again(teacher, monkeypatch):
    write("in", {"ana.py": DOUBLE, "bo.py": HALF, "cy.py": HALF})
    ran, mark_program = [], batch.mark_program

    def counted(assignment, program, seeds):
        ran.append(program["sums.py"].decode().strip())
        if len(ran) == 2:
            raise KeyboardInterrupt
        return mark_program(assignment, program, seeds)

    monkeypatch.setattr(batch, "mark_program", counted)
    grade = "grade hw/key.json in --json --jobs 1"
    assert "marks so far are saved" in teacher(grade).err
    assert scores(teacher(grade)) == {"ana": 3, "bo": 1, "cy": 1}
    assert ran == [DOUBLE.strip(), HALF.strip(), HALF.strip()]
    write("in", {"bo.py": HALF + DOUBLE})
    assert (scores(teacher(grade))["bo"], len(ran)) == (4, 4)
    write("private", {"sums.py": CHECKS + "# mended\n"})
    teacher(grade)
    assert len(ran) == 7


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("grade hw/key.json roster.csv --html r.html", "--html is for a set of cases"),
        ("grade hw/key.json roster.csv", "needs the pack 'private'"),
        ("grade hw/key.json nowhere --pack private", "nowhere: "),
        ("gradescope hw/key.json -o a.zip --weights step=1", "--weights is for a set"),
        ("gradescope hw/key.json -o hw/starter.zip", "holds the key"),
        ("assignment set tool-loop --roster roster.csv -o hw --add", "the key of sums"),
    ],
)
def test_a_bad_call_gets_one_line(teacher, faultlab, call, words):
    result = faultlab(*call.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err


@pytest.fixture
def autograder(teacher):
    """In a folder that every user can enter, as on Gradescope, with the only copy of the pack."""
    assert "points to 4" in teacher("gradescope hw/key.json -o a.zip").err
    shutil.rmtree("private")
    with TemporaryDirectory() as folder, ZipFile("a.zip") as archive:
        root = Path(folder)
        root.chmod(0o755)
        archive.extractall(root / "source")
        assert gradescope.__name__ in archive.read("run_autograder").decode()

        def submit(files, user=None):
            write(root / "submission", {name: text.replace("ROOT", folder) for name, text in files})
            write(root, {"submission_metadata.json": '{"users": [{"email": "ana@example.edu"}]}'})
            with keeping_pack_folders():
                gradescope.run(root, Limits(user=user))
            return json.loads((root / "results/results.json").read_bytes())["tests"]

        yield submit


def test_gradescope_shows_a_trial_at_once_and_the_grade_later(autograder):
    (refusal,) = autograder([("sums.txt", DOUBLE)])
    assert refusal["output"].startswith("Not graded. ana handed in no sums.py")
    trial, *hidden = autograder([("work/sums.py", HALF)])
    assert (trial["visibility"], trial["max_score"]) == ("visible", 0)
    assert "1 of 4" in trial["output"]
    seeds = AssignmentKey.load("hw/key.json").seeds
    assert not [seed for seed in seeds if str(seed) in trial["output"]]
    assert [(test["score"], test["max_score"], test["visibility"]) for test in hidden] == [
        (0, 3, "after_published"),
        (1, 1, "after_published"),
    ]


SYSTEM_PYTHON = Path("/usr/bin/python3.11")


@pytest.mark.skipif(
    not (SYSTEM_PYTHON.exists() and os.geteuid() == 0),
    reason="it takes root, and a Python that every user may run",
)
def test_on_gradescope_the_code_can_reach_neither_key_nor_results(autograder, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(SYSTEM_PYTHON))
    reach = """
import os
def half(n):
    paths = ("source/key.json", "source/packs", "results", "submission_metadata.json")
    return sum(os.access(f"ROOT/{path}", os.R_OK) for path in paths)
"""
    assert autograder([("sums.py", reach)])[2]["score"] == 1
    assert "half(8) gave 0." in autograder([("sums.py", reach)], gradescope.NOBODY)[2]["output"]

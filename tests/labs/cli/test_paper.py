"""A set on paper, from `print` to the grade."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from labs.cases.exercise import KeyedExercise
from labs.cases.key import Authored, ExerciseKey
from labs.classroom.answers import Answers
from labs.classroom.grading.typed_in import typed_in
from labs.classroom.problems.numbers import written
from labs.classroom.set_key import SetKey
from labs.cli import main
from labs.exam.state import Exam
from transcripts.case import Exercise
from transcripts.record import Record

SAMPLE = Path(__file__).parents[2] / "formats" / "2" / "team.json"
DEBRIEF = "The handoff dropped the account."
TABLE = Path("set/paper/answers.csv")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "roster.csv").write_text("id,name\nada,<b>Ada</b>\n007,=Bo\n")
    case = Exercise(**dict(Record.load(SAMPLE)), id="real1", brief="It <b>billed</b> twice.")
    label = {"layer": "harness", "steps": (2,), "evidence": ("context:2",)}
    key = ExerciseKey(id="real1", **label, authored=Authored(debrief=DEBRIEF))
    KeyedExercise(case, key).save(folder / "mine.json")
    flags = ["--roster", folder / "roster.csv", "--exercise", folder / "mine.json"]
    flags += ["-o", folder / "set", "--count", 2, "--problem", "ledger", "--seed", 5, "--jobs", 1]
    assert main(["generate", *map(str, flags)]) == 0
    assert main(["print", str(folder / "set/key.json")]) == 0
    return folder / "set"


@pytest.fixture
def key(made, faultlab):
    shutil.copytree(made, "set")
    return SetKey.load("set/key.json")


def text(path):
    return Path(path).read_text(encoding="utf-8")


def rows_of(path=TABLE):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def save(rows, **dialect):
    with TABLE.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def solutions(key, student):
    return [each for problem in key.problems[student].solved for each in problem.solutions]


def test_a_booklet_holds_no_answer_and_the_markers_key_holds_all(key):
    booklets, marker = text("set/paper/booklets.html"), text("set/paper/marker-key.html")
    values = [written(each.value, each.question.unit) for each in solutions(key, 0)]
    for secret in (DEBRIEF, *values, *(fault for each in key.cases for fault in each.faults)):
        assert secret in marker
        assert secret not in booklets
    assert "Bo" not in re.findall(r"\w+", text("set/paper/booklets/ada.html"))


def test_a_booklet_is_the_same_whatever_the_key_says(key, faultlab):
    before = text("set/paper/booklets.html")
    other = {"layer": "none", "faults": (), "steps": (), "evidence": (), "remedies": ()}
    key.replace(cases=tuple(each.replace(**other) for each in key.cases)).save("set/key.json")
    assert faultlab("print", "set/key.json", "-o", "again").status == 0
    assert text("again/booklets.html") == before


def test_markup_and_formulas_stay_text(key):
    for name in ("booklets.html", "marker-key.html"):
        page = text(f"set/paper/{name}")
        assert "&lt;b&gt;Ada" in page
        assert "<b>Ada" not in page
        assert "<b>billed" not in page
    assert rows_of()[-1]["name"] == "'=Bo"


def test_typed_in_sheets_are_graded_after_a_spreadsheet_has_had_them(key, faultlab):
    rows = [row for row in rows_of() if row["student"] == "007"]
    for row, entry in zip(rows, key.cases[3:], strict=False):
        pin = entry.evidence[0].replace(":", " ").replace(".", ",").title()
        row |= {"answer": entry.layer[0].upper(), "step": f"{entry.steps[0]}.0", "evidence": pin}
    for row, each in zip(rows[3:], solutions(key, 1), strict=True):
        row["answer"] = written(each.value, each.question.unit)
    save([row | {"student": "7"} for row in reversed(rows)], delimiter=";")
    named_as_canvas_would = TABLE.rename("exam_2026_10_paper.csv")
    result = faultlab("grade", "set/key.json", named_as_canvas_would, "--json")
    assert result.status == 0, result.err
    assert "unchecked" not in result.err
    assert (result.json["student"], result.json["score"]) == ("007", 400)
    assert "nothing handed in: ada" in result.err


def test_an_empty_sheet_is_not_an_absent_student(key, faultlab):
    rows = rows_of()
    rows[0]["answer"] = "-"
    save(rows)
    graded = faultlab("grade", "set/key.json", TABLE, "--json").json
    assert (graded["student"], graded["score"]) == ("ada", 0)


@pytest.mark.parametrize(
    ("at", "typed", "complaint"),
    [
        (0, {"answer": "tol"}, "line 2: answer must be one of tool, harness"),
        (0, {"step": "3"}, "line 2: answer must be one of"),
        (1, {"answer": "tool", "step": "3 or 4"}, "line 3: step must be a whole number"),
        (3, {"step": "1200"}, "line 5: the number for problem 1a belongs under answer"),
    ],
)
def test_a_slip_sets_aside_only_that_student(key, at, typed, complaint):
    rows = rows_of()
    rows[at] |= typed
    rows[-1]["answer"] = "1"
    save(rows)
    slip, other = typed_in(key, TABLE)
    assert complaint in str(slip)
    assert "ada is not graded" in str(slip)
    assert other.data()["student"] == "007"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"student": "007"}, "printed for ada, and now names 007"),
        ({"row": "row-0"}, "is not of this set"),
        ({}, "case 1 is typed twice"),
    ],
)
def test_a_copied_row_is_credited_to_nobody(key, change, complaint):
    row = rows_of()[0] | {"answer": "tool"}
    save([row, row | change])
    (error,) = typed_in(key, TABLE)
    assert complaint in str(error)


def test_every_part_of_an_answer_can_be_typed(key):
    typed = {"answer": "Undetermined", "step": "Requests", "remedy": "Fix the code"}
    save([rows_of()[0] | typed | {"evidence": "call 3.1, Context:9 and m7", "reason": "Why"}])
    (upload,) = typed_in(key, TABLE)
    (answer,) = Answers.from_data(upload.data(), TABLE).answers
    assert (answer.layer, answer.step, answer.next_step) == ("undetermined", None, "requests")
    assert answer.evidence == ("call:3.1", "context:9", "m7")
    assert (answer.remedy, answer.reason) == ("fix_the_code", "Why")


def test_printing_again_keeps_what_was_typed_and_gives_latecomers_a_table(key, faultlab):
    save([row | {"answer": "-"} for row in rows_of()])
    before = TABLE.read_bytes()
    Path("late.csv").write_text("id\ncy\n")
    faultlab("generate", "--add", "--roster", "late.csv", "-o", "set", "--jobs", 1)
    tables = faultlab("print", "set/key.json", "--json").json["answers"]
    assert TABLE.read_bytes() == before
    assert [Path(each).name for each in tables] == ["answers.csv", "answers-2.csv"]
    assert {row["student"] for row in rows_of(tables[1])} == {"cy"}


def test_a_case_that_cannot_be_replayed_is_not_printed_without_its_replays(key, faultlab):
    file = Path("set", key.cases[0].file)
    file.write_text(json.dumps(json.loads(text(file)) | {"scenario_version": 999}))
    result = faultlab("print", "set/key.json", "-o", "again")
    assert result.status == 2
    assert "cannot be printed: this faultlab does not have version 999" in result.err


def test_a_file_of_another_kind_is_named_for_what_it_is(key, faultlab):
    Path("roster.csv").write_text("id\nada\n")
    add = ("--add", "--roster", "roster.csv", "-o")
    faultlab("assignment", "set", "budget", "--roster", "roster.csv", "-o", "code", "--seeds", 1)
    for words in (
        ("release", "code/key.json"),
        ("print", "code/key.json"),
        ("generate", *add, "code"),
    ):
        result = faultlab(*words)
        assert result.status == 2
        assert "the key of a programming assignment" in result.err
        assert "`faultlab assignment set budget --add`" in result.err
    assert "`faultlab generate --add`" in faultlab("assignment", "set", "budget", *add, "set").err
    assert "this is a case;" in faultlab("release", Path("set", key.cases[0].file)).err
    assert "-o names the set's folder" in faultlab("generate", *add, "set/key.json").err
    assert "--add needs -o with the set's folder" in faultlab("generate", *add, "nowhere").err


def test_release_says_that_it_does_not_reach_an_exams_links(key, faultlab):
    assert not faultlab("release", "set/key.json").err
    Exam.open(Path("set/key.json"))
    assert "`faultlab exam release`" in faultlab("release", "set/key.json").err

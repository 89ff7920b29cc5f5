import csv
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from importlib.machinery import PathFinder
from importlib.metadata import Distribution
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labs.classroom.bundle import write_bundle
from labs.classroom.generating import set_id, write_cases
from labs.classroom.grading import gradescope
from labs.classroom.grading.spreadsheet import as_csv
from labs.classroom.mix import verdicts_of
from labs.classroom.set_key import Plan, SetKey, Student
from labs.cli import main
from transcripts.base import LAYERS
from transcripts.case import Case

CANVAS = {
    "Student": "Núñez, Ana",
    "ID": "71",
    "SIS User ID": "00123",
    "SIS Login ID": "ana",
    "Section": "A",
}
ODD = "../=odd"
STUDENTS = (
    Student(id="ana", name="Ana Núñez", columns=CANVAS),
    Student(id="Bo", name="Bo", email="b.o@example.edu"),
    Student(id=ODD, name="=1+1<script>\x1b[2J"),
)


@pytest.fixture(scope="module")
def key_file(tmp_path_factory):
    folder, plan = tmp_path_factory.mktemp("set"), Plan(seed=1, count=8)
    cases = [entry for dealt in write_cases(plan, STUDENTS, folder, 1) for entry in dealt.entries]
    SetKey(
        id=set_id(plan), plan=plan, verdicts=verdicts_of(plan), students=STUDENTS, cases=cases
    ).save(folder / "key.json")
    return folder / "key.json"


@pytest.fixture(scope="module")
def key(key_file):
    return SetKey.load(key_file)


@pytest.fixture
def grade(faultlab, key_file):
    return lambda *args: faultlab("grade", key_file, *args)


def right(key, student, **changes):
    return [
        {
            "case": entry.id,
            "layer": entry.layer,
            "step": entry.steps[0],
            "evidence": entry.evidence,
            "checked": LAYERS,
            "remedy": entry.remedies[0],
            "reason": "It shows, at last; there.",
            **changes,
        }
        for entry in key.cases
        if entry.student == student
    ]


def hand_in(name, student, answers, **more):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps({"format": 1, "student": student, "answers": answers, **more}))
    return Path(name)


def shares(result):
    lines = map(json.loads, result.out.splitlines())
    return {line["student"]: line["score"] / line["max_score"] for line in lines}


def rows_of(name):
    return list(csv.reader(Path(name).read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("weights", [(), ("--weights", "order=10, remedy=7.5")])
def test_the_key_scores_everything_and_a_blank_sheet_nothing(grade, key, weights):
    hand_in("in/Ana_1_assignsubmission_file/answers.json", "ana", right(key, "ana"))
    hand_in("in/bo.json", "Bo", [])
    hand_in("in/__MACOSX/._bo.json", "nobody", [])
    result = grade("in", "--json", *weights)
    assert (result.status, shares(result)) == (0, {"ana": 1, "Bo": 0})
    assert f"nothing handed in: {ODD}" in result.err


@pytest.mark.parametrize("layer", LAYERS)
def test_one_class_with_everything_pinned_earns_at_most_a_fifth(grade, key, key_file, layer):
    answers = []
    for entry in key.cases[: key.plan.count]:
        case = Case.load(key_file.parent / entry.file)
        pins = [f"{kind}:{step.number}" for step in case.steps for kind in ("context", "reply")]
        pins += [f"{k}:{at.number}.{n}" for at, n, _ in case.exchanges() for k in ("call", "world")]
        pins += [f"words:{turn + 1}" for turn in range(len(case.script.turns))]
        answers.append({"case": entry.id, "layer": layer, "evidence": pins})
    scores = []
    for step in {step for entry in key.cases if entry.layer == layer for step in entry.steps}:
        file = hand_in("a.json", "ana", [{**answer, "step": step} for answer in answers])
        scores.append(shares(grade(file, "--json"))["ana"])
    assert 0.1 < max(scores) <= 0.2


def test_answers_typed_in_capitals_with_a_bom(grade, key):
    names = ("case", "layer", "step", "evidence")
    answers = [
        {name: json.loads(json.dumps(answer[name]).upper()) for name in names}
        for answer in right(key, "Bo")
    ]
    file = hand_in("a.json", " BO", answers)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
    assert shares(grade(file, "--json")) == {"Bo": 1}


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("malformed", lambda key: Path("in/b.json").write_text('{"format": 1, "stu')),
        ("malformed", lambda key: Path("in/b.pdf").write_bytes(b"%PDF\xff")),
        ("malformed", lambda key: Path("in/b.json").write_text("[" * 100_000)),
        ("malformed", lambda key: hand_in("in/b.json", "Bo", right(key, "Bo", layer="modle"))),
        ("duplicated", lambda key: hand_in("in/b.json", "Bo", right(key, "Bo") * 2)),
        (
            "duplicated",
            lambda key: (hand_in("in/b.json", "Bo", right(key, "Bo")), hand_in("in/c", "bo", [])),
        ),
        ("foreign", lambda key: hand_in("in/b.json", "zed", [])),
        ("foreign", lambda key: hand_in("in/b.json", "Bo", right(key, "ana"))),
        ("foreign", lambda key: hand_in("in/b.json", "Bo", [{"case": "zz", "layer": "tool"}])),
    ],
)
def test_a_bad_file_is_reported_and_the_rest_are_graded(grade, key, kind, make):
    hand_in("in/a.json", "ana", right(key, "ana"))
    make(key)
    result = grade("in", "--json", "--canvas", "canvas.csv")
    assert (result.status, shares(result)) == (2, {"ana": 1})
    assert f"{kind}: {Path('in/b')}" in result.err
    assert len(rows_of("canvas.csv")) == 3


def test_a_download_is_graded_without_unzipping_it(grade, key, key_file):
    hand_in("in/Ana Núñez_7_assignsubmission_file/a (1).json.txt", "ana", right(key, "ana"))
    hand_in("own/b.json", "Bo", right(key, "Bo"))
    shutil.make_archive("in/bo_LATE_8_9_work", "zip", "own")
    shutil.copy(write_bundle(key, key_file.parent, released=False), "in/wrong.zip")
    Path("in/cut.zip").write_bytes(b"PK")
    result = grade(shutil.make_archive("all", "zip", "in"), "--json")
    assert (result.status, shares(result)) == (2, {"ana": 1, "Bo": 1})
    assert "all.zip/wrong.zip: this is the bundle" in result.err
    assert "all.zip/cut.zip: the zip is damaged" in result.err


@pytest.mark.parametrize(("depth", "size", "cause"), [(3, 1, "2 deep"), (1, 2**23 + 1, "8 MiB")])
def test_a_zip_past_a_limit_is_refused(grade, depth, size, cause):
    Path("0").mkdir()
    Path("0/a.json").write_bytes(b" " * size)
    for at in range(depth):
        shutil.make_archive(f"{at + 1}/a", "zip", str(at))
    assert cause in grade(depth).err


def test_naming_a_resubmission_chooses_it(grade, key):
    first = hand_in("in/a.json", "ana", right(key, "ana", step=None))
    second = hand_in("in/a-1.json", "ana", right(key, "ana"))
    assert shares(grade("in", "--json")) == shares(grade(first, second, "--json")) == {}
    for file, share in ((first, 0.8), (second, 1)):
        result = grade("in", file, "--json")
        assert (result.status, shares(result)) == (0, {"ana": share})
        assert f"graded on {file}" in result.err


@pytest.mark.parametrize(
    "name",
    [
        "bo_8_9_ana.json",
        "Bo_8_assignsubmission_file/ana.json",
        "Lab_bo_attempt_2026-03-01-10-15-00_ana.json",
    ],
)
def test_a_file_uploaded_by_another_student_counts_for_neither(grade, key, name):
    forged = hand_in(f"in/{name}", "ana", right(key, "ana"))
    assert "nothing handed in, unless in a file above: ana" in grade("in").err
    own = hand_in("in/núñezana_71_5_a.json", "ana", right(key, "ana", step=None))
    for paths in (["in"], [own, forged], [shutil.make_archive("all", "zip", "in")]):
        result = grade(*paths, "--json")
        assert (result.status, shares(result)) == (2, {"ana": 0.8})
        assert "by Bo, but the name inside is ana" in result.err
        assert "not graded: Bo\n" in result.err


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("eve_99_9_a.json", "unchecked: ana"),
        ("anon_x9Qz2_9_a.json", "unchecked: ana"),
        ("bo.json", "named after Bo, and graded for ana"),
    ],
)
def test_a_doubt_about_the_uploader_is_told_and_costs_nothing(grade, key, name, words):
    result = grade(hand_in(name, "ana", right(key, "ana")), "--json")
    assert (result.status, shares(result), words in result.err) == (0, {"ana": 1}, True)


def test_an_unreadable_file_is_its_uploaders_and_a_receipt_is_nobodys_mistake(grade, key):
    hand_in("in/Lab_ana_attempt_2026-03-01-10-15-00_a.json", "ana", [])
    Path("in/Lab_ana_attempt_2026-03-01-10-15-00.txt").write_text("Name: Ana")
    assert grade("in").status == 0
    Path("in/bo_8_9_a.zip").write_text("cut")
    assert "not graded: Bo\n" in grade("in").err


def test_late_work_is_marked_and_loses_only_what_was_asked(grade, key):
    hand_in("in/núñezana_LATE_71_5_a.json", "ana", right(key, "ana", step=None))
    hand_in("in/bo_LATE_8_9_a.json", "Bo", [])
    assert re.search(r"\(ana\) +8 of 8 +yes +640 of 800", grade("in").out)
    penalty = ("in", "--json", "--late-penalty", "12,5%")
    result = grade(*penalty, "--canvas", "c.csv", "--feedback", "out", "--html", "r.html")
    assert shares(result) == {"ana": 540 / 800, "Bo": 0}
    assert rows_of("c.csv")[2][-1] == "67.5"
    assert "late, which cost 100 of the 640 points" in Path("out/ana.txt").read_text("utf-8")
    assert "late, -100" in Path("r.html").read_text("utf-8")
    assert shares(grade(*penalty, "--excuse", "ANA"))["ana"] == 0.8
    shutil.copy("in/núñezana_LATE_71_5_a.json", "in/núñezana_71_4_a.json")
    assert shares(grade(*penalty))["ana"] == 0.8


def test_a_blank_is_not_a_mistake_and_its_feedback_gives_the_answer(grade, key):
    answers = [*right(key, "ana")[:2], *right(key, "ana", layer="none")[2:3]]
    file = hand_in("a.json", "ana", answers)
    line = grade(file, "--json", "--feedback", "out", "--html", "r.html").json
    assert (line["right"], line["wrong"], line["blank"]) == (2, 1, 5)
    told = r"No answer was given; the class was (\w+) \((\w+)\).\s+It went wrong at step (\d+)"
    assert re.findall(told, Path("out/ana.txt").read_text("utf-8")) == [
        (entry.layer, entry.faults[0], str(entry.steps[0])) for entry in key.cases[3:8]
    ]
    report = Path("r.html").read_text("utf-8")
    assert "2 right, 1 wrong, 5 blank" in report
    assert re.findall(r"<code>(\w+)</code>", report) == [key.cases[2].faults[0]]


def test_only_the_exams_own_folder_shows_what_the_server_recorded(faultlab, key, key_file):
    tried = {"step": 1, "repair": "none", "passed": 0, "runs": 5}
    seen = {key.cases[0].id: {"seconds": 125, "checked": ["tool"], "experiments": [tried]}}
    for folder in ("exam/answers", "mailed"):
        hand_in(f"{folder}/ana.json", "ana", [], recorded_by_server=seen)
    grade = ("grade", shutil.copy(key_file, "."), "--json", "--feedback", "out", "--html", "r.html")
    assert faultlab(*grade, "exam/answers").json["recorded"][key.cases[0].id]["seconds"] == 125
    told = "open for 2 min 05 s; checked tool; ran 1 experiment"
    assert told in Path("out/ana.txt").read_text("utf-8")
    assert "2 min 05 s" in Path("r.html").read_text("utf-8")
    mailed = faultlab(*grade, "mailed")
    assert (mailed.json["recorded"], "exam's own folder: ana" in mailed.err) == (None, True)


def test_a_report_across_sets_and_sections(faultlab, grade, key):
    hand_in("1/núñezana_LATE_71_5_a.json", "ana", right(key, "ana")[:4])
    hand_in("1/b.json", "Bo", right(key, "Bo", layer="none"))
    hand_in("2/a.json", "ana", right(key, "ana"))
    hand_in("2/b.json", "Bo", right(key, "ana"))
    grade("1", "--late-penalty", "10", "--save", "saved/week1.json")
    grade("2", "--save", "saved/week10.grades.json")
    Path("now.csv").write_text("Student,ID,SIS Login ID,Section\nBo,8,BO,<b>=B\n")
    call = ("report", "saved", "--roster", "now.csv")
    assert re.search(r"week1 +2 of 3 +1 +1 +4 +8 +4 +20.0% +20.0%", faultlab(*call).out)
    data = faultlab(*call, "--json", "--csv", "t.csv", "--html", "t.html").json
    assert {each["section"]: each["mean"] for each in data["sections"]} == {
        "A": 70,
        "<b>=B": 0,
        "no section": None,
    }
    later = data["sets"][1]
    assert (later["set"], later["mean"], later["not_graded"]) == ("week10", 100, 1)
    assert later["topics"]["tool"] == {"right": 2, "wrong": 0, "blank": 0}
    rows = [",".join(row) for row in rows_of("t.csv")]
    assert "ana,Ana Núñez,A,week1,graded,320,800,40,1,80,4,0,4,," in rows
    assert "BO,Bo,<b>=B,week10,not graded,,,,0,0,,,,," in rows
    page = Path("t.html").read_text("utf-8")
    assert "&lt;b&gt;=B" in page
    assert not [each for each in ("<b>", "<script>", "\x1b") if each in page]


@pytest.mark.parametrize("call", ["a.json", "empty", "1/w.json 2/w.json", "odd.json", "1 --csv x"])
def test_a_bad_call_for_a_report_gets_one_line(faultlab, grade, key, call):
    grade(hand_in("a.json", "ana", []), "--save", "1/w.json")
    grade(hand_in("b.json", "Bo", []), "--save", "2/w.json")
    Path("empty").mkdir()
    Path("odd.json").write_bytes(Path("1/w.json").read_bytes().replace(b'"missing"', b'"graded"'))
    result = faultlab("report", *call.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


def test_the_reasons_that_can_earn_a_mark_come_first(grade, key):
    grade(hand_in("a.json", "ana", right(key, "ana", layer="spec")), "--reasons", "r.csv")
    assert [row[6] == "spec" for row in rows_of("r.csv")[1:]] == [True] * 2 + [False] * 6


def test_the_autograder_never_takes_the_bundles_place(faultlab, key_file):
    assert faultlab("gradescope", key_file, "-o", "bundle.zip").status == 2
    assert not Path("bundle.zip").exists()


def test_a_plain_copy_and_a_misspelt_pin_are_remarked_on(grade, key):
    files = [hand_in(name, "ana", right(key, "ana", evidence=["step 3"])) for name in "ab"]
    result = grade(*files, "--json")
    assert shares(result) == {"ana": 0.6}
    assert "graded once" in result.err
    assert "'step 3' is not written like" in result.err


@pytest.mark.parametrize(
    "flags",
    [
        *(("--weights", typed) for typed in ("luck=1", "step=-1", "step=nan", "step=1,step=2")),
        ("--weights", "class=0,step=0,evidence=0"),
        ("--canvas", "a.json"),
        ("--save", "a.json"),
        *(("--late-penalty", typed) for typed in ("101", "nan", "ten")),
        ("--excuse", "ana"),
        ("--late-penalty", "10", "--excuse", "nobody"),
        ("--marks", "m.csv", "--moodle", "m.csv"),
    ],
)
def test_a_bad_call_gets_one_line(grade, flags):
    result = grade(hand_in("a.json", "ana", []), *flags)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


def test_marks_come_back_from_a_spreadsheet_and_are_never_overwritten(grade, key):
    call = (hand_in("a.json", "ana", right(key, "ana")), "--json", "--weights", "reason=20")
    assert "8 reasons not marked" in grade(*call, "--reasons", "r.csv").err
    header, *rows = rows_of("r.csv")
    assert rows[0][-3:] == ["It shows, at last; there.", "", ""]
    rows[0][-2], rows[1][-2], rows[2][-1] = "0,5", "100%", "30"
    with Path("r.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *reversed(rows)])
    saved = Path("r.csv").read_bytes()
    result = grade(*call, "--marks", "r.csv", "--reasons", "r.csv")
    assert result.json == {
        "student": "ana",
        "score": 110 + 120 + 30 + 500,
        "max_score": 960,
        "late": False,
        "penalty": 0,
        "right": 8,
        "wrong": 0,
        "blank": 0,
        "recorded": None,
    }
    assert Path("r.csv").read_bytes() == saved
    grade(*call, "--marks", "r.csv", "--reasons", "rest.csv")
    assert rows_of("rest.csv")[1:] == rows[3:]
    Path("r.csv").write_bytes(saved.replace(b"0,5", b"5"))
    assert "line 9: mark must be from 0 to 1" in grade(*call, "--marks", "r.csv").err


def test_the_gradebooks(grade, key):
    hand_in("in/a.json", "ana", right(key, "ana", step=None))
    hand_in("in/b.json", "Bo", right(key, "Bo"))
    grade("in", "--canvas", "c.csv", "--moodle", "m.csv")
    assert rows_of("c.csv") == [
        [*CANVAS, f"faultlab {key.id}"],
        ["Points Possible", "", "", "", "", "100"],
        [*CANVAS.values(), "80"],
        ["Bo", "", "", "Bo", "", "100"],
    ]
    header, _, row = rows_of("m.csv")
    assert (row[header.index("Email address")], row[-1]) == ("b.o@example.edu", "100")


def test_feedback_and_the_report_say_what_was_lost(grade, key):
    file = hand_in("a.json", "ana", right(key, "ana", layer="model"))
    grade(file, "--feedback", "out", "--html", "r.html")
    feedback = Path("out/ana.txt").read_text(encoding="utf-8")
    assert feedback.startswith("Ana Núñez (ana): 200 of 800 (25%)")
    assert feedback.count("You answered model, and the class was") == 6
    report = Path("r.html").read_text(encoding="utf-8")
    assert "6 of 6 answers where it was not at fault" in report
    assert report.count('<td class="heat5">2</td>') == 3
    assert all(e.faults[0] in report for e in key.cases[:8] if e.layer != "model")


def test_feedback_says_where_to_look_in_words(grade, key):
    hand_in("in/a.json", "ana", right(key, "ana", evidence=[]))
    hand_in("in/b.json", "Bo", right(key, "Bo", layer="none"))
    grade("in", "--feedback", "out")
    unpinned, mistaken = (
        file.read_text("utf-8")
        for file in sorted(Path("out").iterdir(), key=lambda file: file.name.lower())
    )
    assert len(re.findall(r"shows the cause; (?:the|what) [a-z ]+ [\d.]+ does", unpinned)) == 8
    steps = [str(entry.steps[0]) for entry in key.cases if entry.student == "Bo"]
    assert re.findall(r"It went wrong at step (\d+)", mistaken) == steps


def test_the_report_takes_a_faults_cases_together(grade, key):
    for at, student in enumerate(STUDENTS):
        hand_in(f"in/{at}.json", student.id, right(key, student.id, layer="none"))
    grade("in", "--html", "r.html")
    row = r'<code>(\w+)</code>.*?>0</td><td class="number">(\d+)<'
    rows = re.findall(row, Path("r.html").read_text("utf-8"))
    dealt = Counter(entry.faults[0] for entry in key.cases)
    assert len(rows) == min(len(dealt), 10)
    assert all(int(cases) == dealt[fault] for fault, cases in rows)


@pytest.mark.parametrize("first", [".", "submissions.zip"])
@pytest.mark.parametrize("call", ["grade {} a.json", "release {}", "gradescope {} -o a.zip"])
def test_a_folder_or_a_zip_in_the_keys_place_is_told_what_goes_there(faultlab, call, first):
    result = faultlab(*call.format(first).split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "the first argument is the key.json" in result.err


def test_names_and_reasons_stay_text(grade, key):
    file = hand_in("a.json", ODD, right(key, ODD, reason="\n@SUM(1)\x1b[2J"))
    tables = ("--reasons", "r.csv", "--canvas", "c.csv", "--moodle", "m.csv")
    result = grade(file, *tables, "--feedback", "out", "--html", "r.html")
    (feedback,) = Path().rglob("*.txt")
    assert feedback.parent == Path("out")
    written = [Path(name).read_text("utf-8") for name in (*tables[1::2], feedback, "r.html")]
    assert "\x1b" not in "".join([result.out, result.err, *written])
    assert "<script>" not in written[-1]
    cells = [cell for name in tables[1::2] for row in rows_of(name) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


@given(st.text('=+-@;,"a \t\r\n'))
def test_no_cell_is_a_formula_whichever_the_separator(text):
    for delimiter in ",;":
        (row,) = csv.reader(as_csv([["a", text]]).splitlines(), delimiter=delimiter)
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


@pytest.fixture(scope="module")
def autograder(key_file, tmp_path_factory):
    """The zip unpacked, and its wheel installed in `site`."""
    root = tmp_path_factory.mktemp("autograder")
    assert main(["gradescope", str(key_file), "-o", str(root / "a.zip")]) == 0
    with ZipFile(root / "a.zip") as archive:
        for member in archive.infolist():
            Path(archive.extract(member, root / "source")).chmod(member.external_attr >> 16)
    (wheel,) = (root / "source").glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", root / "site", wheel], check=True)
    return root


def test_the_wheel_installs_with_its_assets_and_requirements(autograder):
    site = autograder / "site"
    assert (site / "diagnose/audit/assets/page.css").exists()
    (info,) = site.glob("faultlab-*.dist-info")
    assert "Requires-Dist: pydantic" in (info / "METADATA").read_text(encoding="utf-8")
    entries = Distribution.at(info).entry_points
    assert {entry.group for entry in entries} == {"console_scripts", "pytest11"}
    for entry in entries:
        assert PathFinder.find_spec(entry.module.partition(".")[0], [str(site)])


def run_the_script(autograder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "PYTHONPATH": str(autograder / "site")}
    subprocess.run([autograder / "source/run_autograder"], env=env, check=True)


@pytest.mark.skipif(os.name == "nt", reason="the autograder runs on Linux")
@pytest.mark.parametrize(
    ("run", "user", "owner", "words"),
    [
        (run_the_script, {"email": "B.O@example.edu"}, "Bo", "answers 8 of 8"),
        (gradescope.run, {"email": "nunez@example.edu", "sid": "00123"}, "ana", "answers 8 of 8"),
        (gradescope.run, {"email": "ana@example.edu"}, "Bo", "Not graded. foreign"),
        (gradescope.run, {"email": "bo@example.org"}, "Bo", "matches no one"),
        (gradescope.run, None, "Bo", "is no student's"),
    ],
)
def test_the_autograder_in_gradescopes_layout(autograder, key, run, user, owner, words):
    hand_in(autograder / "submission/answers.json", owner, right(key, owner))
    (autograder / "submission_metadata.json").write_text(json.dumps({"users": [user] * bool(user)}))
    shutil.rmtree(autograder / "results", ignore_errors=True)
    run(autograder)
    receipt, *hidden = json.loads((autograder / "results/results.json").read_bytes())["tests"]
    assert (receipt["visibility"], receipt["max_score"]) == ("visible", 0)
    assert words in receipt["output"]
    assert [(test["score"], test["visibility"]) for test in hidden] == (
        [(100, "after_published")] * 8 if receipt["status"] == "passed" else []
    )
    assert (receipt["status"] == "passed") == words.startswith("answers")

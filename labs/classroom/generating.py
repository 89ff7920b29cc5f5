"""Drawing each student's cases and problems. Students are independent work items."""

import hashlib
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import get_args
from unicodedata import normalize

from labs.cases.drawing import Pair, draw_case
from labs.cases.exercise import KeyedExercise
from labs.cases.key import ExerciseKey
from labs.cases.remedies import right_remedies
from labs.classroom.mix import check_filters, mix_of, packs_of, pool_of, verdicts_of
from labs.classroom.problems.kinds import DEFAULT_TOLERANCE, draw_problem
from labs.classroom.problems.stored import PROBLEMS, ProblemSheet
from labs.classroom.set_key import KeyEntry, Plan, ProblemEntry, SetKey, Student, plain_id
from transcripts.base import Blame
from transcripts.case import Assignment, Exercise
from transcripts.files import write_atomically
from transcripts.workers import in_workers

STUDENTS = "students"
ANY_VERDICT: tuple[Blame, ...] = get_args(Blame)
"""What an exercise offers. A shorter list would give its class away."""
_PLAIN = re.compile(r"[a-z0-9][a-z0-9_@+.-]{0,62}[a-z0-9]|[a-z0-9]", re.IGNORECASE)
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class StudentCases:
    entries: tuple[KeyEntry, ...]
    files: dict[str, bytes]
    """By their entries' `file`."""
    dropped: int
    problems: ProblemEntry | None = None


def empty_set(plan: Plan) -> SetKey:
    packs, verdicts = None, ANY_VERDICT if plan.exercises else ()
    if plan.count:
        check_filters(plan)
        packs, verdicts = packs_of(plan) or None, verdicts_of(plan)
    return SetKey(id=set_id(plan), plan=plan, packs=packs, verdicts=verdicts, students=(), cases=())


@lru_cache(maxsize=1)
def set_id(plan: Plan) -> str:
    """A slow hash, so that a student cannot work out the seed from the id in their files."""
    secret = plan.model_dump_json().encode()
    return hashlib.pbkdf2_hmac("sha256", secret, b"faultlab set", 20_000).hex()[:8]


def folder_name(student_id: str) -> str:
    """The id itself where that is a safe name on every system, and otherwise one made from it."""
    if (
        _PLAIN.fullmatch(student_id)
        and student_id.isascii()
        and not _RESERVED.fullmatch(student_id)
    ):
        return student_id
    digest = hashlib.sha256(student_id.encode(errors="replace")).hexdigest()[:8]
    unaccented = re.sub("[\u0300-\u036f]", "", normalize("NFKD", student_id))
    return "-".join([*re.findall(r"[A-Za-z0-9]+", unaccented)[:4], digest])[-64:]


def write_cases(
    plan: Plan,
    students: Sequence[Student],
    folder: Path,
    jobs: int,
    exercises: Sequence[KeyedExercise] = (),
) -> Iterator[StudentCases]:
    """Only this process writes, so that the workers of a killed run leave nothing behind."""
    name = set_id(plan)
    with closing(draw_cases(plan, students, jobs if plan.count else 1)) as batches:
        for student, drawn in zip(students, batches, strict=True):
            place = Assignment(
                set=name, student=student.id, position=0, total=plan.case_count, verdicts=()
            )
            batch = _with_exercises(drawn, plan, student, place, exercises)
            batch = _with_problems(batch, plan, student, place)
            for file, content in batch.files.items():
                write_atomically(folder / file, content)
            yield batch


def draw_cases(
    plan: Plan, students: Sequence[Student], jobs: int
) -> Generator[StudentCases, None, None]:
    """Each student's cases and their part of the key, in the order given."""
    return in_workers(partial(_draw_for, plan, set_id(plan)), students, jobs)


def _draw_for(plan: Plan, name: str, student: Student) -> StudentCases:
    """It depends on the plan and this student's id alone, so a latecomer changes nobody's cases."""
    if not plan.count:
        return StudentCases((), {}, 0)
    rng = Random(f"{plan.seed}/{plain_id(student.id)}")
    layers, verdicts = mix_of(plan), verdicts_of(plan)
    rng.shuffle(layers)
    entries, files, dropped = [], {}, 0
    met: list[Pair] = []
    for position, layer in enumerate(layers, 1):
        drawn = draw_case(layer, plan.level, pool_of(plan), rng, avoid=met)
        met += drawn.pairs
        case, key = drawn.built.case, drawn.built.key
        place = Assignment(
            set=name,
            student=student.id,
            position=position,
            total=plan.case_count,
            verdicts=verdicts,
        )
        file = _file_of(student, f"{case.id}.json")
        files[file] = case.replace(assignment=place).as_bytes()
        entry = KeyEntry(
            **key.model_dump(include=set(KeyEntry.model_fields)),
            student=student.id,
            file=file,
            scenario=case.scenario,
            remedies=right_remedies(key.faults[0]) if key.faults else (),
        )
        entries.append(entry)
        dropped += drawn.dropped
    return StudentCases(tuple(entries), files, dropped)


def _with_exercises(
    batch: StudentCases,
    plan: Plan,
    student: Student,
    place: Assignment,
    exercises: Sequence[KeyedExercise],
) -> StudentCases:
    entries, files = list(batch.entries), dict(batch.files)
    for position, exercise in enumerate(exercises, plan.count + 1):
        secret = f"{plan.seed}/{plain_id(student.id)}/{exercise.case.id}"
        copy = exercise.renamed(hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:12])
        file = _file_of(student, f"{copy.case.id}.json")
        here = place.replace(position=position, verdicts=ANY_VERDICT)
        files[file] = copy.case.replace(assignment=here).as_bytes()
        entry = KeyEntry(
            **copy.key.model_dump(include=set(KeyEntry.model_fields)),
            student=student.id,
            file=file,
            scenario=copy.case.scenario,
            remedies=(),
            exercise=exercise.case.id,
        )
        entries.append(entry)
    return replace(batch, entries=tuple(entries), files=files)


def exercises_in(key: SetKey, folder: Path) -> list[KeyedExercise]:
    """The set's exercises, from the first student's copies: the originals may have changed."""
    return [
        KeyedExercise(Exercise.load(folder / entry.file), label).renamed(entry.exercise)
        for entry in key.cases[: key.plan.case_count]
        if entry.exercise and isinstance(label := entry.key, ExerciseKey)
    ]


def _with_problems(
    batch: StudentCases, plan: Plan, student: Student, place: Assignment
) -> StudentCases:
    if not plan.problems:
        return batch
    rng = Random(f"{plan.seed}/{plain_id(student.id)}/problems")
    tolerance = plan.tolerance or DEFAULT_TOLERANCE
    solved = tuple(draw_problem(kind, tolerance, rng) for kind in plan.problems)
    entry = ProblemEntry(student=student.id, file=_file_of(student, PROBLEMS), solved=solved)
    sheet = ProblemSheet(assignment=place, problems=tuple(each.unsolved for each in solved))
    return replace(batch, files=batch.files | {entry.file: sheet.as_bytes()}, problems=entry)


def _file_of(student: Student, name: str) -> str:
    return f"{STUDENTS}/{folder_name(student.id)}/{name}"


# The names in release 0.1.
Dealt = StudentCases
deal_all = write_cases
deals_of = draw_cases

"""Sorting what was handed in. A file that cannot be trusted is set aside, and never scored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from diagnose.causal.evidence import EVIDENCE_ID
from labs.classroom.answers import Answers
from labs.classroom.grading.owners import Owner, Owners
from labs.classroom.grading.typed_in import typed_in
from labs.classroom.grading.uploads import Upload, place_of, uploads_in
from labs.classroom.problems.numbers import read_number
from labs.classroom.set_key import SetKey, Student, plain_id
from transcripts.errors import InputError
from transcripts.util.text import excerpt

Work = TypeVar("Work")
ProblemKind = Literal["malformed", "duplicated", "foreign"]
_NOT_ANSWERS = {"brief", "recipe", "cases", "authored", "problems", "solved", "grades"}
"""Fields that only cases, problems, their keys and saved grades have."""


@dataclass(frozen=True)
class Problem:
    kind: ProblemKind
    message: str
    """The file, and what is wrong with it."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


@dataclass(frozen=True)
class Received(Generic[Work]):
    """A file that names its student inside."""

    upload: Upload
    owner: Owner | None
    work: Work


@dataclass
class Intake(Generic[Work]):
    accepted: dict[str, Work] = field(default_factory=dict)
    """By the student's id as the roster spells it."""
    problems: list[Problem] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """On work that was accepted all the same."""
    named: set[str] = field(default_factory=set)
    """The students who handed in anything, whether or not it was accepted."""
    late: set[str] = field(default_factory=set)
    """Those whose accepted work was late, by the LMS's name for it."""
    unchecked: dict[str, str] = field(default_factory=dict)
    """For each student, an accepted file whose uploader is nobody in particular on the roster."""
    passed_over: int = 0
    """Cases and keys in a folder, which come along when a student hands in everything."""

    def absent(self, key: SetKey) -> list[Student]:
        return [student for student in key.students if student.id not in self.named]

    def set_aside(self, key: SetKey) -> list[Student]:
        ungraded = self.named - self.accepted.keys()
        return [student for student in key.students if student.id in ungraded]

    def notes(self) -> Iterator[str]:
        """All that the instructor should be told about the files."""
        yield from map(str, self.problems)
        yield from self.remarks
        if self.unchecked:
            yield (
                f"graded by the name inside, unchecked: {', '.join(self.unchecked)}; a name such "
                f"as {next(iter(self.unchecked.values()))} fits no one student on the roster"
            )

    def refuse(self, kind: ProblemKind, message: str) -> None:
        self.problems.append(Problem(kind, message))

    def count_in(self, owner: Owner | None, inside: str | None = None) -> None:
        """A file is its uploader's if the LMS says who that is, even if it cannot be read."""
        if owner and owner.lms and len(owner.students) == 1:
            self.named.add(owner.students[0].id)
        elif inside and not _is_anothers(owner, inside):
            self.named.add(inside)

    def admits(self, upload: Upload, owner: Owner | None, inside: str) -> bool:
        """Whether the student named inside may have uploaded the file. If not, it is refused."""
        if not (owner and _is_anothers(owner, inside)):
            return True
        uploader = " or ".join(student.id for student in owner.students)
        conflict = f"uploaded to {owner.lms} by {uploader}, but the name inside is {inside}"
        self.refuse("foreign", f"{upload.name}: {conflict}; it counts for neither")
        return False

    def choose(
        self,
        student: str,
        received: Sequence[Received[Work]],
        content: Callable[[Work], object],
        conflict: str,
    ) -> Received[Work] | None:
        """Names and dates do not show which upload is the latest, so the instructor decides."""
        rivals = [each for each in received if each.upload.chosen] or received
        first, files = rivals[0], ", ".join(dict.fromkeys(each.upload.name for each in received))
        if any(content(each.work) != content(first.work) for each in rivals):
            advice = "keep one, or name it after the folder or zip"
            self.refuse("duplicated", f"{files}: {conflict}; {advice}")
            return None
        name, owner = first.upload.name, first.owner
        if len(rivals) < len(received):
            self.remarks.append(f"{student} is graded on {name}, which you named")
        elif rivals[1:]:
            self.remarks.append(f"duplicated: {files}: the same answers, graded once")
        if owner and owner.lms and len(owner.students) != 1:
            self.unchecked[student] = name
        elif owner and student not in (each.id for each in owner.students):
            whose = f"named after {owner.students[0].id}, and graded for {student}"
            self.remarks.append(f"{name}: {whose}, whose name is inside")
        if was_late(each.owner for each in rivals):
            self.late.add(student)
        self.accepted[student] = first.work
        return first


def was_late(copies: Iterable[Owner | None]) -> bool:
    """Only the LMS's copies of the work tell, and one that came in time is enough."""
    return {owner.late for owner in copies if owner and owner.lms} == {True}


def is_receipt(owner: Owner | None) -> bool:
    """Blackboard adds a text file about each attempt."""
    return owner is not None and owner.lms == "Blackboard" and not owner.file


def _is_anothers(owner: Owner | None, student: str) -> bool:
    uploaders = [each.id for each in owner.students] if owner and owner.lms else []
    return bool(uploaders) and student not in uploaders


def read_submissions(
    key: SetKey, paths: Iterable[Path], *, served: Path | None = None, by_path: bool = True
) -> Intake[Answers]:
    """`served` is the folder in which an exam's server keeps this set's answers.

    `by_path` is false where the student chose the whole path, so that it shows nothing.
    """
    sorter, owners = _Sorter(key, served), Owners(key.students)
    for path in paths:
        is_table = path.suffix.lower() == ".csv" and not path.is_dir()
        for upload in typed_in(key, path) if is_table else uploads_in(path):
            # The instructor typed a table and named it, so its path says nothing of a student.
            owner = owners.of_file(place_of(upload)) if by_path and not is_table else None
            sorter.receive(upload, owner)
    return sorter.close()


class _Sorter:
    def __init__(self, key: SetKey, served: Path | None) -> None:
        self.intake = Intake[Answers]()
        self.served = served.resolve() if served else None
        self.ids = {plain_id(student.id): student.id for student in key.students}
        self.assigned = {(entry.student, entry.id) for entry in key.cases}
        self.cases = {entry.id for entry in key.cases}
        self.questions = {
            (sheet.student, solution.question.id): solution.question
            for sheet in key.problems or ()
            for problem in sheet.solved
            for solution in problem.solutions
        }
        self.received: dict[str, list[Received[Answers]]] = defaultdict(list)

    def receive(self, upload: Upload | InputError, owner: Owner | None) -> None:
        intake = self.intake
        intake.count_in(owner)
        if is_receipt(owner):
            return
        try:
            if isinstance(upload, InputError):
                raise upload
            data = upload.data()
            if not upload.chosen and data.keys() & _NOT_ANSWERS:
                intake.passed_over += 1
                return
            student = self.ids.get(plain_id(str(data.get("student"))))
            intake.count_in(owner, student)
            answers = Answers.from_data(data, upload.name)
        except InputError as error:
            intake.refuse("malformed", str(error))
            return
        if student is None:
            name = excerpt(answers.student)
            intake.refuse("foreign", f"{upload.name}: {name!r} is not in this set")
        elif intake.admits(upload, owner, student):
            if flaw := self._flaw(student, answers):
                intake.refuse(flaw[0], f"{upload.name}: {flaw[1]}")
            else:
                self.received[student].append(Received(upload, owner, answers))

    def close(self) -> Intake[Answers]:
        unproven = []
        for student, received in self.received.items():
            conflict = f"different answers from {student}"
            if not (chosen := self.intake.choose(student, received, _content, conflict)):
                continue
            name, answers = chosen.upload.name, chosen.work
            odd = (*_odd_pins(answers), *self._odd_numbers(student, answers))
            self.intake.remarks.extend(f"{name}: {remark}" for remark in odd)
            if answers.recorded_by_server and Path(name).resolve().parent != self.served:
                self.intake.accepted[student] = answers.replace(recorded_by_server=None)
                unproven.append(student)
        if unproven:
            self.intake.remarks.append(
                "times and experiments are left out, since these students' files are not in "
                f"the exam's own folder: {', '.join(unproven)}"
            )
        return self.intake

    def _flaw(self, student: str, answers: Answers) -> tuple[ProblemKind, str] | None:
        for case, times in Counter(answer.case for answer in answers.answers).items():
            if (student, case) not in self.assigned:
                whose = "is another student's" if case in self.cases else "is not in this set"
                return "foreign", f"case {excerpt(case, 40)} {whose}"
            if times > 1:
                return "duplicated", f"case {case} is answered {times} times"
        for question in answers.numbers or ():
            if (student, question) not in self.questions:
                return "foreign", f"question {excerpt(question, 40)} is not one of this student's"
        return None

    def _odd_numbers(self, student: str, answers: Answers) -> Iterator[str]:
        for question, typed in (answers.numbers or {}).items():
            try:
                if typed.strip():
                    read_number(typed, self.questions[student, question].unit)
            except InputError as error:
                yield f"question {question}: {error}"


def _content(answers: Answers) -> object:
    return set(answers.answers), answers.numbers or {}


def _odd_pins(answers: Answers) -> Iterator[str]:
    for answer in answers.answers:
        if odd := [pin for pin in answer.evidence if not EVIDENCE_ID.fullmatch(pin)]:
            pin = excerpt(odd[0], 40)
            yield f"case {answer.case}: the pin {pin!r} is not written like call:3.1 or context:9"


# The name in release 0.1.
take_in = read_submissions

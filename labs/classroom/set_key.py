"""The instructor's key to a whole set, which no student is given."""

from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Self
from unicodedata import normalize

from pydantic import AfterValidator, Field, model_validator

from diagnose.causal.evidence import EvidenceId, cites_format_2
from labs.cases.key import AnyKey, Authored, ExerciseKey, Key, Recipe
from labs.classroom.problems.stored import SolvedProblem
from transcripts.base import Blame, Frozen, Layer
from transcripts.case import Gap, Level
from transcripts.errors import InputError
from transcripts.files import Format2, Stored, uses_format_2
from transcripts.util.text import count, excerpt


class SetExercise(Frozen):
    """An exercise as its author knows it. Each student's copy has an id of its own."""

    id: str
    brief: str


class Plan(Frozen):
    """What was asked of `generate`. A latecomer's cases are drawn from the same plan."""

    seed: int
    count: int = Field(ge=0)
    """The cases that are drawn for each student."""
    level: Level = 2
    extended: bool = False
    scenarios: tuple[str, ...] = ()
    layers: tuple[Layer, ...] = ()
    faults: tuple[str, ...] = ()
    exercises: Format2[tuple[SetExercise, ...]] = None
    problems: Format2[tuple[str, ...]] = None
    """The kind of each number problem."""
    tolerance: Format2[float] = None

    @property
    def case_count(self) -> int:
        return self.count + len(self.exercises or ())

    @property
    def problem_count(self) -> int:
        return len(self.problems or ())

    @property
    def contents(self) -> str:
        """What each student gets, in words."""
        sizes = self.count, self.case_count - self.count, self.problem_count
        named = zip(sizes, ("case", "exercise", "problem"), strict=True)
        *others, last = (count(size, noun) for size, noun in named if size)
        return f"{', '.join(others)} and {last}" if others else last

    @model_validator(mode="after")
    def _sets_something(self) -> Self:
        if not self.case_count + self.problem_count:
            raise ValueError("it has no case, exercise or problem")
        return self


class Student(Frozen):
    id: str
    name: str | None = None
    email: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """The roster's own identifying columns, which a gradebook wants back, and its section."""


def plain_id(student_id: str) -> str:
    """The same for an id however a keyboard wrote its case, accents, spaces and apostrophes."""
    return " ".join(normalize("NFKC", student_id).casefold().replace("\u2019", "'").split())


def _stays_inside(file: str) -> str:
    path = PureWindowsPath(file)  # It takes either slash as a separator.
    if path.anchor or ".." in path.parts or not path.name:
        raise ValueError("must be a file inside the set's folder")
    return file


FileInSet = Annotated[str, AfterValidator(_stays_inside)]
"""Relative to the folder that holds the key, with forward slashes."""


class KeyEntry(Frozen):
    id: str
    student: str
    file: FileInSet
    scenario: str
    layer: Blame
    faults: tuple[str, ...]
    steps: tuple[int, ...]
    other_step: int | None = None
    evidence: tuple[EvidenceId, ...]
    remedies: tuple[str, ...]
    recipe: Recipe | None = None
    next_step: Format2[Gap] = None
    authored: Format2[Authored] = None
    exercise: Format2[str] = None
    """The id of the exercise that this is a copy of."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.recipe is None) == (self.authored is None):
            raise ValueError("a case has either a recipe or an author's label")
        return self

    @property
    def key(self) -> AnyKey:
        """The student's part, for this one case."""
        kind = ExerciseKey if self.authored else Key
        shared = kind.model_fields.keys() & type(self).model_fields.keys()
        return kind(**{name: getattr(self, name) for name in shared})


class ProblemEntry(Frozen):
    """One student's number problems."""

    student: str
    file: FileInSet
    solved: tuple[SolvedProblem, ...]


_MISTAKEN_FOR_THE_KEY = {
    "brief": "a case",
    "layer": "the key of one case",
    "answers": "a student's answer file",
}
"""Each by a field that a set's key lacks."""


class SetKey(Stored):
    id: str
    plan: Plan
    packs: Format2[tuple[str, ...]] = None
    """Those needed to add students or rerun cases. Grading needs none."""
    verdicts: tuple[Blame, ...]
    students: tuple[Student, ...]
    cases: tuple[KeyEntry, ...]
    """Each student's, in the order in which they are given."""
    problems: Format2[tuple[ProblemEntry, ...]] = None

    @classmethod
    def from_data(cls, data: dict[str, Any], path: str | Path) -> Self:
        if isinstance(name := data.get("assignment"), str):
            raise InputError(
                f"{path}: this is the key of a programming assignment, which has no cases or "
                "debriefs; `faultlab grade` marks it, and latecomers are added with "
                f"`faultlab assignment set {excerpt(name, 40)} --add`"
            )
        for field, what in _MISTAKEN_FOR_THE_KEY.items():
            if field in data:
                raise InputError(f"{path}: this is {what}; name the key.json in the set's folder")
        return super().from_data(data, path)

    def needs_format_2(self) -> bool:
        recipes = (entry.recipe for entry in self.cases if entry.recipe)
        return uses_format_2(self, self.plan, *self.cases, *recipes) or any(
            cites_format_2(entry.evidence) for entry in self.cases
        )


# The name in release 0.1.
Entry = KeyEntry

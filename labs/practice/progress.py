"""A learner's record. It is read afresh from each case's attempt and key, and never stored."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from labs.cases.key import AnyKey, Key, load_key
from labs.practice.attempt import Attempt
from labs.practice.progress_store import ProgressStore
from labs.practice.scoring import marks_of, share
from transcripts.base import LAYERS, Blame
from transcripts.case import Level
from transcripts.errors import InputError
from transcripts.files import key_path

LEVELS: tuple[Level, ...] = (1, 2, 3, 4)
TO_RISE, OUT_OF = 4, 5
"""Four right verdicts among five cases in a row at one level unlock the next."""
RECENT = 20
"""Practice forgets a confusion once this many cases have followed it."""
EVEN: dict[Blame, float] = {**dict.fromkeys(LAYERS, 2.25), "none": 1}
"""With no mistakes on record, nothing has failed in one run in ten."""
MISSED, WRONGLY_BLAMED = 2, 1
LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class ClosedCase:
    truth: Blame
    verdict: Blame
    score: float
    """From 0 to 1."""
    level: Level | None
    """A lesson's case and an exercise have none."""
    fault: str | None = None
    """The one that names the class."""
    at: datetime = LONG_AGO
    by_author: bool = False
    """It is an exercise, so the truth is its author's judgement."""

    @property
    def right(self) -> bool:
        return self.truth == self.verdict


def closed_cases(store: ProgressStore) -> list[ClosedCase]:
    """Oldest first. A lesson's case or an incident does not change, so it counts only once."""
    closed = [(attempt.closing.at, attempt) for attempt in store.attempts() if attempt.closing]
    found: dict[object, ClosedCase] = {}
    for at, attempt in sorted(closed, key=lambda each: each[0]):
        if (key := key_of(store, attempt)) and attempt.verdict:
            score, fault = share(marks_of(key, attempt)), next(iter(key.faults), None)
            level, verdict = (
                key.recipe.level if isinstance(key, Key) else None,
                attempt.verdict.layer,
            )
            case = ClosedCase(key.layer, verdict, score, level, fault, at, bool(attempt.exercise))
            found.setdefault(attempt.lesson or attempt.incident or attempt.case, case)
    return list(found.values())


def key_of(store: ProgressStore, attempt: Attempt) -> AnyKey | None:
    """A key that cannot be read costs only its own case."""
    path = store.exercise_path if attempt.exercise else store.case_path
    with suppress(InputError):
        return load_key(key_path(path(attempt.case)))
    return None


def level_reached(record: Sequence[ClosedCase]) -> Level:
    """The one after the highest that was mastered, also where the learner chose to skip ahead."""
    highest = max((level for level in LEVELS if _mastered(record, level)), default=0)
    return next((level for level in LEVELS if level > highest), LEVELS[-1])


def _mastered(record: Sequence[ClosedCase], level: Level) -> bool:
    rights = [each.right for each in record if each.level == level]
    return any(sum(rights[at : at + OUT_OF]) >= TO_RISE for at in range(len(rights)))


def confusions(record: Sequence[ClosedCase]) -> Counter[tuple[Blame, Blame]]:
    """How often each true class was given each verdict."""
    return Counter((each.truth, each.verdict) for each in record)


def leaning(record: Sequence[ClosedCase], level: Level = 1) -> dict[Blame, float]:
    """The chance of each class. A mistake raises both the true class and the one blamed."""
    weights = dict(EVEN)
    if level == LEVELS[-1]:
        weights["undetermined"] = EVEN["none"]
    for each in record[-RECENT:]:
        for layer, gain in ((each.truth, MISSED), (each.verdict, WRONGLY_BLAMED)):
            if not each.right and layer in weights:
                weights[layer] += gain
    return {layer: weight / sum(weights.values()) for layer, weight in weights.items()}


# The name in release 0.1.
attempts = closed_cases

"""Trying a remedy: the case is run again with it, and comes out as it comes out."""

from dataclasses import dataclass

from faults.registry import known_faults, known_guards, summary_of
from labs.cases.key import Key
from labs.cases.rerun import REWORD, with_remedy
from transcripts.case import Case
from transcripts.record import Record

FIX_THE_CODE = "fix_the_code"
"""The right choice where no guard honestly repairs the fault."""


def choices() -> dict[str, str]:
    return {
        REWORD: "Puts the request precisely, and changes nothing else.",
        **{name: summary_of(kind) for name, kind in known_guards().items()},
        FIX_THE_CODE: "None of these will do: the part that is broken has to be mended.",
    }


def right_remedies(fault: str) -> tuple[str, ...]:
    kind = known_faults()[fault]
    if kind.layer == "spec":
        return (REWORD, *kind.remedies)
    return kind.remedies or (FIX_THE_CODE,)


@dataclass(frozen=True)
class Tried:
    right: bool
    headline: str
    remark: str
    rerun: Record | None


def try_remedy(case: Case, key: Key, remedy: str) -> Tried:
    right = right_remedies(key.faults[0])
    if remedy == FIX_THE_CODE:
        if remedy in right:
            return Tried(True, "Right: no guard reliably repairs this fault.", _fix(key), None)
        return Tried(False, "One of the other remedies does repair this run.", _fix(key), None)
    trial = with_remedy(case, key, remedy)
    if not trial.unmet:
        unlisted = " It works here but not wherever this fault strikes, so it earns no mark."
        aside = "" if remedy in right else unlisted
        return Tried(True, f"With {remedy}, the run passes.", _fix(key) + aside, trial.record)
    unmet = f"Still unmet: {trial.unmet[0].text}"
    return Tried(False, f"With {remedy}, the run still fails.", unmet, trial.record)


def _fix(key: Key) -> str:
    return known_faults()[key.faults[0]].notes.fix

"""Marking one answer. A class and a learner practising alone are marked by this same code."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from labs.cases.key import Label
from labs.classroom.answers import Answer, PinnedExperiment
from transcripts.base import LAYERS, Layer
from transcripts.case import Gap
from transcripts.errors import InputError, look_up
from transcripts.util.text import count, excerpt

Part = Literal["class", "step", "evidence", "order", "remedy", "reason", "problem"]
Weights = Mapping[Part, float]
"""Points for each part of a case, and for a whole number problem."""

DEFAULT_WEIGHTS: Weights = {"class": 40, "step": 20, "evidence": 40}
PRACTICE_WEIGHTS: Weights = {"class": 35, "step": 15, "evidence": 30, "order": 10, "remedy": 10}

FREE_PINS = 3
"""Pins that decide nothing and cost nothing: enough to show why each other layer is clear."""
PINS_TO_NOTHING = 6
"""Beyond the free ones, this many more and the evidence earns nothing."""
NEXT_STEPS: dict[Gap, str] = {
    "tool": "replay the calls on the real tools",
    "requests": "log the requests as they are sent",
    "user": "ask the user what they wanted",
}
"""What would settle a case that lacks this evidence."""
_LEFT_OPEN: dict[Gap, Layer] = {"tool": "tool", "requests": "harness", "user": "spec"}
_TESTED_BY: dict[str, Layer] = {
    "result": "tool",
    "restore": "harness",
    "drop": "harness",
    "intent": "spec",
    "reword": "spec",
    "none": "model",
    "model": "model",
}
_PARTS: dict[str, Part] = {part: part for part in get_args(Part)}
_POINTS = re.compile(r"[0-9]{1,6}(\.[0-9]{1,2})?")


@dataclass(frozen=True)
class Mark:
    part: Part
    score: float
    max_score: float
    feedback: str
    """A sentence on what was lost, or empty if nothing was."""


@dataclass(frozen=True)
class Submission:
    """What is being marked."""

    key: Label
    remedies: Sequence[str]
    answer: Answer
    reason_mark: float | None
    """The instructor's, from 0 to 1."""


def mark(
    key: Label,
    remedies: Sequence[str],
    answer: Answer | None,
    weights: Weights = DEFAULT_WEIGHTS,
    reason_mark: float | None = None,
) -> list[Mark]:
    """A mark for each part that has weight. The others count only if the class is right."""
    parts = [part for part in _JUDGES if weights.get(part)]
    if answer is None or answer.layer != key.layer:
        why = _true_class(key, answer)
        follows = "This counts only when the class is right."
        return [Mark(p, 0, weights[p], follows if at else why) for at, p in enumerate(parts)]
    submission, marks = Submission(key, remedies, answer, reason_mark), []
    for part in parts:
        share, feedback = _JUDGES[part](submission)
        marks.append(Mark(part, round(share * weights[part], 2), weights[part], feedback))
    return marks


Judgement = tuple[float, str]
_FULL: Judgement = 1, ""


def _true_class(key: Label, answer: Answer | None) -> str:
    truth = "nothing had failed" if key.layer == "none" else f"the class was {key.layer}"
    because = f" ({key.faults[0]})" if key.faults and key.layer in LAYERS else ""
    given = f"You answered {answer.layer}, and" if answer else "No answer was given;"
    return f"{given} {truth}{because}."


def _step(submission: Submission) -> Judgement:
    """Where the evidence cannot settle a case, the next step stands in for the step."""
    if due := submission.key.next_step:
        if (chosen := submission.answer.next_step) == due:
            return _FULL
        said = f"You would {NEXT_STEPS[chosen]}" if chosen else "You named no next step"
        return 0, f"{said}; to settle it, {NEXT_STEPS[due]}."
    steps, named = submission.key.steps, submission.answer.step
    if not steps or named in submission.key.accepted_steps:
        return _FULL
    return 0, f"You named {f'step {named}' if named else 'no step'}; it {went_wrong(steps)}."


def went_wrong(steps: Sequence[int]) -> str:
    showed = f" and showed at step {steps[1]}" if steps[1:] else ""
    return f"went wrong at step {steps[0]}{showed}"


def _evidence(submission: Submission) -> Judgement:
    """Any one sound piece is enough. Where nothing failed there is none to find."""
    key, answer = submission.key, submission.answer
    decides = [_is_sound(pin, key) for pin in set(answer.evidence)]
    decides += [_shows_the_cause(each, key) for each in answer.experiments or ()]
    if key.evidence and not any(decides):
        return 0, f"None of your pins shows the cause; {key.evidence[0]} does."
    idle = decides.count(False)
    if idle <= FREE_PINS:
        return _FULL
    share = max(1 - (idle - FREE_PINS) / PINS_TO_NOTHING, 0)
    return share, f"You made {count(idle, 'pin')} that decide nothing; {FREE_PINS} are free."


def _is_sound(pin: str, key: Label) -> bool:
    # A key in format 1 cannot cite the system text, although the conflict stands in it.
    is_the_conflict = pin == "system:1" and key.faults[:1] == ("conflicting_instructions",)
    return pin in key.evidence or is_the_conflict


def _shows_the_cause(experiment: PinnedExperiment, key: Label) -> bool:
    """It helped, with a repair of the layer at fault, made before the failure had shown."""
    tested = _TESTED_BY.get(experiment.repair.partition(":")[0])
    # A wrong result is first shown to the model at the step after its call.
    in_time = experiment.step <= max(key.steps, default=0) + 1
    if (
        experiment.one_step
    ):  # A changed reply is no cure, so it counts only where things went wrong.
        in_time &= experiment.step >= min(key.steps, default=0)
    return experiment.helped and tested == key.layer and in_time


def _order(submission: Submission) -> Judgement:
    key = submission.key
    layer = _LEFT_OPEN[key.next_step] if key.next_step else key.layer
    due = LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else LAYERS
    checked = tuple(dict.fromkeys(submission.answer.checked))
    if checked[: len(due)] == due:
        return _FULL
    return 0, f"You checked {', '.join(checked) or 'nothing'}; the order is {', '.join(due)}."


def _remedy(submission: Submission) -> Judgement:
    chosen = submission.answer.remedy
    if not submission.remedies or chosen in submission.remedies:
        return _FULL
    return (
        0,
        f"You chose {excerpt(chosen or 'no remedy', 40)}; {submission.remedies[0]} is the remedy.",
    )


def _reason(submission: Submission) -> Judgement:
    if not (submission.answer.reason or "").strip():
        return 0, "You gave no reason."
    if submission.reason_mark is None:
        return 0, "Your reason has not been marked yet."
    share = submission.reason_mark
    return _FULL if share >= 1 else (share, f"Your instructor marked your reason at {share:.0%}.")


_JUDGES: dict[Part, Callable[[Submission], Judgement]] = {
    "class": lambda submission: _FULL,
    "step": _step,
    "evidence": _evidence,
    "order": _order,
    "remedy": _remedy,
    "reason": _reason,
}


def case_points(weights: Weights) -> float:
    return sum(weights.get(part, 0) for part in _JUDGES)


def problem_points(weights: Weights) -> float:
    return weights.get("problem", case_points(weights))


def parse_weights(typed: str | None) -> Weights:
    """Points for each case, as typed after `--weights`. A part left out keeps its default."""
    if typed is None:
        return DEFAULT_WEIGHTS
    given: dict[Part, float] = {}
    for item in typed.lower().split(","):
        name, _, points = (word.strip() for word in item.partition("="))
        part = look_up("part in --weights", name, _PARTS)
        if part in given:
            raise InputError(f"--weights: {part} is given twice")
        if not _POINTS.fullmatch(points):
            raise InputError(f"--weights: {part} needs a number from 0, as in {part}=10")
        given[part] = float(points)
    weights = {**DEFAULT_WEIGHTS, **given}
    if not case_points(weights):
        raise InputError("--weights: at least one part of a case needs a weight above 0")
    return weights


# The name in release 0.1.
Paper = Submission

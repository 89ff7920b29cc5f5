"""What a learner is told after a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from diagnose.causal.evidence import Evidence
from diagnose.causal.questions import Answer, diagnose
from faults.fault import Fault
from faults.registry import known_faults
from faults.simulated.phrases import in_words
from labs.cases.build import as_case
from labs.cases.causes import find_causes
from labs.cases.herrings import EVERY_HERRING
from labs.cases.key import ExerciseKey, Key, Label
from labs.cases.label import label
from labs.cases.remedies import without_faults
from labs.cases.replay_env import replay_env_of
from labs.cases.trial import LabTrial
from labs.classroom.grader import Mark
from labs.practice.attempt import Attempt, Verdict
from labs.practice.case_supplier import supplier_for
from labs.practice.deciding import Reruns, deciding_quotes
from labs.practice.deciding.site import Quoted
from labs.practice.par import par
from labs.practice.scoring import marks_of
from transcripts.base import LAYERS, Blame, Layer
from transcripts.case import BY_AUTHOR, Case, Exercise, Gap
from transcripts.errors import InputError
from transcripts.record import Record
from transcripts.util.text import count

NAMES: dict[Blame, str] = {
    "tool": "a tool",
    "harness": "the harness",
    "spec": "the spec",
    "model": "the model",
    "none": "nothing",
    "undetermined": "undetermined",
}
NEXT_STEPS: dict[Gap, tuple[str, str]] = {
    "requests": (
        "The requests were not logged, so nothing shows what the model was sent.",
        "log the requests",
    ),
    "tool": (
        "The tools can no longer be replayed, so nothing shows whether their results were true.",
        "replay the tools",
    ),
    "user": (
        "The user cannot be reached, so nothing shows what they wanted.",
        "ask the user",
    ),
}
"""What each gap leaves open, and what would close it."""


@dataclass(frozen=True)
class ExplainedCause:
    fault: type[Fault]
    step: int | None
    quotes: tuple[Quoted, ...]


@dataclass(frozen=True)
class Debrief:
    right: bool
    headline: str
    causes: tuple[ExplainedCause, ...]
    """The first names the class."""
    judgement: str
    """Why the learner's class does or does not hold."""
    deciding: str
    """Where it went wrong and what shows it, if the key says."""
    answers: tuple[Answer, ...]
    herrings: tuple[str, ...]
    without_fault: Record | str
    """The same run without the fault, or why it cannot be made."""
    hidden: tuple[type[Fault], ...] = ()
    """The faults that an undetermined case holds, and its evidence cannot show."""
    experiments: str = ""
    """How many the learner ran, against par."""
    authors_words: str = ""
    """For an exercise, these stand in for the causes."""

    @property
    def fault(self) -> type[Fault] | None:
        return self.causes[0].fault if self.causes else None


def debrief(case: Case, key: Key, attempt: Attempt, verdict: Verdict) -> Debrief:
    verdict = attempt.verdict or verdict  # Another window may have given one first.
    answers: tuple[Answer, ...] = ()
    causes = [ExplainedCause(kind, None, ()) for kind in _known(key.faults)]
    herrings: tuple[str, ...] = ()
    without_fault: Record | str
    try:
        env = replay_env_of(case, key)
        answers = diagnose(case, env).answers
        clean = without_faults(case, key)
        without_fault = clean.record
        faults = [each.fault() for each in key.recipe.faults]
        trial = clean.setup.attempt(*faults)
        herrings = _herrings(key, trial)
        reruns = Reruns(env, trial, clean.record, has_several=len(faults) > 1)
        causes = [*_causes(reruns, key, faults)] or causes
    except InputError as error:
        without_fault = str(error)
    hidden = _known([each.name for each in key.recipe.faults]) if key.next_step else []
    return Debrief(
        right=verdict.layer == key.layer,
        headline=_headline(key, verdict, causes),
        causes=tuple(causes),
        judgement=" ".join(filter(None, _judgement(case, key, verdict, answers))),
        deciding=_deciding(case, key),
        answers=answers,
        herrings=herrings,
        without_fault=without_fault,
        hidden=tuple(hidden),
        experiments=_against_par(case, key, attempt),
    )


def authors_debrief(case: Exercise, key: ExerciseKey, verdict: Verdict) -> Debrief:
    """Nothing can be run to test an exercise, so every claim here is given as its author's."""
    right = verdict.layer == key.layer
    found = {"none": "that nothing failed", "undetermined": "that the log cannot settle it"}
    finds = found.get(key.layer, f"the cause in {NAMES[key.layer]}")
    where = f", at step {key.steps[0]}" if key.steps else ""
    steps = in_words(map(str, sorted({*key.accepted_steps})))
    evidence = "; ".join(Evidence.parse(pin).describe(case) for pin in key.evidence)
    return Debrief(
        right=right,
        headline=f"{'Agreed' if right else 'Not this time'}. The author finds {finds}{where}.",
        causes=(),
        judgement=f"You answered {verdict.layer}. This exercise is {BY_AUTHOR}.",
        deciding=f"Accepted steps: {steps}. Accepted evidence: {evidence}." if key.steps else "",
        answers=(),
        herrings=(),
        without_fault="",
        authors_words=key.authored.debrief,
    )


def _known(names: Sequence[str]) -> list[type[Fault]]:
    """A key may name a fault from a pack that is not loaded."""
    return [known_faults()[name] for name in names if name in known_faults()]


def _causes(reruns: Reruns, key: Key, faults: Sequence[Fault]) -> Iterator[ExplainedCause]:
    """The key places only its first cause. Any other is placed as that one was."""
    case, trial = reruns.env.case, reruns.faulty
    if not (key.faults and key.steps) or len(trial.record.steps) != len(case.steps):
        return
    first, *others = key.faults
    if fault := next((f for f in faults if f.name == first and trial.steps_fired(f)), None):
        quotes = deciding_quotes(reruns, fault, key.steps, key.evidence)
        yield ExplainedCause(type(fault), key.steps[0], quotes)
    for cause in find_causes(trial, faults) if others else ():
        if cause.fault is not fault and cause.fault.name in others:
            found = label(as_case(trial), trial, [cause])
            quotes = deciding_quotes(reruns, cause.fault, found.steps, [*map(str, found.evidence)])
            yield ExplainedCause(type(cause.fault), found.steps[0], quotes)


def _herrings(key: Key, trial: LabTrial) -> tuple[str, ...]:
    """Each kind once, with its steps. One that never acted in this run is left out."""
    steps: dict[str, list[int]] = {}
    for herring, fault in zip(key.recipe.herrings, trial.setup.herrings, strict=False):
        if (fired := trial.steps_fired(fault)) and herring.name in EVERY_HERRING:
            steps.setdefault(EVERY_HERRING[herring.name].why_harmless, []).extend(fired)
    in_order = sorted(steps.items(), key=lambda each: min(each[1]))
    return tuple(f"{_at(sorted(set(at)))}: {why}" for why, at in in_order)


def _at(steps: Sequence[int]) -> str:
    if len(steps) == 1:
        return f"Step {steps[0]}"
    if len(steps) > 3:
        return f"{len(steps)} steps, from {steps[0]} to {steps[-1]}"
    return f"Steps {in_words(map(str, steps))}"


def _against_par(case: Case, key: Key, attempt: Attempt) -> str:
    """Experiments that were run after the verdict do not count."""
    if supplier_for(case, key).refusal():
        return ""
    closed = attempt.closing.at if attempt.closing else None
    run = sum(not (closed and each.at and each.at > closed) for each in attempt.experiments or ())
    if not run:
        return f"You ran no experiment, and par is {par(key)}. In a case, `n` starts one."
    over = run - par(key)
    standing = "which is par" if not over else f"{abs(over)} {'over' if over > 0 else 'under'} par"
    return f"You ran {count(run, 'experiment')}, {standing}" + f" ({par(key)})" * bool(over) + "."


def _headline(key: Key, verdict: Verdict, causes: Sequence[ExplainedCause]) -> str:
    opening = "Correct." if verdict.layer == key.layer else "Not this time."
    if key.next_step:
        return f"{opening} The evidence cannot settle this case."
    if key.layer == "undetermined":
        return f"{opening} The runs that were made do not prove a cause."
    if key.layer == "none":
        return f"{opening} Nothing failed: the complaint was mistaken."
    where = f", at step {key.steps[0]}" if key.steps else ""
    # The cause that names the class need not be the first in time.
    cause = "cause in the earliest layer" if len(causes) > 1 else "cause"
    return f"{opening} The {cause} was {NAMES[key.layer]}{where}."


def _judgement(case: Case, key: Key, verdict: Verdict, answers: Sequence[Answer]) -> Iterator[str]:
    rates = f"with the fault {key.with_fault}, and without it {key.without_fault}."
    has_rates = key.with_fault and key.without_fault
    if has_rates and not case.simulated:
        yield f"A real model's label rests on repeated runs: {rates}"
        return
    if key.next_step:
        yield from _unsettled(key.next_step, verdict)
    elif key.layer == "undetermined":
        yield "The run fails with no fault injected too, and one run does not show why."
    elif verdict.layer == "undetermined":
        has_gap = "Some evidence is missing, but what is left settles it, as below."
        yield "You left it undetermined."
        yield has_gap if case.missing else "In this case every layer can be tested, as below."
    elif verdict.layer == "none":
        meets = "and the outcome does meet" if key.layer == "none" else "but the outcome is not"
        yield f"You found that nothing failed, {meets} what the user wanted."
    else:
        yield from _blamed(key, verdict.layer, answers)
    if has_rates:
        yield f"The model is unreliable, so the label rests on repeated runs: {rates}"


def _unsettled(gap: Gap, verdict: Verdict) -> Iterator[str]:
    why, next_step = NEXT_STEPS[gap]
    if verdict.layer == "undetermined":
        yield "You left it undetermined, and that holds."
    elif verdict.layer == "none":
        yield "You found that nothing failed, which the evidence does not show."
    else:
        yield f"You blamed {NAMES[verdict.layer]}, which the evidence does not prove."
    yield f"{why} The next step is to {next_step}."
    if verdict.next_step not in (None, gap):
        yield f"You chose to {NEXT_STEPS[verdict.next_step or gap][1]}, which would not settle it."


def _blamed(key: Key, layer: Layer, answers: Sequence[Answer]) -> Iterator[str]:
    answer = next((each for each in answers if each.layer == layer), None)
    is_cause = any(each.layer == layer for each in _known(key.faults))
    if layer == key.layer:
        yield f"You blamed {NAMES[layer]}, and that holds."
    elif is_cause:
        yield f"You blamed {NAMES[layer]}, which is a cause too, but in a later layer."
    else:
        yield f"You blamed {NAMES[layer]}, and that does not hold."
    yield answer.text if answer else ""
    if key.layer in LAYERS and LAYERS.index(key.layer) < LAYERS.index(layer):
        earlier = "The earliest layer names the class, and that is"
        if not is_cause:
            earlier = "The cause lay earlier in the order, with"
        yield f"{earlier} {NAMES[key.layer]}."


def _deciding(case: Case, key: Key) -> str:
    if not key.steps or not key.evidence:
        return ""
    cause, action = key.steps[0], key.steps[-1]
    showed_later = action > cause and len(key.faults) == 1
    when = f"It began at step {cause}, and showed at step {action}. " * showed_later
    evidence = Evidence.parse(key.evidence[0]).describe(case)
    return f"{when}Deciding evidence: {evidence}."


def worded_marks(case: Record, key: Label, attempt: Attempt) -> tuple[Mark, ...]:
    """The marks, with each evidence id put into words, since a learner never sees ids."""
    marks = marks_of(key, attempt)
    if not key.evidence:
        return marks
    sound = key.evidence[0]
    words = Evidence.parse(sound).describe(case)
    return tuple(replace(each, feedback=each.feedback.replace(sound, words)) for each in marks)

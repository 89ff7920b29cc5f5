"""Running a lesson's case, and opening it for the learner."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from labs.cases.build import Built, prove
from labs.cases.causes import find_causes
from labs.cases.key import Injection
from labs.cases.prepare import Prepared, prepare
from labs.cases.rates import is_slip, slip
from labs.course.standing import Standing
from labs.course.syllabus import Lesson, LessonRun
from labs.practice.investigation import Investigation
from labs.practice.next_case import start_attempt
from labs.practice.opening import Opened
from labs.practice.progress_store import ProgressStore
from transcripts.errors import InputError

MOST_RUNS = 500


@cache
def built_from(run: LessonRun) -> Built:
    """A lesson's figures and its case often come from the same run."""
    return prove(first_failure(run)[0])


@cache
def first_failure(run: LessonRun) -> tuple[Prepared, int]:
    """The run that is set as the case, and how many passed in a row before it.

    Where the model is unreliable, the task is run again and again with new luck. The case is the
    first run that the lesson's own fault breaks.
    """
    specs = [run.fault, *([slip(run.scenario, run.slips, 0)] if run.slips else [])]
    prepared, passes = prepare(run.scenario, run.seed, specs, run.herrings), 0
    if not any(map(is_slip, prepared.faults)):
        return prepared, passes
    for luck in range(MOST_RUNS):
        faults = tuple(each.replace(seed=luck) for each in prepared.faults)
        trial = prepared.setup.attempt(*faults)
        causes = [cause.fault for cause in find_causes(trial, faults)] if trial.unmet else []
        if causes == [faults[0]] and passes >= run.after_passes:
            recipe = prepared.recipe.replace(faults=tuple(map(Injection.of, faults)))
            return replace(prepared, faults=faults, recipe=recipe), passes
        passes = 0 if trial.unmet else passes + 1
    raise InputError(f"{run.fault} broke none of {MOST_RUNS} runs of {run.scenario}")


def next_case(store: ProgressStore, lesson: Lesson, rng: Random) -> Investigation:
    """The one that was left open or, if there is none, any that is still due."""
    standing = Standing.read(store)
    if attempt := standing.unfinished(lesson):
        with suppress(InputError):
            return Opened.read(Path(attempt.file)).investigate(store)
    due = rng.choice(standing.due(lesson))
    built = built_from(lesson.runs[due.part])
    return start_attempt(store, built, "guided", scored=True, lesson=due)

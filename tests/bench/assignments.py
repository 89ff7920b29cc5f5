"""How long checking a solution takes, against the same runs on the built-in harness.

python -m tests.bench.assignments [--seeds N] [NAME]...

Times are of the processor, in this process and its children, for one seed. Only an assignment in
which the student writes the loop has runs to compare.

The check's side is all of `check_folder`, less start-up: a check that only imports the solution.
The built-in side draws each task once. It makes each of the student's runs with the same faults,
no guards and at most as many steps, and judges it. It also makes the reference runs from which
checks take their limits. It gets none of the cut-offs and errors that a check puts into replies,
so it may finish in fewer steps: both counts are shown.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from faults.simulated import reuse
from labs.assignments import assignments, check_folder
from labs.assignments.assignment import check
from labs.assignments.student_run import StudentRun
from labs.cases.prepare import draw
from labs.cases.trial import Setup
from tests.labs.assignments.attempts import written


def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def milliseconds(work, *args, **kwargs):
    reuse._answers.cache_clear()  # The model has just answered these very runs.
    start = cpu()
    work(*args, **kwargs)
    return 1000 * (cpu() - start)


def runs_in(folder, seed):
    """The student's runs and the checks' reference runs, each as a setup and its faults."""
    with spy_on(StudentRun, "__init__") as students, spy_on(Setup, "attempt") as references:
        check_folder(folder, seed)
    made = [call.args for call in students.call_args_list]
    runs = [(capped(setup, len(run.steps)), *faults) for run, _, setup, *faults in made]
    return runs, [call.args for call in references.call_args_list]


def spy_on(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def capped(setup, steps):
    """With no guard, a stuck run would go on long after the solution had stopped it."""
    return replace(setup, conditions=setup.conditions.replace(max_steps=steps))


def built_in(runs, references, steps):
    for scenario in {id(setup.task): setup.scenario for setup, *_ in runs}.values():
        draw(scenario, 0)
    for setup, *faults in references:
        setup.attempt(*faults)
    for setup, *faults in runs:
        trial = setup.attempt(*faults)
        assert trial.unmet is not None
        steps.update(student=setup.conditions.max_steps, built_in=len(trial.run.taken))


def measure(assignment, folder, seeds):
    written(folder, assignment.solution())
    loads = check()(lambda code, rng: code.module(assignment.module).get("__name__"))
    bare, times, steps = replace(assignment, checks=[loads]), [], Counter()
    for seed in range(seeds):  # In turn, so that a change in the machine's load hits all three.
        runs, references = runs_in(folder, seed)
        start = milliseconds(check_folder, folder, seed, assignment=bare)
        whole = milliseconds(check_folder, folder, seed)
        times.append((start, whole, milliseconds(built_in, runs, references, steps)))
    start, whole, own = map(fmean, zip(*times, strict=True))
    line = f"{assignment.name:20} {whole:5.0f} ms, {start:.0f} of them to start the child"
    if runs:
        line += (
            f"; {len(runs)} runs of {steps['student'] / seeds:.0f} steps and {len(references)} for"
            f" reference; built in {steps['built_in'] / seeds:.0f} steps, {own:.0f} ms:"
            f" {(whole - start) / own:.1f} times"
        )
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(assignments()))
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            measure(assignments()[name], Path(folder), options.seeds)
    print("target: 2 times, after start-up")


if __name__ == "__main__":
    main()

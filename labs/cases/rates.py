"""Labels that rest on failure rates, since one run of an unreliable model proves nothing.

The simulated model is made unreliable by a model fault that acts by chance: a slip. Like any fault
it is named only in the key, so a case file does not say that its model slips.
"""

from collections.abc import Iterable, Sequence
from math import comb
from random import Random

from faults.catalogue.model.ignored_constraint import IgnoredConstraint
from faults.fault import Fault
from labs.cases.key import Rate
from labs.cases.prepare import faults_of
from labs.cases.trial import Setup
from transcripts.errors import InputError

SIGNIFICANCE = 0.05
LOOKS = (20, 80, 320)
"""After this many runs on each side the rates are compared. The looks share the significance."""


def slip(scenario: str, probability: float, seed: int) -> str:
    """The fault, spelt as for `--fault`, that makes this scenario's model unreliable."""
    kinds = [kind for kind in faults_of(scenario) if kind.layer == "model"]
    if not kinds:
        raise InputError(f"{scenario} aims no model fault, so its model cannot be made unreliable")
    kind = IgnoredConstraint if IgnoredConstraint in kinds else kinds[0]
    return f"{kind.name}:probability={probability},seed={seed}"


def is_slip(fault: Fault) -> bool:
    return fault.layer == "model" and 0 < fault.probability < 1


def chance(with_fault: Rate, without: Rate) -> float:
    """How often luck alone gives the fault this many of the failures: Fisher's test, one-sided."""
    failed = with_fault.failed + without.failed
    ways = sum(
        comb(with_fault.runs, share) * comb(without.runs, failed - share)
        for share in range(with_fault.failed, failed + 1)
    )
    return ways / comb(with_fault.runs + without.runs, failed)


def is_proved(with_fault: Rate, without: Rate) -> bool:
    return chance(with_fault, without) <= SIGNIFICANCE / len(LOOKS)


def compare(setup: Setup, causes: Sequence[Fault], faults: Iterable[Fault]) -> tuple[Rate, Rate]:
    """The failure rates with the causes and without. Any other slip is active on both sides."""
    slips = [each for each in faults if is_slip(each) and each not in causes]
    failed_with = failed_without = done = 0
    for runs in LOOKS:
        failed_with += _failures(setup, [*causes, *slips], range(done, runs))
        failed_without += _failures(setup, slips, range(done, runs))
        rates = Rate(failed=failed_with, runs=runs), Rate(failed=failed_without, runs=runs)
        if is_proved(*rates):
            break
        done = runs
    return rates


def _failures(setup: Setup, faults: Sequence[Fault], numbers: range) -> int:
    """Where nothing acts by chance, one run stands for all."""

    def redrawn(number: int) -> list[Fault]:
        return [f.replace(seed=Random(f"{f.seed}/{number}").getrandbits(32)) for f in faults]

    if not any(0 < each.probability < 1 for each in faults):
        return len(numbers) if setup.attempt(*faults).unmet else 0
    return sum(bool(setup.attempt(*redrawn(number)).unmet) for number in numbers)

"""Whether a repair does better than its control, decided as the trials come in.

Each pair of trials is a bet that the repair is better, at odds that are fair if it is not. Fair
bets multiply their stake by `k` with a chance of at most `1/k`, whenever one chooses to stop
(Ville's inequality). So the test may look after every pair, and needs no fixed number of runs.
The stake is known as an e-value.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Literal

FALSE_ACCUSATIONS = 0.05
"""The most that a whole diagnosis risks."""
TESTS = 6
"""How many tests of one diagnosis can each end in an accusation. They share that risk."""
GIVE_UP = 1 / 12
"""A bet that has fallen this far is taken as lost."""
MOST_PAIRS = 40

Decision = Literal["better", "no better", "unclear"]
Rates = tuple[float, float]
"""A guess at the pass rates of the repair and of its control."""

CURE: tuple[Rates, ...] = ((0.85, 0.03), (0.9, 0.45))
"""A repair that works, where the control nearly always fails, or passes by a lucky guess."""
ANY_CHANCE: tuple[Rates, ...] = ((0.75, 0.01), (0.3, 0.01))
"""Some runs pass, where the control never does."""


def decide(pairs: Sequence[tuple[bool, bool]], guesses: Sequence[Rates] = CURE) -> Decision | None:
    """Each pair says whether the repair and its control passed. `None` asks for another."""
    stakes = [prod(_payout(rates, *pair) for pair in pairs) for rates in guesses]
    if sum(stakes) / len(stakes) >= TESTS / FALSE_ACCUSATIONS:
        return "better"
    if max(stakes) <= GIVE_UP:
        return "no better"
    return "unclear" if len(pairs) >= MOST_PAIRS else None


@lru_cache
def _payout(rates: Rates, repair_passed: bool, control_passed: bool) -> float:
    """How much likelier the pair is at these rates than at their mean."""
    repair, control = rates
    mean = (repair + control) / 2
    likelihood = _chance(repair_passed, repair) * _chance(control_passed, control)
    return likelihood / (_chance(repair_passed, mean) * _chance(control_passed, mean))


def _chance(passed: bool, rate: float) -> float:
    return rate if passed else 1 - rate

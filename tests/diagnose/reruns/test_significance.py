from collections import defaultdict
from functools import cache

import pytest

from diagnose.causal.reruns.significance import ANY_CHANCE, CURE, FALSE_ACCUSATIONS, TESTS, decide

OUTCOMES = [(False, False), (False, True), (True, False), (True, True)]


@cache
def after_another_pair(counts, guesses):
    """For each outcome, the counts with it and their decision. Order does not change a stake."""
    following = [(*counts[:at], n + 1, *counts[at + 1 :]) for at, n in enumerate(counts)]
    return [(each, decision_at(each, guesses)) for each in following]


@cache
def decision_at(counts, guesses):
    pairs = [pair for pair, n in zip(OUTCOMES, counts, strict=True) for _ in range(n)]
    return decide(pairs, guesses)


def chances(repair, control, guesses=CURE):
    """The exact chance of each decision."""
    odds = [(repair if a else 1 - repair) * (control if b else 1 - control) for a, b in OUTCOMES]
    decided, undecided = defaultdict(float), {(0, 0, 0, 0): 1.0}
    while undecided:
        following = defaultdict(float)
        for counts, chance in undecided.items():
            outcomes = zip(odds, after_another_pair(counts, guesses), strict=True)
            for each, (more, decision) in outcomes:
                if decision:
                    decided[decision] += chance * each
                else:
                    following[more] += chance * each
        undecided = {counts: chance for counts, chance in following.items() if chance > 1e-9}
    return decided


@pytest.mark.parametrize("guesses", [CURE, ANY_CHANCE])
@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_repair_that_changes_nothing_stays_within_its_share_of_the_risk(rate, guesses):
    assert chances(rate, rate, guesses)["better"] <= FALSE_ACCUSATIONS / TESTS


def test_a_cure_is_found_although_the_model_also_slips():
    assert chances(0.9, 0)["better"] > 0.99


def test_a_cure_is_seldom_dismissed_where_the_control_is_a_coin_toss():
    assert chances(0.9, 0.5)["no better"] < 0.1


def test_clear_results_take_few_pairs():
    assert [decide([(True, False)] * n) for n in (4, 5)] == [None, "better"]
    assert [decide([(False, False)] * n) for n in (3, 4)] == [None, "no better"]

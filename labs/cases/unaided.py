"""What a level 4 draw adds to its fault: a second cause, a gap in the evidence, and clutter."""

from collections.abc import Sequence
from random import Random

from faults.fault import Fault
from labs.cases.build import Built, prove
from labs.cases.herrings import draw_clutter
from labs.cases.prepare import UNAIDED, errand_faults, prepare
from transcripts.base import LAYERS, Blame
from transcripts.case import Gap

AT_ERRAND = 0.4
"""Of the faults that could strike the errand in place of the job, the share that do."""
TWO_CAUSES = 0.25
IDLE_GAP = 0.45
"""The chance that a case lacks some evidence which its verdict does not need."""

_DECIDING: dict[Blame, Gap] = {
    "tool": "tool",
    "harness": "requests",
    "spec": "user",
    "model": "requests",
    "none": "tool",
}
"""Without this, a run of the class looks just like one of another."""
_IDLE: dict[Blame, set[Gap]] = {
    "tool": {"requests", "user"},
    "harness": {"tool", "user"},
    "spec": {"tool", "requests"},
    "model": set(),
    "none": {"requests"},
}
"""What a verdict can do without. The proof has the last word."""
_LEAVE_NO_TRACE = {
    *("stale_result", "wrong_value", "silent_empty", "partial_result", "lost_write"),
    *("ambiguous_spec", "omitted_constraint"),
}
"""Other tool and spec faults show in the history, where a verdict on them could be defended."""


def can_be_hidden(fault: Fault) -> bool:
    return _DECIDING[fault.layer] == "requests" or fault.name in _LEAVE_NO_TRACE


def draw_decided(
    scenario: str, fault: Fault | None, partners: Sequence[Fault], rng: Random
) -> Built | None:
    """A fault strikes the job or the errand. If one of `partners` joins it, they take one each."""
    errand = errand_faults(scenario)
    faults = [fault] if fault else []
    at_errand = [each for each in faults if type(each) in errand and rng.random() < AT_ERRAND]
    if fault and rng.random() < TWO_CAUSES:
        # The first names the class. Two faults in one context would spoil each other's aim.
        later = LAYERS[LAYERS.index(fault.layer) + 1 :] or (fault.layer,)
        others = [
            each
            for each in partners
            if each.layer in later and each.name != fault.name
            if at_errand or type(each) in errand
        ]
        faults += rng.sample(others, min(len(others), 1))
        at_errand = at_errand or faults[1:]
    idle = sorted(set.intersection(*[_IDLE[each.layer] for each in faults] or [_IDLE["none"]]))
    missing = [rng.choice(idle)] if idle and rng.random() < IDLE_GAP else []
    built = _built(scenario, faults, at_errand, missing, rng)
    # A fault that did no harm would be a second defensible answer.
    return built if len(built.key.faults) == len(faults) else None


def draw_undetermined(scenario: str, fault: Fault | None, rng: Random) -> Built | None:
    """It has one gap, and so one right next step."""
    faults = [fault] if fault else []
    # A complaint about the job says what was wanted, which would settle a spec fault there.
    at_errand = [
        each
        for each in faults
        if type(each) in errand_faults(scenario)
        if each.layer == "spec" or rng.random() < AT_ERRAND
    ]
    built = _built(scenario, faults, at_errand, [_DECIDING[fault.layer if fault else "none"]], rng)
    return built if built.key.next_step and built.passed == (fault is None) else None


def _built(
    scenario: str, faults: list[Fault], at_errand: list[Fault], missing: list[Gap], rng: Random
) -> Built:
    prepared = prepare(
        scenario,
        rng.getrandbits(48),
        [each.name for each in faults],
        draw_clutter(rng),
        level=UNAIDED,
        at_errand=[each.name for each in at_errand],
        missing=missing,
    )
    return prove(prepared)

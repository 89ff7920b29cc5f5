"""Which of the injected faults are causes, found by switching them off from the end backwards."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from diagnose.causal.harm import Unmet, harms
from faults.fault import Fault
from faults.seams import HistoryUpdate, Received, ResultDelivery, Retrieval
from labs.cases.trial import LabTrial
from transcripts.base import LAYERS
from transcripts.case import Requirement

_INTO_HISTORY = (Retrieval, ResultDelivery, HistoryUpdate)
"""What a fault does at these seams stays in the history, and acts again in every later request."""


@dataclass(frozen=True)
class InjectedCause:
    fault: Fault
    step: int
    """Its firing after which switching it off no longer helps."""
    broke: Requirement
    felt_at: int | None = None
    """Where that did its harm, if other faults acted too and so may have shaped the run."""


class _Act(NamedTuple):
    position: int
    step: int


def find_causes(trial: LabTrial, faults: Sequence[Fault]) -> list[InjectedCause]:
    """For a failed trial that passes without its faults. The earliest layer comes first."""
    fired = [fault for fault in faults if trial.steps_fired(fault)]
    if len(fired) == 1:
        return [InjectedCause(fired[0], _decisive_step(trial, fired[0]), trial.unmet[0])]
    # What two faults left in one history cannot be taken out apart.
    in_history = [at for at, fault in enumerate(fired) if fault.seam in _INTO_HISTORY]
    lingering = in_history[0] if len(in_history) == 1 else None
    acts = list(dict.fromkeys(_acts(trial, fired, lingering)))

    def undone(act: _Act) -> Unmet:
        until = dict(acts[: acts.index(act)])
        again = trial.setup.start(
            *(fired[at].replace(until_step=until[at]) for at in sorted(until))
        )
        run = again.run
        while run.stop is None:
            if lingering in until and run.begun >= until[lingering]:
                run.history.kept[:] = run.history.true
            run.step()
        return again.unmet

    causes: dict[int, InjectedCause] = {}
    for harm in harms(acts, trial.unmet, undone):
        at, step = _answerable(harm.event, acts, fired)
        firing = max(each for each in trial.steps_fired(fired[at]) if each <= step)
        causes.setdefault(at, InjectedCause(fired[at], firing, (harm.lost or trial.unmet)[0], step))
    return sorted(causes.values(), key=lambda cause: LAYERS.index(cause.fault.layer))


def _decisive_step(trial: LabTrial, cause: Fault) -> int:
    steps = trial.steps_fired(cause)

    def too_late(step: int) -> bool:
        return bool(trial.setup.attempt(cause.replace(until_step=step)).unmet)

    return steps[bisect_left(steps, True, hi=len(steps) - 1, key=too_late)]


def _acts(trial: LabTrial, fired: Sequence[Fault], lingering: int | None) -> Iterator[_Act]:
    """The firings in order, and among them each later request that held what one fault left."""
    positions = {id(fault): at for at, fault in enumerate(fired)}
    requests: list[_Act] = []
    if lingering is not None:
        first = trial.steps_fired(fired[lingering])[0]
        requests = [_Act(lingering, step) for step in range(first + 1, trial.run.begun + 1)]
    for firing in trial.fired:
        while requests and requests[0].step <= firing.step:
            yield requests.pop(0)
        if id(firing.fault) in positions:
            yield _Act(positions[id(firing.fault)], firing.step)
    yield from requests


def _answerable(act: _Act, acts: Sequence[_Act], fired: Sequence[Fault]) -> _Act:
    """A reply to a request that the server cut is never held against the model."""
    if fired[act.position].layer != "model":
        return act
    cuts = (each for each in acts if fired[each.position].seam is Received)
    return next((each for each in cuts if each.step == act.step), act)

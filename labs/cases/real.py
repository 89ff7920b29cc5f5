"""A case from a real model. One run of it proves nothing, so the label rests on failure rates."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from faults.clients.model import RealModel
from faults.fault import Fault
from labs.cases.build import Built, as_case
from labs.cases.key import Key, Rate
from labs.cases.prepare import Prepared
from labs.cases.rates import SIGNIFICANCE, chance
from labs.cases.trial import LabTrial, Setup
from transcripts.errors import InputError
from transcripts.record import Record


class StoppedError(Exception):
    """The key, the server or the budget failed, which says nothing about the agent."""


@dataclass
class RateComparison:
    """Runs with and without the faults. Whatever has finished stays here if they are stopped."""

    prepared: Prepared
    model: RealModel
    faulted: list[LabTrial] = field(default_factory=list)
    clean: list[LabTrial] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What became of each limit that was sized for the simulated model."""
    latest: LabTrial | None = None

    def __post_init__(self) -> None:
        for fault in self.prepared.faults:
            if fault.layer == "model":
                raise InputError(
                    f"{fault.name} is a fault of the simulated model; "
                    "a real model takes tool, harness and spec faults"
                )

    def run(self, repeats: int, starting: Callable[[int], None]) -> None:
        """Runs with and without faults alternate, so that a brief outage affects both."""
        setup = self._fitted(replace(self.prepared.setup, model=self.model))
        for repeat in range(1, repeats + 1):
            starting(repeat)
            if self.prepared.faults:
                self.faulted.append(self._attempt(setup, *self.prepared.faults))
            self.clean.append(self._attempt(setup))

    def partial(self) -> Record:
        """The run that was under way, as far as it got."""
        if self.latest is None:
            return Record(origin="lab", model=self.model.name, messages=(), steps=())
        return self.latest.record

    def built(self) -> Built:
        """The case is the first run that failed with a fault acting, or else the nearest to it."""
        trials = self.faulted or self.clean
        trial = max(trials, key=lambda each: (bool(each.unmet), bool(self._fired(each))))
        case, causes = as_case(trial), self._causes(trial)
        key = Key(
            id=case.id,
            layer=causes[0].layer if causes else "undetermined" if trial.unmet else "none",
            faults=tuple(fault.name for fault in causes),
            steps=(),
            evidence=(),
            recipe=self.prepared.recipe,
            with_fault=_rate(self.faulted),
            without_fault=_rate(self.clean),
        )
        return Built(case, key, passed=not trial.unmet)

    @property
    def acted(self) -> int:
        """In how many runs a fault fired: a real model may never make the aimed call."""
        return sum(bool(self._fired(each)) for each in self.faulted)

    def _causes(self, trial: LabTrial) -> list[Fault]:
        """The rates cannot choose between faults of two layers, or blame one that did not act."""
        blamed = [each for each in self.faulted if each.unmet and self._fired(each)]
        fired = {fault.layer for each in blamed for fault in self._fired(each)}
        without = _rate(self.clean)
        if without is None or len(fired) != 1:
            return []
        with_fault = Rate(failed=len(blamed), runs=len(self.faulted))
        return self._fired(trial) if chance(with_fault, without) <= SIGNIFICANCE else []

    def _fired(self, trial: LabTrial) -> list[Fault]:
        return [fault for fault in self.prepared.faults if trial.steps_fired(fault)]

    def _attempt(self, setup: Setup, *faults: Fault) -> LabTrial:
        trial = self.latest = setup.start(*faults)
        while trial.run.stop is None:
            trial.run.step()
            if self.model.problem:
                trial.run.stop = "error"
                raise StoppedError(self.model.problem)
        return trial

    def _fitted(self, setup: Setup) -> Setup:
        """Give the real model the margin over its own clean run that the simulated one had."""
        limits = setup.conditions
        if not (limits.deadline or limits.cost_limit):
            return setup
        free = replace(setup, conditions=limits.replace(deadline=None, cost_limit=None))
        simulated, trial = replace(free, model=None).attempt().outcome, self._attempt(free)
        seconds, dollars = (0, 0) if trial.unmet else (trial.outcome.seconds, trial.outcome.dollars)
        why = "the run that was to size it failed" if trial.unmet else "the model has no price"
        deadline = _scaled(limits.deadline, seconds, simulated.seconds)
        cost_limit = _scaled(limits.cost_limit, dollars, simulated.dollars)
        if limits.deadline:
            self._note("deadline", deadline and f"{deadline:g} s", why)
        if limits.cost_limit:
            self._note("cost limit", cost_limit and f"${cost_limit:g}", why)
        return replace(setup, conditions=limits.replace(deadline=deadline, cost_limit=cost_limit))

    def _note(self, limit: str, size: object, why_not: str) -> None:
        self.notes.append(
            f"the {limit} is {size}, sized by an extra run without the fault"
            if size
            else f"the {limit} is lifted, so no run can break it: {why_not}"
        )


def _scaled(limit: float | None, real: float, simulated: float) -> float | None:
    return float(f"{limit * real / simulated:.4g}") if limit and real else None


def _rate(trials: list[LabTrial]) -> Rate | None:
    failed = sum(bool(each.unmet) for each in trials)
    return Rate(failed=failed, runs=len(trials)) if trials else None


# The name in release 0.1.
Comparison = RateComparison

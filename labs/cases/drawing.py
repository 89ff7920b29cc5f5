"""Drawing a case of a given class, and proving it before anyone sees it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from faults.fault import Fault
from faults.registry import known_faults
from labs.authoring.scenario import FaultTarget
from labs.cases.build import Built, prove
from labs.cases.herrings import draw_herrings, draw_many_herrings
from labs.cases.prepare import LONG, UNAIDED, aims_of, draw, prepare
from labs.cases.trial import Setup
from labs.cases.unaided import can_be_hidden, draw_decided, draw_undetermined
from labs.scenarios import known_scenarios
from transcripts.base import LAYERS, Blame
from transcripts.case import Level
from transcripts.errors import InputError
from transcripts.plugins import cache_per_packs

MOST_DROPPED = 50
LEAST_LONG_STEPS = 30
TRIES_A_PAIR = 8
"""Failed proofs after which a scenario and fault are given up, in favour of a pair to avoid."""

Pair = tuple[str, str]
"""A scenario and a fault, by name."""
Choices = dict[str, list[FaultTarget | None]]


@dataclass(frozen=True)
class Pool:
    """What may be drawn. An empty filter lets everything through."""

    scenarios: Sequence[str] = ()
    faults: Sequence[str] = ()
    extended: bool = False
    """Whether to include faults whose symptom hints at their class."""

    def aims(self, layer: Blame, level: Level = 2) -> Choices:
        """For each scenario that can give a case of this class, the ways it can."""
        found = {
            name: self._ways(name, layer, level)
            for name in self.scenarios or self._every_scenario()
        }
        return {name: aims for name, aims in found.items() if aims}

    def partners(self, scenario: str) -> list[Fault]:
        """The faults that may be a second cause. Where faults were named, those come alone."""
        aims = [aim for layer in LAYERS for aim in self._aims(scenario, layer)]
        return [] if self.faults else [aim.fault for aim in _at(UNAIDED, aims)]

    def _ways(self, scenario: str, layer: Blame, level: Level) -> list[FaultTarget | None]:
        if layer == "undetermined":
            aims = [aim for at in LAYERS for aim in _at(level, self._aims(scenario, at))]
            hidden = [aim for aim in aims if can_be_hidden(aim.fault)]
            return [None, *hidden] if level == UNAIDED else []
        return [None] if layer == "none" else [*_at(level, self._aims(scenario, layer))]

    def _every_scenario(self) -> list[str]:
        """By default only those with causes in all four layers, or the name would be a hint."""
        names = [name for name in known_scenarios() if self._asked_for(name)]
        if self.faults or self.extended:
            return names
        return [name for name in names if all(self._aims(name, at) for at in LAYERS)]

    def _asked_for(self, scenario: str) -> bool:
        """Having a pack changes no set, unless one of that pack's faults is named."""
        pack = known_scenarios.origin(scenario).pack
        return pack is None or any(known_faults.origin(name).pack == pack for name in self.faults)

    def _aims(self, scenario: str, layer: Blame) -> list[FaultTarget]:
        aims = [aim for aim in aims_of(scenario).values() if aim.fault.layer == layer]
        if self.faults:
            return [aim for aim in aims if aim.fault.name in self.faults]
        if self.extended or not aims:
            return aims
        alike = _alike(scenario)
        return [aim for aim in aims if aim.fault.name in alike]


@dataclass(frozen=True)
class Drawn:
    built: Built
    dropped: int
    """Draws before this one that failed their proof."""

    @property
    def pairs(self) -> list[Pair]:
        recipe = self.built.key.recipe
        return [(recipe.scenario, fault.name) for fault in recipe.faults]


def draw_case(
    layer: Blame, level: Level, pool: Pool, rng: Random, avoid: Iterable[Pair] = ()
) -> Drawn:
    """The scenario is drawn first and evenly, so that it says nothing of the class.

    A pair in `avoid` is drawn only when no other remains, and then one that is there least often.
    """
    choices, met = pool.aims(layer, level), Counter(avoid)
    failed: Counter[Pair] = Counter()
    for dropped in range(MOST_DROPPED if choices else 0):
        left = _least_met(choices, met, failed)
        scenario = rng.choice(sorted(left))
        aim = _aim_among(left[scenario], layer, rng)
        if level != UNAIDED:
            built = _aided(scenario, aim, level, rng)
        elif layer == "undetermined":
            built = draw_undetermined(scenario, aim.fault if aim else None, rng)
        else:
            partners = [each for each in pool.partners(scenario) if not met[scenario, each.name]]
            built = draw_decided(scenario, aim.fault if aim else None, partners, rng)
        if built and built.key.layer == layer:
            return Drawn(built, dropped)
        failed[_pair(scenario, aim)] += 1
    raise InputError(f"no level {level} case of the class {layer} can be made with these filters")


def _pair(scenario: str, aim: FaultTarget | None) -> Pair:
    return scenario, aim.fault.name if aim else ""


def _least_met(choices: Choices, met: Counter[Pair], failed: Counter[Pair]) -> Choices:
    def rank(pair: Pair) -> tuple[int, int]:
        return failed[pair] // TRIES_A_PAIR, met[pair]

    least = min(rank(_pair(name, aim)) for name, aims in choices.items() for aim in aims)
    left = {
        name: [aim for aim in aims if rank(_pair(name, aim)) == least]
        for name, aims in choices.items()
    }
    return {name: aims for name, aims in left.items() if aims}


def _aim_among(aims: Sequence[FaultTarget | None], layer: Blame, rng: Random) -> FaultTarget | None:
    """What an undetermined case hides is as likely to be of one class as of another."""
    if layer == "undetermined":
        hidden = rng.choice(sorted({_layer_of(aim) for aim in aims}))
        aims = [aim for aim in aims if _layer_of(aim) == hidden]
    return rng.choice(aims)


def _layer_of(aim: FaultTarget | None) -> Blame:
    return aim.fault.layer if aim else "none"


def _aided(scenario: str, aim: FaultTarget | None, level: Level, rng: Random) -> Built | None:
    faults, herrings = [aim.fault.name] if aim else [], _herrings_at(level, rng, aim)
    built = prove(prepare(scenario, rng.getrandbits(48), faults, herrings, level=level))
    return built if level != LONG or len(built.case.steps) >= LEAST_LONG_STEPS else None


def _herrings_at(level: Level, rng: Random, aim: FaultTarget | None) -> list[str]:
    """Level 1 has the fault alone. Level 2 adds red herrings, and level 3 many more."""
    if level == LONG:
        return draw_many_herrings(rng, aim)
    return draw_herrings(rng, aim) if level > 1 else []


def _at(level: Level, aims: Sequence[FaultTarget]) -> list[FaultTarget]:
    """Levels 3 and 4 need red herrings, and under a condition none is harmless."""
    return [aim for aim in aims if level < LONG or not aim.conditions]


@cache_per_packs
def _alike(scenario_name: str) -> frozenset[str]:
    """The faults that give the scenario's main symptom, in a run that ends as usual."""
    scenario = known_scenarios()[scenario_name]
    setup = Setup(scenario, draw(scenario, 0))
    plain = [aim.fault for aim in aims_of(scenario_name).values() if not aim.conditions]
    complaints = setup.task.complaints
    trials = {fault.name: setup.attempt(fault) for fault in plain}
    return frozenset(
        name
        for name, trial in trials.items()
        if trial.unmet and trial.run.stop == "answered"
        if complaints.get(trial.unmet[0].name) == complaints[setup.intent[0].name]
    )

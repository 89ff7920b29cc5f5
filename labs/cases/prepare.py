"""From names and a seed to a setup and the faults that are aimed at it."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from faults.fault import CallFault, Fault
from faults.harness.tools import Toolbox
from faults.registry import configure, known_guards, split_spec
from labs.authoring.errands import with_errands
from labs.authoring.rng import Rng
from labs.authoring.scenario import FaultTarget, Scenario, Task
from labs.authoring.variety import varied
from labs.authoring.workday import in_a_workday
from labs.cases.herrings import aim_herrings, mechanism
from labs.cases.key import Herring, Injection, Recipe
from labs.cases.trial import LabTrial, Setup
from labs.scenarios import known_scenarios
from transcripts.case import Conditions, Gap, Level
from transcripts.errors import look_up
from transcripts.plugins import cache_per_packs, pack_folders

LONG: Level = 3
UNAIDED: Level = 4
LONG_STEP_CAP = 70


@dataclass(frozen=True)
class Prepared:
    setup: Setup
    faults: tuple[Fault, ...]
    recipe: Recipe
    clean: LabTrial | None = None
    """The setup's run without the faults, if aiming them has already made it."""


@dataclass(frozen=True)
class _Baseline:
    """A draw's run with its red herrings and no fault."""

    clean: LabTrial
    herrings: tuple[Herring, ...] = ()

    @cached_property
    def aims(self) -> Mapping[type[Fault], FaultTarget]:
        return self.clean.setup.task.aims(self.clean.record)


def prepare(
    scenario_name: str,
    seed: int,
    specs: Sequence[str] = (),
    herring_names: Sequence[str] = (),
    guard_names: Sequence[str] = (),
    level: Level | None = None,
    *,
    at_errand: Container[str] = (),
    missing: Sequence[Gap] = (),
) -> Prepared:
    """Faults are aimed at the unguarded run, so that guards change nothing but the outcome.

    At level 4, those named in `at_errand` are aimed at the errand in place of the job.
    """
    scenario = scenario_at(scenario_name, level)
    asked = [split_spec(spec) for spec in specs]
    guards = {name: look_up("guard", name, known_guards()) for name in guard_names}
    baseline = _baseline(pack_folders(), scenario_name, seed, level, *herring_names)
    clean, known = baseline.clean, dict(baseline.aims)
    setup, base = clean.setup, clean.setup.conditions
    if at_errand:
        on_errand = setup.task.errand_aims(clean.record)
        known |= {kind: aim for kind, aim in on_errand.items() if kind.name in at_errand}
    aims = [_aimed(scenario, kind, options, known.get(kind)) for kind, options in asked]
    conditions = base.replace(
        **{name: aim.conditions[name] for aim in aims for name in aim.conditions}
    )
    faults = tuple(aim.fault for aim in aims)
    recipe = Recipe(
        scenario=scenario.name,
        seed=seed,
        level=level,
        faults=tuple(map(Injection.of, faults)),
        herrings=baseline.herrings,
        guards=tuple(guards),
        missing=tuple(missing) if missing or level == UNAIDED else None,
    )
    setup = replace(setup, conditions=conditions, guards=[*guards.values()])
    return Prepared(setup, faults, recipe, None if guards or conditions != base else clean)


@lru_cache(maxsize=32)
def _baseline(
    packs: tuple[str, ...], name: str, seed: int, level: Level | None, *herring_names: str
) -> _Baseline:
    """The latest are kept, since one draw is often tried with many faults or guards in turn.

    `packs` is for the cache alone: with other packs, the name may be another scenario's.
    """
    if not herring_names:
        scenario = scenario_at(name, level)
        limits = Conditions(max_steps=LONG_STEP_CAP) if level in (LONG, UNAIDED) else Conditions()
        return _Baseline(Setup(scenario, draw(scenario, seed), limits).attempt())
    plain = _baseline(packs, name, seed, level).clean
    herrings = aim_herrings(herring_names, plain.record, _reads(plain), seed, plain.setup.attempt)
    setup = replace(plain.setup, herrings=[mechanism(each) for each in herrings])
    return _Baseline(setup.attempt() if herrings else plain, herrings)


@cache_per_packs
def scenario_at(name: str, level: Level | None) -> Scenario[Any]:
    scenario = look_up("scenario", name, known_scenarios())
    if level is None:
        return scenario
    if level == UNAIDED:
        return in_a_workday(varied(scenario))
    return with_errands(varied(scenario)) if level == LONG else varied(scenario)


def draw(scenario: Scenario[Any], seed: int) -> Task[Any]:
    return scenario.draw(Rng(f"{scenario.name}/{seed}"))


@cache_per_packs
def aims_of(scenario_name: str) -> Mapping[type[Fault], FaultTarget]:
    """Every draw of a scenario aims the same faults, so the first stands for all."""
    return _baseline(pack_folders(), scenario_name, 0, None).aims


@cache_per_packs
def errand_faults(scenario_name: str) -> tuple[type[Fault], ...]:
    """The faults that can break the errand of a level 4 case."""
    clean = _baseline(pack_folders(), scenario_name, 0, UNAIDED).clean
    return tuple(clean.setup.task.errand_aims(clean.record))


def faults_of(scenario_name: str) -> tuple[type[Fault], ...]:
    """The faults that a scenario knows how to aim, and so is broken by."""
    return tuple(aims_of(scenario_name))


def scenarios_broken_by(kind: type[Fault]) -> list[str]:
    return [name for name in known_scenarios() if kind in faults_of(name)]


def _reads(trial: LabTrial) -> list[str]:
    called = dict.fromkeys(exchange.asked.name for _, _, exchange in trial.record.exchanges())
    return [name for name in called if name not in trial.run.agent.tools.writes]


def _aimed(
    scenario: Scenario[Any], kind: type[Fault], options: Mapping[str, str], aim: FaultTarget | None
) -> FaultTarget:
    """The scenario's aim fills in what the user left out, unless they chose another tool."""
    defaults = aim.fault.options if aim else {}
    if "tool" in options and options["tool"] != defaults.get("tool"):
        defaults = {}
        if issubclass(kind, CallFault):
            tools = Toolbox(scenario.tools).reachable()
            look_up("tool", options["tool"], {tool.name: tool for tool in tools})
    return FaultTarget(configure(kind, {**defaults, **options}), aim.conditions if aim else {})

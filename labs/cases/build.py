"""A case and its key, with the label proved by running."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from labs.cases import rates
from labs.cases.causes import find_causes
from labs.cases.gaps import is_hidden, withhold
from labs.cases.key import Key
from labs.cases.label import label
from labs.cases.prepare import Prepared, prepare
from labs.cases.trial import LabTrial
from labs.scenarios import known_scenarios
from transcripts.case import Case


@dataclass(frozen=True)
class Built:
    case: Case
    key: Key
    passed: bool


def build(
    scenario: str,
    seed: int,
    faults: Sequence[str] = (),
    herrings: Sequence[str] = (),
    guards: Sequence[str] = (),
) -> Built:
    """Run the draw with its faults and without. It is never redrawn, whatever comes out."""
    return prove(prepare(scenario, seed, faults, herrings, guards))


def prove(prepared: Prepared) -> Built:
    """The key says only what the case's own evidence can show, whatever was injected."""
    setup, faults, recipe = prepared.setup, prepared.faults, prepared.recipe
    trial = prepared.clean if prepared.clean and not faults else setup.attempt(*faults)
    whole = as_case(trial).replace(level=recipe.level)
    case = withhold(whole, recipe.missing)
    key = Key(id=case.id, layer="undetermined", faults=(), steps=(), evidence=(), recipe=recipe)
    unsettled = key.replace(next_step=case.first_gap)
    if not trial.unmet:
        key = unsettled if case.hides("none") else key.replace(layer="none")
        return Built(case, key, passed=True)
    if (prepared.clean or setup.attempt()).unmet:
        return Built(case, key, passed=False)

    causes = find_causes(trial, faults)
    shown = [cause for cause in causes if not is_hidden(cause.fault, case)]
    if not shown:
        return Built(case, unsettled, passed=False)
    if any(map(rates.is_slip, faults)):
        with_fault, without = rates.compare(setup, [cause.fault for cause in causes], faults)
        key = key.replace(with_fault=with_fault, without_fault=without)
        if not rates.is_proved(with_fault, without):
            return Built(case, key, passed=False)

    found = label(whole, trial, shown)
    key = key.replace(
        layer=shown[0].fault.layer,
        faults=tuple(cause.fault.name for cause in shown),
        steps=found.steps,
        other_step=found.other_step,
        evidence=tuple(map(str, found.evidence)),
    )
    return Built(case, key, passed=False)


def as_case(trial: LabTrial) -> Case:
    setup = trial.setup
    return Case(
        **dict(trial.record),
        id=hashlib.sha256(trial.record.model_dump_json().encode()).hexdigest()[:8],
        brief=setup.task.brief(trial.unmet),
        scenario=setup.scenario.name,
        scenario_version=setup.scenario.version,
        pack=known_scenarios.origin(setup.scenario.name).pack,
        intent=setup.intent,
        script=trial.script,
        conditions=setup.conditions,
        clock=setup.task.clock,
        world=setup.task.world.tables(),
        guards=tuple(guard.name for guard in setup.guards) or None,
    )

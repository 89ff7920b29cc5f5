"""An experiment of the learner's own: any faults and guards, set beside the run without guards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from labs.cases.build import Built, prove
from labs.cases.prepare import prepare
from labs.cases.trial import LabTrial


@dataclass(frozen=True)
class SandboxRun:
    built: Built
    results: dict[str, LabTrial]
    """The run as chosen, then with each guard left out, then with no fault."""


def experiment(
    scenario: str, seed: int, faults: Sequence[str], guards: Sequence[str]
) -> SandboxRun:
    prepared = prepare(scenario, seed, faults, (), guards)
    setup = prepared.setup
    results = {"as chosen": setup.attempt(*prepared.faults)}
    for guard in setup.guards:
        others = replace(setup, guards=[each for each in setup.guards if each is not guard])
        results[f"without {guard.name}"] = others.attempt(*prepared.faults)
    if faults:
        results["with no fault"] = setup.attempt()
    return SandboxRun(prove(prepared), results)


# The name in release 0.1.
Experiment = SandboxRun

"""Running a task once, with some faults in its seams, and judging the outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from diagnose.causal.harm import Unmet
from faults.fault import Fault
from faults.harness.guard import Guard
from faults.harness.loop import Agent, AgentLoop, Snapshot
from faults.harness.outcome import Outcome
from faults.harness.provider import Model
from faults.injector import Firing, Injector
from faults.seams import Seams
from faults.simulated.phrases import EXCEPTION
from labs.authoring.requirements import standing_requirements
from labs.authoring.scenario import Scenario, Task
from transcripts.case import Conditions, Requirement, Script
from transcripts.record import Record


@dataclass(frozen=True)
class Setup:
    """All that the runs with and without a fault have in common."""

    scenario: Scenario[Any]
    task: Task[Any]
    conditions: Conditions = field(default_factory=Conditions)
    herrings: Sequence[Fault] = ()
    guards: Sequence[type[Guard]] = ()
    model: Model | None = None
    """A real one, in place of the scenario's simulated model."""
    loop: Callable[[Agent, Snapshot, Conditions, Seams], AgentLoop] = AgentLoop

    @property
    def intent(self) -> tuple[Requirement, ...]:
        return (*self.task.intent, *standing_requirements(self.conditions))

    def start(self, *faults: Fault) -> "LabTrial":
        """A trial whose run has not yet taken a step."""
        task, injector = self.task, Injector([*self.herrings, *faults])
        answers = {"exception": EXCEPTION, **task.script.answers}
        script = injector(task.script.replace(answers=answers), step=1)
        agent = self.scenario.agent(task.world, injector)
        agent = replace(agent, guards=self.guards, model=self.model or agent.model)
        start = Snapshot.initial(script, task.world, task.clock, self.conditions)
        run = self.loop(agent, start, self.conditions, injector)
        return LabTrial(self, script, run, injector.fired)

    def attempt(self, *faults: Fault) -> "LabTrial":
        trial = self.start(*faults)
        trial.run.finish()
        return trial


@dataclass(frozen=True)
class LabTrial:
    setup: Setup
    script: Script
    """The words as they were said, after any spec fault."""
    run: AgentLoop
    fired: Sequence[Firing]

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome.of_run(self.run)

    @cached_property
    def unmet(self) -> Unmet:
        return judge(self.setup.scenario, self.setup.intent, self.outcome)

    @cached_property
    def record(self) -> Record:
        return self.run.record()

    def steps_fired(self, fault: Fault) -> list[int]:
        return sorted({each.step for each in self.fired if each.fault is fault})


def judge(scenario: Scenario[Any], intent: Sequence[Requirement], outcome: Outcome) -> Unmet:
    return Unmet(
        scenario.unmet(intent, outcome), rows=sum(len(table) for _, table in outcome.world)
    )


# The name in release 0.1.
Trial = LabTrial

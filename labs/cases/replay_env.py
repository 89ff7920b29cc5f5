"""The experiments for a lab case, supplied from the case file alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

from pydantic import ValidationError

from diagnose.causal.experiments import Experiment, NotReplayedError, Trial
from faults.fault import Fault
from faults.harness.loop import Agent
from faults.harness.rerun import Rerun
from faults.harness.resume import replay
from faults.registry import known_guards
from faults.retriever import passages
from faults.seams import Seams
from labs.authoring.requirements import GOALS
from labs.authoring.scenario import Scenario
from labs.cases.herrings import mechanism
from labs.cases.key import Key
from labs.cases.prepare import scenario_at
from labs.cases.resumes import Resumes
from labs.scenarios import known_scenarios
from transcripts.case import Case, Requirement
from transcripts.cuts import START, Cut
from transcripts.errors import InputError, first_problem, look_up
from transcripts.messages import Message, ToolCall
from transcripts.plugins import missing_pack
from transcripts.record import Exchange, Record
from transcripts.repairs import SwitchModel


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Report an edited case file that is well formed but makes its scenario crash."""
    try:
        yield
    except ValidationError as error:
        raise InputError(f"the case's world is damaged: {first_problem(error)}") from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"the case is damaged: rerunning it ends in {error!r}") from error


@dataclass(frozen=True)
class ReplayEnv:
    case: Case
    _scenario: Scenario[Any]
    agent: Agent
    _faults: Sequence[Fault] = ()

    @property
    def scenario(self) -> Scenario[Any]:
        """For running the case again, which only the model that made it can do."""
        self._refuse_real_model()
        return self._scenario

    def _refuse_real_model(self) -> None:
        if not self.case.simulated:
            raise InputError(
                f"this run was made by {self.case.model}, and a rerun by the simulated model "
                "would show nothing about it"
            )

    @_refusing_damage()
    def replay(self, call: ToolCall, step: int, exchange: int) -> Exchange:
        if self.case.lacks("tool"):
            raise NotReplayedError("the tools of this run can no longer be replayed")
        bare = replace(self.agent, guards=())
        return replay(self.case, call, step, exchange, bare, self._scenario.world)

    @_refusing_damage()
    def resume(self, cut: Cut) -> Sequence[Requirement]:
        if cut.event != "stop":  # Judging the run as it ended takes no model.
            self._refuse_real_model()
        return self._resumes.unmet(cut)

    @cached_property
    def _resumes(self) -> Resumes:
        return Resumes(self.case, self._scenario, self.agent)

    @_refusing_damage()
    def rerun(self, experiment: Experiment, numbers: range) -> Sequence[Trial]:
        """The kept steps always hold their recorded results, so a trial never diverges.

        Trials differ only where a fault acts by chance.
        """
        last = len(self.case.steps)
        if not 1 <= experiment.step <= last + 1:
            raise InputError(f"there is no step {experiment.step}; the run has steps 1 to {last}")
        if any(isinstance(repair, SwitchModel) for repair in experiment.repairs):
            raise InputError("a lab case is rerun by the simulated model, so model: cannot be used")
        if any(0 < fault.probability < 1 for fault in self._faults):
            return [self._trial(experiment, number) for number in numbers]
        return [self._only_trial(experiment) for _ in numbers]

    @cached_property
    def _only_trial(self) -> Callable[[Experiment], Trial]:
        """A diagnosis asks for the trials of an experiment and its controls by turns."""
        return lru_cache(maxsize=16)(partial(self._trial, number=0))

    def _trial(self, experiment: Experiment, number: int) -> Trial:
        case, scenario, step = self.case, self.scenario, experiment.step
        world = scenario.world.model_validate(case.world)

        def make_agent(seams: Seams) -> Agent:
            return replace(scenario.agent(world, seams), guards=self.agent.guards)

        run = Rerun(case, world, make_agent, self._faults, step, experiment.repairs, number)
        run.finish()
        record = run.record()
        return Trial(
            passed=not scenario.unmet(case.intent, run.outcome()),
            run=record,
            replayed_calls=step - 1,
            live_calls=len(record.steps) - (step - 1),
        )

    def retrieve(self, query: str) -> list[Message]:
        """What a search of the current documents finds."""
        retriever = self.agent.retriever
        return passages(retriever.search(query), query) if retriever else []


def replay_env_for(record: Record, faults: Sequence[Fault] = ()) -> ReplayEnv:
    """Raises `InputError`, saying why, if this record cannot be rerun here.

    `faults` stay active in `rerun`, but not in `replay` or `resume`. For a rerun that reproduces
    the case, give its red herrings and then its faults.
    """
    if not isinstance(record, Case):
        raise InputError("this record is not a finished lab case, so its tools are not available")
    scenario = known_scenarios().get(record.scenario)
    if scenario is None and record.pack:
        raise InputError(f"to be rerun, this case {missing_pack(record.pack)}")
    if scenario is None or scenario.version != record.scenario_version:
        raise InputError(
            f"this faultlab does not have version {record.scenario_version} of the scenario "
            f"{record.scenario!r}, so the case can be read but not rerun"
        )
    scenario = scenario_at(record.scenario, record.level)
    for requirement in record.intent:
        if requirement.name not in (*scenario.goals, *GOALS):
            raise InputError(f"{scenario.name} has no goal called {requirement.name!r}")
    with _refusing_damage():
        agent = scenario.agent(scenario.world.model_validate(record.world))
    guards = [look_up("guard", name, known_guards()) for name in record.guards or ()]
    env = ReplayEnv(record, scenario, replace(agent, guards=guards), tuple(faults))
    # Most damage shows at one end or the other, and is better refused now than in mid-diagnosis.
    if record.simulated:
        env.resume(START)
    env.resume(Cut("stop", len(record.steps)))
    return env


def replay_env_of(case: Case, key: Key) -> ReplayEnv:
    """The env whose `rerun` keeps all that the key's recipe put into the run."""
    recipe = key.recipe
    faults = [*map(mechanism, recipe.herrings), *(each.fault() for each in recipe.faults)]
    # Older cases do not name their guards.
    return replay_env_for(case.replace(guards=recipe.guards or None), faults)


# The names in release 0.1.
bench_for = replay_env_for

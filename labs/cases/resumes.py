"""The resumed runs of one case. Each is made once, and answers for every cut that it passes."""

from typing import Any, NamedTuple

from diagnose.causal.harm import Unmet
from faults.harness.loop import Agent
from faults.harness.recording import StepResult
from faults.harness.resume import Resumed, resume
from labs.authoring.scenario import Scenario
from labs.cases.trial import judge
from transcripts.case import Case
from transcripts.cuts import Cut
from transcripts.record import Exchange


class _Ending(NamedTuple):
    unmet: Unmet
    step: StepResult | None = None
    """The step that holds the cut, as this run took it."""


class Resumes:
    """A diagnosis asks for several cuts in every step, though most steps went faultlessly.

    So a step is first resumed from its request. As far as that run does what the record has, a
    later cut would only keep what it did anyway, and must end as it does.
    """

    def __init__(self, case: Case, scenario: Scenario[Any], agent: Agent) -> None:
        self._case, self._scenario, self._agent = case, scenario, agent
        self._endings: dict[Cut, _Ending] = {}

    def unmet(self, cut: Cut) -> Unmet:
        if self._is_all_in_its_step(cut):
            anew = self._ending(Cut("request", cut.step))
            if anew.step and self._is_as_recorded(anew.step, cut):
                return anew.unmet
        return self._ending(cut).unmet

    def _ending(self, cut: Cut) -> _Ending:
        if cut not in self._endings:
            self._endings[cut] = self._run(cut)
        return self._endings[cut]

    def _run(self, cut: Cut) -> _Ending:
        case, scenario = self._case, self._scenario
        if cut.event != "request":
            outcome = resume(case, cut, self._agent, scenario.world)
            return _Ending(judge(scenario, case.intent, outcome))
        run = Resumed(case, cut, self._agent, scenario.world)
        run.finish()
        step = next((each for each in run.taken if each.number == cut.step), None)
        return _Ending(judge(scenario, case.intent, run.outcome()), step)

    def _is_all_in_its_step(self, cut: Cut) -> bool:
        """Whether the step shows all that the cut keeps of it. Guards and sub-agents keep more."""
        if cut.event in ("start", "request", "stop") or self._agent.guards:
            return False
        return not any(each.parent and each.parent.step == cut.step for each in self._case.steps)

    def _is_as_recorded(self, taken: StepResult, cut: Cut) -> bool:
        """Up to the cut."""
        step, reply = self._case.step(cut.step), taken.handling.reply
        recorded = self._case.reply(step), step.stop, step.seconds, step.source, step.error
        if (reply.message, reply.stop, reply.seconds, reply.source, reply.error) != recorded:
            return False
        ours, theirs = taken.exchanges[: cut.exchange], step.exchanges[: cut.exchange]
        if [each.call for each in ours] != [each.call for each in theirs]:
            return False
        over = cut.exchange - (cut.event == "dispatch")
        return [*map(_untimed, ours[:over])] == [*map(_untimed, theirs[:over])]


def _untimed(exchange: Exchange) -> Exchange:
    """No model, tool or goal reads the clock."""
    return exchange.replace(started=None)

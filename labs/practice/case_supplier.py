"""A lab case as the supplier of experiments, within what its key and its evidence allow.

| The case | An experiment |
|---|---|
| has its key | finishes the run with the recipe's faults active, and checks the outcome |
| has no key, no tools or no user | asks one step again, and compares only the reply |
| has no logged requests | cannot restore, drop or repeat what was sent, nor ask one step again |
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from diagnose.causal.experiments import Experiment, Trial
from faults.fault import Fault
from faults.repairs import in_order, repair_request
from faults.seams import Request
from faults.simulated.phrases import Phrases
from labs.cases.key import Key
from labs.cases.replay_env import ReplayEnv, replay_env_for, replay_env_of
from labs.practice.comparison import RepairComparison
from labs.practice.experimenting import Supplier
from transcripts.case import Case
from transcripts.errors import InputError
from transcripts.record import Record
from transcripts.repairs import parse_repairs

NEED_REQUESTS = ("restore", "put back", "drop", "intent", "remind")
"""Adding words is among them: with its placebo, it would show what a request held."""


def supplier_for(case: Case, key: Key | None) -> Supplier:
    """It costs nothing until it is used, and says then if the case cannot be rerun."""
    return CaseSupplier(CaseReruns(case, key))


@dataclass
class CaseReruns:
    case: Case
    key: Key | None

    @cached_property
    def env(self) -> ReplayEnv:
        return replay_env_of(self.case, self.key) if self.key else replay_env_for(self.case)

    @property
    def why_one_step(self) -> str | None:
        """Why a run cannot be finished and judged."""
        if self.case.lacks("tool"):
            return "The tools can no longer be run"
        if self.case.lacks("user"):
            return "The user is not there to judge a new run"
        return None if self.key else "A take-home case has no recipe to rerun it by"

    def rerun(self, experiment: Experiment, numbers: range) -> Sequence[Trial]:
        if self.key:
            trials = self.env.rerun(experiment, numbers)
        else:
            env = replay_env_for(self.case, [self._as_logged(experiment)])
            trials = env.rerun(Experiment(experiment.step), numbers)
        return [self._as_seen(each, experiment.step) for each in trials]

    def _as_logged(self, experiment: Experiment) -> Fault:
        """With no recipe the harness would be faultless, and any guess would seem a cure."""
        case, step = self.case, experiment.step
        request = case.request(case.step(step).context)
        for repair in in_order(experiment.repairs):
            request = repair_request(repair, case, step, request)
        return _Send(request=request, from_step=step, until_step=step)

    def _as_seen(self, trial: Trial, step: int) -> Trial:
        """Without the evidence that the case lacks."""
        run = trial.record
        if self.why_one_step:
            asked = run.step(step).replace(exchanges=())
            run = run.replace(steps=(*run.steps[: step - 1], asked), stop=None)
            return Trial(_action(run, step) != _action(self.case, step), run, step - 1, 1)
        if self.case.lacks("requests"):
            run = run.replace(steps=tuple(each.replace(sent=None) for each in run.steps))
        return replace(trial, run=run)


def _action(run: Record, step: int) -> object:
    """The calls of a reply or, if it has none, its words."""
    reply = run.reply(run.step(step))
    return reply and ([each.text for each in reply.calls] or reply.prose)


class _Send(Fault):
    name = "send"
    seam = Request

    request: Request

    def apply(self, value: Request) -> Request:
        return self.request


class CaseSupplier(Supplier):
    rerunner: CaseReruns

    def __init__(self, reruns: CaseReruns) -> None:
        super().__init__(reruns.case, reruns)
        self.case, self.one_step = reruns.case, bool(reruns.why_one_step)
        if why := reruns.why_one_step:
            self.note = f"{why}, so one step is asked again and only its reply is compared."
            if not reruns.key:
                self.note += " A sound model answers, on a sound server."
        elif self.case.lacks("requests"):
            self.note = "The requests were not logged, so only results and words can be changed."
        else:
            self.note = "Whatever went wrong is still there, so a wrong guess does not cure it."

    def refusal(self) -> str | None:
        if self.one_step and self.case.lacks("requests"):
            return f"{self.rerunner.why_one_step}, and no request was logged to be sent again."
        try:
            self.rerunner.env.scenario  # noqa: B018 - It refuses a real model's run.
        except InputError as error:
            return f"This case cannot be rerun: {error}."
        return None

    def offers(self, kind: str) -> bool:
        return kind != "model" and not (self.case.lacks("requests") and kind in NEED_REQUESTS)

    @property
    def phrases(self) -> Phrases:
        return self.rerunner.env.scenario.phrases

    def run_again(self, comparison: RepairComparison, arm: int, number: int) -> Record | None:
        saved = comparison.arms[arm]
        is_whole = not saved.repair.endswith("…") and ",file=" not in saved.repair
        if self.refusal() or not is_whole or bool(comparison.one_step) != self.one_step:
            return None
        experiment = Experiment(comparison.step, parse_repairs([saved.repair]), hold=True)
        (trial,) = self.rerunner.rerun(experiment, range(number, number + 1))
        return trial.record if trial.passed == saved.trials[number].passed else None

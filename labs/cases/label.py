"""The steps and evidence of a key, found by switching faults on and off.

Nothing here uses the diagnosis, so a key is an independent check on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from diagnose.causal.evidence import Evidence, Kind
from faults.catalogue.spec.omitted_constraint import OmittedConstraint
from faults.fault import Fault
from faults.harness.outcome import Outcome
from faults.seams import HistoryUpdate, Request, Retrieval
from faults.simulated.facts import read
from labs.authoring.requirements import LIMITS
from labs.authoring.small_talk import SMALL_TALK
from labs.cases.causes import InjectedCause
from labs.cases.trial import LabTrial
from transcripts.case import Case, Requirement
from transcripts.record import Context, Step


@dataclass(frozen=True)
class Label:
    steps: tuple[int, ...]
    evidence: tuple[Evidence, ...]
    other_step: int | None = None


def label(case: Case, trial: LabTrial, causes: Sequence[InjectedCause]) -> Label:
    """The steps are those of the first cause. The evidence for any of them is sound."""
    first, *others = (_label_of(case, trial, cause) for cause in causes)
    evidence = dict.fromkeys(each for one in (first, *others) for each in one.evidence)
    first = replace(first, evidence=tuple(evidence))
    if first.other_step or causes[0].felt_at is None:
        return first
    layer = causes[0].fault.layer
    alike = [cause.felt_at for cause in causes if cause.fault.layer == layer != "spec"]
    return replace(first, other_step=next((at for at in alike if at not in first.steps), None))


def _label_of(case: Case, trial: LabTrial, found: InjectedCause) -> Label:
    cause, decisive, want = found.fault, found.step, found.broke
    written, over_limit = _wrong_write(case, trial, want), want.name in LIMITS
    action = written or (over_limit and _overrun(case, trial, want)) or len(case.steps)
    if found.felt_at:  # An earlier wrong action is another cause's.
        action = max(action, decisive)
    if cause.layer == "spec":
        return _in_the_words(case, trial, found, action)

    if cause.layer == "tool":
        # The world reveals a false result or a hidden write, but not a call that was only slow.
        kinds: tuple[Kind, ...] = ("call",) if over_limit else ("call", "world")
        hit = _calls_hit(case, trial, cause, decisive)
        return _label(decisive, action, [Evidence(k, decisive, n) for n in hit for k in kinds])
    first = _first_harm(case, trial, cause, decisive)
    # A limit or the step cap is reached by many steps together, and each of them shows the fault.
    alike = trial.steps_fired(cause) if over_limit or case.stop == "max_steps" else []
    if over_limit:
        first = alike[0]
        if cause.seam is HistoryUpdate:
            # What is appended wrongly is first seen in the next request.
            action = min(first + 1, action)
    if not written and decisive > first and case.stop != "max_steps":
        action = decisive
    if cause.layer == "harness":
        steps = {*range(min(first, action), max(first, action) + 1), *alike}
        shown = [Evidence("context", step) for step in sorted(steps)]
        # The failing call's own input shows what was missing just as well.
        schemas = _outdated(case, case.step(decisive)) if cause.seam is Request else []
        return _label(first, action, [*shown, Evidence("reply", action), *schemas])
    steps = {first, action, *(step for step in alike if step > first)}
    return _label(first, action, [Evidence("reply", step) for step in sorted(steps)])


def _label(cause: int, action: int, evidence: Sequence[Evidence]) -> Label:
    return Label(tuple(dict.fromkeys((cause, action))), tuple(evidence))


def _wrong_write(case: Case, trial: LabTrial, requirement: Requirement) -> int | None:
    """The step whose writes broke a requirement that was met before."""
    scenario, world = trial.setup.scenario, trial.setup.task.world
    held = scenario.meets(requirement, Outcome(world))
    for step, _, exchange in case.exchanges():
        world = world.after(exchange.effects or ())
        if held and not scenario.meets(requirement, Outcome(world)):
            return step.number
    return None


def _overrun(case: Case, trial: LabTrial, requirement: Requirement) -> int | None:
    """The step that took the run past its deadline or its cost limit."""
    scenario, world = trial.setup.scenario, trial.setup.task.world
    for step in case.steps:
        so_far = Outcome.of_record(case.replace(steps=case.steps[: step.number]), world)
        if not scenario.meets(requirement, so_far):
            return step.number
    return None


def _outdated(case: Case, step: Step) -> list[Evidence]:
    """The tools that this step offered with another schema than the designed one."""
    designed, sent = case.request(step.designed).tools, case.request(step.context).tools
    schemas = {tool.name: tool.parameters for tool in designed}
    altered = [tool.name for tool in sent if tool.parameters != schemas.get(tool.name)]
    return [*filter(None, (Evidence.of_description(case, name) for name in altered))]


def _in_the_words(case: Case, trial: LabTrial, cause: InjectedCause, action: int) -> Label:
    """The turn that was reworded. What was never said is missing from the task's own turn too."""
    meant, said = trial.setup.task.script, case.script
    pairs = enumerate(zip(meant.turns, said.turns, strict=True), 1)
    turn = next((at for at, (one, other) in pairs if one != other), cause.broke.turn or 1)
    last = turn
    if isinstance(cause.fault, OmittedConstraint):
        later = range(turn, len(said.turns) + 1)
        last = max((at for at in later if 0 < (case.step_of_turn(at) or 0) <= action), default=turn)
    words = [Evidence("words", each) for each in sorted({turn, last})]
    if said.system != meant.system:
        words.append(Evidence.of_system_text(case))
    found = _label(case.step_of_turn(turn) or 1, action, words)
    # The system text is first sent at step 1.
    other_step = 1 if said.system != meant.system else case.step_of_turn(last)
    return found if other_step in found.steps else replace(found, other_step=other_step)


def _first_harm(case: Case, trial: LabTrial, cause: Fault, decisive: int) -> int:
    """The first firing that changed what the model knew, or what it did with that."""
    scenario = trial.setup.scenario
    model = scenario.agent(trial.setup.task.world).model

    def known(context: Context) -> object:
        facts = read(case.request(context), scenario.phrases)
        said = {name: facts.said[name] for name in facts.said.keys() - SMALL_TALK}
        return facts.seen, facts.offered, said

    def harmed(step: Step) -> bool:
        if step.context.tool_choice:  # It changes no fact, and still changes the reply.
            unforced = case.request(step.context.replace(tool_choice=None))
            return model(unforced, 0).message != case.reply(step)
        if cause.seam in (Request, Retrieval):
            return known(step.designed) != known(step.context)
        return model(case.request(step.context), 0).message != case.reply(step)

    fired = trial.steps_fired(cause)
    return next((at for at in fired if at < decisive and harmed(case.step(at))), decisive)


def _calls_hit(case: Case, trial: LabTrial, cause: Fault, step: int) -> list[int]:
    hit = {each.call_id for each in trial.fired if each.fault is cause and each.step == step}
    return [at for at, each in enumerate(case.step(step).exchanges, 1) if each.asked.id in hit]

"""Picking a recorded run up at a cut, to finish it with no fault in any seam."""

from collections import deque

from faults.harness.allowance import WARNING
from faults.harness.loop import Agent, Run
from faults.harness.outcome import Outcome
from faults.harness.recording import Taken
from faults.harness.world import World
from transcripts.calls import Reply
from transcripts.case import Case
from transcripts.cuts import Cut
from transcripts.record import Exchange, Step


def resume(case: Case, cut: Cut, agent: Agent, world_type: type[World]) -> Outcome:
    """How the run comes out if the record is kept up to the cut."""
    if cut.event == "stop":
        return Outcome.of_record(case, world_type.model_validate(case.world_before(cut.step + 1)))
    run = rewound(case, cut.step, 1, agent, world_type)
    if cut.event != "start":
        _finish_step(run, case, case.step(cut.step), cut)
    run.finish()
    return Outcome.of_run(run, before=case.steps[: max(cut.step - 1, 0)])


def rewound(case: Case, number: int, exchange: int, agent: Agent, world_type: type[World]) -> Run:
    """A faultless run in the state that the recorded one had at that step and exchange."""
    world = world_type.model_validate(case.world_before(number, exchange))
    run = Run(agent, case.script, world, case.clock, case.conditions)
    if not number:
        return run
    step, earlier = case.step(number), case.steps[: number - 1]
    designed = case.request(step.designed).messages
    run.history.add(designed[1:])
    run.turns = deque(case.script.turns[sum(each.author == "user" for each in designed) :])
    run.number, run.now = number, step.started or case.clock
    # The meter holds what the harness booked, which may not be what the provider charged.
    run.dollars.used = sum(run.price(each.usage) or 0 for each in earlier)
    run.warned = any(WARNING in each.text for each in designed)
    run.retried = bool(earlier) and (earlier[-1].source == "error" or earlier[-1].stop == "length")
    if served := [each for each in earlier if each.source == "model"]:
        run.provider.previous = case.request(served[-1].context)
    called = [each for at, n, each in case.exchanges() if (at.number, n) < (number, exchange)]
    if any(each.asked.name == run.backend.busy for each in called):
        run.backend.busy = None
    return run


def _finish_step(run: Run, case: Case, step: Step, cut: Cut) -> None:
    sent, started = case.request(step.context), run.now
    reply = run.ask(sent)
    # Usage has to be asked for with the request, so a step that was not metered stays so.
    booked = step.usage if step.usage and step.usage.prompt == 0 else None
    if cut.event != "request":
        # The provider has been asked all the same, so that its cache and its bill are right.
        reply = Reply(
            case.reply(step), step.stop, reply.usage, step.seconds, step.source, step.error
        )
    handling = run.consider(sent, reply)
    exchanges = _kept_exchanges(run, step, cut)
    answered = {each.asked.id for each in exchanges}
    exchanges += [run.use_tool(call) for call in handling.calls if call.id not in answered]
    run.conclude(Taken(0, None, started, handling, run.append(handling, exchanges), booked))


def _kept_exchanges(run: Run, step: Step, cut: Cut) -> list[Exchange]:
    """The step's exchanges up to the cut. The one that the cut divides is finished faultlessly."""
    kept, backend = [], run.backend
    for number, exchange in enumerate(step.exchanges[: cut.exchange], 1):
        divided_at = cut.event if number == cut.exchange else "showing"
        if divided_at == "dispatch":
            kept.append(run.use_tool(exchange.call))
            continue
        backend.commit(exchange.effects or ())
        if exchange.asked.name == backend.busy:
            backend.busy = None
        kept.append(exchange.but(shown=exchange.returned) if divided_at == "return" else exchange)
    return kept

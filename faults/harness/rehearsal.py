"""Giving the guards of a resumed run the state that they had at the cut.

A record holds no guard's state, so each guard is shown the kept steps again. Whatever it makes of
them is thrown away: only what it remembers lasts.
"""

from dataclasses import replace
from functools import partial

from faults.harness.guard import StepEnd
from faults.harness.loop import AgentLoop
from faults.harness.recording import History
from faults.harness.replies import handle
from faults.harness.tools import Backend
from faults.seams import ToolRequest, ToolResponse
from transcripts.build.handoffs import MAIN
from transcripts.calls import Reply
from transcripts.case import Case
from transcripts.cuts import Cut, cuts
from transcripts.record import Exchange, RunStop, Step


def rehearse(run: AgentLoop, case: Case, cut: Cut) -> None:
    """Show the run's guards the steps that were over at the cut, and every call that was."""
    every_cut, backend = cuts(case), run.backend
    kept = every_cut[1 : every_cut.index(cut) + 1]
    last_of_step = {each.step: each for each in every_cut[1:-1]}
    over = {each.step for each in kept if each == last_of_step[each.step] != cut}
    world, busy = backend.world, backend.busy
    backend.world, backend.busy = world.model_validate(case.world), None
    for event in kept:
        step = case.step(event.step)
        if event.event == "return":
            _turn_to(run, case, step)
            exchange = step.exchanges[event.exchange - 1]
            run.guards.call(exchange.asked, partial(_served, backend, exchange))
            backend.commit(exchange.effects or ())
        if event.step in over and event == last_of_step[event.step]:
            _turn_to(run, case, step)
            _show_step(run, case, step)
    backend.world, backend.busy = world, busy
    run.turn_to(run.first)


def _turn_to(run: AgentLoop, case: Case, step: Step) -> None:
    history = History(case.request(step.designed).messages)
    run.turn_to(run.open(step.agent or MAIN, history, step.parent))


def _served(backend: Backend, recorded: Exchange, request: ToolRequest) -> ToolResponse:
    """The tool's own answer, since the record has it only as the guards left it.

    The back end remembers the key of a write only if that write took place.
    """
    answer = backend.serve(request if recorded.effects else replace(request, key=None))
    return replace(answer, outcome=recorded.outcome or answer.outcome)


def _show_step(run: AgentLoop, case: Case, step: Step) -> None:
    sent = case.request(step.context)
    reply = Reply(case.reply(step), step.stop, step.usage, step.seconds, step.source, step.error)
    seconds = (step.seconds or 0) + max((each.seconds or 0 for each in step.exchanges), default=0)
    run.guards.check(sent)
    run.guards.check(handle(sent, reply, (), retried=False))
    stop: RunStop | None = "answered" if _is_final_answer(case, step) else None
    run.guards.check(StepEnd(sent, reply, step.usage, step.exchanges, seconds, stop))


def _is_final_answer(case: Case, step: Step) -> bool:
    """Whether the run would have ended at this step, had no guard sent the model back."""
    last_turn = case.step_of_turn(len(case.script.turns))
    return step.stop == "end" and not step.parent and 0 < (last_turn or 0) <= step.number

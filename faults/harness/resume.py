"""Picking a recorded run up at a cut, and finishing it with no faults."""

from collections.abc import Iterator

from faults.harness.loop import Agent, AgentLoop, Snapshot
from faults.harness.outcome import Outcome
from faults.harness.recording import StepResult
from faults.harness.rehearsal import rehearse
from faults.harness.team import report
from faults.harness.world import World
from faults.messages import WARNING
from transcripts.build.handoffs import MAIN
from transcripts.calls import Reply
from transcripts.case import Case
from transcripts.cuts import Cut
from transcripts.messages import Message, Request, ToolCall
from transcripts.record import CallRef, Exchange, Step


def resume(case: Case, cut: Cut, agent: Agent, world_type: type[World]) -> Outcome:
    """How the run comes out if the record is kept up to the cut."""
    if cut.event == "stop":
        return Outcome.of_record(case, world_type.model_validate(case.world_before(cut.step + 1)))
    run = Resumed(case, cut, agent, world_type)
    run.finish()
    return run.outcome()


def replay(
    case: Case, call: ToolCall, step: int, exchange: int, agent: Agent, world_type: type[World]
) -> Exchange:
    """The bare tool in place of that exchange.

    A sub-agent's steps are in the record, and its own calls are the ones to replay. The call that
    started it gives what those steps ended on, unless its task has been edited.
    """
    run = AgentLoop(agent, snapshot(case, step, exchange, agent, world_type), case.conditions)
    recorded, place = case.step(step).exchanges[exchange - 1], CallRef(step=step, exchange=exchange)
    inside = [each for each in case.steps if each.parent and each.parent == place]
    if not inside or call != recorded.call:
        return run.use_tool(call)
    last, name = inside[-1], inside[0].agent or MAIN
    if last.stop != "end":
        return recorded.replace(shown=recorded.returned)
    result = report(call, name, case.reply(last), None).result
    return recorded.replace(returned=result, shown=result, outcome="ok")


def snapshot(
    case: Case, number: int, exchange: int, agent: Agent, world_type: type[World]
) -> Snapshot:
    """The state just before that exchange of that step, with the history as it was designed."""
    world = world_type.model_validate(case.world_before(number, exchange))
    if not number:
        return Snapshot.initial(case.script, world, case.clock, case.conditions)
    step, earlier, busy = case.step(number), case.steps[: number - 1], case.conditions.busy_tool
    history = case.request(step.designed).messages
    waiting = [each.step for each in _callers(case, step)]
    with_user = case.request(case.step(waiting[-1]).designed).messages if waiting else history
    own = [each for each in earlier if _same_conversation(each, step)]
    served = [each for each in own if each.source == "model"]
    called = (e.asked.name for at, n, e in case.exchanges() if (at.number, n) < (number, exchange))
    return Snapshot(
        world=world,
        now=step.started or case.clock,
        history=history,
        turns=case.script.turns[sum(each.author == "user" for each in with_user) :],
        answers=case.script.answers,
        busy_tool=None if busy is None or busy in called else busy,
        step=number,
        spent=sum(agent.price(each.usage) or 0 for each in earlier if each.number not in waiting),
        warned=case.conditions.cost_limit is not None and any(map(_holds_warning, history)),
        retried=bool(own) and (own[-1].source == "error" or own[-1].stop == "length"),
        cached=case.request(served[-1].context) if served else Request(()),
        agent=step.agent or MAIN,
        parent=step.parent,
    )


class Resumed(AgentLoop):
    """A cut inside a sub-agent is reached from outside, so that it has a caller to return to."""

    def __init__(self, case: Case, cut: Cut, agent: Agent, world_type: type[World]) -> None:
        self.case, self.world_type = case, world_type
        self.way_in: list[Cut] = []
        """The cut, and then the call that leads to it from each caller further out."""
        if cut.event != "start":
            callers = _callers(case, case.step(cut.step))
            self.way_in = [cut, *(Cut("dispatch", each.step, each.exchange) for each in callers)]
        first = self.way_in[-1].step if self.way_in else 0
        super().__init__(agent, snapshot(case, first, 1, agent, world_type), case.conditions)
        if agent.guards and self.way_in:
            rehearse(self, case, cut)

    def outcome(self) -> Outcome:
        taken = {step.number for step in self.taken}
        kept = [step for step in self.case.steps[: self.begun] if step.number not in taken]
        return Outcome.of_run(self, kept)

    def step(self) -> None:
        if not self.way_in:
            return super().step()
        cut = self.way_in.pop()
        if self.talk.parent:
            start = snapshot(self.case, cut.step, 1, self.agent, self.world_type)
            self.turn_to(self.restore(start))
        return self._finish_step(self.case.step(cut.step), cut)

    def _finish_step(self, step: Step, cut: Cut) -> None:
        talk, sent, started = self.talk, self.case.request(step.context), self.now
        reply = self.ask(sent)
        # Usage has to be asked for with the request, so a step that was not metered stays so.
        booked = step.usage if step.usage and step.usage.prompt == 0 else None
        if cut.event != "request":
            # The provider has been asked all the same, so that its cache and its bill are right.
            message = self.case.reply(step)
            reply = Reply(message, step.stop, reply.usage, step.seconds, step.source, step.error)
        handling = self.consider(sent, reply)
        exchanges = self._kept_exchanges(step, cut)
        answered = {each.asked.id for each in exchanges}
        exchanges += [self.use_tool(call) for call in handling.calls if call.id not in answered]
        exchanges = self.append(handling, exchanges)
        self.conclude(StepResult(step.number, talk, 0, None, started, handling, exchanges, booked))

    def _kept_exchanges(self, step: Step, cut: Cut) -> list[Exchange]:
        """The exchanges up to the cut. The one that the cut divides is finished faultlessly."""
        kept = []
        for number, exchange in enumerate(step.exchanges[: cut.exchange], 1):
            divided_at = cut.event if number == cut.exchange else "showing"
            if divided_at == "dispatch":
                kept.append(self.use_tool(exchange.call))
                continue
            self.calls_made += 1
            self._keep_subagent(CallRef(step=step.number, exchange=number))
            self._commit(exchange)
            kept.append(
                exchange.replace(shown=exchange.returned) if divided_at == "return" else exchange
            )
        return kept

    def _keep_subagent(self, call: CallRef) -> None:
        for step in self.case.steps[call.step :]:
            if call in _callers(self.case, step):
                self.begun = step.number
                self.dollars.used += self.agent.price(step.usage) or 0
                for exchange in step.exchanges:
                    self._commit(exchange)

    def _commit(self, exchange: Exchange) -> None:
        self.backend.commit(exchange.effects or ())
        if exchange.asked.name == self.backend.busy:
            self.backend.busy = None


def _holds_warning(message: Message) -> bool:
    return any(WARNING in part.text for part in message.parts if part.kind != "tool_call")


def _callers(case: Case, step: Step) -> Iterator[CallRef]:
    """The calls that are waiting for this step, the nearest first."""
    while step.parent:
        yield step.parent
        step = case.step(step.parent.step)


def _same_conversation(one: Step, other: Step) -> bool:
    return (one.agent, one.parent) == (other.agent, other.parent)

"""The agent loop. Every value passes a seam, and the loop does not know which faults act there."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self, TypeVar

from faults import messages
from faults.harness.guard import Allowance, Guard, GuardContext, Guards, Policy, StepEnd
from faults.harness.provider import Model, Provider
from faults.harness.recording import Conversation, History, StepResult, to_record
from faults.harness.replies import handle, reason_to_give_up
from faults.harness.team import Role, Subagent, colleagues, report, successor
from faults.harness.tools import Backend, Toolbox
from faults.harness.world import World
from faults.injector import AtWork
from faults.messages import WARNING
from faults.retriever import Retriever, passages, questions_in
from faults.seams import (
    Handling,
    HistoryUpdate,
    Lookup,
    Received,
    ResultDelivery,
    Retrieval,
    Seams,
    ToolRequest,
    ToolResponse,
    untouched,
)
from transcripts.build.handoffs import MAIN
from transcripts.calls import Reply
from transcripts.case import Conditions, Script
from transcripts.messages import Message, Request, ToolCall, ToolResult
from transcripts.record import CallRef, Exchange, Record, RunStop, Usage

T = TypeVar("T")

TYPING_SPEED = 6
"""Characters a second, for the simulated clock."""
SHARED_LIMITS = ("budget", "max_steps")
"""These stop the whole run. Whatever else stops a sub-agent is reported to its caller."""
_NOTHING_KEPT = HistoryUpdate(None, ())


@dataclass(frozen=True)
class Agent:
    """The first agent of a run. Any others are reached through its tools."""

    model: Model
    tools: Toolbox
    retriever: Retriever | None = None
    policy: Policy = field(default_factory=Policy)
    guards: Sequence[type[Guard]] = ()

    def price(self, usage: Usage | None) -> float | None:
        return self.model.prices.cost(usage) if self.model.prices and usage else None


@dataclass(frozen=True)
class Snapshot:
    """All the state that a run starts from, whether it is new or resumed, except the guards'."""

    world: World
    now: datetime
    history: Sequence[Message]
    turns: Sequence[str]
    """The user's turns that are still to come."""
    answers: Mapping[str, str]
    """What the user replies if a guard asks."""
    busy_tool: str | None
    """The tool that will turn its next caller away."""
    step: int = 0
    spent: float = 0
    """Dollars, as the harness counted them. The provider may have charged more."""
    warned: bool = False
    """The model has been told that the budget is nearly spent."""
    retried: bool = False
    """The last reply was not usable, so this step is its second try."""
    cached: Request = field(default_factory=lambda: Request(()))
    """The request that is in the provider's prompt cache."""
    agent: str = MAIN
    parent: CallRef | None = None

    @classmethod
    def initial(cls, script: Script, world: World, now: datetime, conditions: Conditions) -> Self:
        history = [messages.system(script.system, now)]
        return cls(world, now, history, script.turns, script.answers, conditions.busy_tool)


class AgentLoop:
    """One run of an agent, or a team of them, with a scripted user and on a simulated clock."""

    def __init__(
        self, agent: Agent, start: Snapshot, conditions: Conditions, seams: Seams = untouched
    ) -> None:
        self.agent, self.conditions, self.seams = agent, conditions, seams
        self.toolboxes = {MAIN: agent.tools}
        self.toolboxes |= {name: role.tools for name, role in colleagues(agent.tools).items()}
        self.backend = Backend(agent.tools, start.world)
        self.answers = start.answers
        self.taken: list[StepResult] = []
        self.stop: RunStop | None = None
        self.first = self.restore(start)
        self.guards = Guards(agent.guards, self.guard_context(self.first))
        self.turn_to(self.first)

    def restore(self, start: Snapshot) -> Conversation:
        """Take up a snapshot's state. Returns the conversation that it was in."""
        self.now, self.backend.world, self.backend.busy = start.now, start.world, start.busy_tool
        self.turns, self.users_turn = deque(start.turns), True
        self.dollars = Allowance(self.conditions.cost_limit, start.spent)
        self.begun = start.step
        """How many steps have begun."""
        self.number = start.step
        """The step under way. After a sub-agent's steps, that is its caller's again."""
        self.calls_made = 0
        """Of that step's."""
        talk = self.open(start.agent, History(start.history), start.parent)
        talk.provider.previous = start.cached
        talk.retried, talk.warned = start.retried, start.warned
        return talk

    def open(self, name: str, history: History, parent: CallRef | None) -> Conversation:
        provider = Provider(self.agent.model, self.conditions, Request(()))
        return Conversation(name, self.toolboxes[name], history, provider, parent)

    def turn_to(self, talk: Conversation) -> None:
        self.talk, self.history, self.backend.tools = talk, talk.history, talk.tools
        self.guards.follow(self.guard_context(talk))
        self.seams(AtWork(talk.agent, tuple(self.toolboxes)), self.number)

    def guard_context(self, talk: Conversation) -> GuardContext:
        return GuardContext(
            history=talk.history.kept,
            tools=talk.tools.specs,
            writes=talk.tools.writes,
            policy=self.agent.policy.for_subagent() if talk.parent else self.agent.policy,
            conditions=self.conditions,
            prices=self.agent.model.prices,
            ask_user=self.answers.get,
        )

    def finish(self) -> None:
        while self.stop is None:
            self.step()

    def step(self) -> None:
        self.number = self.begun = self.begun + 1
        question = self.listen() if self.users_turn else ""
        talk, designed, started = self.talk, len(self.history.true), self.now
        sent = self.through(Request(tuple(self.history.kept), talk.tools.specs))
        handling = self.consider(sent, self.ask(sent, question))
        exchanges = self.append(handling, [self.use_tool(call) for call in handling.calls])
        query = question if question and self.agent.retriever else None
        self.conclude(StepResult(self.number, talk, designed, query, started, handling, exchanges))

    def listen(self) -> str:
        """Take the user's next turn, and look up what it asks. Returns the question, if any."""
        words = self.turns.popleft()
        self.wait(len(words) // TYPING_SPEED)
        self.history.add([messages.user(words, self.now)])
        retriever, question = self.agent.retriever, questions_in(words)
        if retriever and question:
            found = retriever.search(question)
            served = self.through(Retrieval(question, found, retriever)).found
            self.history.add(passages(found, question), kept=passages(served, question))
        return question

    def ask(self, request: Request, question: str = "") -> Reply:
        if question and (answer := self.through(Lookup(question)).answer):
            return Reply(messages.cached(answer, self.now), "end", seconds=0.02, source="cache")
        return self.talk.provider(self.through(Received(request)).request, self.number)

    def consider(self, request: Request, reply: Reply) -> Handling:
        # A sub-agent gets no second try: its caller decides whether to start it again.
        last_try = self.talk.retried or self.talk.parent is not None
        handling = self.through(handle(request, reply, self.talk.last_calls, last_try))
        self.calls_made = 0
        self.wait((reply.seconds or 0) + handling.wait)
        return handling

    def use_tool(self, call: ToolCall) -> Exchange:
        """Run one call. The calls of a step start together, and commit in the order asked."""
        self.calls_made += 1
        started, returned = self.now, self.call_tool(call)
        result = returned.result
        delivery = self.through(ResultDelivery(call, result))
        if delivery.fatal:
            self.stop = "error"
        return Exchange(
            asked=call,
            dispatched=returned.call.arguments,
            returned=result,
            shown=delivery.result,
            outcome=returned.outcome,
            started=started,
            seconds=returned.seconds,
            effects=returned.effects,
        )

    def call_tool(self, call: ToolCall) -> ToolResponse:
        return self.guards.call(call, self.dispatch)

    def dispatch(self, sent: ToolRequest) -> ToolResponse:
        if isinstance(tool := self.talk.tools.tools.get(sent.call.name), Subagent):
            task = self.backend.serve(sent)
            return self.delegate(tool.role, sent.call, task.value) if task.outcome == "ok" else task
        incoming = self.through(sent)
        returned = self.through(incoming.answer or self.backend.serve(incoming))
        self.backend.commit(returned.effects)
        return returned if returned.call is sent.call else replace(returned, call=sent.call)

    def delegate(self, role: Role, call: ToolCall, task: str) -> ToolResponse:
        """Run a sub-agent to its end. It is no black box, so faults act on its steps instead."""
        if self.stop or self.begun >= self.conditions.max_steps:
            return report(call, role.name, None, self.stop or "max_steps")
        caller, place = self.talk, CallRef(step=self.number, exchange=self.calls_made)
        history = History([messages.system(role.system, self.now), _task(task, self.now)])
        self.users_turn = False
        self.turn_to(self.open(role.name, history, place))
        self.finish()
        reply, stop = self.taken[-1].handling.reply, self.stop
        self.stop = stop if stop in SHARED_LIMITS else None
        self.number, self.calls_made = place.step, place.exchange
        self.turn_to(caller)
        failure = None if stop == "answered" else reply.error or stop
        return report(call, role.name, reply.message, failure)

    def hand_over(self, role: Role) -> None:
        """The history goes on under the new agent's system text."""
        history = self.history.under(messages.system(role.system, self.now))
        self.turn_to(self.open(role.name, history, self.talk.parent))
        self.talk.just_handed_over = True

    def append(self, handling: Handling, exchanges: list[Exchange]) -> list[Exchange]:
        """Add an accepted reply and its results to the history. Returns what each call showed."""
        self.wait(_longest(exchanges))
        reply, kept = handling.reply.message, _NOTHING_KEPT
        if reply and handling.action == "accept":
            returned = shown = messages.results([each.returned for each in exchanges], self.now)
            if any(each.shown is not each.returned for each in exchanges):
                shown = messages.results([each.shown for each in exchanges], self.now)
            kept = self.through(HistoryUpdate(reply, shown))
            self.history.add([reply, *returned], kept=[*filter(None, [kept.reply]), *kept.results])
        results = {each.call_id: each for message in kept.results for each in message.results}
        return [_showing(each, results.get(each.asked.id)) for each in exchanges]

    def conclude(self, step: StepResult) -> None:
        """Record the step's usage, and decide whether the run goes on."""
        handling, reply, booked = step.handling, step.handling.reply, self.record_usage(step)
        talk = self.talk
        warning = (WARNING,) if self.dollars.nearly_spent and not talk.warned else ()
        talk.warned, talk.just_handed_over = self.dollars.nearly_spent, False
        talk.retried, talk.last_calls = handling.action == "ask_again", handling.calls
        self.users_turn = handling.action == "accept" and not handling.calls
        seconds = (reply.seconds or 0) + handling.wait + _longest(step.exchanges)
        stop = self.stop or self.reason_to_stop(handling)
        ending = StepEnd(handling.request, reply, booked, step.exchanges, seconds, stop, warning)
        ending = self.guards.check(ending)
        self.stop = ending.stop
        if self.stop is None and self.begun >= self.conditions.max_steps:
            self.stop = "max_steps"
        # A guard may send the model back after the user's last turn.
        self.users_turn &= bool(self.turns) and talk.parent is None
        if self.stop is None:
            notes = dict.fromkeys((*handling.notes, *ending.notes))
            self.history.add([messages.note(each, self.now) for each in notes])
        if role := successor(talk.tools, step.exchanges):
            self.hand_over(role)

    def record_usage(self, step: StepResult) -> Usage | None:
        usage = step.handling.reply.usage
        step.booked = step.booked or (usage and self.through(usage))
        step.cost, step.handoff = self.agent.price(usage), self.talk.just_handed_over
        self.taken.append(step)
        self.dollars.used += self.agent.price(step.booked) or 0
        return step.booked

    def reason_to_stop(self, handling: Handling) -> RunStop | None:
        if handling.action == "give_up":
            return reason_to_give_up(handling.reply)
        if self.users_turn and (self.talk.parent or not self.turns):
            return "answered"
        return "budget" if self.dollars.spent else None

    def through(self, value: T) -> T:
        return self.guards.check(self.seams(value, self.number))

    def wait(self, seconds: float) -> None:
        self.now += timedelta(seconds=seconds)

    def record(self) -> Record:
        return to_record(self.first, self.taken, self.agent.model, self.stop)


def _task(text: str, now: datetime) -> Message:
    return messages.user(text, now).replace(author="model", reason="the task from its caller")


def _showing(exchange: Exchange, result: ToolResult | None) -> Exchange:
    return exchange if exchange.shown is result else exchange.replace(shown=result)


def _longest(exchanges: Sequence[Exchange]) -> float:
    return max((each.seconds or 0 for each in exchanges), default=0)


class Run(AgentLoop):
    """A new run, as release 0.1 began one."""

    def __init__(
        self,
        agent: Agent,
        script: Script,
        world: World,
        now: datetime,
        conditions: Conditions,
        seams: Seams = untouched,
    ) -> None:
        super().__init__(agent, Snapshot.initial(script, world, now, conditions), conditions, seams)

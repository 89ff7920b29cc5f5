"""Putting turns and their exchanges together as records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from transcripts.build.design import turns_of
from transcripts.build.equivalence import HistoryItem
from transcripts.build.exchanges import exchange, pair
from transcripts.build.folds import Fold, unfolded
from transcripts.build.store import Store
from transcripts.build.text_calls import with_text_calls
from transcripts.build.turn import Slot, Turn
from transcripts.calls import ModelCall, ToolRun
from transcripts.messages import ToolSpec
from transcripts.ranges import Ranges, joined, pack
from transcripts.record import CallRef, Context, Effect, Exchange, Record, Settings, Step


def from_calls(
    origin: str,
    calls: Sequence[ModelCall],
    *,
    runs: Iterable[ToolRun] | None = None,
    title: str | None = None,
    split: bool = True,
) -> list[Record]:
    """A record for each conversation among the calls, which are in the order they were made.

    Without `split` they share one record, and each still gathers its own designed context.
    `runs` are the tools' own accounts. One that no reply asked for gets a step of the harness.
    """
    return from_turns(origin, turns_of(calls), runs=runs, title=title, split=split)


def run_from_calls(
    origin: str, calls: Sequence[ModelCall], *, runs: Iterable[ToolRun] | None = None
) -> Record:
    """One record of calls that are known to be one run, with its handoffs and sub-agents."""
    return from_turns(origin, turns_of(calls, one_run=True), runs=runs, split=False)[0]


def from_turns(
    origin: str,
    turns: Sequence[Turn],
    *,
    runs: Iterable[ToolRun] | None = None,
    effects: Mapping[Slot, Sequence[Effect]] | None = None,
    title: str | None = None,
    split: bool = True,
) -> list[Record]:
    """As `from_calls`. `effects` is `None` unless the agent's state was watched."""
    exchanges, spare = pair(turns, list(runs or ()))
    if effects is not None:
        for turn, made in exchanges.items():
            made[:] = [
                each.replace(effects=tuple(effects.get((turn, at), ())))
                for at, each in enumerate(made)
            ]
    unasked: dict[Turn | None, list[ToolRun]] = defaultdict(list)
    for run in spare:
        unasked[_turn_before(run, turns)].append(run)
    drafts: dict[int, _Draft] = defaultdict(_Draft)
    if None in unasked or not split:
        drafts[0].add_runs(unasked[None])
    for turn in turns:
        draft = drafts[turn.conversation if split else 0]
        draft.add_turn(turn, exchanges[turn])
        draft.add_runs(unasked[turn])
    records = [
        draft.record(origin, title if len(drafts) == 1 else _numbered(title, number))
        for number, draft in enumerate(drafts.values(), 1)
    ]
    return with_text_calls(records)


def record_of(origin: str, exchanges: Iterable[Exchange]) -> Record:
    """Tool calls that were seen with no model in sight. Each is a step of the harness."""
    steps = tuple(
        Step(number=number, designed=Context(messages=()), source="harness", exchanges=(exchange,))
        for number, exchange in enumerate(exchanges, 1)
    )
    return Record(origin=origin, messages=(), steps=steps)


def _numbered(title: str | None, number: int) -> str:
    return f"{title}, conversation {number}" if title else f"conversation {number}"


def _turn_before(run: ToolRun, turns: Sequence[Turn]) -> Turn | None:
    for turn in reversed(turns):
        if not (run.started and turn.call.started) or turn.call.started <= run.started:
            return turn
    return None


class _Draft:
    def __init__(self) -> None:
        self._ids: dict[HistoryItem, int] = {}
        self._folds: dict[Fold | None, Ranges] = {}
        self._tools: Store[ToolSpec] = Store()
        self._steps: list[Step] = []
        self._numbers: dict[Turn, int] = {}

    def add_turn(self, turn: Turn, exchanges: Sequence[Exchange]) -> None:
        call, reply = turn.call, turn.call.reply
        designed = self._context(turn.designed, turn.tools)
        sent = None if turn.unseen_history else self._context(turn.folded, call.tools)
        step = Step(
            number=len(self._steps) + 1,
            designed=designed,
            sent=sent,
            reply=self._id(turn.reply) if turn.reply else None,
            source=reply.source,
            error=reply.error,
            stop=reply.stop,
            model=reply.model,
            api=call.api,
            usage=reply.usage,
            started=call.started,
            seconds=reply.seconds,
            exchanges=tuple(exchanges),
            call=call.number,
            settings=call.settings,
        )
        self._numbers[turn] = step.number
        self._steps.append(step)

    def add_runs(self, runs: Sequence[ToolRun]) -> None:
        if runs:
            step = Step(
                number=len(self._steps) + 1,
                designed=self._steps[-1].designed if self._steps else Context(messages=()),
                source="harness",
                exchanges=tuple(exchange(run.call, None, run) for run in runs),
            )
            self._steps.append(step)

    def record(self, origin: str, title: str | None) -> Record:
        models = Counter(step.model for step in self._steps if step.model)
        # Requests that set nothing need no field, and so no newer format.
        unset = None, Settings()
        if all(step.settings in unset for step in self._steps):
            self._steps = [step.replace(settings=None) for step in self._steps]
        return Record(
            origin=origin,
            title=title,
            model=models.most_common(1)[0][0] if models else None,
            tools=tuple(self._tools.items),
            messages=tuple(item.message for item in self._ids),
            steps=tuple(self._with_agents()),
        )

    def _with_agents(self) -> list[Step]:
        """The steps, each naming its agent if the record holds more than one."""
        turns = {number: turn for turn, number in self._numbers.items()}
        if not any(turn.handoff or self._parent(turn) for turn in self._numbers):
            return self._steps
        steps, turn = [], turns[min(turns)]
        for step in self._steps:
            # A step of the harness goes with the model call before it.
            turn = turns.get(step.number, turn)
            handoff = True if turn.handoff and step.number in turns else None
            parent = self._parent(turn)
            steps.append(step.replace(agent=turn.agent, parent=parent, handoff=handoff))
        return steps

    def _parent(self, turn: Turn) -> CallRef | None:
        if turn.caller is None or turn.caller[0] not in self._numbers:
            return None
        return CallRef(step=self._numbers[turn.caller[0]], exchange=turn.caller[1] + 1)

    def _context(self, entries: Sequence[HistoryItem], tools: Sequence[ToolSpec] | None) -> Context:
        offered = None if tools is None else self._tools.ranges(tools)
        ranges: Ranges = ()
        for fold, items in groupby(entries, lambda item: isinstance(item, Fold) and item):
            ids = self._folded(fold) if isinstance(fold, Fold) else pack(map(self._id, items))
            ranges = joined(ranges, ids)
        return Context(messages=ranges, tools=offered)

    def _folded(self, fold: Fold) -> Ranges:
        if fold not in self._folds:
            known = self._folds.get(fold.earlier, ())
            rest = fold.items if known else unfolded([fold])
            self._folds[fold] = joined(known, pack(map(self._id, rest)))
        return self._folds[fold]

    def _id(self, item: HistoryItem) -> int:
        return self._ids.setdefault(item, len(self._ids))

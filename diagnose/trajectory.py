"""Assertions on the way a run went, whatever it ended in.

Each returns its violations, a sentence apiece with credentials masked, so an empty list is a pass.
"""

from collections.abc import Collection, Iterator

from diagnose.analysis.repeats import in_doubt, repeated_writes
from diagnose.analysis.run_index import RunIndex
from diagnose.analysis.writes import doubled_writes
from diagnose.detectors import Settings
from diagnose.detectors.duplicate_effect import duplicate_effect
from diagnose.detectors.loop import loop
from transcripts.build.handoffs import MAIN
from transcripts.ledger import ledger
from transcripts.ledger.timing import timing
from transcripts.ranges import unpack
from transcripts.record import CallRef, Record, Step
from transcripts.util.secrets import masked, masked_excerpt
from transcripts.util.text import count


def no_duplicate_effect(
    record: Record, settings: Settings | None = None, *, writes: Collection[str] | None = None
) -> list[str]:
    """No write took effect twice. Without recorded effects, names and results are the evidence.

    `writes` names the tools that must not be repeated, so that nothing is guessed from a name.
    """
    run = RunIndex(record, settings)
    pairs = list(repeated_writes(run, writes))
    told = {first.step.number for first, _ in pairs}
    repeats = [
        f"{masked_excerpt(again.exchange.asked.text)} "
        f"{'may have taken' if in_doubt(first) or in_doubt(again) else 'took'} effect "
        f"at step {first.step.number} and again at step {again.step.number}."
        for first, again in pairs
    ]
    for call, write in doubled_writes(run):
        if writes is None or call.name in writes:
            told.add(write.step)
            repeats.append(masked(f"At step {write.step}, {write.text}"))
    if writes is not None or all(call.exchange.effects is not None for call in run.calls):
        return repeats
    doubts = (each for each in duplicate_effect(run) if each.level != "note")
    return repeats + [each.message for each in doubts if each.step not in told]


def constraint_reached_model(record: Record, text: str, *, agent: str | None = None) -> list[str]:
    """Once said, the text was in every request, whatever its letter case and spacing.

    A sub-agent is held to it only if it was told it, and an agent that takes over is not held to
    the last one's system text. With `agent`, only that agent counts, and it must have the text
    whoever was told it. Where a log does not hold what was sent, its history stands in.
    """
    wanted, quoted = _plain(text), f"“{masked_excerpt(text)}”"
    if not _asked(record):
        return [f"The record holds no model call, so it does not show where {quoted} went."]
    holders = {
        at
        for at, message in enumerate(record.messages)
        if message.role in ("system", "user") and wanted in _plain(message.prose)
    }
    if not holders:
        return [f"{quoted} was never said."]
    agents = dict.fromkeys(step.agent or MAIN for step in _asked(record))
    if agent is not None and agent not in agents:
        known = masked_excerpt(", ".join(agents), 200)
        return [f"No agent is named “{masked_excerpt(agent)}”. The run has: {known}."]
    due = [step for step in _steps_due(record, holders, agent) if step.source == "model"]
    if agent is not None and not due:
        return [f"{quoted} was said only after the last call of {masked_excerpt(agent)}."]
    missed = [step.number for step in due if holders.isdisjoint(unpack(step.context.messages))]
    if not missed:
        return []
    later = f", nor at {count(len(missed) - 1, 'later step')}" if missed[1:] else ""
    return [f"{quoted} did not reach the model at step {missed[0]}{later}."]


def _steps_due(record: Record, holders: set[int], agent: str | None) -> Iterator[Step]:
    """The steps that should have been sent one of these messages."""
    told: set[CallRef | None] = set()
    for step in record.steps:
        if not holders.isdisjoint(unpack(step.designed.messages)):
            told.add(step.parent)
        elif step.handoff and agent is None:
            told.discard(step.parent)
        if agent is None:
            if step.parent in told:
                yield step
        elif told and agent == (step.agent or MAIN):
            yield step


def within_budget(
    record: Record,
    *,
    steps: int | None = None,
    tool_calls: int | None = None,
    tokens: int | None = None,
    dollars: float | None = None,
    seconds: float | None = None,
) -> list[str]:
    """No limit was exceeded. A limit that the record cannot check is a violation too."""
    account, asked = ledger(record), _asked(record)
    # The ledger fills gaps with estimates, and an estimate does not prove that a budget was kept.
    billed = [step for step in asked if step.source == "model"]
    counted = asked and (record.unassigned or all(map(_is_counted, billed)))
    charged = asked and all(step.cost is not None for step in billed)
    limits = [
        ("steps", steps, len(asked) or None),
        ("tool calls", tool_calls, len(list(record.exchanges())) if record.steps else None),
        ("tokens", tokens, account.input + account.output if counted else None),
        ("dollars", dollars, dollars_spent(record) if counted or charged else None),
        ("seconds", seconds, seconds_worked(record)),
    ]
    return [
        f"The record does not show how many {unit} the run took."
        if used is None
        else f"The run took {used:,.10g} {unit}, over its budget of {limit:,.10g}."
        for unit, limit, used in limits
        if limit is not None and (used is None or used > limit)
    ]


def no_loop(record: Record, settings: Settings | None = None) -> list[str]:
    """No call got the same result three times with nothing changed between. Polling is no loop."""
    return [f"From step {each.step}, {each.message}" for each in loop(RunIndex(record, settings))]


def dollars_spent(record: Record) -> float | None:
    """As charged where every call says, and otherwise as the ledger prices it."""
    charged = [step.cost for step in record.steps if step.source == "model"]
    return ledger(record).cost if None in charged or not charged else sum(filter(None, charged))


def seconds_worked(record: Record) -> float | None:
    """In the model and the tools. The user's own time is not counted."""
    spent = timing(record)
    return None if spent.model is None else round(spent.model + (spent.tools or 0), 3)


def _asked(record: Record) -> list[Step]:
    """The steps at which a model was asked. The others only hold tool calls."""
    return [step for step in record.steps if step.source != "harness"]


def _is_counted(step: Step) -> bool:
    usage = step.usage
    return usage is not None and None not in (usage.input, usage.output) and not usage.partial


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())

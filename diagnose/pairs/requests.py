"""How the bad run's model was set up, sent its history and answered, unlike the good run's."""

import re
from collections.abc import Collection, Iterator

from diagnose.analysis.handling import mishandled
from diagnose.analysis.threads import without
from diagnose.analysis.truncation import shortfalls
from diagnose.diff import Item, abridged_diff
from diagnose.diff.compare import RunDivergence, schema_of
from diagnose.diff.wire import by_name
from diagnose.pairs.alignment import Alignment
from diagnose.pairs.cause import PossibleCause
from transcripts.ranges import unpack, unseen
from transcripts.record import CUT_OFF, Record, Settings
from transcripts.util.text import as_text
from transcripts.volatile import strip_volatile


def request_causes(pair: Alignment, tools: Collection[str]) -> Iterator[PossibleCause]:
    """`tools` are those that the runs used differently."""
    good, bad = pair.good.record, pair.bad.record
    for first in _loss, _mishandling, _cut_by_server, _cut_or_cached:
        # What the good run survived does not tell the two apart.
        if (found := first(bad)) and not first(good):
            yield found
    yield from _tools(good, bad, tools)
    yield from _settings(good, bad)
    if good.steps and bad.steps:
        yield from _system_text(good, bad)


def _loss(record: Record) -> PossibleCause | None:
    """The first request that lacks a message of its history, or holds it in another form."""
    judged = bytearray(len(record.messages))
    for step in record.steps:
        if not [*unseen(without(step.designed.messages, step.context.messages), judged)]:
            continue
        diff = abridged_diff(record, step)
        if rows := [row for row in diff.differences if row.designed]:
            designed = tuple(_spelt(row.designed) for row in rows if row.designed)
            sent = tuple(_spelt(row.sent) for row in rows if row.sent)
            place = RunDivergence(step.number, "request", "harness", designed, sent)
            return PossibleCause(
                place, f"Step {step.number}'s request had {diff.summary}.", is_loss=True
            )
    return None


def _spelt(item: Item) -> str:
    return f"{item.role}: {item.content.text}"


def _mishandling(record: Record) -> PossibleCause | None:
    for step in record.steps:
        if step.sent and (found := mishandled(record, step)):
            was_sent_otherwise = any(each.call != each.asked for each in step.exchanges)
            place = RunDivergence(
                step.number,
                "dispatch" if was_sent_otherwise else "showing",
                "harness",
                (),
                (*found,),
            )
            return PossibleCause(place, f"Only in the bad run, {found[0]}.")
    return None


def _cut_by_server(record: Record) -> PossibleCause | None:
    cuts = [(step, each.text) for step, each in shortfalls(record).items() if each.certain]
    if not cuts:
        return None
    step, text = min(cuts)
    return PossibleCause(
        RunDivergence(step, "request", "harness", (), (text,)), f"At step {step}, {text}."
    )


def _cut_or_cached(record: Record) -> PossibleCause | None:
    for step in record.steps:
        if step.stop in CUT_OFF or step.source == "cache":
            how = "served from a cache" if step.source == "cache" else "cut off"
            place = RunDivergence(step.number, "reply", "harness", (), (f"(a reply was {how})",))
            return PossibleCause(
                place, f"Step {step.number}'s reply was {how}.", step is record.steps[-1]
            )
    return None


def _tools(good: Record, bad: Record, used: Collection[str]) -> Iterator[PossibleCause]:
    """Where the runs used some tools differently, a change to another one is beside the point."""
    if not (good.tools and bad.tools):
        return
    ours, theirs = ({tool.name: tool for tool in record.tools} for record in (good, bad))
    for name, old in ours.items():
        new = theirs.get(name)
        if new == old or (used and name not in used):
            continue
        sides = (old.text,), (new.text,) if new else ()
        if new is None:
            place = RunDivergence(1, "request", "harness", *sides)
            yield PossibleCause(place, f"The bad run was never offered {name}.")
            continue
        step = _first_offer(bad, name)
        if schema_of(new) != schema_of(old):
            place = RunDivergence(step, "request", "harness", *sides)
            yield PossibleCause(
                place, f"{name} was offered with another schema.", is_instruction=True
            )
        else:
            place = RunDivergence(step, "words", "spec", *sides)
            yield PossibleCause(place, f"{name} was described in other words.", is_instruction=True)


def _first_offer(record: Record, tool: str) -> int:
    offers = {step.context.tools: step.number for step in reversed(record.steps)}
    steps = (
        number
        for offer, number in offers.items()
        if any(record.tools[at].name == tool for at in unpack(offer or ()))
    )
    return min(steps, default=1)


def _settings(good: Record, bad: Record) -> Iterator[PossibleCause]:
    old, new = _first_set(good), _first_set(bad)
    if old and new and (changed := old.keys() ^ new.keys()):
        step = min((old | new)[each] for each in changed)
        ours, theirs = (tuple(map(": ".join, sorted(changed & each.keys()))) for each in (old, new))
        place = RunDivergence(min(step, len(bad.steps)), "request", "harness", ours, theirs)
        names = ", ".join(sorted({name for name, _ in changed}))
        yield PossibleCause(place, f"The requests differ in {names}.", stands_alone=False)


def _first_set(record: Record) -> dict[tuple[str, str], int]:
    """Each setting with each of its values, and the first step that has it."""
    # The provider's other fields hold seeds and cache keys, which differ between any two runs.
    known = {s.number: by_name(s.settings.replace(other=None)) for s in record.steps if s.settings}
    return {
        (name, as_text(settings.get(name, "unset"))): number
        for number, settings in reversed(known.items())
        for name in {*Settings.model_fields, *settings}
    }


def _system_text(good: Record, bad: Record) -> Iterator[PossibleCause]:
    old, new = _instructions(good), _instructions(bad)
    if old.keys() != new.keys():
        ours = tuple(f"system: {line}" for key, line in old.items() if key not in new)
        theirs = tuple(f"system: {line}" for key, line in new.items() if key not in old)
        place = RunDivergence(1, "words", "spec", ours, theirs)
        text = "The runs were given different system text."
        yield PossibleCause(place, text, stands_alone=False, is_instruction=True)


def _instructions(record: Record) -> dict[str, str]:
    """Each line of the first system text, by its words without dates and ids."""
    first = (record.messages[at] for at in unpack(record.steps[0].designed.messages))
    lines = (line for each in first if each.role == "system" for line in each.text.splitlines())
    dated = re.compile(r"\d+(?:[-/:]\d+)+")
    return {dated.sub("", strip_volatile(line)): line for line in lines if line.strip()}

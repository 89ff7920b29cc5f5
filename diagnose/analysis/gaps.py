"""Where the sent context falls short of the designed one, and what became of each message."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from diagnose.analysis.run_index import RunIndex, shared
from diagnose.analysis.threads import agent_changed, holds, step_pairs, without
from transcripts.build.equivalence import is_summary
from transcripts.messages import Message
from transcripts.ranges import unpack, unseen
from transcripts.record import Record, Step


@dataclass(slots=True)
class Gap:
    """The messages that first go missing at one step, apart from system text."""

    step: Step
    lost: list[int] = field(default_factory=list)
    """Messages of which the request holds no version."""
    changed: list[tuple[int, int]] = field(default_factory=list)
    """Messages, each with the one that was sent in its place."""
    summary: int | None = None
    """The message that stands in for the lost ones, if one does."""


class Compaction(NamedTuple):
    step: Step
    """The first step that was sent the summary or, if none was, the last step of the log."""
    message: int
    replaced: list[int]
    used: bool = True


@shared
def gaps(run: RunIndex) -> list[Gap]:
    if not run.has_requests:
        return []
    record = run.record
    differing = [
        step for step in record.steps if step.sent and step.sent.messages != step.designed.messages
    ]
    if not differing:
        return []
    before = {after.number: earlier for earlier, after in step_pairs(run)}
    seen = bytearray(len(record.messages))
    found = []
    for step in differing:
        lacking = unseen(without(step.designed.messages, step.context.messages), seen)
        missing = [index for index in lacking if record.messages[index].role != "system"]
        if step.handoff:
            # Filters drop the last agent's own work on purpose. The user's words are another thing.
            missing = [index for index in missing if record.messages[index].role == "user"]
        if not missing:
            continue
        gap = _gap(record, step, missing)
        earlier = before.get(step.number)
        excused = not step.handoff and earlier and agent_changed(record, earlier, step)
        if gap.summary is not None or not excused:
            found.append(gap)
    return found


@shared
def summaries(run: RunIndex) -> list[Compaction]:
    """The summaries that replaced history, whether the log declares them or requests show them."""
    shown = [
        Compaction(gap.step, gap.summary, gap.lost)
        for gap in gaps(run)
        if gap.summary is not None and gap.lost
    ]
    known = {summary.message for summary in shown}
    declared = [each for each in _declared(run.record) if each.message not in known]
    return sorted(shown + declared, key=lambda summary: summary.step.number)


def _declared(record: Record) -> Iterator[Compaction]:
    steps, at, start = record.steps, 0, 0
    written = [index for index, each in enumerate(record.messages) if each.author == "compactor"]
    for index in written if steps else ():
        while at < len(steps) and not holds(steps[at].context.messages, index):
            if (steps[at].reply or 0) > index:
                break
            at += 1
        step = steps[min(at, len(steps) - 1)]
        used = holds(step.context.messages, index)
        gone = without(((start, index - 1),), step.context.messages if used else ())
        replaced = [each for each in unpack(gone) if record.messages[each].role != "system"]
        yield Compaction(step, index, replaced, used)
        start = index


def _gap(record: Record, step: Step, missing: list[int]) -> Gap:
    added = without(step.context.messages, step.designed.messages)
    extra = {index: record.messages[index] for index in unpack(added)}
    gap = Gap(step, summary=next((at for at, each in extra.items() if is_summary(each)), None))
    if gap.summary is not None:
        del extra[gap.summary]
    versions = {identity: index for index, each in extra.items() for identity in _identities(each)}
    unmatched = []
    for index in missing:
        identities = _identities(record.messages[index])
        if found := [versions[identity] for identity in identities if identity in versions]:
            gap.changed += [(index, version) for version in dict.fromkeys(found)]
        elif identities:
            unmatched.append(index)
    taken = {version for _, version in gap.changed}
    spare = [at for at, each in extra.items() if at not in taken and each.role != "system"]
    gap.changed += _rewritten(record, unmatched, spare) if gap.summary is None else []
    kept = {index for index, _ in gap.changed}
    gap.lost = [index for index in unmatched if index not in kept]
    return gap


def _identities(message: Message) -> list[tuple[str, str]]:
    """What identifies a message however it is re-encoded. Reasoning is routinely left out."""
    identities = [("call", call.id) for call in message.calls]
    identities += [("result", result.call_id) for result in message.results]
    prose = " ".join(message.prose.split())
    return [*identities, ("prose", prose)] if prose else identities


def _rewritten(record: Record, old: list[int], new: list[int]) -> list[tuple[int, int]]:
    """Pair the rest by role and order, from the end: older changes belong to earlier steps."""
    old, new = old[::-1], new[::-1]
    left, right = ([record.messages[index].role for index in ids] for ids in (old, new))
    blocks = SequenceMatcher(None, left, right).get_matching_blocks()
    return sorted((old[i + k], new[j + k]) for i, j, size in blocks for k in range(size))

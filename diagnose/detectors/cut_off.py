from collections import defaultdict
from collections.abc import Iterator

from diagnose.analysis import Finding, Level, RunIndex, detector
from diagnose.analysis.settings import cut_by_setting
from diagnose.analysis.threads import step_pairs
from transcripts.messages import Message
from transcripts.record import CUT_OFF, Record, Step
from transcripts.util.secrets import masked, masked_excerpt
from transcripts.util.text import count


@detector("cut_off", "The output limit ended a reply, or its stream broke off")
def cut_off(run: RunIndex) -> Iterator[Finding]:
    record = run.record
    yield from _unannounced(record)
    if not (cut := [step for step in run.unusual_steps if step.stop in CUT_OFF]):
        return
    followed = {before.number for before, _ in step_pairs(run)}
    groups: dict[tuple[Level, str | None], list[Step]] = defaultdict(list)
    for step in cut:
        groups[_level(record, step, step.number in followed), step.stop].append(step)
    for (level, _), steps in groups.items():
        step = steps[0]
        cause, test = _cause_and_test(step)
        sequel = "went on" if step.number in followed else "ends there"
        yield Finding.at(
            steps,
            "cut_off",
            level,
            "harness",
            f"{cause}, {_where(record.reply(step))}, and the conversation {sequel}.",
            test,
            [step.reply],
        )


def _unannounced(record: Record) -> Iterator[Finding]:
    others = (step for step in record.steps if step.settings and step.stop not in CUT_OFF)
    if steps := [step for step in others if cut_by_setting(record, step)]:
        yield Finding.at(
            steps,
            "cut_off",
            "suspect",
            "harness",
            f"The reply breaks off inside a call's arguments, and its request sets "
            f"{cut_by_setting(record, steps[0])}.",
            "Replay this step without that setting, and see whether the call comes whole.",
            [steps[0].reply],
        )


def _cause_and_test(step: Step) -> tuple[str, str]:
    if step.stop == "unfinished":
        return (
            "The reply was cut off: its stream ended with no stop reason",
            "Send the request again, and check that the harness retries a stream that breaks off.",
        )
    output = step.usage.output if step.usage else None
    after = f" after {count(output, 'token')}" if output else ""
    limit = step.settings and step.settings.max_output
    return (
        f"The output limit{f', which the request set to {limit:,},' if limit else ''} stopped the "
        f"reply{after}",
        "Replay this step with a higher output limit, and compare the replies.",
    )


def _level(record: Record, step: Step, followed: bool) -> Level:
    reply = record.reply(step)
    # A limit of one token is how a probe or a multiple-choice question is asked.
    if step.stop == "length" and step.usage and step.usage.output == 1 and reply and reply.prose:
        return "note"
    return "suspect" if followed else "defect"


def _where(reply: Message | None) -> str:
    if reply and reply.calls:
        return f"in a call to {masked_excerpt(reply.calls[-1].name, 60)}"
    if reply and reply.prose.strip():
        return f"at “…{masked_excerpt(masked(reply.prose).rstrip()[-50:])}”"
    return "before it had said anything"

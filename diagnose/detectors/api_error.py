from collections.abc import Iterator

from diagnose.analysis import Finding, Level, RunIndex, detector
from transcripts.record import Step
from transcripts.util.secrets import masked_excerpt


@detector("api_error", "A call to the model's provider failed")
def api_error(run: RunIndex) -> Iterator[Finding]:
    steps = run.record.steps
    if not (failed := [step for step in run.unusual_steps if step.source == "error"]):
        return
    last_reply = max((step.number for step in steps if step.source == "model"), default=0)
    if passed := [step for step in failed if step.number < last_reply]:
        yield _finding(passed, "note", "a later call succeeded")
    if final := [step for step in failed if step.number > last_reply]:
        yield _finding(final, "defect", "no later call succeeded")


def _finding(steps: list[Step], level: Level, sequel: str) -> Finding:
    first = steps[0]
    calls = (
        f"{len(steps):,} model calls failed, the first" if steps[1:] else "The model call failed"
    )
    error = f"with “{masked_excerpt(first.error, 160)}”" if first.error else "with no reason logged"
    latest = [last for _, last in first.context.messages[-1:]]
    return Finding.at(
        steps,
        "api_error",
        level,
        "harness",
        f"{calls} {error}, and {sequel}.",
        "Send the request again: an overload or a rate limit passes, and a bad request does not.",
        latest if first.reply is None else [first.reply],
    )

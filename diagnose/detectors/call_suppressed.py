from collections.abc import Iterator

from diagnose.analysis import Finding, RunIndex, detector
from diagnose.analysis.purposes import purpose_of, words
from diagnose.analysis.results import quoted
from transcripts.record import Step
from transcripts.util.regex import lazy_regex
from transcripts.util.text import count

_TAKES_BOTH = lazy_regex(r"(?:^|[/.])(?:gpt-(?!oss)|o\d|claude-|gemini-[3-9])")
"""Their makers' servers let a reply be a call or fit the format. Many others force the format."""
_OPENS_A_CALL = lazy_regex(r"\s*(?:<(?:tool_call|tool_use|function)|\[TOOL_CALLS|<\|python_tag)")


@detector("call_suppressed", "Tools are offered with a setting that keeps them from being called")
def call_suppressed(run: RunIndex) -> Iterator[Finding]:
    record = run.record
    if run.calls or not record.tools or any(message.results for message in record.messages):
        return
    steps = [step for step in record.steps if step.source == "model" and run.offered(step)]
    if not steps or not all(map(_obstacle, steps)):
        return
    first = steps[0]
    settings = first.settings
    by_format = settings and settings.response_format and settings.tool_choice != "none"
    forces_format = by_format and not _TAKES_BOTH.search(first.model or "")
    likely = forces_format or any(_calls_for_a_tool(run, step) for step in steps)
    yield Finding.at(
        steps,
        "call_suppressed",
        "suspect" if likely else "note",
        "harness",
        f"The request offers {count(len(run.offered(first) or ()), 'tool')} and also sets "
        f"{_obstacle(first)}. No call is made in the whole run.",
        "Replay this step without that setting, and see whether the model calls a tool.",
        [run.last_ask(first), first.reply],
    )


def _obstacle(step: Step) -> str | None:
    if (settings := step.settings) is None:
        return None
    if settings.tool_choice == "none":
        return "the tool choice “none”"
    if settings.response_format:
        return f"the response format {quoted(settings.response_format, 30)}"
    stop = next(filter(_OPENS_A_CALL.match, settings.stop or ()), None)
    return stop and f"the stop sequence {quoted(stop, 30)}, with which a call begins"


def _calls_for_a_tool(run: RunIndex, step: Step) -> bool:
    """Whether the user speaks of what a tool is named after, as of the plant in `get_plant`."""
    ask = run.last_ask(step)
    said = "" if ask is None else run.record.messages[ask].prose.lower()
    named = (word for name in run.offered(step) or () for word in words(name))
    return any(len(word) > 3 and purpose_of(word) == "unknown" and word in said for word in named)

import re
from collections.abc import Iterator
from itertools import pairwise

from diagnose.analysis import Finding, IndexedCall, RunIndex, detector
from diagnose.analysis.purposes import words
from diagnose.analysis.results import HEAD, failed, quoted, steady
from diagnose.analysis.threads import holds, step_pairs
from transcripts.record import Step
from transcripts.util.regex import lazy_regex
from transcripts.util.rewording import rewords
from transcripts.util.secrets import masked_excerpt
from transcripts.util.text import as_text

REPEATS = 3
LONGEST_CYCLE = 6
"""Calls. The same lookup made again after more than this is a refresher, and not a loop."""
REWORDINGS = 6
"""Trying a search a few ways is sound practice, so this takes more calls than a repeat does."""

_POLLS = lazy_regex(r"\b(?:sleep|wait|watch|poll|tail|write_stdin|setTimeout)\b", re.I)
_NOT_YET = lazy_regex(
    r"(?:^|\b(?:status|state|phase|is|still))\W*"
    r"(?:pending|running|queued|in.progress|processing|not ready)\b",
    re.I,
)
_ASKED = lazy_regex(
    r"\b(?:(?:\d+|three|four|five|six|seven|eight|nine|ten|several|multiple) times|thrice"
    r"|repeatedly|poll|keep (?:checking|trying|calling)|every \w* ?(?:second|minute)s?)\b",
    re.I,
)
_ENDS_A_RUN = {"final", "finish", "answer", "done", "complete", "completion", "submit", "result"}
_ENDS_A_RUN |= {"respond", "response", "reply", "message", "end", "stop", "exit", "terminate"}
"""Words in the names of tools through which a model that must call one can still answer."""
_RELEASE = (
    "Set the tool choice back to auto once the call has been made, and see whether the model "
    "answers."
)
_BEYOND_THE_LOG = (
    "Each request held the earlier results. Either the model is stuck, or a gateway or the "
    "server's chat template dropped them after this log was taken. Send the last request straight "
    "to the provider, or to another server, and compare the replies."
)
_CONFIRM = (
    "Check that the later requests held the earlier results. If not, the harness lost them. If "
    "they did, the model is stuck, or a gateway on the way to it dropped them."
)


@detector(
    "loop",
    "The same call got the same result three times, a search was reworded to no effect, or every "
    "request forces a call",
)
def loop(run: RunIndex) -> Iterator[Finding]:
    forced = _forced_to_the_end(run)
    cycles: list[list[list[IndexedCall]]] = []
    for chain in _chains(run):
        if not (repeats := _stuck(run, chain)):
            continue
        if cycles and repeats[0].index < cycles[-1][0][-1].index:
            cycles[-1].append(repeats)
        else:
            cycles.append([repeats])
    for first, *others in cycles:
        call = first[0]
        message = (
            f"{masked_excerpt(call.exchange.asked.text, 80)} was called {len(first)} times and "
            f"returned {quoted(steady(call.text), 60)} each time"
        )
        names = ", ".join(dict.fromkeys(chain[0].name for chain in others))
        message += f", in a cycle with {names}." if others else "."
        calls = [*first, *(each for chain in others for each in chain)]
        if all(_force(run, each.step) for each in first[1:]):
            message += f" The requests {_force(run, first[-1].step)}."
            yield run.finding("loop", "defect", "harness", calls, message, _RELEASE)
            forced = [] if first[-1] in forced else forced
        else:
            confirm = _BEYOND_THE_LOG if _was_told(run, first) else _CONFIRM
            yield run.finding("loop", "suspect", "undetermined", calls, message, confirm)
    for calls in _reworded(run):
        message = (
            f"{masked_excerpt(calls[0].exchange.asked.text, 80)} was tried in {len(calls)} "
            f"wordings in a row and returned {quoted(steady(calls[0].text), 60)} each time."
        )
        confirm = _BEYOND_THE_LOG if _was_told(run, calls) else _CONFIRM
        yield run.finding("loop", "suspect", "undetermined", calls, message, confirm)
    if forced:
        message = (
            f"The last {len({call.step.number for call in forced})} requests all "
            f"{_force(run, forced[-1].step)}, so the model could never answer."
        )
        yield run.finding("loop", "suspect", "harness", forced, message, _RELEASE)


def _force(run: RunIndex, step: Step) -> str | None:
    """How the request leaves the model no way to answer, if it does."""
    if step.settings is None or step.settings.tool_choice != "required":
        return None
    if tool := step.settings.forced_tool:
        return f"force a call to {masked_excerpt(tool, 60)}"
    offered = run.offered(step)
    if not offered or any(_is_a_way_out(run, name) for name in offered):
        return None
    return "require a tool call and offer no tool that ends the run"


def _is_a_way_out(run: RunIndex, tool: str) -> bool:
    return run.purpose(tool) not in ("read", "write") or not _ENDS_A_RUN.isdisjoint(words(tool))


def _forced_to_the_end(run: RunIndex) -> list[IndexedCall]:
    """The calls with which a run ends, if one setting forced them all, whatever they asked for."""
    if not run.calls or not (force := _force(run, last := run.record.steps[-1])):
        return []
    ask, earlier = run.last_ask(last), {step.number: before for before, step in step_pairs(run)}
    numbers = set()
    step: Step | None = last
    while step and _force(run, step) == force and run.last_ask(step) == ask:
        numbers.add(step.number)
        step = earlier.get(step.number)
    calls = [call for call in run.calls if call.step.number in numbers]
    # Forcing a tool again after an error is how a harness gets valid data out of a model.
    worked = {call.step.number for call in calls if call.result and not failed(call)}
    return calls if len(worked) >= REPEATS else []


def _was_told(run: RunIndex, calls: list[IndexedCall]) -> bool:
    """Whether the log shows that each repeat was sent the call and the result before it."""
    if not all(call.step.sent for call in calls):
        return False
    return all(
        call.exchange.shown and all(holds(again.step.context.messages, at) for at in run.cite(call))
        for call, again in pairwise(calls)
    )


def _chains(run: RunIndex) -> list[list[IndexedCall]]:
    """Runs of one call with one result, each made soon after the last, in the order they began."""
    chains: dict[int, list[IndexedCall]] = {}
    for calls in (calls for calls in run.by_tool.values() if len(calls) >= REPEATS):
        for position, call in enumerate(calls):
            while position and call.index - calls[position - 1].index <= LONGEST_CYCLE:
                earlier = calls[position := position - 1]
                if earlier.arguments != call.arguments or earlier.step is call.step:
                    continue
                # A sub-agent has not seen what another agent was told.
                if earlier.step.parent == call.step.parent:
                    if _same(earlier, call):
                        chain = chains.pop(earlier.index, [earlier])
                        chain.append(call)
                        chains[call.index] = chain
                    break
    long = (chain for chain in chains.values() if len(chain) >= REPEATS)
    return sorted(long, key=lambda chain: chain[0].index)


def _reworded(run: RunIndex) -> list[list[IndexedCall]]:
    """Runs of lookups, one a step, that ask the same in other words and get the same result."""
    streaks: list[list[IndexedCall]] = []
    for call in run.calls:
        if call.purpose != "read":
            continue
        if streaks and _goes_on(run, streaks[-1], call):
            streaks[-1].append(call)
        else:
            streaks.append([call])
    return [streak for streak in streaks if len(streak) >= REWORDINGS]


def _goes_on(run: RunIndex, streak: list[IndexedCall], call: IndexedCall) -> bool:
    last = streak[-1]
    if call.index != last.index + 1 or call.name != last.name or call.step is last.step:
        return False
    if call.step.parent != last.step.parent or call.result is None:
        return False
    if steady(call.text) != steady(last.text):
        return False
    earlier = [each.arguments for each in streak[-3 * REWORDINGS :]]
    return (
        call.arguments not in earlier  # That is a repeat, which has its own finding.
        and any(rewords(call.arguments, each) for each in earlier)
        and not _asked_for(run, last, call)
    )


def _same(one: IndexedCall, other: IndexedCall) -> bool:
    if (one.name, one.arguments) != (other.name, other.arguments) or not one.result:
        return False
    return other.result is not None and steady(one.text) == steady(other.text)


def _stuck(run: RunIndex, chain: list[IndexedCall]) -> list[IndexedCall]:
    """The part of the chain that nothing excuses."""
    stuck: dict[IndexedCall, None] = {}
    for first, second, third in zip(chain, chain[1:], chain[2:], strict=False):
        before = run.calls[first.index + 1 : second.index]
        after = run.calls[second.index + 1 : third.index]
        polling = any(map(_polls, (first, *before)))
        if not (polling or _advances(before, after) or _asked_for(run, first, third)):
            stuck.update(dict.fromkeys((first, second, third)))
    return list(stuck)


def _advances(before: list[IndexedCall], after: list[IndexedCall]) -> bool:
    """Whether one round did something, such as an edit, that the other did not."""
    before, after = _actions(before), _actions(after)
    return len(before) != len(after) or not all(map(_same, before, after))


def _actions(calls: list[IndexedCall]) -> list[IndexedCall]:
    return [call for call in calls if call.purpose != "read" and "think" not in call.name]


def _polls(call: IndexedCall) -> bool:
    if call.purpose == "wait":
        return True
    if call.purpose == "shell" and _POLLS.search(as_text(call.arguments)[:HEAD]):
        return True
    asks_state = not {"status", "progress"}.isdisjoint(words(call.name))
    short = len(call.text) <= HEAD
    return (asks_state or (short and bool(_NOT_YET.search(call.text)))) and not failed(call)


def _asked_for(run: RunIndex, first: IndexedCall, last: IndexedCall) -> bool:
    """The user spoke between the calls, or had asked for repeats."""
    ask = run.last_ask(first.step)
    if ask != run.last_ask(last.step):
        return True
    request = "" if ask is None else run.record.messages[ask].prose
    return bool(_ASKED.search(request[: 5 * HEAD]))

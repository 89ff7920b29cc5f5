"""What the simulated model decides, and the good habits that all scenarios share."""

import re
from dataclasses import dataclass, replace

from faults.simulated.facts import Call, Facts, Observation, call, salvaged
from faults.simulated.phrases import Phrases
from transcripts.util.text import excerpt

MAX_ERRORS = 3

_PASSING = re.compile(r"timed out|try again", re.I)
_RENAMED = re.compile(r"Unknown argument '(\w+)'\. Use '(\w+)' instead")

LINES = Phrases(
    {
        "retry": [
            "That {tool} call did not go through. Trying it again.",
            "I did not get a usable answer from {tool}, so I'll retry.",
            "No luck with {tool} that time. One more try.",
        ],
        "give_up": [
            "I'm sorry, I could not finish this: {tool} failed with “{error}”.",
            "I had to stop. The {tool} tool answered “{error}”, and I cannot work around that.",
        ],
        "no_tool": ["I'm sorry, I can't do that here: I have no {tool} tool."],
        "unreadable": ["I had to stop: I could not make sense of what {tool} returned."],
    }
)
READ_STORED = "read_stored"
_FETCHING = "That result is in storage, so I'll read it from there."


@dataclass(frozen=True)
class Move:
    """Something to say and, if the turn goes on, the calls to make."""

    text: str
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Decision:
    facts: Facts
    move: Move


def pending(facts: Facts, saying: str, *calls: Call) -> Move | None:
    """The move that gets these calls answered, or `None` once they all are.

    It repeats a call that timed out or has no result, mends one whose error says how, and
    otherwise gives up in so many words.
    """
    to_make, retrying = [], None
    for wanted in calls:
        attempts = facts.attempts(wanted)
        if any(each.ok for each in attempts):
            continue
        if wanted.tool not in facts.offered:
            return Move(LINES.say("no_tool", facts.voice, tool=wanted.tool))
        if not attempts:
            to_make.append(_as_offered(wanted, facts.offered[wanted.tool]))
        elif again := _another_try(attempts):
            to_make.append(again)
            retrying = LINES.say("retry", facts.voice, tool=wanted.tool)
        else:
            error = excerpt((attempts[-1].error or "").strip().rpartition("\n")[2])
            return Move(LINES.say("give_up", facts.voice, tool=wanted.tool, error=error))
    if not to_make:
        return None
    return Move(retrying or saying, tuple(to_make if facts.batches else to_make[:1]))


def pages(facts: Facts, first: Call) -> list[Call]:
    """The call for each page that is known to exist. Only the last can still be unanswered."""
    calls = [first]
    while cursor := _cursor(facts, calls[-1]):
        following = call(first.tool, **first.arguments, cursor=cursor)
        if following in calls:
            break
        calls.append(following)
    return calls


def follow_pointers(facts: Facts) -> tuple[Facts, Move | None]:
    """The facts with stored results put back, and the move that fetches any page still unread."""
    if not any(isinstance(each.value, dict) and "stored" in each.value for each in facts.seen):
        return facts, None
    seen: list[Observation] = []
    for each in facts.seen:
        match each:
            case Observation(ok=True, value={"stored": name, "pages": length}):
                pages = [call(READ_STORED, id=name, page=n + 1) for n in range(length)]
                if move := pending(facts, _FETCHING, *pages):
                    return facts, move
                text = "".join(facts.attempts(page)[-1].text for page in pages)
                seen.append(replace(each, value=salvaged(text)))
            case _:
                seen.append(each)
    return replace(facts, seen=tuple(seen)), None


def _cursor(facts: Facts, page: Call) -> object:
    values = [each.value for each in facts.attempts(page) if each.ok]
    return values[-1].get("cursor") if values and isinstance(values[-1], dict) else None


def _as_offered(wanted: Call, offered: tuple[str, ...]) -> Call:
    """If the offered schema has another name for one argument, that name is used."""
    unknown = [name for name in wanted.arguments if name not in offered]
    unused = [name for name in offered if name not in wanted.arguments]
    return wanted.renamed(unknown[0], unused[0]) if len(unknown) == len(unused) == 1 else wanted


def _another_try(attempts: list[Observation]) -> Call | None:
    last = attempts[-1]
    if sum(each.error is not None for each in attempts) >= MAX_ERRORS:
        return None
    if last.error is None or _PASSING.search(last.error):
        return last.call
    if renamed := _RENAMED.search(last.error):
        return last.call.renamed(*renamed.groups())
    return None

"""What one line of a Claude Code log means: who wrote it, when, and how its tool fared."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import groupby
from typing import Any, TypeVar

from transcripts.codecs.content import Json
from transcripts.codecs.messages import parts_fields
from transcripts.errors import InputError
from transcripts.messages import Author
from transcripts.record import Outcome
from transcripts.skips import MALFORMED, counting, salvage
from transcripts.util.text import as_text, excerpt

T = TypeVar("T")
Line = dict[str, Any]

_CONTENT = (list, str)
_INTERRUPTED = "[Request interrupted by user"
_INJECTED = (
    _INTERRUPTED,
    "<bash-",
    "<command-",
    "<ide_",
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
)
_REFUSALS = (
    "The user doesn't want to",
    "Claude requested permissions to",
    "Permission to use",
    "Permission for this",
)


def read_past_odd_values(
    read: Callable[[Iterable[Line]], T], lines: Callable[[], Iterable[Line]], skipped: Counter[str]
) -> T:
    """`read(lines())` or, if that fails, the same without what keeps any line from being read.

    Trying each line alone is slow, so it is kept for a file that holds something odd.
    """
    before = skipped.copy()
    try:
        return read(lines())
    except InputError:
        raise
    except MALFORMED:
        skipped.clear()
        skipped.update(before)

    def tried(line: Line) -> Line:
        with counting(None):
            read([line])
        return line

    places = (
        (line, n + skipped["unreadable line"] + skipped["corrupt line"])
        for n, line in enumerate(lines(), 1)
    )
    return read(filter(None, (salvage(tried, line, f"line {n}") for line, n in places)))


def has_content(line: Line) -> bool:
    try:
        return type(line["message"]["content"]) in _CONTENT
    except (KeyError, TypeError):
        return False


def holds_results(content: Any) -> bool:
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict) and block.get("type") == "tool_result":
            return True
    return False


def is_prompt(line: Line) -> bool:
    """Whether a person began a turn here, with words or with a command."""
    if line.get("type") != "user" or line.get("isMeta") or line.get("isCompactSummary"):
        return False
    if holds_results(content := line["message"]["content"]):
        return False
    blocks = content if isinstance(content, list) else [content]
    texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
    return not any(isinstance(text, str) and text.startswith(_INTERRUPTED) for text in texts)


def inputs_of(line: Line, content: Any, at: datetime | None) -> list[Json]:
    """The messages of a user line without results, as their fields.

    Typed words are kept apart from notes put among them.
    """
    parts = parts_fields(content)
    if author := _other_author(line):
        return [{"role": "user", "parts": parts, "author": author, "as_of": at}] if parts else []
    return [
        {"role": "user", "parts": [part for _, part in run], "author": author, "as_of": at}
        for author, run in groupby(map(_attributed, parts), lambda pair: pair[0])
    ]


def _other_author(line: Line) -> Author | None:
    """No person types in a sidechain: its task is handed down by the harness."""
    if line.get("isCompactSummary"):
        return "compactor"
    origin = line.get("origin")
    relayed = isinstance(origin, dict) and origin.get("kind") != "human"
    return "harness" if relayed or line.get("isMeta") or line.get("isSidechain") else None


def _attributed(part: Json) -> tuple[Author, Json]:
    """The harness wraps a slash command in tags, but its arguments are a person's words."""
    text = part.get("text", "").lstrip()
    if not text.startswith(_INJECTED):
        return "user", part
    if text.startswith("<command-") and (typed := _inside("command-args", text)):
        return "user", part | {"text": f"{_inside('command-name', text)} {typed}".lstrip()}
    return "harness", part


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def outcome_of(line: Line, result: dict[str, Any]) -> Outcome:
    account = line.get("toolUseResult")
    if isinstance(account, dict) and account.get("interrupted") is True:
        return "interrupted"
    if not result["is_error"]:
        return "ok"
    if result["text"].startswith(_REFUSALS):
        return "denied"
    opening = result["text"][:100]
    if _INTERRUPTED in opening:
        return "interrupted"
    return "timeout" if "Command timed out after" in opening else "error"


def error_of(line: Line) -> str:
    """The status and words of a failed request, which versions nest to different depths."""
    error = line.get("error") or line.get("cause") or "the request failed"
    status = error.get("status") if isinstance(error, dict) else None
    while isinstance(error, dict) and (inner := error.get("message") or error.get("error")):
        error = inner
    words = excerpt(as_text(error), 300)
    return f"{status} {words}" if status and not words.startswith(str(status)) else words

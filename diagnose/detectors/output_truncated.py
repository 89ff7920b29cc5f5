import re
from collections.abc import Iterator

from diagnose.analysis import IndexedCall, Occurrence, RunIndex, call_detector
from diagnose.analysis.results import quoted
from transcripts.util.regex import lazy_regex

WINDOW = 400
"""Characters searched at a result's start, middle and end, which is where cuts are made."""
MOST_MENTIONS = 8

_CUT_WORDS = ("truncated", "omitted", "elided", "clipped")
_WORDS = (*_CUT_WORDS, "too l")
_CUT = f"(?:{'|'.join(_CUT_WORDS)})"
_CUT_ENDING = lazy_regex("ed(?:" + "|".join(f"(?<={word})" for word in _CUT_WORDS) + ")")
"""Each of those words must end in `ed`. One search for that is quicker than a search for each."""
_AMOUNT = r"\d[\d,]* (?:more )?(?:lines?|char(?:acter)?s?|tokens?|bytes?|rows?|items?|results?)"
_MARKER = lazy_regex(
    rf"(?:[\[<(…]|\.\.\.|^)[. ]{{0,5}}(?:{_AMOUNT} {_CUT}|{_CUT}:? {_AMOUNT})[\]>)…]?"
    rf"|[\[<][. ]{{0,5}}(?:(?:output|response|content|results?) )?{_CUT}\b[^\]>\n]{{0,100}}[\]>]"
    r"|(?:\.\.\.|…) ?\(?truncated\)?(?:\.\.\.|…|$)"
    r"|^[\W_]{0,8}(?:warning: |note: )?(?:the |this )?(?:output|response|results?|content)"
    r" (?:is |was |are |has been )?truncated\b"
    r"|^warning: truncated output|^output too large \(|too (?:long|large) to (?:be )?display",
    re.I | re.M,
)
_CONFIRM = "Run the call again without the cap, and see whether the missing part mattered."


@call_detector("output_truncated", "A result says that part of it was left out")
def output_truncated(run: RunIndex) -> Iterator[Occurrence | None]:
    for call in run.calls:
        shown = call.exchange.shown
        text = call.text if shown is None else shown.text
        if _may_hold_a_marker(text):
            yield _occurrence(call, text)


def _may_hold_a_marker(text: str) -> bool:
    """Whether `_mentions` may find any, which is quicker to tell than where they are."""
    if len(text) > 3 * WINDOW:
        if text.rfind("truncated") >= 0:  # Twice as quick as `in` on a long text.
            return True
        middle = (len(text) - WINDOW) // 2
        text = text[:WINDOW] + text[middle : middle + WINDOW] + text[-WINDOW:]
    lowered = _lowered(text)
    return "too l" in lowered or _CUT_ENDING.search(lowered) is not None


def _lowered(text: str) -> str:
    """`lower` is several times quicker on ASCII, and the words sought are all ASCII."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


def _occurrence(call: IndexedCall, text: str) -> Occurrence | None:
    if not (marker := _marker(text)):
        return None
    message = f"The result of {call.name} is incomplete: it carries the marker {quoted(marker)}."
    left_whole = marker not in call.text
    return Occurrence(call, "note", "harness" if left_whole else "undetermined", message, _CONFIRM)


def _marker(text: str) -> str | None:
    for place in _mentions(text):
        start = max(text.rfind("\n", 0, place) + 1, place - WINDOW)
        line = text[start : place + WINDOW].partition("\n")[0]
        if (found := _MARKER.search(line)) and not _is_code(line, found):
            return found[0]
    return None


def _is_code(line: str, found: re.Match[str]) -> bool:
    """A marker between quotes, or an index called `truncated`, belongs to a file that was read."""
    before, after = line[: found.start()], line[found.end() :].lstrip(". ")
    in_string = any(before.count(quote) % 2 and after.startswith(quote) for quote in "'\"`")
    in_json = line.startswith(('{"', '[{"'))
    return (in_string and not in_json) or (found[0] == "[truncated]" and after.startswith("="))


def _mentions(text: str) -> list[int]:
    """Where a marker may be. Only the commonest word is sought in the whole of a long result."""
    places: list[int] = []
    place = text.find("truncated")
    while place >= 0 and len(places) < MOST_MENTIONS:
        places.append(place)
        place = text.find("truncated", place + 1)
    size = len(text)
    if size <= 3 * WINDOW:
        starts, width = [0], size
    else:
        starts, width = [0, (size - WINDOW) // 2, size - WINDOW], WINDOW
    for start in starts:
        window = _lowered(text[start : start + width])
        for word in _WORDS:
            if word in window:
                places.append(start + window.rfind(word))
    return places

"""Whether one call had another result in two runs, apart from what is new in every run."""

from collections.abc import Iterator

from diagnose.analysis.equivalence import meaning
from diagnose.analysis.mentions import plain
from diagnose.analysis.results import steady
from diagnose.expect.ids import is_id, is_stamp
from transcripts.util.regex import lazy_regex
from transcripts.util.text import nested_values
from transcripts.volatile import strip_volatile

Fact = tuple[str, str]
"""A field's name and its value or, in a result that is not data, no name and a line."""
Row = frozenset[Fact]
Rows = frozenset[Row]

_CLOCK = lazy_regex(
    r"\b\d\d?:\d\d:\d\d(?:\.\d+)?"
    r"|(?i:\b(?:in|took|after|elapsed|time):? )\d+(?:\.\d+)? ?(?:m?s|seconds)\b"
    r"|\(\d+(?:\.\d+)? ?m?s\)"
)
"""When and how fast a call was served. A time without seconds may be a departure or a meeting."""


def rows_of(text: str) -> Rows:
    """A result apart from its order, its time stamps and its own id."""
    value = meaning(steady(text))
    if not isinstance(value, dict | list):
        lines = (_CLOCK.sub("*", strip_volatile(line)) for line in plain(value).splitlines())
        return frozenset(frozenset({("", line)}) for line in lines if line)
    return frozenset(filter(None, _rows(value)))


def differ(passing: Rows, other: Rows) -> bool:
    """Rows that only have other ids are the same rows."""
    lost, gained = passing - other, other - passing
    old, new = facts_beyond(lost, gained), facts_beyond(gained, lost)
    only_ids = len(lost) == len(gained) and old and all(is_id(name) for name, _ in (*old, *new))
    return passing != other and not only_ids


def facts_beyond(rows: Rows, others: Rows) -> list[Fact]:
    return sorted(frozenset().union(*rows).difference(*others))


def _rows(value: object) -> Iterator[Row]:
    for name, each in nested_values(value):
        if isinstance(each, dict):
            fields = ((k, v) for k, v in each.items() if not isinstance(v, dict | list))
            yield frozenset((k, strip_volatile(plain(v))) for k, v in fields if not is_stamp(k))
        elif isinstance(each, list):
            items = (item for item in each if not isinstance(item, dict | list))
            yield from (frozenset({(name, strip_volatile(plain(item)))}) for item in items)

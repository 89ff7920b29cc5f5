"""Blanking the ids and times that are new in every run, for a key to compare or sort by."""

import json
import re
from typing import Any

from transcripts.util.regex import lazy_regex

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_ISO_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"
_ZONE = r"(?:Z|[+-]\d\d:?\d\d)?"
_ID = rf"\b(?:{UUID}|(?:call|toolu|msg|req|resp)_[0-9A-Za-z]{{16,}})"
_IN_PROSE = lazy_regex(rf"{_ID}|{_ISO_TIME}(?:\.\d+)?{_ZONE}")
# In data, a time in whole seconds may be a departure or a meeting. Its field's name decides.
_IN_DATA = lazy_regex(rf"{_ID}|{_ISO_TIME}\.\d+{_ZONE}")
_STAMP = lazy_regex(
    r"timestamp|as_?of|(?:created|updated|fetched|generated|retrieved|served)_?at"
    r"|(?:request|trace|span|call)_?id",
    re.IGNORECASE,
)


def strip_volatile(value: Any) -> str:
    """The value as text, without the ids and timestamps that differ between any two runs."""
    if isinstance(value, str):
        return " ".join(_IN_PROSE.sub("*", value).split())
    return _IN_DATA.sub("*", json.dumps(_unstamped(value), sort_keys=True, ensure_ascii=False))


def names_a_stamp(field: str) -> bool:
    return _STAMP.fullmatch(field) is not None


def _unstamped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unstamped(each) for key, each in value.items() if not names_a_stamp(key)}
    return [_unstamped(each) for each in value] if isinstance(value, list) else value

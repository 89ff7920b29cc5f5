"""Masking strings that look like credentials, so that a report can be passed around.

Time is linear in the text: every repeat is bounded, or consumes what it scans.
"""

import re

from transcripts.util.text import excerpt

MASK = "[masked]"

# In JSON text a line break is `\n`, so a key can follow a letter and still begin a word.
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_CUT = r"(?=…|\.\.\.)"
_PREFIXES = (
    "sk-|sk_live_|sk_test_|rk_live_|rk_test_|whsec_|gho_|ghp_|ghs_|ghu_|ghr_|github_pat_|glpat-"
    "|xoxa-|xoxb-|xoxe-|xoxp-|xoxr-|xoxs-|xapp-|xai-|gsk_|pplx-|hf_|r8_|npm_|pypi-|lsv2_|tvly-"
    "|dop_v1_|shpat_|AIza|GOCSPX-|ya29."
)
_NAMES = (
    r"pass(?:word|wd|phrase)|[_-]pass|secret|token|credentials?"
    r"|(?:api|access|account|private|secret|signing|subscription)[_-]?key"
)
_NO_VALUE = r"(?!(?:null|none|true|false|str|string)\b|\$\{|(?-i:\$[A-Z_]{2})|\[masked)"
_QUOTE = r"""\\{0,3}["']"""
_IS = rf"(?:{_QUOTE})?[ \t]{{0,8}}(?::=|=>|[:=])[ \t]{{0,8}}"
_NAME_HINTS = "pass|secret|token|credential|key"

# Each pattern follows hints in lower case, one of which is in every match. They are quick to look
# for, and spare most text the pattern and most runs its compiling.
# Group 1 of a pattern is what stays, and the rest of the match is the secret.
_PATTERNS = (
    (
        "-----begin",
        r"(?s)()-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{1,48}-----|\Z)",
    ),
    (
        _PREFIXES.lower(),
        # A digit or a capital tells a key from a name such as hf_hub_download_timeout.
        rf"{_WORD_START}()(?:{_PREFIXES.replace('.', '[.]')})(?=[\w-]{{0,40}}[A-Z0-9])"
        rf"(?:[\w-]{{16,}}|[\w-]{{2,15}}{_CUT})",
    ),
    ("akia|asia", rf"{_WORD_START}()A[KS]IA(?:[A-Z0-9]{{16}}\b|[A-Z0-9]{{2,15}}{_CUT})"),
    ("eyj", rf"{_WORD_START}()eyJ[\w-]{{8,}}+(?:\.[\w.-]*|{_CUT})"),
    ("authorization", rf"(?i)(authorization{_IS}(?:{_QUOTE})?(?:bearer|basic|token) )[\w.~+/=-]+"),
    (
        "bearer",
        rf"(?i)(\bbearer )(?=[\w.~+/=-]{{0,40}}\d)(?:[\w.~+/=-]{{12,}}|[\w.~+/=-]{{2,11}}{_CUT})",
    ),
    (
        "://",
        r"(://[^\s:/@\"']{0,128}:)"
        rf"(?:[^\s/\"']{{1,256}}(?=@)|(?!\d+{_CUT})[^\s/@…]{{1,256}}{_CUT})",
    ),
    (_NAME_HINTS, rf"(?i)((?:{_NAMES}){_IS}({_QUOTE})){_NO_VALUE}(?:(?!\2)\\?[^\n…])++"),
    (
        _NAME_HINTS,
        rf"""(?i)((?:{_NAMES}){_IS}|--(?:password|token|api-key) ){_NO_VALUE}"""
        r"""[^\s"'\\=>{\[(<,;&…-][^\s"'\\,;&)}…]{2,}""",
    ),
)
_GUARDED = [(hints.split("|"), pattern) for hints, pattern in _PATTERNS]
_LOOKAHEAD = 300


def masked(text: str) -> str:
    """The text with each likely credential replaced, even one that an ellipsis cuts short."""
    lowered = text.casefold()
    for hints, pattern in _GUARDED:
        for hint in hints:
            if hint in lowered:
                text = re.sub(pattern, rf"\1{MASK}", text)
                break
    return text


def masked_excerpt(text: str, width: int = 80) -> str:
    """`excerpt`, masked before it is cut, since half a secret is harder to recognise."""
    return excerpt(masked(excerpt(text, width + _LOOKAHEAD)), width)

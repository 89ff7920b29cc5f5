"""Whether a call's arguments were valid: by the tool's refusal, or by its untrusted schema."""

import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator, core_schema

from diagnose.analysis.results import HEAD, failed, stopped_by_user
from diagnose.analysis.run_index import IndexedCall, RunIndex
from transcripts.util.regex import lazy_regex
from transcripts.util.secrets import masked, masked_excerpt

MOST_CHECKS = 20_000
"""Keywords evaluated for one call. References can make a small schema take exponential time."""
MOST_UNIQUE_ITEMS = 300
"""Uniqueness among objects is checked pair by pair."""

_ARGUMENT = r"(?:argument|parameter|param|field|propert(?:y|ie)|key)s?\b"
_INVALID = lazy_regex(
    r"(?:unknown|unexpected|unrecogni[sz]ed|unsupported|invalid|missing)"
    rf"(?: \w+){{0,3}} {_ARGUMENT}"
    rf"|required {_ARGUMENT}|{_ARGUMENT}.{{0,60}} (?:is|are) (?:required|missing|not allowed)"
    r"|validation ?error|field required|extra inputs|additional properties|invalid_type"
    r"|invalid json|-32602|keyerror: ",
    re.I,
)
_HINTS = ("argument", "param", "field", "propert", "key", "valid", "extra inputs", "-32602")
"""One of these is in every match of `_INVALID`, and they are far quicker to look for."""
_checks: ContextVar[Iterator[int]] = ContextVar("checks")
"""Counts the keywords evaluated for the call at hand."""


class Fit(NamedTuple):
    problem: str | None
    """How the arguments break the schema. `None` where they fit."""


def schema_of(run: RunIndex, call: IndexedCall) -> dict[str, Any] | None:
    """The parameters that this call's tool was offered with."""
    tool = run.tool_of(call)
    return tool.parameters if tool else None


def properties(schema: dict[str, Any] | None) -> dict[str, Any]:
    listed = schema.get("properties") if schema else None
    return listed if isinstance(listed, dict) else {}


def refused_as_invalid(call: IndexedCall) -> str | None:
    """The line with which the call was turned away for the form of its arguments."""
    # A command's output tells of the program that it ran, and not of the tool's own arguments.
    if call.purpose in ("shell", "delegate") and "InputValidationError" not in call.text[:HEAD]:
        return None
    if stopped_by_user(call) or not failed(call):
        return None
    # A stack trace gives its cause last.
    text = masked(call.text)[-HEAD:] if call.text.startswith("Traceback") else call.text
    hinted = any(map(text[:HEAD].lower().__contains__, _HINTS))
    found = hinted and _INVALID.search(text, endpos=HEAD)
    return text[text.rfind("\n", 0, found.start()) + 1 :] if found else None


def fit(arguments: dict[str, Any], schema: dict[str, Any]) -> Fit | None:
    """`None` where it cannot be told: the schema is broken, remote or too costly to apply."""
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    _checks.set(count())
    try:
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        # Callers and tools alike take null for an optional argument to mean its absence.
        needed = schema.get("required", ())
        given = {key: item for key, item in arguments.items() if item is not None or key in needed}
        # An empty registry has no way to fetch. jsonschema's default one opens URLs.
        validator = _bounded(dialect)(_plain(schema), registry=Registry())
        if (error := best_match(validator.iter_errors(given))) is None:
            return Fit(None)
        dialect.check_schema(schema)
    except Exception:  # A broken schema fails in whatever way its nonsense leads to.
        return None
    place = ".".join(map(str, error.absolute_path))
    return Fit(masked_excerpt(f"{place}: {error.message}" if place else error.message, 140))


@cache
def _bounded(dialect: Any) -> Any:
    """The dialect with a limit on its work, and with patterns matched in linear time."""
    from jsonschema import validators

    def counted(keyword: Callable[..., Any]) -> Callable[..., Any]:
        def check(validator: Any, value: Any, instance: Any, schema: Any) -> Any:
            crowded = isinstance(instance, list) and len(instance) > MOST_UNIQUE_ITEMS
            if next(_checks.get()) > MOST_CHECKS or (crowded and schema.get("uniqueItems")):
                raise OverflowError
            return keyword(validator, value, instance, schema)

        return check

    keywords = {**dialect.VALIDATORS, "pattern": _pattern}
    extend: Any = validators.extend
    return extend(dialect, {name: counted(each) for name, each in keywords.items()})


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(instance, str) and not _matcher(pattern).isinstance_python(instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> SchemaValidator:
    # Rust's engine never backtracks, where `re` can be made to run for years.
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def _plain(schema: Any) -> Any:
    """The schema without `$schema`, at which jsonschema would go back to its own keywords."""
    if isinstance(schema, list):
        return [_plain(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "patternProperties" in schema:
        raise NotImplementedError("several keywords match these with `re`")
    return {key: _plain(item) for key, item in schema.items() if key != "$schema"}

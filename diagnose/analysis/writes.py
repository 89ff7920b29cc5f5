"""Tool calls whose effects on the watched state do not fit what they reported.

No repair on the wire cures these, so they are a diagnosis's last resort. Each accuses a tool, so
anything with an innocent explanation is left out, or marked as not certain.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from diagnose.analysis.effects import (
    GENERATED,
    OWN_ID,
    WatchedStep,
    can_accuse,
    content_of,
    fields_of,
    is_bookkeeping,
    plain_value,
    plain_values,
    shared_values,
    times_of,
    watched_steps,
)
from diagnose.analysis.purposes import ToolSettings, words
from diagnose.analysis.results import HEAD, data, error_in, failed, quoted, stopped_by_user
from diagnose.analysis.run_index import IndexedCall, RunIndex
from transcripts.record import Effect, Record
from transcripts.util.regex import lazy_regex
from transcripts.util.text import as_text, nested_values
from transcripts.volatile import strip_volatile

RETRY_SECONDS = 240
"""Rows whose times are further apart than this are different rows, such as two appointments."""

_UPDATING = {
    *("update", "set", "put", "save", "write", "edit", "replace", "modify", "patch", "apply"),
    *("mark", "move", "rename", "assign", "approve", "choose", "grant", "subscribe", "register"),
    *("cancel", "close", "delete", "remove", "drop", "archive", "revoke", "unsubscribe", "release"),
    *("undo", "revert", "restore", "reset", "commit", "push", "merge", "sync", "upsert", "ensure"),
}
"""Tools with such a name change rows that exist, and may rightly find nothing to change."""
_QUANTITY = lazy_regex(r"quantity|qty|count|times|copies|repeat|^n$|^num", re.I)
_SEVERAL = lazy_regex(r"\b(?:two|three|twice|both|pair|[2-9] ?x|x ?[2-9])\b")
_FAILURE = lazy_regex(r"fail|error|declin|reject|denied|invalid|timed? ?out|rolled.back", re.I)
_NO_CLAIM = lazy_regex(
    r"\b(?:no|not|nothing|none|cannot|unable|sorry|already|exists|unchanged|duplicate|unknown"
    r"|false|only|must|needs?|requires?|please|would|will|preview|dry|pending|queued|skipped"
    r"|ignored|ineligible|insufficient|unavailable|expired|exceeds?|refused|sold out)\b"
    r"|n['\u2019]t\b|^0\b|\b0 \w",
    re.I,
)


class BadWrite(NamedTuple):
    step: int
    exchange: int
    kind: Literal["repeated", "missing", "hidden"]
    text: str
    certain: bool = True
    """If not, it is a lead to show, and no ground for blaming the tool."""
    twins: tuple[Effect, ...] = ()
    """The like rows of a repeated write."""


def bad_writes(
    record: Record, others: Sequence[Record] = (), settings: ToolSettings | None = None
) -> list[BadWrite]:
    """In the order of the run. `others` are runs of the same agent, with the same state watched."""
    run = RunIndex(record, settings)
    steps = watched_steps(run)
    elsewhere = [step for other in others for step in watched_steps(RunIndex(other, settings))]
    found: list[BadWrite] = []
    for at, step in enumerate(steps):
        found += _repeated(step, steps[:at], record)
        found += _hidden(step)
        for call in step.calls:
            if _is_missing(call, step, steps):
                found.append(_missing(call, _why_expected(call, run, steps, elsewhere)))
    return sorted(found, key=lambda each: (each.step, each.exchange))


def doubled_writes(run: RunIndex) -> Iterator[tuple[IndexedCall, BadWrite]]:
    """The calls that wrote twice by themselves, as a tool does that retries on the inside."""
    steps = watched_steps(run)
    for at, step in enumerate(steps):
        for write in _repeated(step, steps[:at], run.record) if step.effects[1:] else ():
            if write.certain:
                yield next(call for call in step.calls if call.number == write.exchange), write


def repeated_tables(first: IndexedCall, again: IndexedCall) -> list[str]:
    """Where the state shows both calls' writes. A log counts only if it is all that they wrote."""
    ours, theirs = ({e.table: e for e in call.exchange.effects or ()} for call in (first, again))
    real = [table for table in ours if table in theirs and not is_bookkeeping(first, ours[table])]
    return real or (list(ours) if ours.keys() == theirs.keys() else [])


def changed_further(first: IndexedCall, again: IndexedCall) -> bool:
    """Whether the repeat moved a row on, as a second debit does, and did not just rewrite it."""
    rows = {(e.table, e.key): content_of(e) for e in first.exchange.effects or () if e.row}
    return any(
        rows[each.table, each.key] != content_of(each) and not is_bookkeeping(again, each)
        for each in again.exchange.effects or ()
        if each.row and (each.table, each.key) in rows
    )


# A write made twice


def _repeated(step: WatchedStep, earlier: list[WatchedStep], record: Record) -> Iterator[BadWrite]:
    accused = set()
    for twins in _alike_rows(step, earlier):
        first, authors = twins[0], step.authors(twins[0])
        if not authors or len(twins) <= len(authors):
            continue
        call = authors[0]
        if call in accused or not can_accuse(call, first) or _asks_for_several(call, twins):
            continue
        keys = {each.key.casefold() for each in twins}
        if keys <= plain_values(call.arguments) | plain_values(data(call.text)):
            continue  # The call named each row, or its result did.
        accused.add(call)
        # An effect does not say whether its row is new, so this may be an update of several.
        maybe_updated = first.row != twins[1].row and _updates(call)
        known_before = all(len(key) > 3 and key in _text_before(call, record) for key in keys)
        text = (
            f"{call.name} wrote {len(twins)} rows to {first.table} that are alike apart from ids "
            f"and times: {quoted(as_text(first.row))} and {quoted(as_text(twins[1].row))}."
        )
        certain = not (maybe_updated or known_before)
        yield BadWrite(call.step.number, call.number, "repeated", text, certain, tuple(twins))


def _alike_rows(step: WatchedStep, earlier: list[WatchedStep]) -> Iterator[list[Effect]]:
    """Groups of new rows in one table that differ only in their own ids and their times."""
    if len(step.effects) < 2:
        return
    existing = {(each.table, each.key): each.row for old in earlier for each in old.effects}
    # In a list without ids, an edited item shows as one row removed and another added.
    edited = {each.table for each in step.effects if each.row is None}
    groups: dict[tuple[str, str], dict[str, Effect]] = defaultdict(dict)
    for each in step.effects:
        if each.table not in edited and existing.get((each.table, each.key)) is None:
            groups[each.table, as_text(content_of(each))][each.key] = each
    for group in groups.values():
        twins = list(group.values())
        times = zip(*map(times_of, twins), strict=False)
        if len(twins) > 1 and all(max(each) - min(each) <= RETRY_SECONDS for each in times):
            yield twins


def _asks_for_several(call: IndexedCall, twins: list[Effect]) -> bool:
    """Whether an argument that the rows do not simply store could say how many to write."""
    stored = plain_values(content_of(twins[0]))
    for name, value in nested_values(call.arguments):
        if isinstance(value, list):
            repeats = len(set(map(as_text, value))) < len(value)
            if repeats or (len(value) >= len(twins) and not plain_values(value) <= stored):
                return True
        elif not isinstance(value, dict) and (text := plain_value(value)) not in stored:
            is_quantity = _QUANTITY.search(name) and text.isdigit() and text not in ("0", "1")
            if is_quantity or text == str(len(twins)) or _SEVERAL.fullmatch(text):
                return True
    return False


# A write behind an error


def _hidden(step: WatchedStep) -> Iterator[BadWrite]:
    for call in step.writers:
        if not failed(call) or stopped_by_user(call):
            continue
        if re.search(r"partial|\d+ of \d+", call.text[:HEAD], re.I):
            continue  # It says that some of the work was done.
        for effect in step.effects:
            if can_accuse(call, effect) and step.authors(effect) == [call]:
                if _records_failure(call, effect):
                    continue
                what = "removed" if effect.row is None else "wrote"
                row = quoted(effect.key if effect.row is None else as_text(effect.row))
                text = (
                    f"{call.name} reported a failure, {quoted(call.text)}, "
                    f"yet it {what} {row} in {effect.table}."
                )
                yield BadWrite(call.step.number, call.number, "hidden", text)
                break


def _records_failure(call: IndexedCall, effect: Effect) -> bool:
    """Whether the row only notes that the call failed, as a declined payment's does."""
    reported = " ".join(plain_values(effect.row) - plain_values(call.arguments))
    counters = [name for name, value in fields_of(effect) if value and _FAILURE.search(name)]
    return error_in(effect.row) or bool(counters or _FAILURE.search(reported))


# A write that never happened


def _is_missing(call: IndexedCall, step: WatchedStep, steps: list[WatchedStep]) -> bool:
    if call.purpose != "write" or call.exchange.effects is None or not _claims_success(call):
        return False
    if step.effects and not _left_out(call, step):
        return False
    # The same call may have done the work already, or the store may have committed it late.
    number = call.step.number
    before = [each for each in steps if each.calls[0].step.number < number and each.effects]
    after = [each for each in steps if each.calls[0].step.number > number]
    if any(_same_call(call, other) for each in before for other in each.calls):
        return False
    return not any(
        shared_values(call, effect)
        and all(shared_values(w, effect) < shared_values(call, effect) for w in each.writers)
        for each in after
        for effect in each.effects
    )


def _claims_success(call: IndexedCall) -> bool:
    """A polite refusal, a dry run and a queued job do not say that anything was written."""
    if call.result is None or failed(call):
        return False
    if any(
        value is True and re.search("dry|preview", name)
        for name, value in nested_values(call.arguments)
    ):
        return False
    value = data(call.text)
    reported = (
        [call.text[:HEAD]] if value is None else plain_values(value) - plain_values(call.arguments)
    )
    flags = [name for name, each in nested_values(value) if each is True]
    texts = (text.replace("_", " ") for text in (*reported, *flags))
    return not any(_NO_CLAIM.search(text) or _FAILURE.search(text) for text in texts)


def _left_out(call: IndexedCall, step: WatchedStep) -> bool:
    """Whether the step's effects show a parallel call to the same tool, and nothing of this one."""
    mine = plain_values(call.arguments)
    siblings = [plain_values(each.arguments) for each in step.calls if each.name == call.name]
    theirs = set().union(*siblings) - mine
    own = mine - set().union(*(each for each in siblings if each != mine))
    if not own or any(value in step.text for value in own):
        return False
    # A tool may store an argument in another form, so there must also be too few rows.
    counts = Counter((each.table, each.row is None) for each in step.effects)
    too_few = max(counts.values()) < len(siblings)
    return too_few and any(len(value) > 3 and value in step.text for value in theirs)


def _missing(call: IndexedCall, reason: str | None) -> BadWrite:
    text = (
        f"{call.name} reported success, {quoted(call.text)}, but left the watched state as it was"
    )
    if reason:
        text += f", although {reason}."
    else:
        text += "; it may write to another store, or have had nothing to change."
    return BadWrite(call.step.number, call.number, "missing", text, certain=reason is not None)


def _why_expected(
    call: IndexedCall, run: RunIndex, steps: list[WatchedStep], elsewhere: list[WatchedStep]
) -> str | None:
    """The reason to believe that this call should have changed the watched state, if any."""
    here, there = (list(_writes_by(call.name, each)) for each in (steps, elsewhere))
    written = {_stored(effect) for step in steps for effect in step.effects}
    for author, effect in there:
        if _same_call(call, author) and _stored(effect) not in written:
            return f"the same call wrote to {effect.table} in another run"
    if _updates(call):
        return None
    if seen := here or there:
        return f"other calls to it write to {seen[0][1].table}"
    result = data(call.text)
    if isinstance(result, dict) and len(result) > 2:
        for effect in (each for step in (*steps, *elsewhere) for each in step.effects):
            if isinstance(effect.row, dict) and effect.row.keys() == result.keys():
                return f"its result is a row of {effect.table}"
    # A new id may be from a store that is not watched, unless there is no other tool to watch.
    tools = {*run.by_tool, *(tool.name for tool in run.record.tools)} - {call.name}
    if all(run.purpose(name) == "read" for name in tools) and _names_new_id(call, run):
        return "it names a new id and is the only tool that writes"
    return None


def _stored(effect: Effect) -> tuple[str, str, str]:
    return effect.table, effect.key, strip_volatile(effect.row)


def _writes_by(tool: str, steps: list[WatchedStep]) -> Iterator[tuple[IndexedCall, Effect]]:
    for step in steps:
        for effect in step.effects if any(call.name == tool for call in step.writers) else ():
            authors = step.authors(effect)
            if {call.name for call in authors} == {tool} and can_accuse(authors[0], effect):
                yield authors[0], effect


def _names_new_id(call: IndexedCall, run: RunIndex) -> bool:
    result, text = data(call.text), call.text[:HEAD]
    ids = [
        plain_value(value)
        for name, value in nested_values(result)
        if words(name)[-1:] == ("id",) or OWN_ID.fullmatch(name)
    ]
    ids += re.findall(r"#\d+|\b[a-z]+[-_]?\d[\w-]*", text.casefold())
    known = f"{_text_before(call, run.record)} {as_text(call.arguments).casefold()}"
    return not set(filter(GENERATED.fullmatch, ids)) <= set(re.findall(r"[\w#-]+", known))


# Calls


def _updates(call: IndexedCall) -> bool:
    return not _UPDATING.isdisjoint(words(call.name))


def _same_call(one: IndexedCall, other: IndexedCall) -> bool:
    ours, theirs = strip_volatile(one.arguments), strip_volatile(other.arguments)
    return one.name == other.name and ours == theirs


def _text_before(call: IndexedCall, record: Record) -> str:
    messages = record.request(call.step.designed).messages
    return "\n".join(message.text for message in messages).casefold()

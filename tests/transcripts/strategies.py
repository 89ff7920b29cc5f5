"""Generated records: any that a reader could make, with every optional field present or absent."""

from datetime import UTC, timedelta, timezone
from functools import cache
from typing import get_args

from hypothesis import strategies as st

from transcripts import messages as said
from transcripts import record as ran
from transcripts.ranges import pack, prefix


def maybe(strategy):
    return st.none() | strategy


def one_of(literal):
    return st.sampled_from(get_args(literal))


def few(strategy, most=2):
    return st.lists(strategy, max_size=most).map(tuple)


names = st.sampled_from("abc")
# A small pool makes equal messages at different places likely, and gives results some size.
texts = st.sampled_from(["", "yes", '{"rows": [1, 2]}', "row " * 300]) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
objects = st.dictionaries(texts, values, max_size=2)
zones = st.sampled_from([None, UTC, timezone(-timedelta(hours=3, minutes=30))])
times = maybe(st.datetimes(timezones=zones))
amounts = maybe(st.floats(0, 1e4))
counts = maybe(st.integers(0, 30) | st.integers(0, 300_000))
models = st.sampled_from([None, "gpt-4o", "claude-sonnet-4-5", "homemade"])

calls = st.builds(said.ToolCall, id=names, name=names, arguments=texts | objects)
results = st.builds(said.ToolResult, call_id=names, text=texts, is_error=maybe(st.booleans()))
prose = st.one_of(st.builds(kind, text=texts) for kind in (said.Text, said.Reasoning, said.Other))
messages = st.builds(
    said.Message,
    role=one_of(said.Role),
    parts=few(prose | calls | results),
    author=maybe(one_of(said.Author)),
    authority=st.sampled_from([None, "instruction", "data"]),
    as_of=times,
) | st.builds(said.Message, role=st.just("tool"), parts=few(results))
tools = st.builds(said.ToolSpec, name=names, description=maybe(texts), parameters=maybe(objects))
usages = st.builds(
    ran.Usage, input=counts, output=counts, cache_read=counts, cache_write=counts, partial=...
)
exchanges = st.builds(
    ran.Exchange,
    asked=calls,
    dispatched=maybe(objects),
    returned=maybe(results),
    shown=maybe(results),
    outcome=maybe(one_of(ran.Outcome)),
    started=times,
    seconds=amounts,
    effects=maybe(few(st.builds(ran.Effect, table=names, key=texts, row=values))),
)


def _ranges(length):
    """A history as it grew, or any items in any order, even twice."""
    if not length:
        return st.just(())
    return st.integers(0, length).map(prefix) | few(st.integers(0, length - 1), 8).map(pack)


@cache
def _steps(held, offered, most_exchanges):
    """Made once for each size of run, since hypothesis takes longer to make it than to draw."""
    contexts = st.builds(ran.Context, messages=_ranges(held), tools=maybe(_ranges(offered)))
    step = st.builds(
        ran.Step,
        number=st.just(0),
        designed=contexts,
        sent=maybe(contexts),
        reply=maybe(st.integers(0, held - 1)),
        source=st.just("model") | one_of(ran.ReplySource),
        stop=maybe(one_of(ran.ReplyStop)),
        model=models,
        usage=maybe(usages),
        cost=amounts,
        started=times,
        seconds=amounts,
        exchanges=few(exchanges, most_exchanges),
    )
    return st.lists(step, min_size=1, max_size=4)


_histories, _offers = st.lists(messages, min_size=1, max_size=6), few(tools)
_titles, _stops, _totals = maybe(texts), maybe(one_of(ran.RunStop)), maybe(usages)


@st.composite
def records(draw, most_exchanges=1):
    history, offered = draw(_histories), draw(_offers)
    steps = draw(_steps(len(history), len(offered), most_exchanges))
    return ran.Record(
        origin="test",
        title=draw(_titles),
        model=draw(models),
        simulated=draw(st.booleans()),
        stop=draw(_stops),
        unassigned=draw(_totals),
        tools=offered,
        messages=history,
        steps=[each.replace(number=number) for number, each in enumerate(steps, 1)],
    )

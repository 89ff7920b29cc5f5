"""Whether the inference server cut a request, judged by the token counts that it reported.

No tokenizer is assumed. A step's count is compared with that of the last request which arrived
whole, and the text added since is priced at the rates that the run's earlier steps showed. The
steadier those rates are, the smaller the cut that shows. A full window always shows, since the
count stops growing. A single cut that is within the tokenizer's own variation does not.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diagnose.analysis.threads import holds, without
from transcripts.ledger.sizes import Sizes, Tally
from transcripts.record import Context, Record, Step

SMALLEST_WINDOW = 512
"""Tokens. A smaller request is taken to have arrived whole, unless a count says otherwise."""
SMALLEST_COUNT = 200
"""Tokens. A lower count may be a placeholder, unless the run's counts follow its requests."""
LOWEST_RATE = 0.5
"""Counted tokens for each estimated one. No tokenizer is expected to go below this."""
USUAL_VARIATION = 0.2
"""How far below the lowest rate so far a new piece of text may be counted."""
ROUNDING = 16
"""Tokens. Message framing differs between providers by about this much."""
_COMPACTIONS = ("[compaction]", "[compaction_summary]", "[context_compaction]")


class Shortfall(NamedTuple):
    """A count that is lower than the request should have had."""

    text: str
    certain: bool = False
    """The run's other counts are steady enough to rule out the tokenizer as the reason."""


def shortfalls(record: Record) -> dict[int, Shortfall]:
    """By step number, the requests that the server cut or may have cut."""
    meter, series = _Meter(record), defaultdict(list)
    for step in _counted(record, meter):
        series[step.agent, step.model].append(step)
    return dict(each for steps in series.values() for each in _compare(steps, meter))


def doubts(record: Record) -> dict[int, Shortfall]:
    """The shortfalls, and the requests that are large enough to cut but have no usable count."""
    meter, found = _Meter(record), shortfalls(record)
    counted = {step.number for step in _counted(record, meter)}
    for step in record.steps:
        uncounted = step.source == "model" and step.number not in counted
        if uncounted and (size := meter.size(step.context)) > SMALLEST_WINDOW:
            text = f"the server gave no usable token count for a request of about {size:,}"
            found[step.number] = Shortfall(text)
    return found


def compacted_by_server(record: Record) -> list[int]:
    """The steps at which a provider's `compaction` block stood in for the turns before it."""
    blocks = {
        index
        for index, message in enumerate(record.messages)
        for part in message.parts
        if part.kind == "other" and part.text in _COMPACTIONS
    }
    return [
        step.number
        for step in (record.steps if blocks else ())
        if step.reply in blocks or any(holds(step.context.messages, index) for index in blocks)
    ]


def incomparable(record: Record) -> set[int]:
    """The steps whose count is, for a known reason, not that of their request.

    A provider that runs a tool of its own reads the request again, and counts every pass.
    """
    return {*compacted_by_server(record)} | {
        step.number
        for step in record.steps
        if (reply := record.reply(step)) and any(part.kind == "other" for part in reply.parts)
    }


class _Meter:
    """Estimated sizes of contexts."""

    def __init__(self, record: Record) -> None:
        sizes = Sizes.estimate(record)
        self._messages, self._tools = Tally(sizes.messages), Tally(sizes.tools)

    def size(self, context: Context) -> int:
        return self._messages.size(context.messages) + self._tools.size(context.tools)

    def least(self, context: Context) -> float:
        """The lowest count that it could have. Providers write schemas more tersely than JSON."""
        return (self.size(context) - self._tools.size(context.tools) / 2) * LOWEST_RATE

    def removed(self, old: Context, new: Context) -> int:
        messages = without(old.messages, new.messages)
        tools = without(old.tools or (), new.tools or ())
        return self._messages.size(messages) + self._tools.size(tools)


class _Rates(NamedTuple):
    """The range of counted tokens for each estimated one, over the steps seen so far."""

    low: float
    high: float
    steps: int = 0
    """With none, the range is a first guess."""

    def including(self, rate: float) -> "_Rates":
        if not self.steps:
            return _Rates(rate, rate, 1)
        return _Rates(min(self.low, rate), max(self.high, rate), self.steps + 1)

    @property
    def noise(self) -> float:
        """How far below `low` the tokenizer alone could take the next rate."""
        most = self.low * LOWEST_RATE
        return min(most, 4 * (self.high - self.low)) if self.steps >= 2 else most


def _compare(steps: Sequence[Step], meter: _Meter) -> Iterator[tuple[int, Shortfall]]:
    """`steps` are those of one agent and one model."""
    first = whole = steps[0]
    rate = _reported(first) / max(meter.size(first.context), 1)
    # A first count includes the provider's hidden preamble, so it can overstate the rate.
    rates = _Rates(min(rate, 1), rate)
    for step in steps:
        size, before = meter.size(step.context), meter.size(whole.context)
        removed = meter.removed(whole.context, step.context)
        added, growth = size - before + removed, _reported(step) - _reported(whole)
        missing = added * rates.low - removed * rates.high - growth - ROUNDING
        certain = missing > (0 if growth == 0 else (added + removed) * rates.noise)
        # One rate may be that of short calls, whose framing counts for more than their text.
        slack = added * max(rates.low - 1, 0) if rates.steps == 1 else 0
        low = missing - slack > (added + removed) * rates.low * USUAL_VARIATION
        if certain or low or _reported(step) < meter.least(step.context):
            text = f"the server reported {_reported(step):,} input tokens for a request of {size:,}"
            if whole is not step:
                text += f", after {_reported(whole):,} for one of {before:,} at step {whole.number}"
            yield step.number, Shortfall(text, certain)
            continue
        if added > ROUNDING:
            rates = rates.including((growth + removed * rates.low) / added)
        whole = step
    if whole is first and len(steps) > 1:
        text = f"the server reported {_reported(first):,} input tokens, and later counts fall short"
        yield first.number, Shortfall(text, certain=_reported(steps[1]) == _reported(first))


def _counted(record: Record, meter: _Meter) -> list[Step]:
    """The steps whose counts are real. A placeholder never varies, or fits no request."""
    odd = incomparable(record)
    steps = [step for step in record.steps if _reported(step) and step.number not in odd]
    varies = len(set(map(_reported, steps))) > 1
    if varies and abs(_reported(steps[0]) / max(meter.size(steps[0].context), 1) - 1) < 0.5:
        return steps
    return [step for step in steps if _reported(step) >= SMALLEST_COUNT]


def _reported(step: Step) -> int:
    """The server's count of the request, or 0 if there is none that can be compared with it."""
    if not (step.source == "model" and step.sent and step.usage) or step.usage.estimated:
        return 0
    return (step.usage.prompt or 0) + (step.usage.cleared or 0)

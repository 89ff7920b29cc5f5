"""Counts that add up over runs and files. What no part recorded is `None`, never zero."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, fields
from itertools import chain, filterfalse
from operator import attrgetter
from typing import Any, Self, TypeVar

from transcripts.ledger.bill import Bill
from transcripts.record import Record


@dataclass(frozen=True)
class Totals:
    model_calls: int | None = None
    tool_calls: int | None = None
    tool_errors: int | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost_usd: float | None = None
    output_is_lower_bound: bool = False
    cost_is_lower_bound: bool = False

    @classmethod
    def of(cls, record: Record, bill: Bill, left_out: Container[int] = ()) -> Self:
        """As the log reports them: nothing here is estimated from the text."""
        steps = [s for s in record.steps if s.number not in left_out] if left_out else record.steps
        rest = record.unassigned
        usages = list(filter(None, [*map(attrgetter("usage"), steps), rest]))
        sides = filter(None, map(attrgetter("side_calls"), usages))
        usages += [side.usage for side in chain.from_iterable(sides)]
        if not record.simulated:
            usages = list(filterfalse(attrgetter("estimated"), usages))
        calls = [step.usage for step in steps if step.source == "model"]
        no_model = all(s.source == "harness" and s.reply is None for s in steps)
        exchanges = list(chain.from_iterable(map(attrgetter("exchanges"), steps)))
        totals_only = record.calls_unknown and not (calls or exchanges)
        flags = [result.is_error for each in exchanges if (result := each.returned)]
        # The run's own total makes up for whatever its steps lack.
        gaps = rest.partial if rest else not all(calls) or any(map(attrgetter("partial"), usages))
        short = bool(usages) and gaps
        if rest is None and not record.simulated and bill.estimated:
            bill = Bill([charge for charge in bill.charges if not charge.usage.estimated])
        cost = bill.cost if usages else None
        fresh, output, read, written = ([*map(attrgetter(term), usages)] for term in _TERMS)
        prompts = [usage.prompt for usage in usages] if None in fresh else [*fresh, *read, *written]
        return cls(
            model_calls=None if record.calls_unknown or (no_model and exchanges) else len(calls),
            tool_calls=None if totals_only else len(exchanges),
            tool_errors=_known_sum(flags) if flags or totals_only else 0,
            prompt_tokens=_known_sum(prompts),
            output_tokens=_known_sum(output),
            cache_read=_known_sum(read),
            cache_write=_known_sum(written),
            cost_usd=cost,
            output_is_lower_bound=short,
            cost_is_lower_bound=cost is not None and (short or bill.unpriced > 0),
        )

    @classmethod
    def sum(cls, parts: Sequence[Self]) -> Self:
        """A sum that leaves out a part's unknown figure is a lower bound."""
        if len(parts) == 1:
            return parts[0]
        sums: dict[str, Any] = {
            field.name: _known_sum([getattr(part, field.name) for part in parts])
            for field in fields(cls)
        }
        active = [part for part in parts if part.model_calls != 0]
        for figure, flag in _BOUNDS.items():
            gaps = any(getattr(part, figure) is None for part in active)
            sums[flag] = sums[figure] is not None and bool(sums[flag] or gaps)
        return cls(**sums)


_Number = TypeVar("_Number", int, float)
_TERMS = ("input", "output", "cache_read", "cache_write")
_BOUNDS = {"output_tokens": "output_is_lower_bound", "cost_usd": "cost_is_lower_bound"}


def _known_sum(values: Sequence[_Number | None]) -> _Number | None:
    """The sum of the numbers, or `None` if there is none."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None

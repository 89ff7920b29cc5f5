"""The token ledger: a stateless model is sent, and billed for, the whole history at every step."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest

from transcripts.ledger.bill import NOTHING, Bill, Charge
from transcripts.ledger.prices import TEACHING_PRICES, TERMS, Prices, prices_for
from transcripts.ledger.sizes import Sizes, Tally
from transcripts.messages import Message
from transcripts.ranges import unpack
from transcripts.record import Record, Step, Usage

UNLOGGED = "not in the log"
"""Reported input that the history cannot account for, such as system text and tools."""
OLDEST_FIRST = ("cache_read", "cache_write", "input")
"""How a request is billed from its start to its end, since a cache holds a prefix."""

_UNKNOWN = Usage.model_construct()
_SHARE_OF_ROLE = {"system": "preamble", "user": "user", "assistant": "replies", "tool": "results"}


@dataclass(slots=True)
class LedgerRow(Charge):
    """One step's line in the ledger."""

    step: int
    size: int
    """The estimated size of the request itself."""
    resent: int
    """The part of the input that was in an earlier request."""

    @property
    def resent_cost(self) -> float:
        cost, left = 0.0, self.resent
        for term in OLDEST_FIRST:
            taken = min(left, getattr(self.usage, term) or 0)
            cost, left = cost + self.cost_of(term, taken), left - taken
        return cost


class Ledger(Bill):
    """A charge for each step, then for the server's side calls and any tokens in no step.

    Messages are sized only on demand: the totals of a run that reports its usage need no sizes.
    """

    def __init__(self, record: Record, prices: Prices | None, sizes: Sizes | None = None) -> None:
        self.record, self._stated = record, sizes
        started = next((step.started for step in record.steps if step.started), None)
        rates: dict[tuple[str | None, ...], Prices | None] = {}

        def charge(usage: Usage, model: str | None, service: Usage) -> Charge:
            if (key := (model or record.model, service.tier, service.provider)) not in rates:
                rates[key] = prices or prices_for(key[0], started, *key[1:])
            return Charge(usage, None if usage is NOTHING else rates[key])

        usages, self.unassigned = self._usages()
        billed = list(zip(record.steps, usages, strict=True))
        charges = [charge(usage, step.model, usage) for step, usage in billed]
        sides = [
            (step.number, charge(side.usage, side.model or step.model, usage))
            for step, usage in billed
            if usage.side_calls
            for side in usage.side_calls
        ]
        self._side_steps = [number for number, _ in sides]
        self.side_calls = Bill([each for _, each in sides])
        charges += self.side_calls.charges
        if self.unassigned:
            # The sum of many requests says nothing of how long any one of them was.
            others = [(side.usage, side.model) for side in self.unassigned.side_calls or ()]
            for usage, model in [(self.unassigned, record.model), *others]:
                base = prices or prices_for(model, started)
                charges.append(Charge(usage, base and replace(base, tiers=())))
        super().__init__(charges)

    def without(self, steps: Container[int]) -> Bill:
        """The bill for all but these steps."""
        numbers = [*range(1, len(self.record.steps) + 1), *self._side_steps]
        return Bill(
            [each for each, step in zip_longest(self.charges, numbers) if step not in steps]
        )

    @property
    def partial(self) -> bool:
        """The run's own total makes up for the steps that were not counted to their end."""
        rest = self.unassigned
        return (rest.partial or rest.output is None) if rest else super().partial

    @cached_property
    def sizes(self) -> Sizes:
        return self._stated or Sizes.estimate(self.record)

    @cached_property
    def entries(self) -> tuple[LedgerRow, ...]:
        messages, tools = Tally(self.sizes.messages), Tally(self.sizes.tools)
        entries, previous = [], None
        for step, charge in zip(self.record.steps, self.charges, strict=False):
            context = step.context
            size = messages.size(context.messages) + tools.size(context.tools)
            entry = LedgerRow(charge.usage, charge.prices, step.number, size, 0)
            if step.source == "model":
                new = messages.send(context.messages) + tools.send(context.tools)
                entry.resent = _resent(entry, new, previous, step.sent is None) if previous else 0
                previous = entry
            entries.append(entry)
        return tuple(entries)

    @property
    def resent(self) -> int:
        return sum(entry.resent for entry in self.entries)

    @property
    def resent_cost(self) -> float | None:
        return None if self.cost is None else sum(entry.resent_cost for entry in self.entries)

    @cached_property
    def window(self) -> dict[str, int]:
        """What fills the last request and its reply, in estimated tokens, largest first."""
        step = next((each for each in reversed(self.record.steps) if each.source == "model"), None)
        if step is None:
            return {}
        context, sizes = step.context, self.sizes
        shares = Counter(preamble=sum(sizes.tools[at] for at in unpack(context.tools or ())))
        for at in unpack(context.messages):
            shares[_share(self.record.messages[at])] += sizes.messages[at]
        usage = self.charges[step.number - 1].usage
        if (step.sent is None or context.tools is None) and not usage.estimated:
            shares[UNLOGGED] = (usage.prompt or 0) - shares.total()
        shares["replies"] += 0 if step.reply is None else sizes.messages[step.reply]
        return dict((+shares).most_common())

    def _usages(self) -> tuple[list[Usage], Usage | None]:
        """Each step's usage, and what is left over for no step."""
        steps, rest = self.record.steps, self.record.unassigned
        usages = [(step.usage or _UNKNOWN) if step.source == "model" else NOTHING for step in steps]
        unknown = [at for at, usage in enumerate(usages) if usage.input is None]
        if not unknown:
            return usages, rest
        messages, tools = Tally(self.sizes.messages), Tally(self.sizes.tools)
        estimates = [_estimate(steps[at], messages, tools) for at in unknown]
        if rest and rest.prompt:
            # The run's total already covers these steps, so estimates only share it out.
            estimates, rest = _shared_out(rest, estimates), None
        for at, estimate in zip(unknown, estimates, strict=True):
            reported = usages[at].output
            usages[at] = estimate if reported is None else estimate.replace(output=reported)
        return usages, rest


def ledger(record: Record, prices: Prices | None = None) -> Ledger:
    """Account for a run's tokens, in time linear in its length."""
    return Ledger(record, prices or (TEACHING_PRICES if record.simulated else None))


def _estimate(step: Step, messages: Tally, tools: Tally) -> Usage:
    size = messages.size(step.context.messages) + tools.size(step.context.tools)
    output = 0 if step.reply is None else messages.size(((step.reply, step.reply),))
    return Usage(input=size, output=output, estimated=True)


def _shared_out(total: Usage, estimates: list[Usage]) -> list[Usage]:
    shares = {}
    for term in TERMS:
        weights = [(each.output if term == "output" else each.input) or 1 for each in estimates]
        whole, amount = sum(weights), getattr(total, term) or 0
        bounds = [
            amount * weight_so_far // whole for weight_so_far in accumulate(weights, initial=0)
        ]
        shares[term] = [after - before for before, after in pairwise(bounds)]
    return [
        total.replace(estimated=True, **{term: shares[term][at] for term in TERMS})
        for at in range(len(estimates))
    ]


def _resent(entry: LedgerRow, new: int, previous: LedgerRow, history_only: bool) -> int:
    prompt, old = entry.input, entry.size - new
    if old == previous.size > 0 and prompt >= previous.input:
        return previous.input  # The whole of the last request, which the provider counted.
    if history_only and prompt > entry.size > 0:
        return min(prompt - new, previous.input)  # What the log leaves out goes with every request.
    return round(prompt * old / entry.size) if entry.size else 0


def _share(message: Message) -> str:
    match message.author:
        case "retriever":
            return "documents"
        case "compactor":
            return "summary"
        case "harness" if message.role == "user":
            return "harness notes"
    return _SHARE_OF_ROLE[message.role]


# The name in release 0.1.
Entry = LedgerRow

"""A run as a mix of providers would have billed it, and what each site truly spent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from labs.assignments.plain import plain_usage
from labs.authoring.rng import Rng
from labs.cases.build import as_case
from labs.cases.trial import LabTrial
from transcripts.build.handoffs import MAIN
from transcripts.case import Case
from transcripts.ledger.prices import TERMS, Prices
from transcripts.record import Step, Usage

SMALL, LARGE, CHAT = "heron-small", "heron-large", "osprey-chat"
UNLISTED = "heron-large-preview"


@dataclass(frozen=True)
class Bill:
    trial: LabTrial
    steps: tuple[Step, ...]
    """The trial's, each with the model that served it."""
    prices: Mapping[str, Prices]

    @classmethod
    def of(cls, trial: LabTrial, model_of: Callable[[Step], str], rng: Rng) -> Self:
        """The cache's rates are not the customary ones, so they have to be read from the list."""
        prices, ascending = {}, sorted(rng.sample(range(1, 9), 3))
        for name, fresh in zip((SMALL, CHAT, LARGE), ascending, strict=True):
            times = rng.randint(3, 6), rng.uniform(1.3, 2), rng.uniform(0.12, 0.4)
            output, write, read = (round(fresh * each, 2) for each in times)
            prices[name] = Prices(fresh, output, write, read)
        steps = tuple(_served_by(model_of(step), step, prices) for step in trial.record.steps)
        return cls(trial, steps, prices)

    def case(self) -> Case:
        return as_case(self.trial).replace(steps=self.steps)

    @property
    def sites(self) -> dict[str, list[Step]]:
        found: dict[str, list[Step]] = {}
        for step in self.steps:
            found.setdefault(step.agent or MAIN, []).append(step)
        return found

    def arguments(self) -> tuple[list[dict[str, Any]], dict[str, dict[str, float]]]:
        """The calls and the price list, as a student is handed them."""
        calls = [
            {
                "site": step.agent or MAIN,
                "model": step.model,
                "api": step.api,
                "stop": step.stop if step.usage else "error",
                "usage": step.usage and _as_reported(step),
            }
            for step in self.steps
        ]
        listed = self.prices.items()
        return calls, {name: {t: getattr(rates, t) for t in TERMS} for name, rates in listed}

    def tokens(self, site: str, term: str) -> int:
        return sum(plain_usage(step.usage)[term] for step in self.sites[site])

    def dollars(self, site: str, term: str) -> float:
        return self._cost(site, lambda usage: Usage(**{term: getattr(usage, term)}))

    def unpriced(self, site: str) -> int:
        return sum(bool(step.usage) and step.model not in self.prices for step in self.sites[site])

    def saved(self, site: str) -> float:
        uncached = self._cost(site, lambda usage: Usage(input=usage.prompt, output=usage.output))
        return uncached - self._cost(site, lambda usage: usage)

    def _cost(self, site: str, part: Callable[[Usage], Usage]) -> float:
        return sum(
            self.prices[step.model].cost(part(step.usage))
            for step in self.sites[site]
            if step.usage and step.model and step.model in self.prices
        )


def _served_by(model: str, step: Step, prices: Mapping[str, Prices]) -> Step:
    usage = step.usage
    if usage and model == CHAT:  # Such a provider fills its cache at the price of fresh input.
        usage = usage.replace(input=(usage.input or 0) + (usage.cache_write or 0), cache_write=0)
    cost = prices[model].cost(usage) if usage and model in prices else None
    api = "chat" if model == CHAT else "messages"
    return step.replace(model=model, api=api, usage=usage, cost=cost)


def _as_reported(step: Step) -> dict[str, Any]:
    used = plain_usage(step.usage)
    fresh, out, written, read = (used[term] for term in TERMS)
    if step.api == "chat":
        details = {"prompt_tokens_details": {"cached_tokens": read}} if read else {}
        return {"prompt_tokens": fresh + read, "completion_tokens": out, **details}
    cached = {"cache_creation_input_tokens": written, "cache_read_input_tokens": read}
    return {"input_tokens": fresh, "output_tokens": out, **{k: n for k, n in cached.items() if n}}

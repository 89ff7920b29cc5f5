import pytest

PRICED, RATES = "tokens * rates[term] / MILLION", 'rates = prices.get(call["model"])'
MISTAKES = {
    "prices by the thousand": ({"1_000_000": "1000"}, "four_terms", "for a million tokens"),
    "bills the cache as input": (
        {PRICED: 'tokens * rates["output" if term == "output" else "input"] / MILLION'},
        "four_terms",
        "dollars['cache_write']",
    ),
    "bills cached tokens twice": ({"] - cached,": "],"}, "chat_usage", "also counts the cache"),
    "keeps a site's first price": (
        {RATES: 'rates = prices[next(c["model"] for c in calls if c["site"] == call["site"])]'},
        "several_models",
        "two models",
    ),
    "skips a cut-off reply": (
        {'["usage"] is None:': '["stop"] in ("error", "length"):'},
        "wasted_calls",
        "still billed",
    ),
    "guesses a price": (
        {RATES: 'rates = prices.get(call["model"].removesuffix("-preview"))'},
        "unknown_model",
        "unpriced is 0",
    ),
    "sorts by tokens": (
        {'-sum(line["dollars"]': '-sum(line["tokens"]'},
        "dearest_first",
        "which cost more",
    ),
    "counts only the reads": (
        {'("cache_write", "cache_read")': '["cache_read"]'},
        "working_cache",
        "A write costs more",
    ),
    "hides a loss": (
        {"return saved": "return {site: max(0, each) for site, each in saved.items()}"},
        "broken_cache",
        "below zero",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught("spend-report", *MISTAKES[mistake])

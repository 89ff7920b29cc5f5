import pytest

ADD = 'meter.add(reply["usage"])'
SUM = 'usage = {kind: usage[kind] + event["usage"].get(kind, 0) for kind in usage}'

MISTAKES = {
    "stops a step late": ({"share >= 1": "share > 1"}, "steps", "called all the same"),
    "stops at the warning": ({"share >= 1": "share >= WARN_AT"}, "steps", "could have gone on"),
    "leaves out cached tokens": (
        {"sum(usage.values())": 'usage["input"] + usage["output"]'},
        "tokens",
        "cache_read and cache_write together",
    ),
    "has one price": ({"self.prices[kind]": 'self.prices["input"]'}, "dollars", "its own price"),
    "never asks for usage": ({", include_usage=True": ""}, "streamed", "held no warning"),
    "adds up running totals": ({'usage.update(event["usage"])': SUM}, "streamed", "too soon"),
    "leaves the stream early": ({"end = event": "end = event; break"}, "streamed", "were streamed"),
    "warns at every step": ({"warned = True": "pass"}, "one_warning", "Warn only once"),
    "warns between call and result": (
        {'append({"role": "user", "content": W': 'insert(-1, {"role": "user", "content": W'},
        "warning_saves_the_run",
        "put any note after the results",
    ),
    "throws away a paid answer": (
        {ADD: f'{ADD}\n        if meter.share >= 1: return {{"stop": "budget"}}'},
        "last_answer",
        "could have been finished",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught("budget", *MISTAKES[mistake])

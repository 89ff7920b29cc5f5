import pytest

RESULT = 'result["content"])'
NUDGE = 'messages.append({"role": "user", "content": NUDGE})'

MISTAKES = {
    "counts calls to a tool": ({RESULT: "0)"}, "sound_work", "was not due"),
    "compares ids": ({RESULT: "str(result))"}, "repeat", "no nudge was added"),
    "stops without a nudge": ({"= 2, 4": "= 2, 2"}, "repeat", "was ended as 'stuck'"),
    "remembers one step": ({"seen |= learned": "seen = learned"}, "alternation", "no nudge"),
    "wants the same arguments too": (
        {RESULT: f'str(call["arguments"]), {RESULT}'},
        "no_progress",
        "results that were seen before",
    ),
    "never stops": ({"= 2, 4": "= 2, 99"}, "nudge_ignored", "End as 'stuck'"),
    "nags": ({"== NUDGE_AT": ">= NUDGE_AT"}, "nudge_ignored", "was not due"),
    "compares only calls": ({RESULT: 'str(call["arguments"]))'}, "poll", "something new"),
    "never starts again": (
        {"self.seen else 0": "self.seen else self.idle"},
        "second_loop",
        "stuck",
    ),
    "nudges once a run": (
        {NUDGE: f"NUDGE in str(messages) or {NUDGE}"},
        "second_loop",
        "no nudge was added",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught("loop-detector", *MISTAKES[mistake])

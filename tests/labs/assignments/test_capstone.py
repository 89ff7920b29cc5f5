import pytest

from labs.assignments import assignments
from tests.labs.assignments.attempts import edited

TOOL_GUARDS = "[errors_as_results, IdempotencyKeys(tools), Retry(clock)]"
KEEP = "        history.append(message)\n"
EVERY_KIND = 'kind, tokens in reply["usage"].items():'
TWO_KINDS = 'kind in ("input", "output"):\n            tokens = reply["usage"][kind]'

BUGS = {
    "budget outside cut-offs": (
        {"whole_replies, Budget(task), Retry(clock)": "Budget(task), Retry(clock), whole_replies"},
        "cut_offs_cost_too",
        "were cut off, and were paid for",
    ),
    "errors caught innermost": (
        {TOOL_GUARDS: "[IdempotencyKeys(tools), Retry(clock), errors_as_results]"},
        "read_times_out",
        "before the tries were used up",
    ),
    "trims the history": (
        {KEEP: "        history = [history[0], *history[1:][-40:], message]\n"},
        "long_conversation",
        "has lost or changed messages",
    ),
    "gives up on a 429": ({" and error.status != 429": ""}, "backoff", "429 Too Many Requests"),
    "keys by call id": (
        {'json.dumps([call["name"], call["arguments"]], ': "json.dumps(call, "},
        "model_asks_again",
        "the model tried again with a different key",
    ),
    "prices two kinds": (
        {EVERY_KIND: TWO_KINDS},
        "dollars",
        "its own price",
    ),
    "remembers one step": ({"seen |= learned": "seen = learned"}, "alternation", "no nudge"),
}
HALF_MENDED = {
    "keys outside errors": (
        {TOOL_GUARDS: "[IdempotencyKeys(tools), errors_as_results, Retry(clock)]"},
        "bad_day",
        "it was done twice",
    ),
    "retries every status": (
        {"error.status < 500 and error.status != 429": "False"},
        "hopeless_errors",
        "was tried again",
    ),
    "drops the guard on cut-offs": (
        {"[whole_replies, ": "["},
        "cut_offs_cost_too",
        "kept in the history",
    ),
}


@pytest.mark.parametrize("mistake", BUGS | HALF_MENDED)
def test_each_bug_alone_is_caught(mistake, assert_caught):
    assert_caught("capstone", *(BUGS | HALF_MENDED)[mistake])


def test_the_starter_is_the_solution_with_the_seven_bugs():
    edits = {old: new for bug, _, _ in BUGS.values() for old, new in bug.items()}
    assert edited("capstone", edits) == assignments()["capstone"].starter()
    assert len(BUGS) == 7

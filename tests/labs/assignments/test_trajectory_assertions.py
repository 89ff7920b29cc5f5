import pytest

from labs.assignments import check_folder
from tests.labs.assignments.attempts import edited, written

NAME, CHANGED = "trajectory-assertions", 'if call["changed"]:'
MISTAKES = {
    "compares only names": (
        {'(call["name"], call["arguments"])': 'call["name"]'},
        "repeated_write",
        "has other arguments",
    ),
    "trusts the outcome": ({CHANGED: 'if call["outcome"] == "ok":'}, "retried_write", "timed out"),
    "blames any repeat": ({CHANGED: "if True:"}, "retried_write", "changed nothing"),
    "expects words not yet said": ({"said and not": "not"}, "dropped_words", "once the user has"),
    "reads the history twice": (
        {'words(step["request"]': 'words(step["history"]'},
        "dropped_words",
        "not in its request",
    ),
    "blames any trimming": (
        {"said and not sent": 'step["history"] != step["request"]'},
        "summaries",
        "another message repeats",
    ),
    "forgets results": ({" + results": ""}, "made_up_id", "an earlier tool result"),
    "forgets the user": ({'words(request, "system", "user") + ': ""}, "sources", "the user gave"),
    "searches the whole run": (
        {'request = step["request"]': 'request = run[-1]["request"]'},
        "sources",
        "later ones hold it",
    ),
    "leaves out the cache": (
        {'sum(step["usage"].values())': 'step["usage"]["input"] + step["usage"]["output"]'},
        "token_budget",
        "cache reads and writes included",
    ),
    "stops at the budget": ({"total > tokens": "total >= tokens"}, "token_budget", "exactly its"),
    "trusts a zero": ({" or unmetered": ""}, "broken_meter", "reports no tokens"),
    "blames an outage": ({'step["reply"] is not None and ': ""}, "broken_meter", "not billed"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught(NAME, *MISTAKES[mistake])


def test_blaming_every_run_earns_nothing(tmp_path):
    alarmist = edited(NAME, {"return None": "return len(run)"})
    assert check_folder(written(tmp_path, alarmist)).score == 0

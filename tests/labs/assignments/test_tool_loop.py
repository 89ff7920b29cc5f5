import pytest

from diagnose import diagnose
from labs.assignments import check_folder
from labs.cases.replay_env import replay_env_for
from tests.labs.assignments.attempts import edited, written
from transcripts import load

RESULTS = 'messages.append({"role": "tool", "results": [use(tools, call) for call in calls]})'
SPLIT = 'messages += [{"role": "tool", "results": [use(tools, call)]} for call in calls]'
TURN = 'messages.append({"role": "user", "content": turn})'
FORGETS = {TURN: f"del messages[1:]; {TURN}"}

MISTAKES = {
    "forgets earlier turns": (FORGETS, "finishes_the_job", "has lost or changed messages"),
    "drops the reply": (
        {'messages.append(reply["message"])': "pass"},
        "finishes_the_job",
        "lacks the model's own message",
    ),
    "splits results": ({RESULTS: SPLIT}, "parallel_calls", "Send them in one"),
    "runs one call": ({"in calls]": "in calls[:1]]"}, "parallel_calls", "was run 0 times"),
    "lets errors out": ({"except ToolError": "except KeyError"}, "tool_errors", "as a result"),
    "hides errors": ({'"is_error": True': '"is_error": False'}, "tool_errors", "is_error set"),
    "runs a cut-off call": ({'== "length"': '== "other"'}, "cut_off_once", "half-written call"),
    "remembers a cut-off": (
        {"            was_cut_off = False\n": ""},
        "cut_off_once",
        "the reply before that one was whole",
    ),
    "retries for ever": ({"if was_cut_off": "if False"}, "cut_off_twice", "end as 'cut_off'"),
    "ignores a refusal": ({'== "refusal"': '== "other"'}, "refusal", "The model refused"),
    "counts by turn": ({TURN: f"{TURN}; steps = 0"}, "step_cap", "all turns and tries together"),
    "has no cap": ({"steps += 1": "pass"}, "step_cap", "Nothing ends the loop (tool_loop.py, line"),
    "stops one early": ({"steps = 0": "steps = 1"}, "last_step", "ended as 'max_steps'"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(mistake, assert_caught):
    assert_caught("tool-loop", *MISTAKES[mistake])


def test_the_saved_run_is_a_case_that_blames_the_students_harness(tmp_path):
    result = check_folder(written(tmp_path, edited("tool-loop", FORGETS)), records=tmp_path)
    failed = next(each for each in result.checks if each.name == "parallel_calls")
    case = load(failed.record)
    assert case.brief == failed.message
    assert diagnose(case, replay_env_for(case)).layer == "harness"

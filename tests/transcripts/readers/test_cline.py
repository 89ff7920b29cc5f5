import pytest

from tests.transcripts.readers.lists import alarms, as_json, calls, read
from transcripts.skips import is_unread_call

CONTEXT = "<environment_details>\n# Current Mode\nACT\n</environment_details>"
HEADING = "[read_file for 'a.txt'] Result:"
NATIVE = {"type": "tool_use", "id": "c1", "name": "read_file", "input": {"path": "a.txt"}}
XML = "<thinking>Use <read_file>.</thinking>\n<read_file>\n<path>a.txt</path>\n</read_file>"
DONE = "<attempt_completion>\n<result>It says hello.</result>\n</attempt_completion>"


def turn(role, *blocks):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"role": role, "content": content}


def task(call, *result):
    return [
        turn("user", "<task>What is in a.txt?</task>", CONTEXT),
        turn("assistant", call),
        turn("user", *result, CONTEXT),
        turn("assistant", DONE),
    ]


def tasks(result):
    block = {"type": "tool_result", "tool_use_id": "c1", "content": result}
    return {
        "xml": task(XML, HEADING, result),
        "native-and-text": task(NATIVE, HEADING, result),
        "native": task(NATIVE, block),
    }


SAMPLES = {f"cline-{name}.json": as_json(each) for name, each in tasks("hello").items()}


@pytest.mark.parametrize("name", SAMPLES)
def test_calls_and_results_in_either_style(tmp_path, name):
    log = read(SAMPLES[name])
    assert (log.format, log.skipped) == ("cline", {})
    assert calls(log.records[0]) == [
        (1, "read_file", {"path": "a.txt"}, "hello"),
        (2, "attempt_completion", {"result": "It says hello."}, None),
    ]
    assert alarms(tmp_path, SAMPLES[name]) == []


@pytest.mark.parametrize("run", tasks("The tool execution failed with this error: gone").values())
def test_a_failure_is_told_in_words(run):
    assert read(run).records[0].steps[0].exchanges[0].outcome == "error"


def test_roo_codes_summary_is_no_model_call():
    run = tasks("hello")["xml"]
    run.insert(3, turn("assistant", "So far: a.txt was read.") | {"isSummary": True})
    [record] = read(run).records
    assert (len(record.steps), record.steps[1].designed.messages) == (2, ((3, 3),))


@pytest.mark.parametrize("call", [XML, NATIVE], ids=["xml", "native"])
@pytest.mark.parametrize(
    "heading",
    [
        "[read_file for 'a.txt']",
        "[read_file for 'a[0] b']:",
        "[read_file]",
        "[read_file for 2 files]",
    ],
)
def test_a_heading_needs_no_word_after_it(tmp_path, call, heading):
    body = "[path]\nhello"
    run = task(call, heading, body)
    log = read(run)
    assert calls(log.records[0])[0] == (1, "read_file", {"path": "a.txt"}, body)
    assert (log.skipped, alarms(tmp_path, as_json(run))) == ({}, [])


def test_a_loop_shows_under_such_headings_with_the_machines_details_taken_out(tmp_path):
    again = [turn("assistant", XML), turn("user", "[read_file for 'a.txt']", "hello")]
    run = [turn("user", "What is in a.txt?"), *again * 4]
    assert alarms(tmp_path, as_json(run)) == [("loop", "undetermined")]


@pytest.mark.parametrize(
    ("answer", "unread"),
    [
        ("hello", 1),
        ("Ergebnis von read_file: hello", 1),
        ("[ERROR] You did not use a tool in your previous response!", 0),
        ("[TASK RESUMPTION] This task was interrupted.", 0),
    ],
)
def test_a_call_whose_result_has_no_known_heading_is_owned_up_to(answer, unread):
    skipped = read(task(XML, answer)).skipped
    assert sum(n for reason, n in skipped.items() if is_unread_call(reason)) == unread

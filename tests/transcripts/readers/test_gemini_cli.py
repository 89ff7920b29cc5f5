"""Gemini CLI's saved chats and its stream of events."""

import pytest

from diagnose.audit import audit
from tests.transcripts.readers.lists import as_json, as_lines, raised, read

AT = "2026-01-05T10:00:00Z"
HEADER = {"sessionId": "s1", "projectHash": "p", "startTime": AT}
TASK = "Count the pears in the stock file."


def user(id_, *parts):
    return {"id": id_, "timestamp": AT, "type": "user", "content": list(parts)}


def reply(id_, text, prompt, **more):
    tokens = {"input": prompt, "cached": 40, "output": 5, "thoughts": 2, "tool": 0}
    said = {"type": "gemini", "content": text, "model": "gemini-2.5-pro", "tokens": tokens}
    return {"id": id_, "timestamp": AT, **said, **more}


def response(id_, **given):
    return {"functionResponse": {"id": id_, "name": "read_file", "response": given}}


RESULTS = [response("a", output="3 pears"), response("b", output="2 figs")]
CALLS = [
    {"id": id_, "name": "read_file", "args": {"path": id_}, "status": "success", "result": RESULTS}
    for id_ in "ab"
]
ASK, LOOK = user("1", {"text": "What is left?"}), reply("2", "", 100, toolCalls=CALLS)
ANSWER = reply("4", "Pears and figs.", 200, thoughts=[{"subject": "Sum", "description": "Two."}])
LINES = [
    HEADER,
    {"$set": {"messages": [user("0", {"text": "<session_context>\nA folder."})]}},
    ASK,
    reply("2", "", 100),
    LOOK,
    {"$set": {"lastUpdated": AT}},
    user("3", *RESULTS),
    ANSWER,
    {"$patch": {"updates": [{"id": "4", "content": [{"text": "Pears and figs."}]}]}},
]
STATS = {"total_tokens": 314, "input_tokens": 300, "output_tokens": 10, "cached": 80}
EVENTS = [
    {"type": "init", "timestamp": AT, "session_id": "s1", "model": "auto"},
    {"type": "message", "role": "user", "content": "What is left?"},
    *(
        {"type": "tool_use", "tool_name": "read_file", "tool_id": id_, "parameters": {"path": id_}}
        for id_ in "ab"
    ),
    {"type": "tool_result", "tool_id": "a", "status": "success", "output": "3 pears"},
    {"type": "tool_result", "tool_id": "b", "status": "success", "output": "2 figs"},
    {"type": "message", "role": "assistant", "content": "Pears ", "delta": True},
    {"type": "message", "role": "assistant", "content": "and figs.", "delta": True},
    {"type": "result", "status": "success", "stats": {"models": {"gemini-2.5-pro": STATS}}},
]
SAMPLES = {
    "gemini-cli.json": as_json(HEADER | {"messages": [ASK, LOOK, ANSWER]}),
    "gemini-cli.jsonl": as_lines(LINES),
    "gemini-cli-stream.jsonl": as_lines(EVENTS),
}
AGAIN = [user("8", {"text": "And plums?"}), reply("9", "None.", 150)]


def last_context(*lines):
    [record] = read(as_lines([*LINES, *lines, *AGAIN])).records
    assert (len(record.steps), len(list(record.exchanges())), raised(record)) == (3, 2, [])
    return [
        each.prose.split("\n")[0] for each in record.request(record.steps[-1].designed).messages
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_run_is_the_same_in_every_form(tmp_path, name):
    (tmp_path / name).write_bytes(SAMPLES[name])
    [report] = audit([tmp_path])
    counts = [report.as_data()[key] for key in ("model_calls", "prompt_tokens", "output_tokens")]
    assert (counts, report.skipped) == ([2, 300, 14], {})
    [record] = read(SAMPLES[name]).records
    assert [each.shown.text for *_, each in record.exchanges()] == ["3 pears", "2 figs"]
    assert (record.model, record.answer, raised(record)) == (
        "gemini-2.5-pro",
        "Pears and figs.",
        [],
    )


@pytest.mark.parametrize(
    "line",
    [
        {"$rewindTo": "1"},
        {"$patch": {"removeIds": ["1", "2", "3", "4"]}},
        {"$set": {"messages": LINES[1]["$set"]["messages"]}},
    ],
)
def test_what_is_undone_leaves_the_context_and_is_still_counted(line):
    assert last_context(line) == ["<session_context>", "And plums?"]


SUMMARY = [
    user("5", {"text": "<state_snapshot>\nFruit."}),
    {"id": "6", "type": "gemini", "content": [{"text": "Got it."}]},
]


@pytest.mark.parametrize(
    "lines",
    [
        [{"$set": {"messages": [*SUMMARY, ANSWER]}}],
        [*SUMMARY, {"$patch": {"removeIds": ["0", "1", "2", "3"], "orderIds": ["5", "6", "4"]}}],
    ],
)
def test_a_summary_replaces_the_history_and_its_copies_are_no_calls(lines):
    assert last_context(*lines) == ["<state_snapshot>", "Got it.", "Pears and figs.", "And plums?"]


def test_a_refused_call_and_a_failed_request():
    refusal = [response("a", error="[Operation Cancelled] Reason: User did not allow tool call")]
    refused = reply("2", "", 100, toolCalls=[CALLS[0] | {"status": "cancelled", "result": refusal}])
    error = {"id": "3", "type": "error", "content": "[API Error: Quota exceeded.]"}
    log = read(as_lines([HEADER, ASK, refused, error, {"$shuffle": 1}]))
    first, second = log.records[0].steps
    assert (first.exchanges[0].outcome, second.error) == ("denied", "Quota exceeded.")
    assert log.skipped == {"line of an unknown type": 1}


def test_a_result_that_the_stream_leaves_out_is_not_empty():
    quiet = [each | {"output": ""} if "output" in each else each for each in EVENTS]
    [record] = read(as_lines(quiet)).records
    assert {each.shown.text for *_, each in record.exchanges()} == {"[a result that is not logged]"}


def test_a_sub_agent_is_linked_to_the_step_that_started_it(tmp_path):
    starts = CALLS[0] | {"name": "invoke_agent", "args": {"prompt": TASK}}
    child = [
        HEADER | {"sessionId": "s2", "kind": "subagent"},
        user("6", {"text": TASK}),
        reply("7", "3", 50),
    ]
    (tmp_path / "chats/s1").mkdir(parents=True)
    (tmp_path / "chats/s1/s2.jsonl").write_bytes(as_lines(child))
    (tmp_path / "chats/session.jsonl").write_bytes(
        as_lines([HEADER, ASK, LOOK | {"toolCalls": [starts]}, ANSWER])
    )
    [parent] = [each.parent for each in audit([tmp_path]) if each.parent]
    assert (parent.session, parent.step) == ("s1", 1)


def test_replies_count_in_a_chat_that_names_no_model():
    [record] = read(as_lines([HEADER, ASK, SUMMARY[1]])).records
    assert [step.source for step in record.steps] == ["model"]


@pytest.mark.parametrize("sequel", [[], [user("5", {"text": "More?"}), reply("6", "No.", 300)]])
def test_a_session_that_was_saved_anew_as_lines_counts_once(tmp_path, sequel):
    (tmp_path / "session.json").write_bytes(SAMPLES["gemini-cli.json"])
    (tmp_path / "session.jsonl").write_bytes(as_lines([HEADER, ASK, LOOK, ANSWER, *sequel]))
    [alone] = (report.as_data() for report in audit([tmp_path / "session.jsonl"]))
    both = [report.as_data() for report in audit([tmp_path])]
    assert [each["copied_calls"] for each in both] == [0, 2]
    for key in "model_calls", "tool_calls", "prompt_tokens", "cost_usd":
        assert sum(each[key] or 0 for each in both) == pytest.approx(alone[key])

import json

import pytest

from transcripts.errors import InputError
from transcripts.readers import read_log


def line(kind, uuid, parent, **more):
    """A line written `uuid` seconds into the session."""
    place = {"uuid": str(uuid), "parentUuid": parent and str(parent), "sessionId": "s"}
    return {"type": kind, "timestamp": f"2026-01-01T00:00:{uuid:02}Z", **place, **more}


def user(uuid, parent, content, **more):
    return line("user", uuid, parent, message={"role": "user", "content": content}, **more)


def reply(uuid, parent, block="Done.", of=None, output=5, stop="end_turn", model="claude", **more):
    message = {
        "id": f"msg{of or uuid}",
        "role": "assistant",
        "model": model,
        "content": [text(block) if isinstance(block, str) else block],
        "stop_reason": stop,
        "usage": {"input_tokens": 3, "output_tokens": output, "cache_read_input_tokens": 100},
    }
    return line("assistant", uuid, parent, message=message, **more)


def text(words):
    return {"type": "text", "text": words}


def call(name):
    return {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": name}}


def result(name, content="fine", **more):
    return [{"type": "tool_result", "tool_use_id": name, "content": content, **more}]


def last_context(record):
    return [message.text for message in record.request(record.steps[-1].designed).messages]


@pytest.fixture
def read(tmp_path):
    def log_of(*lines):
        (tmp_path / "log").write_text("".join(json.dumps(each) + "\n" for each in lines))
        return read_log(tmp_path / "log")

    return log_of


def test_a_reply_over_several_lines_is_one_step_and_parallel_results_are_no_rewind(read):
    (record,) = read(
        user(1, None, "Go"),
        reply(2, 1, call("a"), output=1, stop=None),
        user(3, 2, result("a", "A")),
        reply(4, 2, call("b"), of=2, output=40, stop="tool_use"),
        user(9, 4, result("b", "B")),
        reply(10, 3, stop=None),
    ).records
    first, second = record.steps
    assert (first.usage.output, first.usage.cache_read, first.seconds) == (40, 100, 3)
    assert (first.usage.partial, second.usage.partial) == (False, True)
    assert [(each.returned.is_error, each.seconds) for each in first.exchanges] == [
        (False, 1),
        (False, 5),
    ]
    assert last_context(record)[-2:] == ["A", "B"]


def test_a_result_written_early_goes_after_its_call(read):
    lines = user(1, None, "Go"), user(3, 2, result("a")), reply(2, 1, call("a")), reply(4, 3)
    (record,) = read(*lines).records
    assert [message.role for message in record.messages] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


def test_a_result_whose_call_never_comes_keeps_its_place(read):
    (record,) = read(user(1, None, "Go"), user(3, 2, result("a")), reply(4, 3)).records
    assert last_context(record) == ["Go", "fine"]


def test_interleaved_sidechains_are_transcripts_of_their_own(read):
    side = {"isSidechain": True}
    log = read(
        user(1, None, "Main"),
        user(2, None, "Left", **side),
        user(3, None, "Right", **side),
        reply(4, 2, **side),
        line("progress", 5, 1, data={"message": reply(4, 2)}),
        reply(6, 3, **side),
        reply(7, 5),
    )
    assert [last_context(record) for record in log.records] == [["Main"], ["Left"], ["Right"]]
    assert [len(record.steps) for record in log.records] == [1, 1, 1]


@pytest.mark.parametrize(
    ("parent", "context"),
    [(None, []), (2, ["One", "1"]), (4, ["One", "1", "Two", "2"])],
)
def test_a_prompt_continues_from_its_parent_and_every_branch_is_paid_for(read, parent, context):
    opening = user(1, None, "One"), reply(2, 1, "1"), user(3, 2, "Two"), reply(4, 3, "2")
    (record,) = read(*opening, user(5, parent, "Again"), reply(6, 5)).records
    assert last_context(record) == [*context, "Again"]
    assert len(record.steps) == 3


def test_lines_that_a_resumed_session_repeats_count_once(read):
    opening = user(1, None, "One"), reply(2, 1, "1")
    (record,) = read(*opening, *opening, user(3, 2, "Two"), reply(4, 3)).records
    assert last_context(record) == ["One", "1", "Two"]


def test_compaction_restarts_the_context_within_one_transcript(read):
    (record,) = read(
        user(1, None, "Go"),
        reply(2, 1),
        line("system", 3, None, subtype="compact_boundary", logicalParentUuid="2"),
        user(4, 3, "So far", isCompactSummary=True),
        reply(5, 4),
    ).records
    assert last_context(record) == ["So far"]


def test_failures_and_local_replies_are_not_model_calls(read):
    error = {"status": 529, "error": {"error": {"message": "Overloaded"}}}
    (record,) = read(
        user(1, None, "Go"),
        line("system", 2, 1, subtype="api_error", error=error),
        reply(3, 2, "API Error", model="<synthetic>", isApiErrorMessage=True),
        reply(4, 3, "Half an ans", model="<synthetic>"),
    ).records
    assert [(step.source, step.error, step.usage) for step in record.steps] == [
        ("error", "529 Overloaded", None),
        ("error", "API Error", None),
        ("harness", None, None),
    ]


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        ("The user doesn't want to proceed.", "denied"),
        ("[Request interrupted by user for tool use]", "interrupted"),
        ("Command timed out after 2m", "timeout"),
        ("Permission denied", "error"),
    ],
)
def test_outcomes(read, words, outcome):
    lines = (
        user(1, None, "Go"),
        reply(2, 1, call("a")),
        user(3, 2, result("a", words, is_error=True)),
    )
    assert read(*lines).records[0].steps[0].exchanges[0].outcome == outcome


def test_only_typed_words_are_the_users(read):
    (record,) = read(
        user(1, None, [text("<system-reminder>Note</system-reminder>"), text("Go")]),
        user(2, 1, "Expanded command", isMeta=True),
        user(3, 2, "[Request interrupted by user]"),
        line("attachment", 4, 3, attachment={"type": "queued_command", "prompt": "And this"}),
    ).records
    assert [each.text for each in record.messages if each.author == "user"] == ["Go", "And this"]


@pytest.mark.parametrize(
    ("typed", "more", "words"),
    [("Never\npush", {}, ["/fix Never\npush"]), ("", {}, []), ("Go", {"isSidechain": True}, [])],
)
def test_the_arguments_of_a_slash_command_are_the_users(read, typed, more, words):
    command = f"<command-name>/fix</command-name>\n<command-args>{typed}</command-args>"
    (record,) = read(user(1, None, command, **more), reply(2, 1, **more)).records
    assert [each.text for each in record.messages if each.author == "user"] == words


def test_unknown_lines_are_counted_and_bookkeeping_is_not(read):
    titles = [{"type": "summary", "summary": "Title", "leafUuid": "x"}] * 30
    log = read(*titles, user(1, None, "Go"), line("novel", 2, 1), line("user", 3, 2), reply(4, 3))
    assert log.skipped == {"line of an unknown type": 1, "line without a message": 1}
    assert last_context(log.records[0]) == ["Go"]


def test_an_odd_field_costs_only_itself_and_its_place_is_named(read):
    log = read(user(1, None, "Go"), reply(2, 1, output=-1), line("novel", 3, 2), reply(4, 3))
    first, second = log.records[0].steps
    assert (first.usage.input, first.usage.output, second.usage.output) == (3, None, 5)
    assert log.skipped == {
        "unreadable value at line 2.message.usage.output_tokens": 1,
        "line of an unknown type": 1,
    }


def test_a_half_written_line_costs_only_itself(tmp_path):
    whole = "".join(json.dumps(each) + "\n" for each in (user(1, None, "Go"), reply(2, 1)))
    (tmp_path / "log").write_text(whole + '{"type":"us')
    log = read_log(tmp_path / "log")
    assert (log.records[0].answer, log.skipped) == ("Done.", {"half-written last line": 1})


@pytest.mark.parametrize("odd", ["", "\n", "not JSON\n", '{"type":"user","cut":\n'])
def test_a_long_log_loses_nothing_but_its_odd_line(tmp_path, odd):
    turns = [(user(n, n - 1, "x" * 9_000 * n), reply(n + 1, n, f"Reply {n}")) for n in (1, 3, 5, 7)]
    lines = [json.dumps(each) + "\n" for turn in turns for each in turn]
    for at in range(1, len(lines) + 1):
        (tmp_path / "log").write_text("".join([*lines[:at], odd, *lines[at:]]))
        log = read_log(tmp_path / "log")
        assert [len(each.text) for each in log.records[0].messages] == [
            size for n in (1, 3, 5, 7) for size in (9_000 * n, 7)
        ]
        assert sum(log.skipped.values()) == bool(odd.strip())


def test_a_line_between_two_halves_of_another_is_not_taken_for_part_of_it(tmp_path):
    lines = [json.dumps(user(1, None, "Go")), '{"type":"progress","data":', json.dumps(reply(2, 1))]
    (tmp_path / "log").write_text("\n".join([*lines, "}", ""]))
    log = read_log(tmp_path / "log")
    assert (log.records[0].answer, sum(log.skipped.values())) == ("Done.", 2)


def test_a_block_of_an_unknown_type_in_a_prompt_is_reported_once(read):
    log = read(user(1, None, [text("Go"), {"type": "hologram"}]), reply(2, 1))
    assert log.skipped == {"content of unknown type hologram": 1}


def test_a_call_that_the_client_makes_for_itself_counts(read):
    def part(uuid, parent, **side):
        attachment = {"type": "model_call", "source": "compact", **side}
        return line("attachment", uuid, parent, attachment=attachment, **aside)

    aside = {"isSidechain": True, "agentId": "model-calls"}
    came = {"isAnswered": True, "stop_reason": "end_turn", "usage": {"input_tokens": 900}}
    log = read(
        part(1, None, sent={"model": "claude"}),
        user(2, 1, "Sum up.", isMeta=True, **aside),
        part(3, 2, came=came),
    )
    ((step,),) = (record.steps for record in log.records)
    assert (step.source, step.model, step.usage.input, step.seconds) == ("model", "claude", 900, 1)
    assert (log.records[0].title, log.session.parent) == ("compact call", "s")


@pytest.mark.parametrize("wrong", [None, 7, "x", [], [7], {}, [{"type": "tool_use"}]])
def test_a_wrong_value_anywhere_is_read_or_refused_in_one_line(read, wrong):
    lines = [user(1, None, "Go"), reply(2, 1, call("a")), user(3, 2, result("a")), reply(4, 3)]
    holders = [*lines, *(each["message"] for each in lines)]
    holders += [each["message"]["content"][0] for each in lines[1:]]
    outcomes = set()
    for holder in holders:
        for key, right in list(holder.items()):
            holder[key] = wrong
            try:
                outcomes.add(read(*lines).format)
            except InputError as error:
                outcomes.add("refused" if "not a valid claude-code log" in str(error) else error)
            holder[key] = right
    assert outcomes - {"refused"} == {"claude-code"}


def test_only_the_fields_that_are_read_give_the_same_records_as_whole_lines(read):
    image = {"type": "image", "source": {"data": "aGk="}}
    thought = {"type": "thinking", "thinking": "Hm", "signature": "x"}
    lines = [
        user(1, None, [text("Go"), image, {"untyped": 1}], origin={"kind": "human"}),
        reply(2, 1, thought),
        reply(3, 2, call("a"), of=2),
        user(4, 3, result("a", [text("A"), image]), toolUseResult={"interrupted": True, "x": 1}),
        reply(5, 4, {**call("b"), "input": {"a": [[[[[[1.5]]]]]]}}),
        user(6, 5, result("b", {"rows": 0}), toolUseResult=7),
        reply(7, 6, "Half \ud83d", cost=float("nan")),
    ]
    # A field of an unexpected type has the whole of its line parsed.
    whole = read(*(each | {"subtype": 0} for each in lines))
    assert read(*lines) == whole
    assert (len(whole.records[0].messages), whole.skipped) == (6, {})


@pytest.mark.parametrize(("field", "depth"), [("input", 201), ("unread", 1_000_000)])
def test_deep_nesting_is_refused_in_one_line(tmp_path, field, depth):
    opening = [user(number, None, "Go") for number in range(1, 20)]
    lines = map(json.dumps, [*opening, reply(20, 19, call("a") | {field: {"a": "DEEP"}})])
    (tmp_path / "log").write_text("\n".join(lines).replace('"DEEP"', "[" * depth + "]" * depth))
    with pytest.raises(InputError, match="limit of 200 levels"):
        read_log(tmp_path / "log")

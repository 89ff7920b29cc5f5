from datetime import UTC, datetime

import pytest

from transcripts.build.history import Rewind, TimedReply, from_history
from transcripts.calls import Reply, ToolRun
from transcripts.messages import Message, Text, ToolCall, ToolResult, ToolSpec


def at(second):
    return None if second is None else datetime(2026, 1, 1, 0, 0, second, tzinfo=UTC)


def says(role, text="words", author=None):
    return Message(role=role, parts=(Text(text=text),), author=author)


def asks(*ids, second=None):
    calls = tuple(ToolCall(id=each, name="look", arguments={}) for each in ids)
    return Message(role="assistant", parts=calls, as_of=at(second))


def answers(call_id, text, second=None, is_error=None):
    result = ToolResult(call_id=call_id, text=text, is_error=is_error)
    return Message(role="tool", parts=(result,), as_of=at(second))


def returned(*entries):
    exchanges = from_history("test", entries).exchanges()
    return [each.returned and each.returned.text for _, _, each in exchanges]


def contexts(*entries):
    return [step.designed.messages for step in from_history("test", entries).steps]


def test_each_step_is_designed_to_hold_what_came_before_and_what_was_sent_is_unknown():
    entries = [says("user"), asks("a"), answers("a", "one"), says("assistant")]
    first, second = from_history("test", entries).steps
    assert (first.designed.messages, first.reply) == (((0, 0),), 1)
    assert (second.designed.messages, second.reply) == (((0, 2),), 3)
    assert first.sent is first.designed.tools is first.usage is None
    offered = from_history("test", entries, tools=[ToolSpec(name="look")])
    assert offered.steps[0].designed.tools == ((0, 0),)


def test_a_reused_id_goes_to_the_call_that_is_open():
    entries = asks("0"), asks("0", "0"), answers("0", "one"), answers("0", "two")
    assert returned(*entries) == [None, "one", "two"]


def test_a_result_before_its_call_is_paired_unless_the_call_has_its_own():
    assert returned(answers("a", "early"), asks("a")) == ["early"]
    assert returned(answers("a", "stray"), asks("a"), answers("a", "own")) == ["own"]


def test_an_exchange_is_timed_from_its_messages_unless_a_run_knows_better():
    entries = [asks("a", "b", second=1), answers("a", "no", 4, True), answers("b", "cut", 9)]
    whole = ToolResult(call_id="b", text="whole")
    run = ToolRun(entries[0].calls[1], whole, "timeout", at(2), 0.5)
    first, second = from_history("test", entries, runs=[run]).steps[0].exchanges
    assert (first.outcome, first.started, first.seconds) == ("error", at(1), 3)
    assert (second.outcome, second.started, second.seconds) == ("timeout", at(2), 0.5)
    assert (second.returned.text, second.shown.text) == ("whole", "cut")


def test_a_summary_restarts_the_context_and_keeps_the_system_text():
    before = says("system"), says("user"), says("assistant")
    after = says("user", author="compactor"), says("assistant")
    assert contexts(*before, *after) == [((0, 1),), ((0, 0), (3, 3))]


def test_a_rewind_leaves_the_abandoned_branch_out_of_later_contexts():
    turn = says("user"), says("assistant")
    assert contexts(*turn, *turn, Rewind(2), *turn) == [((0, 0),), ((0, 2),), ((0, 1), (4, 4))]


def test_a_failed_call_is_a_step_without_a_reply():
    (step,) = from_history(
        "test", [says("user"), TimedReply(Reply(source="error", error="529"))]
    ).steps
    assert (step.source, step.error, step.reply) == ("error", "529", None)


def test_tools_and_a_title_are_checked_so_that_the_record_can_be_saved(tmp_path):
    record = from_history("test", [says("user")], tools=[{"name": "look"}], title=7)
    record.save(tmp_path / "run.json")
    assert type(record).load(tmp_path / "run.json") == record
    assert (record.tools[0].name, record.title) == ("look", "7")
    with pytest.raises(ValueError, match="ToolSpec"):
        from_history("test", [says("user")], tools=["look"])

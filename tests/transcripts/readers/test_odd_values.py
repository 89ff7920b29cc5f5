"""Values that are valid JSON or YAML, and that nothing after a reader could work with."""

import json

import pytest

from transcripts import InputError, load
from transcripts.ledger import ledger
from transcripts.ledger.timing import Timing, timing
from transcripts.readers import read_log
from transcripts.reading.reader import reading
from transcripts.reading.source import Source

CASSETTE = """
interactions:
- request:
    uri: /v1/messages
    parsed_body: {messages: [{role: user, content: Hi}]}
  response:
    parsed_body: {content: [{type: tool_use, id: a, name: f, input: {on_day: VALUE}}]}
"""


def archive(ask="Hi", arguments="{}", **entry):
    request = {"model": "deepseek-chat", "messages": [{"role": "user", "content": ask}]}
    call = {"id": "a", "function": {"name": "f", "arguments": arguments}}
    reply = {"choices": [{"message": {"tool_calls": [call]}}]}
    entry["request"] = {"url": "/chat/completions", "postData": {"text": json.dumps(request)}}
    entry["response"] = {"content": {"text": json.dumps(reply)}}
    return json.dumps({"log": {"entries": [entry]}})


@pytest.fixture
def read(tmp_path):
    def record_in(text):
        (tmp_path / "log").write_text(text)
        (record,) = read_log(tmp_path / "log").records
        record.save(tmp_path / "saved")
        assert load(tmp_path / "saved") == record
        return record

    return record_in


def arguments_in(record):
    return record.steps[0].exchanges[0].asked.arguments


@pytest.mark.parametrize("seconds", [-1, 1e308, float("inf"), float("nan")])
def test_an_impossible_duration_is_unknown(read, seconds):
    exchange = {"asked": {"id": "a", "name": "f", "arguments": {}}, "seconds": seconds}
    lines = {"format": 1, "recording": "mcp"}, {"number": 1, "exchange": exchange}
    assert timing(read("\n".join(map(json.dumps, lines)))) == Timing(None, None)
    assert timing(read(archive(time=seconds))) == Timing(None, None)


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00", "9999-12-31T23:59:59-23:59"])
def test_an_impossible_start_is_unknown(read, at):
    record = read(archive(startedDateTime=at, time=500))
    assert (record.steps[0].started, timing(record).model) == (None, 0.5)
    assert ledger(record).cost > 0  # This model's price depends on the time of day.


@pytest.mark.parametrize("written", ['{"a":' * 600 + "1" + "}" * 600, '{"a": NaN}'], ids=len)
def test_arguments_that_a_record_cannot_hold_stay_text(read, written):
    assert arguments_in(read(archive(arguments=written))) == written


def test_half_an_emoji_in_a_body_does_not_lose_the_call(read):
    record = read(archive("Hi \ud83d", '{"a": "\\ud83d"}'))
    assert (record.messages[0].text, arguments_in(record)) == ("Hi \ufffd", {"a": "\ufffd"})


@pytest.mark.parametrize(
    ("written", "value"),
    [("2026-01-02", "2026-01-02"), ("!!set {x}", ["x"]), ("!!binary gA==", "gA==")],
)
def test_what_only_yaml_can_hold_is_read_as_json(read, written, value):
    assert arguments_in(read(CASSETTE.replace("VALUE", written))) == {"on_day": value}


def test_a_value_of_the_wrong_type_costs_only_itself(read, tmp_path):
    assert arguments_in(read(archive(time="500"))) == {}
    assert read_log(tmp_path / "log").skipped == {"unreadable value at entry 1.time": 1}


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (TypeError("unsupported operand"), "a value is of the wrong type"),
        (AttributeError("'int' object has no attribute 'get'"), "a value is of the wrong type"),
        (ValueError("invalid literal"), "a value is not in the expected form"),
        (KeyError("url"), "'url' is missing"),
    ],
)
def test_what_a_reader_cannot_get_past_is_one_line_about_the_file(error, cause):
    with pytest.raises(InputError) as refusal, reading(Source("log"), "har"):
        raise error
    assert str(refusal.value) == f"log: not a valid har log: {cause}"

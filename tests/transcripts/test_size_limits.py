"""A file within the limit on bytes can still hold more values than the memory does."""

import json
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faults.attach.mcp.pipes import parsed
from faults.attach.proxy.replies import as_object
from transcripts import InputError, load
from transcripts.readers import read_log
from transcripts.reading import limits
from transcripts.util import lenient

TEXT = st.text('{[,"\\\n a', max_size=8)
JSON = st.recursive(
    TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3)
)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(lenient, "VALUES", 1000)
    monkeypatch.setattr(limits, "YAML_VALUES", 1000)


def peak(read, given):
    tracemalloc.start()
    try:
        read(given)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def empties(number):
    return b'{"format": 1, "origin": "x", "steps": [%b{}]}\n' % (b"{}," * number)


def test_the_smallest_text_with_too_many_values_is_refused():
    with pytest.raises(lenient.LimitError, match="limit of 10,000,000 JSON values"):
        lenient.parse(empties(lenient.VALUES // 2))


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (load, empties(1000)),
        (read_log, empties(1000)),
        (read_log, b'{"format": 1, "recording": "mcp"}\n' + empties(10) * 100),
        (read_log, b"interactions:\n" + b"- {}\n" * 1000),
    ],
    ids=["record", "log", "lines", "yaml"],
)
def test_a_file_with_too_many_values_gets_one_line(low_limits, tmp_path, read, content):
    (tmp_path / "big").write_bytes(content)
    with pytest.raises(InputError, match="big: holds more than the limit of 1,000"):
        read(tmp_path / "big")


def test_a_member_of_an_archive_is_held_to_the_limit(low_limits, tmp_path):
    with zipfile.ZipFile(tmp_path / "big", "w") as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("samples/1.json", empties(1000))
    with pytest.raises(InputError, match="holds more than the limit of 1,000"):
        read_log(tmp_path / "big")


def test_the_relays_leave_such_a_message_unread(low_limits, caplog):
    assert (parsed(empties(1000)), as_object(empties(1000))) == ({}, None)
    assert "limit of 1,000" in caplog.text


def structure_in(value):
    if isinstance(value, str):
        return 0
    inner = value.values() if isinstance(value, dict) else value
    return max(len(value), 1) + sum(map(structure_in, inner))


@given(JSON, st.sampled_from([None, 1]))
def test_what_stands_inside_strings_is_not_counted(value, indent):
    text = json.dumps(value, indent=indent) + " " * 10_000
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lenient, "VALUES", structure_in(value))
        assert lenient.parse(text) == value
        patch.setattr(lenient, "VALUES", structure_in(value) - 1)
        with pytest.raises(lenient.LimitError):
            lenient.parse(text)


def test_a_proxys_recording_is_not_held_beside_its_records(tmp_path):
    lines = [{"format": 1, "recording": "proxy"}]
    for number in range(1, 41):
        request = json.dumps({"messages": [{"role": "user", "content": f"{number:-<99} " * 1200}]})
        begun = {"api": "chat", "started": "2026-01-01T00:00:00Z", "request": request}
        lines.append({"call": number, "seconds": 0, **begun})
    size = (tmp_path / "log").write_text("\n".join(map(json.dumps, lines)))
    assert len(read_log(tmp_path / "log").records) == 40
    assert peak(read_log, tmp_path / "log") < 2.5 * size

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faults.attach import state
from faults.attach.state import changes, from_json, snapshot
from faults.attach.state.rows import LIMITS, UNREADABLE
from transcripts.case import apply_effects
from transcripts.errors import InputError
from transcripts.record import Effect

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(from_json, "SETTLE_SECONDS", 0)


def read(folder, *sources):
    tables = snapshot(sources, folder, os.environ)
    for effect in changes({}, tables):
        assert Effect.model_validate_json(effect.model_dump_json(exclude_none=True)) == effect
    return tables


def written(folder, content, name="s.json"):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (folder / name).write_bytes(data)
    return read(folder, name)


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


values = st.recursive(
    st.none() | st.integers(0, 2) | st.floats() | st.sampled_from(["a", "a#2"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "a", ""]), inner)
    ),
    max_leaves=12,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@given(values, values)
def test_the_changes_turn_one_snapshot_into_the_other(folder, first, second):
    before, after = written(folder, first), written(folder, second)
    reached = apply_effects(before, changes(before, after))
    assert {name: rows for name, rows in reached.items() if rows} == after
    assert changes(after, after) == []


@given(st.lists(values, max_size=5), values)
def test_appending_an_item_twice_adds_two_rows(folder, items, item):
    before = written(folder, {"mail": items})
    first, second = changes(before, written(folder, {"mail": [*items, item, item]}))
    assert first.table == second.table == "s.json:mail"
    assert first.row == second.row is not None


def test_removing_from_the_middle_is_one_effect(tmp_path):
    (effect,) = changes(written(tmp_path, list("abcd")), written(tmp_path, list("acd")))
    assert effect.row is None


def test_objects_become_tables_and_rows(tmp_path):
    content = {"orders": {"A": {"paid": 1}}, "by": {"bo": [{"id": 7}]}, "r1": {"x": 1}, "n": None}
    assert written(tmp_path, content) == {
        "s.json": {"r1": {"x": 1}, "n": {"value": None}},
        "s.json:orders": {"A": {"paid": 1}},
        "s.json:by.bo": {"7": {"id": 7}},
    }


@pytest.mark.parametrize("name", ["s.json", "s.jsonl"])
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, name):
    plain = written(tmp_path, b'{"a": [1]}\n', name)
    assert written(tmp_path, b'\xef\xbb\xbf{"a": [1]}\r\n\r\n', name) == plain


@pytest.mark.parametrize(
    ("name", "half"), [("s.json", b""), ("s.json", b'{"a": [1,'), ("s.jsonl", b'{"a": [1,')]
)
def test_a_half_written_file_neither_deletes_nor_adds_rows(tmp_path, name, half):
    whole, broken = written(tmp_path, {"a": [1, 1], "b": 2}, name), written(tmp_path, half, name)
    assert [effect.key for effect in changes(whole, broken)] == [UNREADABLE]
    assert [effect.key for effect in changes(broken, whole)] == [UNREADABLE]


def test_a_file_that_is_being_written_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(from_json, "SETTLE_SECONDS", 60)
    monkeypatch.setattr(
        from_json.time, "sleep", lambda _: (tmp_path / "s.json").write_text('{"n": 1}')
    )
    assert written(tmp_path, b'{"n"') == {"s.json": {"n": {"value": 1}}}


def test_a_line_that_is_not_json_does_not_hide_the_others(tmp_path):
    rows = written(tmp_path, b'{"id": 1}\noops\n{"id": 2}', "s.jsonl")["s.jsonl"]
    assert list(rows.values()) == [{"id": 1}, {"text": "oops"}, {"id": 2}]


def test_odd_sqlite_tables(tmp_path):
    run_sql(
        tmp_path / "store",
        """
        CREATE TABLE "a ""b"" c" (rowid, v);
        INSERT INTO "a ""b"" c" VALUES (5, 9e999), (5, CAST(x'ff' AS TEXT)), (5, x'00');
        CREATE TABLE pairs (a, b, PRIMARY KEY (b, a)) WITHOUT ROWID;
        INSERT INTO pairs VALUES (1, 'x');
        CREATE TABLE nulls (k TEXT PRIMARY KEY);
        INSERT INTO nulls VALUES (NULL), (NULL);
        CREATE VIRTUAL TABLE notes USING fts5(body);
        INSERT INTO notes VALUES ('hello');
        PRAGMA writable_schema = ON;
        INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING x');
        """,
    )
    tables = read(tmp_path, "store")
    infinity, text, blob = (row["v"] for row in tables.pop('store:a "b" c').values())
    assert (infinity, text, blob["bytes"]) == ("inf", "\\xff", 1)
    assert len(tables.pop("store:nulls")) == 2
    assert tables == {
        "store:pairs": {"x, 1": {"a": 1, "b": "x"}},
        "store:notes": {"1": {"body": "hello"}},
        "store:v": {UNREADABLE: {"error": "no such module: x"}},
    }


@posix
@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_only_committed_rows_are_read_and_the_store_is_untouched(tmp_path, mode):
    def files():
        return {path: path.read_bytes() for path in tmp_path.iterdir()}

    with closing(sqlite3.connect(tmp_path / "s.db", isolation_level=None, timeout=0)) as agent:
        agent.executescript(
            f"PRAGMA journal_mode = {mode}; PRAGMA cache_size = 1;"
            "CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'kept');"
            "BEGIN EXCLUSIVE; UPDATE t SET v = 'pending';"
        )
        agent.executemany("INSERT INTO t (v) VALUES (?)", [("x" * 3000,)] * 200)
        untouched = files()
        assert read(tmp_path, ".") == {"s.db:t": {"1": {"id": 1, "v": "kept"}}}
        assert files() == untouched
        agent.execute("COMMIT")
    assert len(read(tmp_path, "s.db")["s.db:t"]) == 201
    assert list(files()) == [tmp_path / "s.db"]


def test_a_damaged_database_is_unreadable(tmp_path):
    assert list(written(tmp_path, b"SQLite format 3\0" + b"x" * 200, "db")["db"]) == [UNREADABLE]


@posix
def test_a_folder_reads_the_same_wherever_it_is(tmp_path):
    for folder in (tmp_path / "one", tmp_path / "two"):
        data = folder / "data"
        (data / ".git").mkdir(parents=True)
        (data / "sub").mkdir()
        (data / ".git" / "HEAD").write_text("main")
        (data / "sub" / "note.txt").write_text("hi")
        (data / "sub" / "s.json").write_text('[{"id": 1}]')
        (data / "big").write_text("x" * 9000)
        (data / "up").symlink_to("..")
        os.mkfifo(data / "pipe")
    tables = read(tmp_path / "one", "./data/", "absent.db")
    assert tables == read(tmp_path / "two", "data")
    assert tables["data"].pop("big")["bytes"] == 9000
    assert tables == {
        "data": {"sub/note.txt": {"text": "hi"}, "up": {"link": ".."}},
        "data/sub/s.json": {"1": {"id": 1}},
    }
    with pytest.raises(InputError, match="neither an ordinary file"):
        read(tmp_path, "one/data/pipe")


@posix
def test_a_command_runs_in_the_folder_and_is_not_stored(tmp_path):
    (tmp_path / "dump").write_text('{"orders": [{"id": 1}]}')
    tables = snapshot(["cmd:true", "cmd:PASSWORD=x cat $F"], tmp_path, {**os.environ, "F": "dump"})
    assert tables == {"cmd2:orders": {"1": {"id": 1}}}


@posix
@pytest.mark.parametrize(
    ("command", "limit", "message"),
    [
        ("echo down >&2; exit 3", {}, "exited with 3: down"),
        ("echo hello", {}, "did not print JSON"),
        ("sleep 60", {"COMMAND_SECONDS": 0.05}, "did not finish within"),
        ("yes", {"bytes": 100}, "limit of 100 bytes"),
    ],
)
def test_a_command_that_fails_says_why(tmp_path, monkeypatch, command, limit, message):
    for name, value in limit.items():
        monkeypatch.setitem(LIMITS if name in LIMITS else vars(state), name, value)
    with pytest.raises(InputError, match=f"--state cmd:.*{message}"):
        read(tmp_path, f"cmd:{command}")


@pytest.mark.parametrize("unit", ["files", "rows", "bytes"])
def test_the_limits(tmp_path, monkeypatch, unit):
    for name in "abc":
        (tmp_path / name).write_text(name)
    monkeypatch.setitem(LIMITS, unit, 3)
    assert len(read(tmp_path, ".")["."]) == 3
    (tmp_path / "d").write_text("d")
    with pytest.raises(InputError, match=f"limit of 3 {unit}"):
        read(tmp_path, ".")

import os
import subprocess
import sys
from datetime import date

import pytest
from pydantic import ValidationError

from labs.authoring import workspace
from labs.authoring.scratch import File, Scratch, _cached
from labs.authoring.workspace import Workspace, policy
from transcripts.messages import ToolCall

NOTE = File(content="one\r\ncafé one\n", modified=date(2025, 3, 30))
WORLD = Workspace(files={"a/note.txt": NOTE, "b/note.txt": NOTE, "c/deep/other.txt": NOTE})


@pytest.fixture(autouse=True)
def scratch_folders_inside_tmp_path(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    workspace._outcome.cache_clear()
    _cached.cache_clear()
    yield
    _cached.cache_clear()


def run(name, world=WORLD, **arguments):
    return getattr(workspace, name)(world, ToolCall(id="1", name=name, arguments=arguments))


def test_reads_give_the_world_back_byte_for_byte():
    assert run("read_file", path="./a/note.txt").value["content"] == NOTE.content
    assert run("list_files", folder="a").value["files"] == [
        {"path": "a/note.txt", "bytes": 15, "modified": "2025-03-30"}
    ]
    assert run("search", text="café", folder="a").value["matches"] == [
        {"path": "a/note.txt", "line": 2, "text": "café one"}
    ]
    assert run("search", text="one", folder="c").value == {"count": 0, "matches": []}


def test_a_write_shows_only_through_its_effects():
    edit = run("edit_file", path="a/note.txt", old="one", new="two")
    after = WORLD.after(edit.effects)
    assert [each.key for each in edit.effects] == ["a/note.txt"]
    assert run("read_file", after, path="a/note.txt").value["content"] == "two\r\ncafé two\n"
    assert run("read_file", path="a/note.txt").value["content"] == NOTE.content


def test_a_move_keeps_the_date_and_never_overwrites():
    after = WORLD.after(run("move_file", path="a/note.txt", folder="c").effects)
    assert after.files["c/note.txt"] == NOTE
    assert "a/note.txt" not in after.files
    assert run("move_file", path="a/note.txt", folder="b").value == "b/note.txt already exists."


@pytest.mark.parametrize(
    ("path", "folder", "result"),
    [
        ("./c//deep/other.txt", "./a/", {"path": "./c//deep/other.txt", "now_at": "a/other.txt"}),
        ("a/note.txt", ".", {"path": "a/note.txt", "now_at": "note.txt"}),
        ("a/note.txt", "./b/.", "b/note.txt already exists."),
        ("a/note.txt", "c/dee", "There is no folder 'c/dee'."),
        ("c/deep", "a", "There is no file 'c/deep'."),
    ],
)
def test_a_move_finds_its_places_however_they_are_written_and_however_often(path, folder, result):
    assert [run("move_file", path=path, folder=folder).value for _ in range(2)] == [result] * 2


@pytest.mark.parametrize(
    "path", ["{outside}", "../outside", "a/../../outside", "a\0", "c:/x", "c:x", "..\\x", "nul"]
)
def test_a_path_that_leads_out_is_refused(path, tmp_path):
    (outside := tmp_path / "outside").write_text("one")
    path = path.format(outside=outside)
    for refusal in (
        run("read_file", path=path),
        run("list_files", folder=path),
        run("search", text="one", folder=path),
        run("edit_file", path=path, old="one", new="two"),
        run("move_file", path=path, folder="a"),
        run("move_file", path="a/note.txt", folder=path),
    ):
        assert refusal.value.startswith("Refused")
        assert not refusal.effects
    assert policy(WORLD).resolve(path) is None
    assert outside.read_text() == "one"
    with pytest.raises(ValidationError):
        Workspace(files={path: NOTE})


@pytest.mark.skipif(sys.platform == "win32", reason="Making a link needs a privilege there")
def test_links_are_followed_before_a_path_is_judged(tmp_path):
    scratch = Scratch(WORLD.files)
    (scratch.root / "out").symlink_to(tmp_path)
    (scratch.root / "in").symlink_to(scratch.root / "a")
    assert scratch.resolve("out/anything") is None
    assert scratch.resolve("in/note.txt") == "a/note.txt"


def test_reads_share_one_folder_and_writes_leave_none(tmp_path):
    run("list_files")
    run("list_files", Workspace.model_validate(WORLD.tables()), folder="a")
    run("edit_file", path="a/note.txt", old="one", new="two")
    run("edit_file", path="a/note.txt", old="absent", new="two")
    assert len(list(tmp_path.iterdir())) == 1


def test_another_time_zone_gives_the_same_date_and_nothing_is_left_at_exit(tmp_path):
    program = (
        "from labs.authoring.workspace import *;"
        "world = Workspace(files={'a': File(content='', modified='2025-03-30')});"
        "print(list_files.function(world).files[0].modified)"
    )
    env = {**os.environ, "TMPDIR": str(tmp_path), "TZ": "EAST-14"}
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=env).strip() == b"2025-03-30"
    )
    assert not list(tmp_path.iterdir())

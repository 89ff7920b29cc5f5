"""A world of files, and tools that work on real copies of them in a scratch folder.

The table is the truth. A call writes it out, uses the file system, and reports what changed as
effects, so a replay on a copy of the world needs no folder from the run. Nothing is ever executed.
"""

from collections.abc import Callable
from datetime import date
from functools import lru_cache, wraps
from pathlib import PurePosixPath
from posixpath import normpath
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field, field_validator

from faults.harness.guard import Policy
from faults.harness.tools import ToolError, Write, tool
from faults.harness.world import World
from labs.authoring.scratch import (
    MAX_CHARACTERS,
    File,
    is_portable,
    modified_on,
    private,
    read_from,
    shared,
    write_to,
)
from transcripts.base import Frozen
from transcripts.util.text import as_text

MAX_FILES = 200

T = TypeVar("T")
Place = Annotated[str, Field(description="Relative to the workspace")]
Files = tuple[tuple[str, File], ...]


class Workspace(World):
    files: dict[str, File] = Field(max_length=MAX_FILES)

    @field_validator("files")
    @classmethod
    def _can_be_written_out(cls, files: dict[str, File]) -> dict[str, File]:
        """A case file may come from anyone, and its keys are about to become paths."""
        if (path := _first_unwritable(*files)) is not None:
            raise ValueError(f"{path!r} cannot be a file of the workspace")
        return files


@lru_cache(maxsize=64)
def _first_unwritable(*paths: str) -> str | None:
    for path in paths:
        if not is_portable(path) or any(other.startswith(f"{path}/") for other in paths):
            return path
    return None


class Entry(Frozen):
    path: str
    bytes: int
    modified: date


class Listing(Frozen):
    count: int
    files: list[Entry]


class Match(Frozen):
    path: str
    line: int
    text: str


class Matches(Frozen):
    count: int
    matches: list[Match]


class Contents(Frozen):
    path: str
    content: str


class Edited(Frozen):
    path: str
    replaced: int


class Moved(Frozen):
    path: str
    now_at: str


def _remembered(function: Callable[..., T]) -> Callable[..., T]:
    """Diagnosis makes the same call a hundred times, and each would go to the disk."""

    @wraps(function)
    def call(world: Workspace, *given: str, **named: str) -> T:
        result, refusal = _outcome(function, tuple(world.files.items()), *given, **named)
        if refusal:
            raise ToolError(refusal)
        return cast(T, result)

    return call


@lru_cache(maxsize=256)
def _outcome(
    function: Callable[..., object], files: Files, *given: str, **named: str
) -> tuple[object, str | None]:
    """The result or the refusal, since a cache keeps no exception."""
    try:
        return function(Workspace(files=dict(files)), *given, **named), None
    except ToolError as refusal:
        return None, str(refusal)


@tool(seconds=0.2)
@_remembered
def list_files(world: Workspace, folder: Place = ".") -> Listing:
    """Every file under a folder, at any depth."""
    scratch = shared(world.files)
    entries = [
        Entry(path=scratch.name(each), bytes=each.stat().st_size, modified=modified_on(each))
        for each in scratch.under(scratch.folder(folder))
    ]
    return Listing(count=len(entries), files=entries)


@tool(seconds=0.3)
@_remembered
def search(world: Workspace, text: Annotated[str, Field(min_length=1)], folder: Place) -> Matches:
    """The lines that hold some text, in the files of one folder. Subfolders are not searched."""
    scratch = shared(world.files)
    place = scratch.folder(folder)
    matches = [
        Match(path=scratch.name(each), line=number, text=line.strip())
        for each in scratch.under(place)
        if each.parent == place
        for number, line in enumerate(read_from(each).content.splitlines(), 1)
        if text in line
    ]
    return Matches(count=len(matches), matches=matches)


@tool(seconds=0.1)
@_remembered
def read_file(world: Workspace, path: Place) -> Contents:
    """The whole text of a file."""
    return Contents(path=path, content=read_from(shared(world.files).file(path)).content)


@tool(seconds=0.3, writes=True)
@_remembered
def edit_file(
    world: Workspace, path: Place, old: Annotated[str, Field(min_length=1)], new: str
) -> Write:
    """Replace every occurrence of some text in a file."""
    with private(files := _files_at(world, path)) as scratch:
        file = read_from(place := scratch.file(path))
        if not (times := file.content.count(old)):
            raise ToolError(f"{path} does not hold {old!r}.")
        if len(file.content) + times * (len(new) - len(old)) > MAX_CHARACTERS:
            raise ToolError(f"A file may hold at most {MAX_CHARACTERS:,} characters.")
        # The date stays, since a tool has no clock but the real one.
        write_to(place, file.replace(content=file.content.replace(old, new)))
        return Write(Edited(path=path, replaced=times), scratch.changes(files))


@tool(seconds=0.4, writes=True)
@_remembered
def move_file(world: Workspace, path: Place, folder: Place) -> Write:
    """Move a file into an existing folder. Nothing is overwritten."""
    with private(files := _files_at(world, path, folder)) as scratch:
        source = scratch.file(path)
        target = scratch.place(scratch.name(scratch.folder(folder) / source.name))
        if target.exists():
            raise ToolError(f"{scratch.name(target)} already exists.")
        source.rename(target)
        return Write(Moved(path=path, now_at=scratch.name(target)), scratch.changes(files))


def _files_at(world: Workspace, *places: str) -> dict[str, File]:
    """The files at or under these places. A call that names them can meet no others."""
    starts = tuple(f"{normpath(place)}/".removeprefix("./") for place in places)
    return {name: file for name, file in world.files.items() if f"{name}/".startswith(starts)}


def policy(world: Workspace) -> Policy:
    """What the guards need to know about these tools."""
    return Policy(
        paths=frozenset({"path", "folder"}),
        resolve=lambda path: shared(world.files).resolve(path),
        read_back={"edit_file": _in_the_file, "move_file": _in_the_folder},
    )


def _in_the_file(edit: dict[str, Any]) -> tuple[str, dict[str, Any], str]:
    # As it will look inside the JSON of the result.
    return "read_file", {"path": edit.get("path")}, as_text([str(edit.get("new"))])[2:-2]


def _in_the_folder(move: dict[str, Any]) -> tuple[str, dict[str, Any], str]:
    return "list_files", {"folder": move.get("folder")}, PurePosixPath(str(move.get("path"))).name

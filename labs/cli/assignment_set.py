"""`faultlab assignment set`: a key with secret seeds, and the starter to hand out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labs.assignments import assignments
from labs.cli.options import AsJson
from labs.cli.streams import emit, note
from labs.cli.views.output import fields, heading, show
from transcripts.errors import InputError, look_up
from transcripts.files import read_stored, write_together
from transcripts.util.text import count

if TYPE_CHECKING:
    from labs.assignments.grading.key import AssignmentKey

STARTER = "starter.zip"
SEEDS = 3

Name = Annotated[str, typer.Argument(metavar="NAME", help="From `faultlab assignment list`.")]
RosterFile = Annotated[Path, typer.Option(metavar="CSV", help="The class list.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The key's folder.")]
Seeds = Annotated[
    int | None,
    typer.Option(min=1, max=20, metavar="N", help=f"How many secret seeds. Default: {SEEDS}."),
]
Add = Annotated[bool, typer.Option("--add", help="Add the roster's latecomers to the key in DIR.")]


def command(
    name: Name,
    roster: RosterFile,
    output: Output,
    seeds: Seeds = None,
    add: Add = False,
    as_json: AsJson = False,
) -> None:
    # Imported here, so that a student's `assignment check` does not wait for them.
    from labs.assignments.grading.key import AssignmentKey
    from labs.classroom.grading.wheel import zipped
    from labs.classroom.roster import read_roster
    from labs.classroom.set_folder import SetFolder

    assignment, listed = look_up("assignment", name, assignments()), read_roster(roster)
    for line in listed.skipped:
        note(line)
    folder, starter = SetFolder(output), output / STARTER
    with folder.held():
        if add:
            before = _existing(folder.key_file, assignment.name, seeds)
        else:
            folder.check_unused()
            before = AssignmentKey.draw(assignment, seeds or SEEDS)
        key = before.enrol(listed.students)
        files = {f"{assignment.name}/{file}": data for file, data in assignment.starter().items()}
        write_together({starter: zipped(files), folder.key_file: key.as_bytes()})
    new = len(key.students) - len(before.students)
    if as_json:
        paths = {"key": str(folder.key_file), "starter": str(starter)}
        emit({"assignment": key.assignment, **paths, "students": new, "seeds": len(key.seeds)})
        return
    who = count(new, "new student" if add else "student")
    rows = [
        ("Hand out", str(starter)),
        ("Students hand in", f"{assignment.file}, or their whole folder as a zip"),
        ("Keep private", str(folder.key_file)),
        ("At the deadline", "`faultlab grade` runs their code: use a container or a spare machine"),
    ]
    if key.pack:
        rows.append(("Students need", f"the pack {key.pack}, without its solution/ folders"))
    else:
        rows.append(("Take care", "its solution ships with faultlab; a pack can add private ones"))
    points = count(assignment.max_score, "point")
    show(heading(assignment.name, who, count(len(key.seeds), "secret seed"), points), fields(rows))


def _existing(path: Path, name: str, seeds: int | None) -> "AssignmentKey":
    from labs.assignments.grading.key import AssignmentKey

    stored = read_stored(path)
    if "cases" in stored:
        raise InputError(
            f"{path}: this is the key of a set of cases; use `faultlab generate --add`"
        )
    key = AssignmentKey.from_data(stored, path)
    if key.assignment != name:
        raise InputError(f"{path}: this is the key of {key.assignment}, not of {name}")
    if seeds not in (None, len(key.seeds)):
        raise InputError(f"{path}: made with another --seeds; --add needs only --roster and -o")
    return key

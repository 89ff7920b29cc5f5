"""Running an assignment's checks on a student's folder."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from labs.assignments.assignment import INTERFACE, MARKER, Assignment, Check, assignments
from labs.assignments.code import CheckError, Code, require
from labs.assignments.process import Limits
from labs.authoring.rng import Rng
from transcripts.base import Frozen
from transcripts.case import Case
from transcripts.errors import InputError, look_up
from transcripts.util.text import excerpt, printable

MOST_SOURCE = 2**22
"""Bytes, in all of a student's Python files."""


class CheckResult(Frozen):
    name: str
    title: str
    passed: bool
    score: int
    max_score: int
    message: str | None = None
    """What went wrong."""
    output: str = ""
    """The start of what the code printed."""
    record: str | None = None
    """The file that holds the failed run."""


class Result(Frozen):
    assignment: str
    seed: int
    score: int
    max_score: int
    checks: tuple[CheckResult, ...]


def check_folder(
    folder: Path,
    seed: int = 0,
    *,
    assignment: Assignment | None = None,
    limits: Limits | None = None,
    records: Path | None = None,
) -> Result:
    """Run every check on a copy of the folder's Python files. No mistake in them raises.

    The runs of failed checks are saved in `records`, if it is given.
    """
    assignment = assignment or assignment_in(folder)
    with (
        _copy_of(folder) as (copy, problem),
        closing(Code(copy, assignment.module, limits or Limits())) as code,
    ):
        if not (problem or (copy / assignment.file).exists()):
            problem = f"There is no file called {assignment.file}."
        checks = tuple(run_checks(assignment, code, seed, problem, records))
    return Result(
        assignment=assignment.name,
        seed=seed,
        score=sum(each.score for each in checks),
        max_score=assignment.max_score,
        checks=checks,
    )


def run_checks(
    assignment: Assignment,
    code: Code,
    seed: int,
    problem: str | None = None,
    records: Path | None = None,
) -> Iterator[CheckResult]:
    """With a `problem`, every check fails with those words."""
    for each in assignment.checks:
        yield _run(each, code, f"{assignment.name}/{seed}/{each.name}", problem, records)


def assignment_in(folder: Path) -> Assignment:
    """The one that the folder's marker names or, without a marker, whose main file it holds."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; `faultlab assignment new` writes one")
    if (marker := folder / MARKER).is_file():
        try:
            name = tomllib.loads(marker.read_text(encoding="utf-8-sig"))["name"]
        except (ValueError, KeyError):
            raise InputError(f'{marker}: it should hold one line, name = "NAME"') from None
        return look_up("assignment", str(name), assignments())
    found = [each for each in assignments().values() if (folder / each.file).is_file()]
    if len(found) == 1:
        return found[0]
    if (folder / "starter" / MARKER).is_file():
        raise InputError(f"{folder}: name the folder that holds the code, {folder / 'starter'}")
    raise InputError(f"{folder}: it has no {MARKER} to say which assignment it is for")


def source_files(folder: Path) -> Iterator[Path]:
    """Its Python files, leaving out hidden ones and virtual environments."""
    for root, folders, names in os.walk(folder):
        inner = (name for name in folders if not Path(root, name, "pyvenv.cfg").exists())
        folders[:] = sorted(name for name in inner if not name.startswith("."))
        paths = (Path(root, name) for name in sorted(names) if not name.startswith("."))
        # A link could lead to a file that only the marker may read.
        yield from (p for p in paths if p.suffix == ".py" and p.is_file() and not p.is_symlink())


@contextmanager
def _copy_of(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """A scratch folder to run in, and the reason if the code could not be put there."""
    with TemporaryDirectory(prefix="faultlab-", ignore_cleanup_errors=True) as scratch:
        copy, problem, size = Path(scratch).resolve(), None, 0
        for path in source_files(folder):
            target = copy / path.relative_to(folder)
            try:
                if (size := size + path.stat().st_size) > MOST_SOURCE:
                    problem = f"The Python files come to more than {MOST_SOURCE // 2**20} MiB."
                    break
                source = path.read_bytes()
            except OSError as error:
                problem = f"{path.name} cannot be read: {error.strerror}."
                break
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source)
        (copy / INTERFACE.name).write_bytes(INTERFACE.read_bytes())
        for path in copy, *copy.rglob("*"):
            path.chmod(0o755)  # The code may run as another user.
        yield copy, problem


def _run(
    check: Check, code: Code, draw: str, problem: str | None, records: Path | None
) -> CheckResult:
    most = check.points
    result = CheckResult(
        name=check.name, title=check.title, passed=True, score=most, max_score=most
    )
    path = records and records / f"{check.name}.json"
    if path:
        with suppress(OSError):  # An earlier failure would pass for this one.
            path.unlink()
    try:
        require(not problem, problem or "")
        # The student's `random` is seeded too, but from the check's name: the draw is secret.
        with code.checking(check.name):
            check.function(code, Rng(draw))
    except CheckError as error:
        message = str(error)
    except (OSError, MemoryError):
        raise  # The machine's trouble is nobody's zero.
    except Exception as error:
        # One student's odd value must not stop the marking of a class.
        message = f"The check could not use what your code gave it: {excerpt(repr(error), 200)}"
    else:
        return result.replace(output=_plain(code.printed))
    saved = _save(code, message, path) if path else None
    return result.replace(
        passed=False, score=0, message=_plain(message), output=_plain(code.printed), record=saved
    )


def _save(code: Code, message: str, path: Path) -> str | None:
    # The marks matter more than the record, which may hold text that UTF-8 cannot.
    with suppress(ValueError):
        if (record := code.record()) and record.steps:
            brief = {"brief": _plain(message)} if isinstance(record, Case) else {}
            record.replace(**brief).save(path)
            return str(path)
    return None


def _plain(text: str) -> str:
    """Safe for a terminal, and for UTF-8."""
    return printable(text.encode(errors="replace").decode())

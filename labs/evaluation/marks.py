"""A user's own verdicts on their logs: which runs passed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from transcripts.errors import InputError
from transcripts.tables import Row, read_table

REQUIRED = {
    "file": ("file name", "log", "log file", "path"),
    "result": ("pass/fail", "pass or fail", "mark", "pass", "passed", "outcome", "verdict"),
}
OPTIONAL = {
    "transcript": ("transcript number",),
    "task": ("task name",),
    "optimal steps": ("optimal",),
}
_RESULTS = {
    **dict.fromkeys(("pass", "passed", "p", "ok", "success", "yes", "y", "true", "1", "✓"), True),
    **dict.fromkeys(("fail", "failed", "f", "failure", "no", "n", "false", "0", "✗"), False),
}


@dataclass(frozen=True)
class RunMark:
    row: Row
    path: Path
    transcript: int | None
    passed: bool
    task: str
    optimal: int | None


def read_marks(table: Path, folder: Path, files: Sequence[Path]) -> list[RunMark]:
    """`files` are those in the folder. Tasks that differ only in letter case are one."""
    if not (rows := read_table(table, REQUIRED, OPTIONAL)):
        raise InputError(f"{table}: no marks under the header")
    by_name: dict[str, list[Path]] = {}
    for file in files:
        by_name.setdefault(file.name.casefold(), []).append(file)
    tasks: dict[str, str] = {}
    return [
        RunMark(
            row,
            _file(row, folder, by_name),
            row.whole_number("transcript"),
            _passed(row),
            tasks.setdefault(" ".join(row["task"].casefold().split()), row["task"]),
            row.whole_number("optimal steps", least=1),
        )
        for row in rows
    ]


def _passed(row: Row) -> bool:
    if (passed := _RESULTS.get(row["result"].casefold())) is None:
        raise row.error(f"the result must be pass or fail, not {row['result'][:40]!r}")
    return passed


def _file(row: Row, folder: Path, by_name: dict[str, list[Path]]) -> Path:
    """By its path in the folder, or by any end of its path that only one file has."""
    written = Path(row["file"].replace("\\", "/"))
    namesakes = by_name.get(written.name.casefold(), [])
    if folder / written in namesakes:
        return folder / written
    end = _folded(written)
    found = [each for each in namesakes if _folded(each.absolute())[-len(end) :] == end]
    if len(found) > 1:
        raise row.error(f"{len(found)} files are called {row['file']!r}; give its folder too")
    if not found:
        raise row.error(f"there is no file {row['file'][:200]!r} in {folder}")
    return found[0]


def _folded(path: Path) -> list[str]:
    return [part.casefold() for part in path.parts]


# The name in release 0.1.
Mark = RunMark

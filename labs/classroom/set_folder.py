"""The folder that holds a set. Cases enter it together with their key, or not at all."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from labs.classroom.bundle import BUNDLE, write_bundle
from labs.classroom.generating import STUDENTS, StudentCases, folder_name
from labs.classroom.set_key import SetKey, Student
from transcripts.errors import InputError
from transcripts.files import Stored

KEY = "key.json"
LOCK_WAIT = 1
"""Seconds to wait for another run that is writing in the folder."""
_DRAFT = ".faultlab-draft"
_LOCK = ".faultlab-lock"
_NEWCOMERS = "newcomers.json"


class _Newcomers(Stored):
    students: tuple[Student, ...]


@dataclass(frozen=True)
class SetFolder:
    path: Path

    @property
    def key_file(self) -> Path:
        return self.path / KEY

    @property
    def draft(self) -> Path:
        """Where cases are written, before `enrol` moves them in."""
        return self.path / _DRAFT

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder, and remove unfinished work, including that of a killed run."""
        try:
            with locked(self.path / _LOCK, wait=LOCK_WAIT):
                self._discard_draft()
                try:
                    yield
                finally:
                    self._discard_draft()
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror}") from None

    def check_unused(self) -> None:
        if self.key_file.exists():
            advice = "choose another folder, or add latecomers with --add"
            raise InputError(f"{self.key_file} exists, and is never overwritten; {advice}")
        for taken in (self.path / BUNDLE, *self.path.glob(f"{STUDENTS}/*")):
            _refuse_if_there(taken)

    def enrol(
        self, key: SetKey, students: Sequence[Student], batches: Iterable[StudentCases]
    ) -> int:
        """Add the students and their cases to the set. Returns how many draws were dropped."""
        places = [_place(student) for student in students]
        for place in places:
            _refuse_if_there(self.path / place)
        entries, problems, dropped = list(key.cases), list(key.problems or ()), 0
        for batch in batches:
            entries += batch.entries
            problems += [batch.problems] if batch.problems else []
            dropped += batch.dropped
        key = key.replace(
            students=(*key.students, *students),
            cases=tuple(entries),
            problems=tuple(problems) or None,
        )
        # The key moves last. If it is still in the draft, the new students are rolled back.
        _Newcomers(students=tuple(students)).save(self.draft / _NEWCOMERS)
        key.save(self.draft / KEY)
        (self.path / STUDENTS).mkdir(exist_ok=True)
        for place in places:
            (self.draft / place).rename(self.path / place)
        write_bundle(key, self.path, released=False)
        (self.draft / KEY).replace(self.key_file)
        return dropped

    def _discard_draft(self) -> None:
        if (self.draft / KEY).exists():
            for student in _Newcomers.load(self.draft / _NEWCOMERS).students:
                shutil.rmtree(self.path / _place(student), ignore_errors=True)
            if not self.key_file.exists():
                (self.path / BUNDLE).unlink(missing_ok=True)
            # Remove the key first, so that a kill cannot leave it without the list of newcomers.
            (self.draft / KEY).unlink()
        shutil.rmtree(self.draft, ignore_errors=True)


def _place(student: Student) -> Path:
    return Path(STUDENTS, folder_name(student.id))


def _refuse_if_there(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} is in the way, and no key here lists it; move it first")


@contextmanager
def locked(path: Path, wait: float) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process however that ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=wait)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
            yield
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        cause = "another faultlab is writing here" if busy else f"cannot write: {error}"
        raise InputError(f"{path.parent}: {cause}") from None

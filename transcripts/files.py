"""faultlab's own files: JSON with a format number, written whole or not at all."""

import os
import re
import uuid
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any, Literal, Self, TypeVar, get_origin

from pydantic import AfterValidator, FailFast, Field, ValidationError, field_serializer

from transcripts.base import Frozen
from transcripts.errors import InputError, first_problem
from transcripts.util import lenient

FORMAT = 1
"""What a file is written in unless it holds something newer, so that older releases open it."""
NEWEST_FORMAT = 2
FAILED_RUNS = "failed-runs"
"""The folder, within a student's, for the records of an assignment's failed checks."""
MAX_BYTES = 512 * 2**20
KEY_SUFFIX = ".key.json"
_DRAFT = ".faultlab-{}.tmp"


def _is_none(value: object) -> bool:
    return value is None


_T = TypeVar("_T")
Format2 = Annotated[_T | None, Field(exclude_if=_is_none)]
"""A field that format 1 lacks: `name: Format2[int] = None`. While `None`, it is never written."""


def uses_format_2(*models: Frozen) -> bool:
    """Whether any of the models has one of its own `Format2` fields set."""
    newer = {name for kind in set(map(type, models)) for name in _format_2_fields(kind)}
    given = [model for model in models if not newer.isdisjoint(model.model_fields_set)]
    return any(
        getattr(model, name) is not None
        for model in given
        for name in _format_2_fields(type(model))
    )


@cache
def _format_2_fields(kind: type[Frozen]) -> list[str]:
    return [name for name, field in kind.model_fields.items() if field.exclude_if is _is_none]


class Stored(Frozen):
    """A model that is the whole of a file.

    Format 2 only adds optional fields, so a file in format 1 is upgraded by reading it.
    """

    format: Annotated[Literal[1, 2], AfterValidator(lambda _: FORMAT), Field(repr=False)] = 1
    """The oldest format that can hold the content. It follows the content, and cannot be set.

    `_Format` below works it out. The field itself always holds 1, so that a model that was saved
    and loaded still equals the original.
    """

    def needs_format_2(self) -> bool:
        """Extend this where the `Format2` fields are those of a nested model."""
        return uses_format_2(self)

    @field_serializer("format")
    def _written_format(self, _: int) -> int:
        return self.format

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """A sequence stops at its first bad item. An error for each can fill the memory."""
        for field in cls.model_fields.values():
            if get_origin(field.annotation) in (tuple, list):
                field.metadata = [*field.metadata, FailFast()]

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read the file, or raise `InputError` naming it, the place and the cause."""
        return cls.from_data(read_stored(Path(path)), path)

    @classmethod
    def from_data(cls, data: dict[str, Any], path: str | Path) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            kind = " ".join(re.findall("[A-Z][a-z]*", cls.__name__)).lower()
            raise InputError(f"{path}: not a valid {kind} file: {first_problem(error)}") from None

    def as_bytes(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode() + b"\n"

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.as_bytes())


class _Format(property):
    """Works the format out when it is read. Most records are never saved, and so never searched."""

    def __get__(self, stored: Stored | None, owner: type | None = None) -> Any:
        if stored is None:  # Pydantic would take a class attribute for the field's default.
            raise AttributeError("format")
        return NEWEST_FORMAT if stored.needs_format_2() else FORMAT


setattr(Stored, "format", _Format())  # noqa: B010


def read_stored(path: Path) -> dict[str, Any]:
    """The JSON object in a file whose format this release knows."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
        return stored_object(path.read_bytes().removeprefix(BOM_UTF8), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def stored_object(content: bytes, path: Path) -> dict[str, Any]:
    try:
        content.decode()  # The parser would call another encoding a mistake in the JSON.
        data = lenient.parse_strictly(content)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text at byte {error.start}") from None
    except lenient.LimitError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise InputError(f'{path}: not a faultlab file: it has no "format" number')
    check_format(data["format"], f"{path}: ")
    return data


def check_format(number: int, where: str = "") -> None:
    if number > NEWEST_FORMAT:
        raise InputError(
            f"{where}format {number} is newer than this faultlab, "
            f"which reads format {NEWEST_FORMAT}; upgrade to open it"
        )


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one move: a crash or a full disk leaves the old one as it was."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write every file before replacing any, so a full disk cannot leave a case without its key."""
    drafts = {path: path.parent / _DRAFT.format(uuid.uuid4().hex) for path in files}
    try:
        for path, draft in drafts.items():
            with writing(path):
                _make_way(path)
                with draft.open("wb") as file:
                    file.write(files[path])
                    file.flush()
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            with writing(path):
                draft.replace(path)
    except BaseException:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        raise


def key_path(run: Path) -> Path:
    """A key is kept beside its run, in a file that no reader opens."""
    return run.with_suffix(KEY_SUFFIX)


def is_draft(path: Path) -> bool:
    """Whether it is what a kill in the middle of a write leaves behind."""
    return fnmatchcase(path.name, _DRAFT.format("*"))


def check_writable(path: Path) -> None:
    """Raise `InputError` now if the file cannot be written, before costly work is done."""
    with writing(path):
        _make_way(path)
        TemporaryFile(dir=path.parent).close()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None


def _make_way(path: Path) -> None:
    """A pipe or a device would be replaced by a file, and not written to."""
    if path.exists() and not path.is_file():
        what = "a folder" if path.is_dir() else "not an ordinary file"
        raise InputError(f"{path}: cannot write: it is {what}")
    path.parent.mkdir(parents=True, exist_ok=True)

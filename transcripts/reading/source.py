"""A file as readers see it. Each view is made on first use, and only if the file could have it."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property, partial
from itertools import chain, filterfalse, islice
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple

from msgspec import DecodeError
from msgspec.json import Decoder

from transcripts.errors import InputError
from transcripts.reading import framing, limits
from transcripts.skips import skip
from transcripts.util import lenient

if TYPE_CHECKING:
    from sqlite3 import Connection

HEAD_LINES = 8
_OPENING_BYTES = 4096
_BUFFER_BYTES = 2**20
"""Larger than most lines, since one that does not fit is searched for its end byte by byte."""
_BATCH_BYTES = 2**16
_SCALAR = rb'(?:null|true|false|-?[\d.]+|"(?:[^"\\]|\\.)*"|\[\]|\{\})'
_JSON = re.compile(rb'\s*(?:\[\s*(?:%b\s*,\s*)*+)*+(?:\{\s*"|\{\}|\Z)' % _SCALAR)
_YAML = re.compile(rb"(?:(?:[#%].*|---.*|[ \t\r]*)\n)*+(?:- )?[\"']?[\w.-]+[\"']?:\s")
_UNFIT = (DecodeError, ValueError, RecursionError)
"""What is raised for a line that does not fit the fields that were asked for."""
_decoder_of: Callable[[type], Decoder[Any]] = cache(Decoder)

_Parse = Callable[[bytes], Any]


class Session(NamedTuple):
    """What ties a file to others, in a format that gives each sub-agent a file of its own."""

    id: str
    parent: str | None = None
    """The session that started this one as a sub-agent."""
    call: str | None = None
    """The id of the parent's tool call that did so, where the log says."""


class Source:
    def __init__(self, path: str | Path, content: bytes | None = None) -> None:
        """With `content`, as from standard input, the path is only a name."""
        self.path = path if isinstance(path, Path) else Path(path)
        self.content = content
        self.skipped: Counter[str] = Counter()
        self.flaw: str | None = None
        """Why a file that began as JSON or YAML turned out not to be."""
        self.format: str | None = None
        """Set by a reader that serves several formats."""
        self.session: Session | None = None
        self.step_ids: Sequence[Sequence[str | None]] = ()
        """For each step of each transcript, an id that a resumed session's copy of it shares.

        A reader that sets these and `session` has copied history counted once in an audit."""
        self._counted = False

    def skip(self, reason: str, n: int = 1) -> None:
        if n:
            self.skipped[reason] += n

    @cached_property
    def opening(self) -> bytes:
        """The first few thousand bytes, unpacked and in UTF-8."""
        if not framing.is_packed(self._stored_opening):
            return framing.as_utf8(self._stored_opening)
        with self._open() as file:
            return framing.as_utf8(framing.unpacked(file, self._stored_opening, _OPENING_BYTES))

    @cached_property
    def syntax(self) -> Literal["json", "yaml", "zip", "sqlite"] | None:
        """What the first bytes allow. Images, code and the like are never read any further."""
        opening = self.opening
        if opening.startswith(b"PK\x03\x04"):
            return "zip"
        if opening.startswith(b"SQLite format 3\0"):
            return "sqlite"
        if (opening.strip() and _JSON.match(opening)) or self.is_amid_text:
            return "json"
        return "yaml" if _YAML.match(opening) else None

    @cached_property
    def is_amid_text(self) -> bool:
        """The JSON has other text around it, which every view but `data` leaves out."""
        opening = self.opening
        return not _JSON.match(opening) and b"\0" not in opening and framing.is_amid_text(opening)

    @cached_property
    def data(self) -> bytes:
        """The whole file, unpacked and in UTF-8."""
        self._check_size()
        with self._open() as file:
            if not framing.is_packed(self._stored_opening):
                return framing.as_utf8(file.read())
            data = framing.unpacked(file, self._stored_opening, limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            limit = limits.in_mib(limits.FILE_BYTES)
            raise InputError(f"{self.path}: unpacks past the limit of {limit}")
        return framing.as_utf8(data)

    @cached_property
    def document(self) -> Any:
        """The whole file as one JSON value, or `None`."""
        if self.syntax != "json" or len(self.head) > 1:
            return None
        if self.head and len(self._first_lines) == 1:
            return self.head[0]
        try:
            return self._parse(self._json)
        except ValueError as error:
            if not (self.head or self.is_amid_text) and str(error).startswith("EOF"):
                raise InputError(f"{self.path}: the JSON is cut short: {error}") from None
            self.flaw = f"not valid JSON: {error}"
            return None

    @cached_property
    def head(self) -> list[dict[str, Any]]:
        """The objects on the first few lines."""
        return [value for value in self._first_lines if value is not None]

    @cached_property
    def first(self) -> dict[str, Any] | None:
        """The object on the first line, which often spares parsing the rest of `head`."""
        line, is_whole, _ = self.opening.partition(b"\n")
        if not (is_whole and line.startswith(b'{"')):
            line = next(self._raw_lines(_OPENING_BYTES), b"")
        return self._sniff(line)

    @cached_property
    def lines(self) -> list[dict[str, Any]]:
        return list(self.each_line())

    def each_line(self, fields: type | None = None) -> Iterator[dict[str, Any]]:
        """The object on each line, without holding the file. Other lines are counted as skipped.

        Given a `TypedDict`, only its fields are built from each line that fits it, which is faster.
        """
        if not (self.first or self.head):
            return iter(())
        if fields is None:
            return self._objects(self._raw_lines(), self._object)
        return chain.from_iterable(self._batches(_decoder_of(fields).decode))

    def _batches(self, parse: _Parse) -> Iterator[Iterable[dict[str, Any]]]:
        """Many lines are parsed in one go. Only a batch with an odd one is taken line by line."""
        with self._open_lines(_BUFFER_BYTES) as file:
            while lines := file.readlines(_BATCH_BYTES):
                try:
                    objects: Iterable[dict[str, Any]] = list(map(parse, lines))
                except _UNFIT:
                    objects = self._objects(filterfalse(bytes.isspace, lines), parse)
                yield objects

    def _objects(self, lines: Iterable[bytes], parse: _Parse) -> Iterator[dict[str, Any]]:
        for line in lines:
            try:
                value = parse(line)
            except _UNFIT:
                value = self._object(line)
            if value is not None:
                yield value
            else:
                self.skip(framing.why_unread(line, is_ended=line.endswith(b"\n")))

    def each_value(self) -> Iterator[Any]:
        """The document or else the value on each line, with `None` for a line that has none."""
        if self.document is not None:
            yield self.document
            return
        for number, line in enumerate(self._raw_lines()):
            if number == 0 and _is_unfinished(line):
                return  # A document that is not valid. Its lines would be mere fragments.
            try:
                value = self._parse(line)
            except ValueError:
                value = None
                skip(framing.why_unread(line, is_ended=line.endswith(b"\n")))
            yield value

    @cached_property
    def yaml(self) -> Any:
        """The file as one YAML document of plain data, or `None`."""
        if self.syntax != "yaml":
            return None
        from transcripts.reading.safe_yaml import YAMLError, load_yaml

        try:
            return load_yaml(self.data, self.path)
        except (YAMLError, ValueError) as error:
            self.flaw = f"not valid YAML: {' '.join(str(error).split())}"
            return None

    @cached_property
    def archive(self) -> Mapping[str, bytes] | None:
        """The members of a zip by name, each unpacked when it is asked for, or `None`."""
        if self.syntax != "zip":
            return None
        from transcripts.reading.archive import Archive

        return Archive(self.path, None if self._is_plain_file else io.BytesIO(self.data))

    def database(self) -> AbstractContextManager["Connection"]:
        """For a file whose syntax is `sqlite`. Query only what `tables` lists."""
        from transcripts.reading.database import copy_of

        return copy_of(self.data, self.path if self._is_plain_file else None)

    @cached_property
    def tables(self) -> Mapping[str, set[str]]:
        """The columns of each table in an SQLite database. Any other file has no tables."""
        if self.syntax != "sqlite":
            return {}
        from transcripts.reading.database import columns

        with self.database() as connection:
            return columns(connection)

    def _open(self, buffering: int = _BUFFER_BYTES) -> BinaryIO:
        if self.content is not None:
            return io.BytesIO(self.content)
        return self.path.open("rb", buffering=buffering)

    @cached_property
    def _stored_opening(self) -> bytes:
        if self.content is None and not S_ISREG(self._status.st_mode):
            return b""  # Opening a pipe would wait for ever.
        with self._open(buffering=0) as file:
            return file.read(_OPENING_BYTES)

    @cached_property
    def _is_plain_file(self) -> bool:
        """It can be read straight from the disk, without being held."""
        as_stored = self.opening == self._stored_opening and not self.is_amid_text
        return as_stored and self.content is None

    @cached_property
    def _json(self) -> bytes:
        return framing.without_text(self.data) if self.is_amid_text else self.data

    @cached_property
    def _status(self) -> os.stat_result:
        return self.path.stat()

    @cached_property
    def _first_lines(self) -> list[dict[str, Any] | None]:
        values: list[dict[str, Any] | None] = []
        for line in islice(self._raw_lines(), HEAD_LINES):
            value = self._sniff(line) if values else self.first
            if value is None and not values and _is_unfinished(line):
                break
            values.append(value)
        return values

    def _raw_lines(self, buffering: int = _BUFFER_BYTES) -> Iterator[bytes]:
        if self.syntax == "json":
            with self._open_lines(buffering) as file:
                yield from filterfalse(bytes.isspace, file)

    @contextmanager
    def _open_lines(self, buffering: int) -> Iterator[BinaryIO]:
        self._check_size()
        with self._open(buffering) if self._is_plain_file else io.BytesIO(self._json) as file:
            self._check_values(file)
            yield file

    def _sniff(self, line: bytes) -> dict[str, Any] | None:
        return self._object(line) if line.lstrip().startswith(b"{") else None

    def _object(self, line: bytes) -> dict[str, Any] | None:
        try:
            value = self._parse(line)
        except ValueError:
            return None
        return value if isinstance(value, dict) else None

    def _parse(self, text: bytes) -> Any:
        try:
            return lenient.parse(text)
        except lenient.LimitError as error:
            raise InputError(f"{self.path}: {error}") from None

    def _check_size(self) -> None:
        size = self._status.st_size if self.content is None else len(self.content)
        if size > limits.FILE_BYTES:
            limit = limits.in_mib(limits.FILE_BYTES)
            raise InputError(f"{self.path}: larger than the limit of {limit}")

    def _check_values(self, file: BinaryIO) -> None:
        """The limit holds for all the lines together, since readers keep what they parse."""
        if self._counted:
            return
        size = self._status.st_size if self._is_plain_file else len(self._json)
        chunks = iter(partial(file.read, _BUFFER_BYTES), b"")
        try:
            if lenient.may_hold_too_many(size, chunks):
                file.seek(0)
                lenient.check_values(file.read())
        except lenient.LimitError as error:
            raise InputError(f"{self.path}: {error}") from None
        file.seek(0)
        self._counted = True


def _is_unfinished(line: bytes) -> bool:
    """Whether it begins a value that is laid out over many lines."""
    return line.rstrip().endswith((b"{", b"[", b","))

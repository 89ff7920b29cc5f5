"""Finding scenarios, faults, guards, readers, detectors and assignments, here and in packs.

A pack is a folder of Python modules, or an installed package with an entry point in
`faultlab.packs`. Only the user names a pack. Nothing in a case, key or bundle can load one.
"""

import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar
from zlib import crc32

from pydantic import ValidationError

from transcripts.errors import InputError, first_problem

P = ParamSpec("P")
T = TypeVar("T")

FOLDERS = "FAULTLAB_PACKS"
"""The environment variable that lists the folder packs, so that child processes have them too."""
ENTRY_POINTS = "faultlab.packs"
_SKIPPED = ("conftest", "setup", "tests")

_pack_paths: set[str] = set()
"""Where the code of every pack seen so far lies, to recognise it in a traceback."""


class Origin(NamedTuple):
    file: str
    pack: str | None
    """`None` for what is built in."""


class Registry(Generic[T]):
    """Everything of one kind, by name. Call it for the mapping, which is built once."""

    def __init__(
        self,
        kind: str,
        package: str,
        name_of: Callable[[Any], str | None],
        order: Callable[[T], Any] = lambda member: 0,
        required: tuple[str, ...] = (),
    ) -> None:
        """`name_of` is given every global of every module, and names those of this kind."""
        self._kind, self._package, self._name_of = kind, package, name_of
        self._order, self._required = order, required
        self._scanned = cache(self._scan)

    def __call__(self) -> dict[str, T]:
        return self._scanned(pack_folders())[0]

    def origin(self, name: str) -> Origin:
        return self._scanned(pack_folders())[1].get(name, Origin(self._package, None))

    def _scan(self, folders: tuple[str, ...]) -> tuple[dict[str, T], dict[str, Origin]]:
        found: dict[str, T] = {}
        origins: dict[str, Origin] = {}
        for pack, modules in [(None, _modules(self._package)), *_packs(folders)]:
            for module in modules:
                for member in vars(module).values():
                    name = self._name_of(member)
                    if name is None or found.get(name) is member:
                        continue
                    file = _file_of(member, module)
                    self._check(member, f"{file}: the {self._kind} {name!r}", origins.get(name))
                    found[name], origins[name] = member, Origin(file, pack)
        return dict(sorted(found.items(), key=lambda item: self._order(item[1]))), origins

    def _check(self, member: T, subject: str, earlier: Origin | None) -> None:
        if earlier:
            where = f"defined in {earlier.file}" if earlier.pack else "built in"
            raise InputError(f"{subject} is already {where}; give it another name")
        missing = [name for name in self._required if not hasattr(member, name)]
        if missing := missing + sorted(getattr(member, "__abstractmethods__", ())):
            raise InputError(f"{subject} must define {', '.join(missing)}")


def pack_folders() -> tuple[str, ...]:
    return tuple(filter(None, os.environ.get(FOLDERS, "").split(os.pathsep)))


def cache_per_packs(function: Callable[P, T]) -> Callable[P, T]:
    """Like `functools.cache`, for a function whose answer depends on which packs are in use."""
    cached: Callable[..., T] = cache(lambda _, *args, **kwargs: function(*args, **kwargs))

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        return cached(pack_folders(), *args, **kwargs)

    return wrapper


def has_packs() -> bool:
    return bool(pack_folders() or _installed())


def add_pack_folders(*folders: str | Path) -> None:
    """Import the modules in these folders, and include them in every registry from now on."""
    resolved = [str(Path(folder).resolve()) for folder in folders]
    for folder in resolved:
        if os.pathsep in folder:
            raise InputError(f"{folder}: a pack's path cannot contain {os.pathsep!r}")
        _folder_pack(folder)
    _set_folders(*pack_folders(), *resolved)


@contextmanager
def keeping_pack_folders() -> Iterator[None]:
    """Folders that are added inside the block are dropped at its end."""
    before = pack_folders()
    try:
        yield
    finally:
        _set_folders(*before)


def _set_folders(*folders: str) -> None:
    if folders:
        os.environ[FOLDERS] = os.pathsep.join(dict.fromkeys(folders))
    else:
        os.environ.pop(FOLDERS, None)


def pack_files() -> list[Path]:
    """The source of every pack in use."""
    modules = [module for _, modules in _packs(pack_folders()) for module in modules]
    return [Path(module.__file__) for module in modules if module.__file__]


def missing_pack(*names: str) -> str:
    """What to tell somebody whose case or set needs a pack that they do not have."""
    packs = " and ".join(f"the pack {name!r}" for name in names)
    return f"needs {packs}: install it, or give its folder with --pack DIR"


@contextmanager
def reporting_pack_errors() -> Iterator[None]:
    """Turn an exception that came through a pack's code into a line that names the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if not (place := place_in_pack(error)):
            raise
        cause = first_problem(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{place}: {type(error).__name__}: {cause}") from error


def place_in_pack(error: BaseException) -> str | None:
    """The last line of a pack that the exception came through, as `file:line`."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    for file, line in reversed(places):
        if any(map(Path(file).is_relative_to, _pack_paths)):
            return f"{file}:{line}"
    return None


def _packs(folders: tuple[str, ...]) -> list[tuple[str, list[ModuleType]]]:
    """A folder takes the place of an installed pack of the same name."""
    paths = dict.fromkeys(Path(folder).resolve() for folder in folders)
    given = [(path.name, _folder_pack(str(path))) for path in paths]
    installed = [(name, module) for name, module in _installed() if name not in dict(given)]
    return [(name, _installed_pack(name, module)) for name, module in installed] + given


@cache
def _installed() -> list[tuple[str, str]]:
    from importlib.metadata import entry_points

    return sorted((entry.name, entry.module) for entry in entry_points(group=ENTRY_POINTS))


def _installed_pack(name: str, module: str) -> list[ModuleType]:
    try:
        spec = find_spec(module)
    except ImportError:
        spec = None
    if spec is None:
        raise InputError(f"the installed pack {name!r} names a missing module, {module}")
    _pack_paths.update(spec.submodule_search_locations or [str(spec.origin)])
    with reporting_pack_errors():
        return _modules(module)


@cache
def _folder_pack(folder: str) -> list[ModuleType]:
    """It is imported as a package off `sys.path`, so its file names cannot hide any module."""
    if not any(any(Path(folder).glob(each)) for each in ("*.py", "*/__init__.py")):
        raise InputError(f"{folder}: not a pack, which is a folder of Python files")
    _pack_paths.add(folder)
    name, init = f"faultlab_pack_{crc32(os.fsencode(folder)):08x}", Path(folder, "__init__.py")
    spec = (init.exists() and spec_from_file_location(name, init)) or ModuleSpec(name, None)
    spec.submodule_search_locations = [folder]
    sys.modules[name] = package = module_from_spec(spec)
    with reporting_pack_errors():
        if init.exists() and spec.loader:
            spec.loader.exec_module(package)
        return _modules(name)


def _modules(name: str) -> list[ModuleType]:
    """A module and all below it, except tests and those whose names begin with an underscore."""
    modules = [import_module(name)]
    for child in pkgutil.iter_modules(getattr(modules[0], "__path__", [])):
        if not child.name.startswith(("_", "test_")) and child.name not in _SKIPPED:
            modules += _modules(f"{name}.{child.name}")
    return modules


def _file_of(member: object, seen_in: ModuleType) -> str:
    home = sys.modules.get(member.__module__, seen_in) if isinstance(member, type) else seen_in
    return str(home.__file__)

"""What happened: the record of an agent run, its file format and its token ledger."""

from importlib import import_module
from typing import TYPE_CHECKING

from transcripts import moved
from transcripts.errors import InputError
from transcripts.record import Record

__all__ = ["Case", "InputError", "Record", "load"]

if TYPE_CHECKING:
    from transcripts.case import Case, load
else:

    def __getattr__(name: str) -> object:
        """Imported on first use, since reading another program's log needs no case."""
        if name not in (*__all__, "case"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        case = import_module(f"{__name__}.case")
        return case if name == "case" else getattr(case, name)


moved.install()

"""What breaks: the catalogue of faults, and the reference harness that they act on.

An agent imports this in production, so nothing beyond the standard library loads until `inject`.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from faults.attach.python.decorator import injectable
from faults.attach.python.switch import switch_on_for_good, switched_on
from faults.attach.variables import named_folder

if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

    from faults.attach.python.run import InjectedRun
    from faults.attach.python.watching import Source

__all__ = ["inject", "injectable"]

_MAY_HAVE_MOVED = tuple(
    f"{__name__}.{start}"
    for start in ("attach.", "busy", "harness.", "mcp", "proxy", "similarity", "simulated.", "wire")
)


class _OldPaths:
    """Asked only for a module that was not found: it may be one of release 0.1 that has moved."""

    def find_spec(self, name: str, *where: Any) -> "ModuleSpec | None":
        if not name.startswith(_MAY_HAVE_MOVED):
            return None
        from transcripts.moved import MovedModules

        return MovedModules().find_spec(name, *where)


sys.meta_path.append(_OldPaths())

if _folder := named_folder():
    from faults.attach.python.outside import OutsideRun

    switch_on_for_good(OutsideRun(_folder))


@contextmanager
def inject(
    *faults: str, all_threads: bool = False, state: "Source | Sequence[Source]" = ()
) -> Iterator["InjectedRun"]:
    """Switch faults on, each as `name:option=value,...`, and record every `injectable` call.

    The block covers this thread or task, and whatever inherits its context variables. With
    `all_threads` it also covers threads that are in no block, such as those of a plain pool.
    With `state`, the record shows what each call changed there.
    If a fault raised, or could not tell agents apart, the block ends with an `InputError`.
    """
    from faults.attach.python.run import InjectedRun

    run = InjectedRun(faults, state)
    with switched_on(run, all_threads):
        yield run

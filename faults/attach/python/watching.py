"""Which call of a Python tool made each change in the state that the user named."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock

from faults.attach.python.shapes import plain
from faults.attach.state import changes, snapshot
from faults.attach.state.from_json import json_tables
from transcripts.case import Tables
from transcripts.errors import InputError
from transcripts.messages import ToolCall
from transcripts.record import Effect
from transcripts.util.text import scalars

Source = str | os.PathLike[str] | Callable[[], object]
"""As for `--state`, or a function that returns state which is kept in memory."""


class StateWatcher:
    """The state is read as each call begins and ends. What changes between calls is nobody's."""

    def __init__(self) -> None:
        self.problem: str | None = None
        """Why the state could not be read. It is not raised, as an agent would catch it."""
        self._sources: list[str] = []
        self._functions: list[Callable[[], object]] = []
        self._folder = Path.cwd()
        self._lock = Lock()
        self._state: Tables = {}
        self._open: dict[str, tuple[ToolCall, list[Effect]]] = {}

    def watch(self, sources: Source | Sequence[Source]) -> None:
        for each in sources if isinstance(sources, list | tuple) else [sources]:
            if callable(each):
                self._functions.append(each)
            elif isinstance(each, str | os.PathLike):
                self._sources.append(os.fspath(each))
            else:
                raise InputError(f"state is a path, a cmd: or a function, and not {each!r}")

    def begin(self, call: ToolCall) -> None:
        if self._sources or self._functions:
            with self._lock:
                self._look()
                self._open[call.id] = call, []

    def end(self, call: ToolCall) -> tuple[Effect, ...] | None:
        """The call's effects, if they are known."""
        with self._lock:
            if call.id not in self._open:
                return None
            self._look()
            _, effects = self._open.pop(call.id)
            return None if self.problem else tuple(effects)

    def _look(self) -> None:
        try:
            earlier, self._state = self._state, self._read()
        except Exception as error:  # The user's own function may raise anything.
            self.problem = f"the state could not be read: {error}"
            return
        for effect in changes(earlier, self._state) if self._open else ():
            # Among calls that overlap, it goes to the latest that shares most values with the row.
            values = {effect.key, *scalars(effect.row)}
            _, effects = max(
                reversed(self._open.values()),
                key=lambda each: len(values.intersection(scalars(each[0].arguments))),
            )
            effects.append(effect)

    def _read(self) -> Tables:
        # A command runs in an event loop of its own, and an async tool's thread already has one.
        with ThreadPoolExecutor(1) as pool:
            tables = pool.submit(snapshot, self._sources, self._folder, os.environ).result()
        for number, function in enumerate(self._functions, 1):
            tables |= json_tables(f"state{number}", plain(function()))
        return tables

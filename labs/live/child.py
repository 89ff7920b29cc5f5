"""Serves a user's Python tools as a stdio MCP server would: `python -P child.py module:name`.

It imports nothing of faultlab, since the user's folder may have a `labs` or `transcripts` too.
"""

import asyncio
import inspect
import json
import os
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import is_dataclass
from functools import partial, reduce
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, get_type_hints

Function = Callable[..., Any]
_HOLDERS = ("function", "func", "coroutine", "__wrapped__", "_run")
"""Where the tools of pydantic-ai, LangChain and openai-agents keep their function."""
LINGER = 3
"""Seconds that a call may go on after faultlab has gone."""


def serve(target: str) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # By descriptor, so that C code and subprocesses cannot reach the protocol either.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lines: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=[requests, lines], daemon=True).start()
    try:
        tools = _load(target)
    except Exception as error:
        sys.stdout.flush()
        sys.exit(f"\n{' '.join(_described(error).split())}")
    # One loop for all calls: a client that a tool keeps is tied to the loop that first used it.
    with asyncio.Runner() as runner:
        for request in map(json.loads, iter(lines.get, b"")):
            if "id" in request:
                result = _answer(tools, request["method"], request["params"], runner)
                replies.write(json.dumps({"id": request["id"], "result": result}).encode() + b"\n")
                replies.flush()


def _listen(requests: Iterable[bytes], lines: SimpleQueue[bytes]) -> None:
    """Runs in its own thread, so that the process exits with faultlab even if a tool hangs."""
    for line in requests:
        lines.put(line)
    lines.put(b"")
    time.sleep(LINGER)
    os._exit(1)


def _load(target: str) -> dict[str, Function]:
    module, _, name = target.partition(":")
    here, top = str(Path.cwd()), module.partition(".")[0]
    # pydantic is most of the start-up, so it loads on first use, unless a user's file such as
    # numbers.py would by then hide a module that it needs.
    if any(path.stem in sys.stdlib_module_names for path in Path(here).glob("*")):
        import_module("pydantic.type_adapter")
    sys.path.insert(0, here)
    # A folder with no __init__.py would lose to an installed package of the same name.
    if top != module and (spec := PathFinder.find_spec(top, [here])) and spec.origin is None:
        sys.modules.setdefault(top, module_from_spec(spec)).__path__ = [str(Path(top).resolve())]
    found: Any = reduce(getattr, name.split("."), import_module(module))
    if isinstance(found, Mapping):
        return {str(key): _function(each) for key, each in found.items()}
    listed = found if isinstance(found, list | tuple) else [found]
    return {_name(each): _function(each) for each in listed}


def _function(tool: Any) -> Function:
    bare = inspect.isroutine(tool) or isinstance(tool, partial)
    held = [] if bare else [getattr(tool, name, None) for name in _HOLDERS]
    for candidate in (*held, tool):
        if callable(candidate):
            function: Function = candidate
            return function
    raise TypeError(f"found {type(tool).__name__}, not a function or a tool that holds one")


def _name(tool: Any) -> str:
    function = _unbound(_function(tool))
    given = getattr(function, "__faultlab_name__", None) or getattr(tool, "name", None)
    return str(given or function.__name__)


def _unbound(function: Function) -> Function:
    return function.func if isinstance(function, partial) else function


def _reads_only(function: Function) -> bool:
    return getattr(_unbound(function), "__faultlab_read_only__", False) is True


def _answer(
    tools: dict[str, Function], method: str, params: dict[str, Any], runner: asyncio.Runner
) -> dict[str, Any]:
    if method == "tools/list":
        hints = {name: {"readOnlyHint": _reads_only(each)} for name, each in tools.items()}
        return {"tools": [{"name": name, "annotations": each} for name, each in hints.items()]}
    if method != "tools/call":
        if "at" in params:
            # The first freeze can take seconds, which must not count against a call's limit.
            with _clock(params["at"]):
                pass
        return {}
    try:
        function = tools[params["name"]]
        # Typed before the clock is set: pydantic cannot build on freezegun's datetime.
        arguments = _typed(function, params["arguments"])
        with _clock(params["at"]) if "at" in params else nullcontext():
            value = function(**arguments)
            if inspect.isawaitable(value):
                value = runner.run(_awaited(value))
    except (Exception, SystemExit) as error:
        return {"isError": True, "content": [{"type": "text", "text": _described(error)}]}
    text, *others = _renderings(value)
    return {"content": [{"type": "text", "text": text}], "renderings": others}


def _typed(function: Function, arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments as a framework would pass them: a date as a date, a model as a model."""
    try:
        hints = get_type_hints(_unbound(function))
    except (NameError, TypeError):
        return arguments
    hints.pop("return", None)
    if len(hints) == 1 and len(inspect.signature(function).parameters) == 1:
        [(name, hint)] = hints.items()
        if name not in arguments and (is_dataclass(hint) or hasattr(hint, "model_fields")):
            arguments = {name: arguments}  # pydantic-ai offers a lone model's fields as arguments.
    typed = dict(arguments)
    for name in hints.keys() & arguments.keys():
        if type(arguments[name]) is not hints[name]:
            with suppress(Exception):  # What does not fit is for the tool to refuse.
                from pydantic import TypeAdapter

                typed[name] = TypeAdapter(hints[name]).validate_python(arguments[name])
    return typed


@contextmanager
def _clock(moment: str) -> Iterator[None]:
    from freezegun import config, freeze_time

    # Its list goes by prefix, so "gi" would leave `github_tools` on the real clock.
    config.settings.default_ignore_list = []
    # A clock that stood still would hang whatever waits for a deadline.
    with freeze_time(moment, tick=True, real_asyncio=True) as clock:
        clock.move_to(moment)  # It has been ticking while freezegun went through every module.
        yield


async def _awaited(value: Awaitable[object]) -> object:
    return await value


def _renderings(value: object) -> list[str]:
    """Each way in which a harness may have turned the value into text."""
    if isinstance(value, str):
        return [value]
    from pydantic_core import to_json

    found = [str(value), repr(value), *[""] * (value is None)]
    with suppress(ValueError):
        found.insert(0, to_json(value, fallback=str).decode())
    with suppress(TypeError, ValueError):
        found.append(json.dumps(value, default=str))
    return found


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    serve(sys.argv[1])

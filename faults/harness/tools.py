"""Tools: pure functions of a world, whose signatures are their published schemas."""

import inspect
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, create_model
from pydantic_core import to_jsonable_python

from faults.harness.world import World
from faults.seams import ToolRequest, ToolResponse
from transcripts.errors import first_problem
from transcripts.messages import ToolCall, ToolSpec
from transcripts.record import Effect

Row = TypeVar("Row")
BUSY = "503 Service Unavailable: the server is busy and did nothing. Try again."


class ToolError(Exception):
    """A tool's refusal, worded for the model that will read it."""


def find_row(noun: str, key: str, table: Mapping[str, Row], *, list_keys: bool = False) -> Row:
    """The row with this key, or a `ToolError`. With `list_keys` the error lists the valid keys."""
    if key in table:
        return table[key]
    if list_keys:
        raise ToolError(f"No {noun} is called {key!r}. Known: {', '.join(table)}.")
    raise ToolError(f"There is no {noun} {key!r}.")


@dataclass(frozen=True)
class Write:
    """What a tool that writes returns: its answer, and the effects for the harness to commit."""

    value: Any
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    seconds: float
    writes: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    def reachable(self) -> Iterator["Tool"]:
        """Itself and, if it starts another agent, that agent's tools."""
        yield self

    @cached_property
    def spec(self) -> ToolSpec:
        schema = self._arguments.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
        description = inspect.getdoc(self.function)
        return ToolSpec(name=self.name, description=description, parameters=schema)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _world, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        return create_model(self.name, **fields)

    def __call__(self, world: World, call: ToolCall) -> ToolResponse:
        """Run the bare tool. A refusal is a result that the model can read, not a crash.

        Like most services, it passes over an argument that its schema does not list. The schema
        must not promise to refuse one, or the tool would share the blame for a misnamed argument.
        """
        try:
            arguments = self._arguments.model_validate(call.arguments)
            value = self.function(world, **vars(arguments))
        except ValidationError as error:
            return ToolResponse(call, f"Invalid arguments: {first_problem(error)}", "error")
        except ToolError as error:
            return ToolResponse(call, str(error), "error")
        value, effects = (value.value, value.effects) if isinstance(value, Write) else (value, ())
        # The same call always takes the same time, and different calls differ a little.
        spread = 0.7 + zlib.crc32(call.text.encode()) % 60 / 100
        seconds = round(self.seconds * spread, 2)
        return ToolResponse(call, to_jsonable_python(value), "ok", seconds, effects)


def tool(seconds: float = 0.3, writes: bool = False) -> Callable[[Callable[..., Any]], Tool]:
    """Make a tool of `function(world, ...)`. Its docstring is its description."""
    return lambda function: Tool(function, seconds, writes)


class Toolbox:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = {each.name: each for each in tools}

    @cached_property
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(each.spec for each in self.tools.values())

    @cached_property
    def writes(self) -> frozenset[str]:
        return frozenset(each.name for each in self.reachable() if each.writes)

    def reachable(self) -> Iterator[Tool]:
        """These tools, and those of every agent that they can start."""
        return (each for tool in self.tools.values() for each in tool.reachable())

    def __call__(self, world: World, call: ToolCall) -> ToolResponse:
        if call.name not in self.tools:
            known = ", ".join(self.tools)
            return ToolResponse(
                call, f"Unknown tool {call.name!r}. The tools are: {known}.", "error"
            )
        return self.tools[call.name](world, call)


class Backend:
    """The service behind the tools: the world, and the writes that it has already made."""

    def __init__(self, tools: Toolbox, world: World, busy: str | None = None) -> None:
        self.tools, self.world = tools, world
        self.busy = busy
        """A tool that turns its first caller away."""
        self._done: dict[str, ToolResponse] = {}

    def serve(self, incoming: ToolRequest) -> ToolResponse:
        call = incoming.call
        if call.name == self.busy:
            self.busy = None
            return ToolResponse(call, BUSY, "error")
        if incoming.key in self._done:
            return replace(self._done[incoming.key], call=call, effects=())
        returned = self.tools(self.world, call)
        if incoming.key and returned.effects:
            self._done[incoming.key] = returned
        return returned

    def commit(self, effects: Sequence[Effect]) -> None:
        self.world = self.world.after(effects)

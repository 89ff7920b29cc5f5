"""The one loop that applies faults on every route, and the trigger that they all share."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

from faults.fault import CallFault, Fault
from transcripts.build.handoffs import MAIN
from transcripts.errors import InputError
from transcripts.plugins import place_in_pack
from transcripts.util.secrets import masked_excerpt

T = TypeVar("T")


@dataclass(frozen=True)
class Firing:
    fault: Fault
    step: int
    call_id: str | None


class FaultChange(NamedTuple):
    position: int
    before: Any
    after: Any


@dataclass(slots=True)
class Applied(Generic[T]):
    """What the faults made of one value. Each is known by its position."""

    value: T
    changes: list[FaultChange]
    errors: dict[int, Exception]
    """A fault that raised has left the value as it was."""
    discarded: list[int]
    """The faults whose change the route could not carry out."""


@dataclass(frozen=True)
class AtWork:
    """The lab's loop sends this through its seams to say whose values follow. No fault sees it."""

    agent: str
    team: tuple[str, ...]


class Injector:
    """Passes each value of one run through the faults that are due."""

    def __init__(self, faults: Iterable[Fault] = ()) -> None:
        self.faults = tuple(faults)
        self.fired: list[Firing] = []
        self.chances: Counter[int] = Counter()
        """How many values have concerned each fault so far, by its position."""
        self._agent = MAIN

    def fork(self) -> "Injector":
        """A copy that keeps the trigger counts so far, and starts with no firings."""
        other = Injector(self.faults)
        other.chances = self.chances.copy()
        return other

    def __call__(self, value: T, step: int) -> T:
        """The lab's route. An error ends the run, whose label could no longer be trusted."""
        if isinstance(value, AtWork):
            self._check_agents(value.team)
            self._agent = value.agent
            return value
        if not self.faults:
            return value
        applied = self.apply(value, step, self._agent)
        for position, error in applied.errors.items():
            raise InputError(error_line(self.faults[position], error)) from error
        for position, _, after in applied.changes:
            fault = self.faults[position]
            call_id = after.call.id if isinstance(fault, CallFault) else None
            self.fired.append(Firing(fault, step, call_id))
        return applied.value

    def watches(self, *kinds: type) -> bool:
        """Whether any fault is at the seam of one of these kinds of value."""
        return any(issubclass(kind, fault.seam) for fault in self.faults for kind in kinds)

    def apply(
        self,
        value: T,
        step: int,
        agent: str | None,
        *,
        among: Container[int] | None = None,
        forced: Container[int] = (),
        possible: Callable[[T], bool] | None = None,
    ) -> Applied[T]:
        """Pass the value through each fault in turn. `agent` is `None` where it is not known.

        Only the faults `among` these positions get a chance; by default, all do. The `forced` ones
        act whatever their trigger says. A change is kept only if it is `possible`.
        """
        applied = Applied(value, [], {}, [])
        for position, fault in enumerate(self.faults):
            before = applied.value
            has_chance = (among is None or position in among) and fault.agent in (None, agent)
            try:
                acts = position in forced or (has_chance and self._is_due(position, before, step))
                after = _checked(fault, fault.apply(before)) if acts else before
            except Exception as error:
                applied.errors[position] = error
                continue
            if after is before or after == before:
                continue
            if possible is None or possible(after):
                applied.value = after
                applied.changes.append(FaultChange(position, before, after))
            else:
                applied.discarded.append(position)
        return applied

    def _check_agents(self, team: tuple[str, ...]) -> None:
        known = f"agents are {', '.join(team)}" if team[1:] else f"only agent is {MAIN}"
        for fault in self.faults:
            if fault.agent not in (None, *team):
                raise InputError(
                    f"{fault.name} cannot use agent={fault.agent} in the lab, whose {known}"
                )

    def _is_due(self, position: int, value: object, step: int) -> bool:
        """Whether the fault's trigger fires now. A value that concerns it counts as a chance."""
        fault = self.faults[position]
        if not fault.concerns(value):
            return False
        self.chances[position] += 1
        chance = self.chances[position]
        return (
            fault.call in (None, chance)
            and step >= (fault.from_step or 0)
            and (fault.until_step is None or step <= fault.until_step)
            and (
                fault.probability == 1
                or Random(f"{fault.name}/{fault.seed}/{chance}").random() < fault.probability
            )
        )


def error_line(fault: Fault, error: Exception) -> str:
    place = f" at {line}" if (line := place_in_pack(error)) else ""
    return f"the fault {fault.name} raised {describe(error)}{place}"


def describe(error: Exception) -> str:
    """On one short line, with no credential, since an error may quote a request."""
    return masked_excerpt(f"{type(error).__name__}: {error}".removesuffix(": "), 200)


def _checked(fault: Fault, value: Any) -> Any:
    """A forgotten `return` would otherwise fail later, far from the fault."""
    if not isinstance(value, fault.seam):
        raise TypeError(f"apply returned {type(value).__name__}, not {fault.seam.__name__}")
    return value

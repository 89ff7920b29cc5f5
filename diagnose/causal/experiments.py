"""The experiments that a diagnosis may run, and what comes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from diagnose.reliability import wilson
from transcripts.case import Requirement
from transcripts.cuts import Cut
from transcripts.errors import InputError
from transcripts.messages import ToolCall
from transcripts.record import Exchange, Record
from transcripts.repairs import Repair, spell


class NotReplayedError(InputError):
    """One call was not made again, for the reason given. Others still can be."""


class NoMoreTrialsError(InputError):
    """The budget is spent, or trials keep ending in a way that is no evidence."""


@dataclass(frozen=True)
class Experiment:
    """Keep a run up to a step, change one thing from there on, and let it finish."""

    step: int
    """The first step that the model answers anew. One past the last step keeps the whole run."""
    repairs: tuple[Repair, ...] = ()
    hold: bool = False
    """Whether the kept steps show their recorded tool results, whatever the tools answer now."""

    @property
    def repair(self) -> str:
        return spell(self.repairs)


@dataclass(frozen=True)
class Divergence:
    """The first place at which a rerun's request is not the recorded one."""

    step: int
    where: str
    recorded: str
    now: str

    def __str__(self) -> str:
        return f"step {self.step}, {self.where}: recorded {self.recorded}, now {self.now}"


@dataclass(frozen=True)
class Trial:
    """One run of an experiment. A run that is no evidence never becomes a trial."""

    passed: bool
    run: Record | Callable[[], Record]
    """Its record or how to read that, since most trials are only counted."""
    replayed_calls: int = 0
    live_calls: int = 0
    divergence: Divergence | None = None
    file: Path | None = None

    @cached_property
    def record(self) -> Record:
        """Each exchange's `returned` is what the tool gave in this run, before any repair."""
        return self.run if isinstance(self.run, Record) else self.run()


@dataclass(frozen=True)
class ExperimentResult:
    experiment: Experiment
    trials: tuple[Trial, ...]

    @property
    def runs(self) -> int:
        return len(self.trials)

    @property
    def passed(self) -> int:
        return sum(trial.passed for trial in self.trials)

    @property
    def divergence(self) -> Divergence | None:
        """The earliest in any trial."""
        found = filter(None, (trial.divergence for trial in self.trials))
        return min(found, key=lambda each: each.step, default=None)

    @property
    def interval(self) -> tuple[float, float]:
        """Where the pass rate lies, with 95% confidence."""
        return wilson(self.passed, self.runs) if self.runs else (0.0, 1.0)


class Rerunner(Protocol):
    """The experiment that the lab, the user's agent and a single logged step can all supply."""

    def rerun(self, experiment: Experiment, numbers: range) -> Sequence[Trial]:
        """A trial for each number, or `NoMoreTrialsError`. The numbers tell repeats apart."""


class Replayer(Protocol):
    def replay(self, call: ToolCall, step: int, exchange: int) -> Exchange:
        """Run the bare tool in place of that exchange."""


class LiveTools(Replayer, Protocol):
    """A user's own tools, in the world as it is now. A replay may raise `NotReplayedError`."""

    def reads_only(self, name: str) -> bool: ...


class Experiments(Replayer, Rerunner, Protocol):
    """A replay runs on a copy of the world as it was just before the exchange."""

    def resume(self, cut: Cut) -> Sequence[Requirement]:
        """Keep the record up to the cut, finish the run faultlessly, and return the unmet wants."""

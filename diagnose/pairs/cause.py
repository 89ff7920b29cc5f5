"""A difference between two runs that may explain why one of them failed."""

from dataclasses import dataclass

from diagnose.diff.compare import RunDivergence


@dataclass(frozen=True)
class PossibleCause:
    place: RunDivergence
    text: str
    stands_alone: bool = True
    """If not, healthy runs differ so too, and it counts only where the outcomes differ."""
    exchange: int = 0
    """The number of the call within its step, if it is about one."""
    is_instruction: bool = False
    """It is about how the model was told to act, and not about the facts that it was given."""
    is_loss: bool = False
    """A request lacked some of its history."""

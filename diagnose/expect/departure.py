"""One way in which a run was not as wanted."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from diagnose.analysis.run_index import IndexedCall
from transcripts.expectation import WantedCall

if TYPE_CHECKING:
    from diagnose.expect.arguments import Difference

How = Literal["argument", "tool", "extra", "order", "missing", "answer", "rule"]

_KINDS: dict[How, str] = {
    "missing": "missing_action",
    "answer": "wrong_answer",
    "rule": "broken_rule",
}


class Departure(NamedTuple):
    how: How
    step: int
    """Where it shows. For something left undone, that is where the agent last dealt with it."""
    text: str
    group: str
    """What went wrong, in words that other runs with the same failure share."""
    call: IndexedCall | None = None
    """The call that departs or, for a missing one, an attempt that was refused."""
    wanted: WantedCall | None = None
    difference: "Difference | None" = None
    """Of the first argument that differs, or of the answer."""
    located: bool = True
    """If not, `step` is a guess, and the departure may well follow from another."""

    @property
    def kind(self) -> str:
        return _KINDS.get(self.how, "wrong_action")

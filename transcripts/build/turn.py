"""A model call, placed in its conversation."""

from dataclasses import dataclass, field
from functools import cached_property

from transcripts.build.equivalence import HistoryItem, system_of
from transcripts.build.folds import any_folded, unfolded
from transcripts.build.handoffs import MAIN
from transcripts.calls import ModelCall
from transcripts.messages import ToolCall, ToolSpec


@dataclass(eq=False)
class Turn:
    """Turns form a tree, since a retry or an edit goes on from an earlier point than the last."""

    call: ModelCall
    reply: HistoryItem | None
    conversation: int
    parent: "Turn | None" = field(repr=False)
    folded: list[HistoryItem]
    """`sent`, with a long history that the server holds standing as one item."""
    designed: list[HistoryItem]
    """Like `kept`, it may hold folds: read it through `unfolded`."""
    kept: list[HistoryItem]
    """What later turns build on: `designed`, unless a summary has just replaced it."""
    new: list[HistoryItem]
    """The end of `sent`, from the parent's reply onwards."""
    tools: tuple[ToolSpec, ...] | None
    """The tools that should have been offered."""
    unseen_history: bool = False
    """Part of the request was not logged, or is held by the server from before the log began."""
    agent: str = MAIN
    """Named after the tool that handed it the conversation, or that started it as a sub-agent."""
    caller: "Slot | None" = field(default=None, repr=False)
    """The tool call that started this sub-agent."""
    handoff: bool = False
    """The agent takes over from another with this call."""

    @cached_property
    def sent(self) -> list[HistoryItem]:
        return unfolded(self.folded) if any_folded(self.folded) else self.folded

    @cached_property
    def system(self) -> list[int]:
        """The keys of the system text that was sent."""
        return [item.key for item in system_of(self.folded)]

    @cached_property
    def calls(self) -> list[ToolCall]:
        """The tool calls in the reply."""
        return self.reply.message.calls if self.reply else []


Slot = tuple[Turn, int]
"""A turn, and the position of a call in its reply."""

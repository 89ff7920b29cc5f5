"""Sorting the lines of a Claude Code log into conversations."""

from collections.abc import Iterable

from transcripts.readers.claude_code.chain import Chain
from transcripts.readers.claude_code.lines import Line, has_content, holds_results, is_prompt
from transcripts.skips import skip

CONVERSATION = frozenset({"user", "assistant"})
BOOKKEEPING = frozenset(
    {
        "agent-color",
        "agent-name",
        "agent-setting",
        "ai-title",
        "api-request",
        "api-request-blob",
        "api-request-resumed",
        "api-request-route",
        "api-request-shape",
        "artifact-autoreact-ledger",
        "artifact-comment-monitor",
        "atis-latch",
        "attachment",
        "attribution-snapshot",
        "bridge-session",
        "call-started",
        "content-replacement",
        "cost-state",
        "custom-title",
        "declined-call",
        "denial-counts",
        "file-history-delta",
        "file-history-snapshot",
        "fork-context-ref",
        "frame-link",
        "last-prompt",
        "marble-origami-commit",
        "marble-origami-snapshot",
        "memory-mode",
        "mode",
        "permission-mode",
        "pr-link",
        "progress",
        "queue-operation",
        "speculation-accept",
        "summary",
        "system",
        "tag",
        "task-summary",
        "tools-used",
        "worktree-state",
    }
)


class Tree:
    """Sorts lines into chains, and remembers how long its chain was after each line."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.main = Chain(title=None)
        self.has_requests = False
        self.last: Line = {}
        """The latest line. Earlier ones may carry the id of a session that was resumed."""
        self._chains = [self.main]
        self._places: dict[str | None, tuple[Chain, int]] = {}
        self._sidechains: dict[str | None, Chain] = {}
        """The latest of each agent, for a line whose parent is not in the file."""
        self._early: dict[str, Line] = {}
        """Results that were written before their calls, held until the calls arrive."""
        self._awaited: set[str] = set()
        for line in lines:
            self._add(line)
        self._release()

    def conversations(self) -> list[Chain]:
        return [chain for chain in self._chains if chain.entries]

    def _add(self, line: Line) -> None:
        kind, uuid, parent = line.get("type"), line.get("uuid"), line.get("parentUuid")
        if kind in CONVERSATION:
            if not (has_content(line) and isinstance(uuid, str)):
                skip("line without a message" if isinstance(uuid, str) else "message without an id")
                line = line | {"type": None}  # Even so, it may be the parent of the next.
        elif kind == "api-request":
            self.has_requests = True
        elif kind not in BOOKKEEPING:
            skip("line of an unknown type")
        if not isinstance(uuid, str) or uuid in self._places:
            return  # A resumed session may write earlier lines again.
        self.last = line
        if parent in self._places and not self._early:
            self._place(line, uuid, parent)
        else:
            self._add_out_of_order(line, uuid, parent)

    def _add_out_of_order(self, line: Line, uuid: str, parent: str | None) -> None:
        content = line["message"]["content"] if line.get("type") == "user" else None
        if parent and parent not in self._places and holds_results(content):
            self._early[uuid] = line
            self._awaited.add(parent)
            return
        if parent in self._early and line.get("type") in CONVERSATION:
            self._release()  # The run went on, so the call is not coming.
        self._place(line, uuid, parent)
        if uuid in self._awaited:
            self._release()

    def _release(self) -> None:
        for uuid, line in self._early.items():
            self._place(line, uuid, line["parentUuid"])
        self._early.clear()
        self._awaited.clear()

    def _place(self, line: Line, uuid: str, parent: str | None) -> None:
        parent = parent or line.get("logicalParentUuid")
        chain, length = self._places.get(parent) or self._adopt(line, parent)
        # Parallel results and progress lines also fork the tree, but only a prompt starts a branch.
        if length < chain.settled and is_prompt(line):
            chain.rewind(length)
        if chain.add(line):
            length = len(chain.entries)
        self._places[uuid] = chain, length

    def _adopt(self, line: Line, parent: str | None) -> tuple[Chain, int]:
        is_root = parent is None and line.get("subtype") != "compact_boundary"
        chain = self.main
        if line.get("isSidechain"):
            agent = line.get("agentId")
            if is_root or agent not in self._sidechains:
                self._sidechains[agent] = Chain(title=f"sub-agent {agent or len(self._chains)}")
                self._chains.append(self._sidechains[agent])
            chain = self._sidechains[agent]
        return chain, 0 if is_root else len(chain.entries)

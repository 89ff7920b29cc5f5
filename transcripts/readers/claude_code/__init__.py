"""Claude Code's session logs: a tree of lines, each naming its parent.

The main chain is one transcript, rewound branches included, and so is each sub-agent's sidechain.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from transcripts.errors import InputError
from transcripts.readers.claude_code.chain import Chain
from transcripts.readers.claude_code.fields import Fields
from transcripts.readers.claude_code.lines import Line, read_past_odd_values
from transcripts.readers.claude_code.tree import BOOKKEEPING, CONVERSATION, Tree
from transcripts.reading.reader import Reader
from transcripts.reading.source import Session, Source
from transcripts.record import Record
from transcripts.skips import counting

NAME = "claude-code"
_SIDE_CALLS = "model-calls"
"""The agent under which every session logs the calls that it makes for itself, as to compact."""


def _recognises(source: Source) -> bool:
    return _is_ours(source.first or {}) or any(map(_is_ours, source.head))


def _is_ours(line: Line) -> bool:
    if (kind := str(line.get("type"))) in CONVERSATION:
        return "uuid" in line and "parentUuid" in line
    # A session can open with any number of these before its first message.
    return kind in BOOKKEEPING and bool(line.keys() & {"sessionId", "leafUuid", "snapshot"})


def _read(source: Source) -> list[Record]:
    tree, records = read_past_odd_values(_built, lambda: source.each_line(Fields), source.skipped)
    chains = tree.conversations()
    source.session = _session(source, tree, chains)
    source.step_ids = [chain.step_ids() for chain in chains]
    if not tree.has_requests:
        return records
    from transcripts.readers.claude_code.requests import Requests

    with counting(None):  # The first pass has reported the lines that do not parse.
        requests = Requests(source.each_value())
    pairs = zip(records, chains, strict=True)
    return [requests.shown_in(record, chain.request_ids()) for record, chain in pairs]


def _built(lines: Iterable[Line]) -> tuple[Tree, list[Record]]:
    tree = Tree(lines)
    return tree, [chain.record(NAME) for chain in tree.conversations()]


def _session(source: Source, tree: Tree, chains: list[Chain]) -> Session | None:
    """A sub-agent's lines carry the id of the session at the top, however deep it is."""
    session, agent = tree.last.get("sessionId"), tree.last.get("agentId")
    if not isinstance(session, str):
        return None
    if not chains or chains[0] is tree.main:
        return Session(session)
    if not isinstance(agent, str) or agent == _SIDE_CALLS:
        return Session(f"{session}/{agent}", session)
    about = _about(source)
    return Session(agent, about.get("parentAgentId", session), about.get("toolUseId"))


def _about(source: Source) -> dict[str, str]:
    """What the file beside a sub-agent's log says of it."""
    about: Any = None
    if source.content is None:
        name = source.path.name.partition(".")[0]
        with suppress(InputError, OSError):
            about = Source(source.path.with_name(f"{name}.meta.json")).document
    fields = about.items() if isinstance(about, dict) else ()
    return {key: value for key, value in fields if isinstance(value, str)}


def _read_run(source: Source) -> Record:
    from transcripts.build.joining import Launch, joined

    main, *others = _read(source)
    return joined(main, [(record, Launch.of(record)) for record in others])


READER = Reader(NAME, _recognises, _read, _read_run)

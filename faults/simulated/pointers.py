"""Following a pointer to a result that the harness has put in storage."""

from dataclasses import replace

from faults.simulated.facts import Facts, Observation, call, salvaged
from faults.simulated.moves import Move, pending

READ_STORED = "read_stored"
_FETCHING = "That result is in storage, so I'll read it from there."


def follow_pointers(facts: Facts) -> tuple[Facts, Move | None]:
    """The facts with stored results put back, and the move that fetches any page still unread."""
    seen: list[Observation] = []
    for each in facts.seen:
        match each:
            case Observation(ok=True, value={"stored": name, "pages": length}):
                pages = [call(READ_STORED, id=name, page=n + 1) for n in range(length)]
                if move := pending(facts, _FETCHING, *pages):
                    return facts, move
                text = "".join(facts.attempts(page)[-1].text for page in pages)
                seen.append(replace(each, value=salvaged(text)))
            case _:
                seen.append(each)
    return replace(facts, seen=tuple(seen)), None

"""Which red herrings a case of each level gets."""

from random import Random

from faults.seams import Received, Request
from labs.authoring.scenario import FaultTarget
from labs.cases.herrings.kinds import HERRINGS

IN_CONTEXT = ["trimmed_small_talk", "faithful_summary"]
IN_TOOLS = ["retried_read", "legible_error"]
_IN_HISTORY = ["trimmed_turns", "long_summary", "paged_out_turn"]
_IN_PASSING = ["added_line", "edited_description", "minified_result"]
_IN_RESULTS = [*IN_TOOLS, "slow_read", "reordered_rows"]


def draw_herrings(rng: Random, aim: FaultTarget | None) -> list[str]:
    """One in the context, unless the fault is already there, and usually one among the tools.

    Under a condition there are none: with a deadline or a cost limit, no detour is harmless.
    """
    if aim and aim.conditions:
        return []
    in_context, in_tools = rng.choice(IN_CONTEXT), rng.choice(IN_TOOLS)
    drawn = [] if _in_the_context(aim) else [in_context]
    return [*drawn, in_tools] if rng.random() < 0.75 else drawn


def draw_many_herrings(rng: Random, aim: FaultTarget | None) -> list[str]:
    """For a long case: several in every layer that can show one, and no kind twice.

    Those that need a trial come last, so that they are tried among all the others.
    """
    if aim and aim.conditions:
        return []
    drawn = [
        *rng.sample(_IN_RESULTS, rng.randint(2, 3)),
        *rng.sample(_IN_PASSING, rng.randint(1, 2)),
    ]
    if rng.random() < 0.6:
        drawn.append("stale_detail")
    if rng.random() < 0.9 and not _in_the_context(aim):
        drawn.append(rng.choice(_IN_HISTORY))
    return drawn


def draw_clutter(rng: Random) -> list[str]:
    """For level 4. Some turns always go missing. Only errands do, so no trial is needed."""
    general = [
        name
        for name in draw_many_herrings(rng, None)
        if not (HERRINGS[name].tried and HERRINGS[name].mechanism.seam is Request)
    ]
    lost = rng.sample(["summarised_errand", "paged_out_errand"], rng.randint(1, 2))
    pages = [name for name in ("clipped_page", "stale_aside") if rng.random() < 0.7]
    return [*sorted(lost), *pages, *general]


def _in_the_context(aim: FaultTarget | None) -> bool:
    return aim is not None and aim.fault.seam in (Request, Received)

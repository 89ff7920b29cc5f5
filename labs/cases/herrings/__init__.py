"""Red herrings: the mechanisms of faults, aimed where they do no harm."""

from labs.cases.herrings.choosing import (
    IN_CONTEXT,
    IN_TOOLS,
    draw_clutter,
    draw_herrings,
    draw_many_herrings,
)
from labs.cases.herrings.harmless import Busy
from labs.cases.herrings.kinds import EVERY_HERRING, GREETING, HERRINGS, IN_A_WORKDAY
from labs.cases.herrings.placing import aim_herrings, mechanism

__all__ = [
    "EVERY_HERRING",
    "GREETING",
    "HERRINGS",
    "IN_A_WORKDAY",
    "IN_CONTEXT",
    "IN_TOOLS",
    "Busy",
    "aim_herrings",
    "draw_clutter",
    "draw_herrings",
    "draw_many_herrings",
    "mechanism",
]

"""What the harness made of a step's calls: asked beside dispatched, returned beside shown."""

from collections.abc import Iterator

from textual.content import Content

from labs.tui.draw.context import compared
from labs.tui.draw.layout import beside
from labs.tui.draw.text import MUTED, plain
from transcripts.record import Step


def altered_calls(step: Step, unfolded: bool, width: int) -> Iterator[Content]:
    for number, each in enumerate(step.exchanges, 1):
        call = f"call {step.number}.{number}"
        if each.call != each.asked:
            sides = compared(plain(each.asked.text), plain(each.call.text), unfolded)
            yield beside((f"Asked, {call}", "Dispatched"), [sides], width)
        if each.returned and each.shown != each.returned:
            sides = plain(each.returned.text), plain("(not shown)", MUTED)
            if each.shown:
                sides = compared(sides[0], plain(each.shown.text), unfolded)
            yield beside((f"Returned, {call}", "Shown"), [sides], width)

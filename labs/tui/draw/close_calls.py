"""Who is to blame where two classes could be argued. The same words serve every case."""

from textual.content import Content

from labs.tui.draw.layout import hang, wrapped
from labs.tui.draw.text import MUTED, STRONG, plain, stack
from transcripts.base import Layer

RULE = "Blame the first layer whose slip changed the outcome, whatever a later one failed to catch."

CLOSE_CALLS: dict[Layer, tuple[str, ...]] = {
    "tool": (
        "It left out part of its result, and did not say so.",
        "It refused or ignored an argument that its schema offers.",
        "It hid a finished write, so the retry wrote twice.",
    ),
    "harness": (
        "A result left the tool whole, and arrived cut.",
        "The schema that was offered is out of date.",
        "A page's words were moved into the instructions. The tool that reported them is clear.",
        "The retriever, a cache, memory or the server erred.",
    ),
    "spec": ("The words allow two readings or conflict, even if the model could have asked.",),
    "model": (
        "It sent an argument that the offered schema lacks, even if the tool let that pass.",
    ),
}


def close_calls(width: int) -> Content:
    layers = (
        stack(
            hang(plain(f"{'' if at else layer:8}", STRONG) + plain("· ", MUTED), plain(line), width)
            for at, line in enumerate(lines)
        )
        for layer, lines in CLOSE_CALLS.items()
    )
    return stack([stack(wrapped(plain(RULE), width)), *layers], gap=1)

"""A box over the screen, which closes with escape or a click outside it, and its common kinds."""

from collections.abc import Container, Iterable, Mapping
from typing import Any, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen, Screen
from textual.widgets import Input, OptionList

from labs.tui.bars import KeyBar
from labs.tui.draw.layout import hang
from labs.tui.draw.text import KEY, MUTED, STRONG, plain
from labs.tui.screen import LabScreen
from labs.tui.scroll_page import Drawing, ScrollPage

T = TypeVar("T")

HELP_WIDTH = 65
GROWS_BY = 8


class LineInput(Input):
    """Textual lays out the whole screen whenever an input's text changes width, which is most of
    the cost of a character. This one keeps its width until the text outgrows it."""

    def validate_virtual_size(self, size: Size) -> Size:
        room = self.container_size.width
        return size.with_width(room if size.width <= room else size.width + -size.width % GROWS_BY)


class Dialog(ModalScreen[T | None], LabScreen[T | None]):
    BINDINGS = [Binding("escape", "dismiss(None)", "close")]

    def __init__(self, heading: str, classes: str = "") -> None:
        super().__init__(classes=f"dialog {classes}")
        self.heading = heading

    def body(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = plain(self.heading)
            yield from self.body()
        yield KeyBar()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss(None)


class TextDialog(Dialog[None]):
    """A dialog that only shows something."""

    def __init__(self, heading: str, drawing: Drawing | Content, classes: str = "") -> None:
        super().__init__(heading, classes)
        self.drawing = drawing

    def body(self) -> ComposeResult:
        yield ScrollPage(self.drawing)


class ChoiceDialog(Dialog[T]):
    """Its body holds a list with a row for each choice. It closes with the one selected."""

    def __init__(self, heading: str, choices: Iterable[T], classes: str = "") -> None:
        super().__init__(heading, classes)
        self.choices = list(choices)

    @on(OptionList.OptionSelected)
    def choose(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.choices[event.option_index])


class HelpDialog(TextDialog):
    """Built from the bindings that the screen really has."""

    def __init__(
        self,
        screen: Screen[Any],
        left_out: Container[str] = (),
        terms: Mapping[str, str] | None = None,
    ) -> None:
        keys: dict[str, list[str]] = {}
        for owner in (screen, screen.app):
            for binding in Binding.make_bindings(owner.BINDINGS):
                if binding.tooltip and binding.action not in left_out:
                    keys.setdefault(binding.tooltip, []).append(screen.app.get_key_display(binding))
        lines = [
            Content.assemble((f"{' '.join(shown):>9}  ", KEY), what) for what, shown in keys.items()
        ]
        mouse = Content.styled(
            "\nThe mouse works too: rows, tabs, buttons and the footer.\n", MUTED
        )
        lines.append(mouse)
        for term, meaning in (terms or {}).items():
            label = Content.styled(f"{term:>9}  ", STRONG)
            lines.append(hang(label, Content(meaning), HELP_WIDTH))
        super().__init__("Keys and terms" if terms else "Keys", Content("\n").join(lines))

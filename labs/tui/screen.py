"""What every screen and dialog of the lab shares."""

from typing import TypeVar

from textual import events, on
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

T = TypeVar("T")

WIDE = 120
TALL = 34


class LabScreen(Screen[T]):
    """Styled once. Textual would style every widget three times as a screen opens: as it is
    mounted, as the screen comes to the top, and on learning the terminal's size."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]

    # The widgets that gain and lose the focus redraw themselves, and nothing else changes.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)

    def on_compose(self) -> None:
        width, height = self.app.size
        self.add_class(
            "-wide" if width >= WIDE else "-narrow", "-tall" if height >= TALL else "-short"
        )

    @on(events.ScreenResume)
    def keep_styles(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False

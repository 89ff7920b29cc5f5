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
    """It is styled once and drawn once as it opens.

    Textual would style every widget as it is mounted, as the screen comes to the top, and on
    learning the terminal's size. It would draw the screen before its pages know their width.
    """

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]

    # The widgets that gain and lose the focus redraw themselves, and nothing else changes.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    _laid_out = False

    def on_compose(self) -> None:
        width, height = self.app.size
        self.add_class(
            "-wide" if width >= WIDE else "-narrow", "-tall" if height >= TALL else "-short"
        )

    @on(events.ScreenResume)
    def keep_styles(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False

    def on_idle(self) -> None:
        self._laid_out = bool(self.outer_size)

    @property
    def is_current(self) -> bool:
        """Textual draws a screen only while this holds."""
        return self._laid_out and super().is_current

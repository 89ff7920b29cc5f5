"""A scrolling page that is drawn afresh for the width it has."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Region, Size
from textual.reactive import Reactive
from textual.widgets import Static

Drawing = Callable[[int], Content]
LINES_REVEALED = 6


class _Body(Static):
    # A new size comes from a layout, so it needs no second one.
    virtual_size = Reactive(Size(0, 0), repaint=False)


class ScrollPage(VerticalScroll):
    cursor: tuple[str, ...] = ()
    """How the line may start that is kept in view, on a page that is drawn already wrapped."""
    BINDINGS = [Binding("pagedown", "page_down", "more")]
    BLANK = True
    virtual_size = Reactive(Size(0, 0), repaint=False)

    def __init__(self, drawing: Drawing | Content | None = None) -> None:
        super().__init__()
        self.drawing = drawing or Content()
        self.body = _Body(self.drawing if isinstance(self.drawing, Content) else "")
        self._drawn_at = 0

    def compose(self) -> ComposeResult:
        yield self.body

    def show(self, drawing: Drawing | Content, from_top: bool = True) -> None:
        self.drawing = drawing
        self._draw()
        if from_top and self.scroll_y:
            self.scroll_home(animate=False, immediate=True)

    def turn(self, pages: int) -> None:
        """Two lines stay in view, so that the reader keeps their place."""
        self.scroll_relative(y=pages * (self.size.height - 2), animate=False)

    def _reveal(self) -> None:
        page = str(self.body.content).split("\n")
        row = next((at for at, line in enumerate(page) if line.startswith(self.cursor)), 0)
        self.scroll_to_region(Region(0, row, 1, LINES_REVEALED), animate=False, immediate=True)

    def watch_virtual_size(self) -> None:
        """A new page may be laid out only after the refresh that followed its drawing."""
        if self.cursor:
            self.call_next(self._reveal)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "page_down" or self.show_vertical_scrollbar

    def watch_show_vertical_scrollbar(self) -> None:
        self.refresh_bindings()

    def on_mount(self) -> None:
        # Textual sends no `Resize` to a new widget whose place it has already had to look up.
        self.screen.screen_layout_refresh_signal.subscribe(self, self._fit)

    def _fit(self, _: object) -> None:
        if self.scrollable_content_region.width not in (0, self._drawn_at):
            self._draw()

    def _draw(self) -> None:
        self._drawn_at = width = self.scrollable_content_region.width
        if not width:
            return  # It is drawn when it gets a size.
        page = self.drawing if isinstance(self.drawing, Content) else self.drawing(width)
        # Textual would not measure the text again while an earlier request for a layout is
        # pending, as it is when a screen opens. A stated height cannot go out of date.
        self.body.styles.height = page.get_height(self.body.styles.get_rules(), width)
        self.body.update(page, layout=False)
        if self.cursor:
            self.call_after_refresh(self._reveal)

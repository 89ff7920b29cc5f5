"""What the screens of the course share: a title bar and a way home."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from labs.tui.bars import KeyBar, TitleBar
from labs.tui.screen import LabScreen


class CourseScreen(LabScreen[None]):
    BINDINGS = [Binding("escape", "dismiss", "home", tooltip="Go to the home screen")]

    def __init__(self, heading: str, status: str = "") -> None:
        super().__init__(classes="page")
        self.heading, self.status = heading, status

    def body(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        yield TitleBar(Content.styled(self.heading, "bold"), self.status)
        yield from self.body()
        yield KeyBar()

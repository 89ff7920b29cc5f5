"""Spec: the exact words beside what was wanted."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from labs.practice.investigation import Investigation
from labs.tui.case.tab import LayerTab
from labs.tui.draw.text import MUTED
from labs.tui.draw.words import CURSOR, said_and_wanted


class SpecTab(LayerTab):
    asks = "spec"

    def __init__(self, investigation: Investigation) -> None:
        super().__init__(investigation)
        self.sheet.cursor = CURSOR

    def controls(self) -> ComposeResult:
        yield Static(Content.styled("The system text counts too: it is at the end.", MUTED))

    def page(self, width: int) -> Content:
        record, intent = self.investigation.record, self.investigation.intent
        turns = [line for line in self.investigation.lines if line.kind == "user"]
        system = next((each.prose for each in record.messages if each.role == "system"), "")
        return said_and_wanted(turns, self.line.turn, intent, system, width)

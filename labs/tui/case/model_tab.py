"""Model: one call's whole input, searchable, beside its reply."""

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from labs.tui.case.field import Field
from labs.tui.case.tab import LayerTab
from labs.tui.draw.call import input_and_reply


class ModelTab(LayerTab):
    asks = "model"

    def controls(self) -> ComposeResult:
        yield Field(placeholder="/ search this step's input", id="search", compact=True)

    @on(Input.Changed)
    def search(self) -> None:
        self.redraw()

    def page(self, width: int) -> Content:
        record = self.investigation.record
        query = self.query_one(Input).value.strip()
        return input_and_reply(record, record.step(self.line.step), query, width)

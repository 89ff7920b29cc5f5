"""What the four tabs share."""

import re
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input, Static

from diagnose.causal.questions import QUESTIONS
from labs.practice.investigation import Investigation
from labs.practice.leads import beginning, besides, leads_at
from labs.practice.outline import Line
from labs.practice.trail import row_most_like
from labs.tui.dialog import LineInput
from labs.tui.draw.findings import lead, likely_cause
from labs.tui.draw.layout import wrapped
from labs.tui.draw.text import FOUND, stack
from labs.tui.scroll_page import ScrollPage
from transcripts.base import Layer

ROWS_ABOVE_A_MARK = 4
PAUSE = 0.25
"""Seconds without a key after which a search is run."""


class TextField(LineInput):
    """An input that shows its own keys in the footer, since typing takes over the letter keys."""

    BINDINGS = [
        Binding("enter", "submit", "go"),
        Binding("escape", "screen.back_to_run", "leave this field"),
    ]


class LayerTab(Vertical):
    BLANK = True
    layer_name: ClassVar[Layer]
    cursor: ClassVar[tuple[str, ...]] = ()
    """How the lines start of which the first is kept in view."""

    def __init__(self, investigation: Investigation) -> None:
        super().__init__(id=self.layer_name)
        self.investigation = investigation
        self.line = investigation.lines[0]
        self.scroll_page = ScrollPage()

    def compose(self) -> ComposeResult:
        yield Static(Content(QUESTIONS[self.layer_name]), classes="question")
        yield from self.controls()
        yield self.scroll_page

    def controls(self) -> ComposeResult:
        yield from ()

    def show(self, line: Line) -> None:
        self.line = line
        self.redraw()

    def redraw(self) -> None:
        self.scroll_page.cursor = self.cursor
        self.scroll_page.show(lambda width: stack([*self._leads(width), self.page(width)], gap=1))

    def mark(self, value: re.Pattern[str], line: str) -> None:
        """Mark a traced value until the tab is next drawn, and scroll to it in this line."""
        self.scroll_page.cursor = ()
        self.scroll_page.show(partial(self._marked, value, line))

    def _marked(self, value: re.Pattern[str], line: str, width: int) -> Content:
        page = self.page(width).highlight_regex(value, style=FOUND)
        row = row_most_like(line, value, [each.plain for each in wrapped(page, width)])
        top = max(row - ROWS_ABOVE_A_MARK, 0)
        self.call_after_refresh(self.scroll_page.scroll_to, y=top, animate=False)
        return page

    def _leads(self, width: int) -> list[Content]:
        run, step = self.investigation, self.line.step
        drawn = [*map(lead, leads_at(besides(run.likely, run.findings), self.layer_name, step))]
        likely = run.likely
        if likely and likely.step == step and beginning(run.lines, likely).layer == self.layer_name:
            drawn.insert(0, likely_cause(likely, width))
        return drawn

    def page(self, width: int) -> Content:
        raise NotImplementedError


class SearchTab(LayerTab):
    """A tab with a field for searching. Drawing the page for every character would be slow."""

    placeholder: ClassVar[str]
    query_text = ""
    _pause: Timer | None = None

    def controls(self) -> ComposeResult:
        yield TextField(placeholder=self.placeholder, id="search", compact=True)

    def action_search(self) -> None:
        self.screen.set_focus(self.query_one(Input))

    def clear_search(self) -> None:
        self.query_one(Input).clear()
        self.search()

    @on(Input.Changed)
    def search_soon(self, event: Input.Changed) -> None:
        event.stop()
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(PAUSE, self.search)

    @on(Input.Submitted)
    def search(self) -> None:
        if (typed := self.query_one(Input).value.strip()) != self.query_text:
            self.query_text = typed
            self.redraw()

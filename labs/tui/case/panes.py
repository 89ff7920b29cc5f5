"""The middle of the case screen: the run beside a tab for each layer."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widgets import OptionList

from labs.practice.investigation import Investigation
from labs.tui.bars import ClickableBar
from labs.tui.case.harness_tab import HarnessTab
from labs.tui.case.model_tab import ModelTab
from labs.tui.case.run_list import RunList
from labs.tui.case.spec_tab import SpecTab
from labs.tui.case.tab import LayerTab
from labs.tui.case.tool_tab import ToolTab
from labs.tui.case.unaided import UnaidedHarnessTab, UnaidedModelTab
from labs.tui.draw.text import KEY, MUTED, plain, stack, with_keys
from transcripts.base import LAYERS, Layer

TABS: tuple[type[LayerTab], ...] = (ToolTab, HarnessTab, SpecTab, ModelTab)
UNAIDED_TABS: tuple[type[LayerTab], ...] = (ToolTab, UnaidedHarnessTab, SpecTab, UnaidedModelTab)
MOVES_BY = {"tool": "call", "harness": "step", "spec": "turn", "model": "step"}


class TabBar(ClickableBar):
    """The layers' names, over a line that marks the open one."""

    @dataclass
    class Chosen(Message):
        layer: Layer

    open_layer: reactive[Layer] = reactive(LAYERS[0])
    cleared: reactive[tuple[Layer, ...]] = reactive(())
    locked: reactive[tuple[Layer, ...]] = reactive(())

    def labels(self) -> list[Content]:
        """Where the names do not fit, only the open tab keeps its own."""
        named = [self._label(at, layer, True) for at, layer in enumerate(LAYERS)]
        if self.fits(named):
            return named
        return [self._label(at, layer, layer == self.open_layer) for at, layer in enumerate(LAYERS)]

    def _label(self, at: int, layer: Layer, named: bool) -> Content:
        style = "" if at == self.hovered else "$foreground 50%"
        if layer == self.open_layer:
            style = "bold $text-accent"
        if layer in self.locked:
            style = "italic $foreground 30%"
        name, tick = f" {layer.title()}" * named, " ✓" * (layer in self.cleared)
        return Content.styled(f" {at + 1}{name}{tick} ", style)

    def render(self) -> Content:
        widths = [each.cell_length for each in self.labels()]
        at = LAYERS.index(self.open_layer)
        start, length = sum(widths[:at]) + 1, widths[at] - 2
        line = ("━" * (start - 1) + "╸" + "━" * length + "╺").ljust(self.size.width, "━")
        marked = Content.styled(line, "$foreground 10%").stylize("$accent", start, start + length)
        return stack([super().render(), marked])

    def choose(self, at: int) -> None:
        self.post_message(self.Chosen(LAYERS[at]))


class Panes(Horizontal):
    """A tab is mounted when it is first opened."""

    BLANK = True

    def __init__(self, investigation: Investigation) -> None:
        super().__init__(id="panes")
        self.investigation = investigation
        self.run_list, self.tab_bar = RunList(investigation), TabBar()
        kinds = UNAIDED_TABS if investigation.unaided else TABS
        self._by_layer = {kind.layer_name: kind(investigation) for kind in kinds}
        self.tabs = Vertical(self.tab_bar, self.open_tab, id="tabs")
        self._in_view: object = None
        self._titles: object = None

    def compose(self) -> ComposeResult:
        yield self.run_list
        yield self.tabs

    @property
    def open_tab(self) -> LayerTab:
        return self._by_layer[self.investigation.attempt.layer]

    def show(self) -> None:
        investigation = self.investigation
        attempt, row, line = investigation.attempt, investigation.row, investigation.line
        with self.prevent(OptionList.OptionHighlighted):
            self.run_list.highlighted = row
        self.run_list.show_marks()
        self.tab_bar.open_layer, self.tab_bar.cleared = attempt.layer, attempt.cleared
        self.tab_bar.locked = tuple(filter(attempt.first_open_before, LAYERS))
        if self.open_tab.parent is None:
            self.tabs.mount(self.open_tab)
        for tab in self._by_layer.values():
            tab.display = tab is self.open_tab
        keys = f"`←` `→` by {MOVES_BY[attempt.layer]} · `pgdn` scrolls · `z` zooms"
        titles = with_keys(keys), _pin_note(investigation)
        if titles != self._titles:  # Setting one draws the whole frame again.
            self.tabs.border_title, self.tabs.border_subtitle = self._titles = titles
        in_view = (
            attempt.layer,
            row,
            attempt.replays.get(line.place),
            attempt.vouched,
            attempt.asked,
        )
        if in_view != self._in_view:
            self._in_view = in_view
            self.open_tab.show(line)


def _pin_note(investigation: Investigation) -> Content:
    """What `p` would pin."""
    evidence = investigation.line.evidence(investigation.attempt.layer)
    if evidence is None:
        return Content()
    what = evidence.describe(investigation.record)
    if str(evidence) in investigation.attempt.pins:
        return plain(f"◆ {what}", KEY)
    return plain(f"◇ p pins {what}", MUTED)

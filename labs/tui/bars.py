"""The top and bottom lines of a screen."""

from itertools import accumulate
from typing import Any

from textual import events
from textual.binding import ActiveBinding
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.reactive import reactive
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Label


class TitleBar(HorizontalGroup):
    """What is open on the left. On the right, its status and then the app's `sub_title`."""

    BLANK = True

    def __init__(self, which: Content | str = "", status: str = "", *controls: Widget) -> None:
        self.which = Label(which, id="which", markup=False)
        self.status = Label(status, id="status", markup=False)
        self.clock = Label(id="clock", markup=False)
        brand = Label(" faultlab ", id="brand")
        super().__init__(brand, self.which, self.status, *controls, self.clock)

    def on_mount(self) -> None:
        self.watch(self.app, "sub_title", self.show_clock)

    def show_clock(self, text: str) -> None:
        self.clock.display = bool(text)
        self.clock.update(text, layout=len(text) != len(str(self.clock.content)))


class ClickableBar(Widget):
    """Labels side by side. A widget for each would cost more than the rest of a key press."""

    ALLOW_SELECT = False
    hovered: reactive[int | None] = reactive(None, init=False)

    def labels(self) -> list[Content]:
        raise NotImplementedError

    def choose(self, at: int) -> None:
        raise NotImplementedError

    def render(self) -> Content:
        return Content().join(self.labels())

    def fits(self, labels: list[Content]) -> bool:
        """The space that ends the last label may be cut off."""
        return sum(each.cell_length for each in labels) <= self.size.width + 1

    def _label_at(self, x: int) -> int | None:
        ends = accumulate(each.cell_length for each in self.labels())
        return next((at for at, end in enumerate(ends) if x < end), None)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self.hovered = self._label_at(event.x)
        self.styles.pointer = "default" if self.hovered is None else "pointer"

    def on_leave(self) -> None:
        self.hovered = None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (at := self._label_at(event.x)) is not None:
            self.choose(at)


class KeyBar(ClickableBar):
    """The keys that apply just now. If they do not fit it closes up, and then leaves some out."""

    keys: reactive[tuple[ActiveBinding, ...]] = reactive(())

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self.show_keys)

    def show_keys(self, screen: Screen[Any]) -> None:
        """A terminal in the background has no focused widget, and keeps the keys that it had."""
        if self.app.app_focus:
            first_for: dict[str, ActiveBinding] = {}
            for each in screen.active_bindings.values():
                if each.binding.show:
                    first_for.setdefault(each.binding.action, each)
            self.keys = tuple(first_for.values())

    def watch_keys(self) -> None:
        self.hovered = None

    def watch_hovered(self, at: int | None) -> None:
        self.tooltip = None if at is None else self.keys[at].tooltip or None

    def labels(self) -> list[Content]:
        roomy = [self._label(at, " ") for at in range(len(self.keys))]
        if self.fits(roomy):
            return roomy
        labels = [self._label(at, "") for at in range(len(self.keys))]
        if self.keys[-1].binding.action == "help":  # It stays in view, since it lists the others.
            for at in reversed(range(len(labels) - 1)):
                if not self.fits(labels):
                    labels[at] = Content()
        return labels

    def _label(self, at: int, margin: str) -> Content:
        key = self.keys[at]
        name = f"{margin}{self.app.get_key_display(key.binding)} "
        label = Content.assemble(
            (name, "bold $footer-key-foreground"), f"{key.binding.description} "
        )
        if at == self.hovered:
            label = label.stylize_before("on $block-hover-background")
        return label if key.enabled else label.stylize("dim")

    def choose(self, at: int) -> None:
        if self.keys[at].enabled:
            self.app.simulate_key(self.keys[at].binding.key)

"""Keys that are typed ahead act as they would have one at a time."""

import asyncio
from collections import deque
from itertools import chain

from textual import events
from textual.app import App
from textual.widget import Widget

from labs.tui.waiting import Waiting


class Typeahead(App[None]):
    """Holds each key until the one before it has had its effect.

    Textual hands a whole burst to the widget that has the focus, before the first key of it has
    opened a dialog or moved that focus.
    """

    def __init__(self) -> None:
        super().__init__()
        self.held: deque[events.Key | events.Paste] = deque()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            idle = not self.held
            if self._waiting and _leaves(event):
                self.held.clear()  # They were meant for a screen that will not come.
            self.held.append(event)
            if idle:
                self._release_later()
        else:
            await super().on_event(event)

    def _release_later(self) -> None:
        self.call_later(self._release)
        # A queue's size leaves out the message next in line, so that one must not matter.
        self.call_later(lambda: None)

    async def _release(self) -> None:
        if self._ready_for(self.held[0]):
            await super().on_event(self.held.popleft())
        if self.held:
            await asyncio.sleep(0.001)
            self._release_later()

    @property
    def _waiting(self) -> bool:
        return isinstance(self.screen, Waiting) and self.screen.keeps_keys

    def _ready_for(self, event: events.Key | events.Paste) -> bool:
        return _leaves(event) if self._waiting else not self.busy

    @property
    def busy(self) -> bool:
        """Whether a message waits anywhere, or a widget has yet to be mounted."""
        screens = (each.walk_children(Widget, with_self=True) for each in self.screen_stack)
        unready = (each.message_queue_size or not each.is_mounted for each in chain(*screens))
        return bool(self.message_queue_size) or any(unready)


def _leaves(event: events.Key | events.Paste) -> bool:
    return isinstance(event, events.Key) and event.key in ("escape", "ctrl+q")

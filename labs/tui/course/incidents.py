"""The list of incidents, with the story of the one under the cursor."""

from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from labs.practice.incidents import Incident, attempts_at, incidents
from labs.practice.par import par_at
from labs.practice.progress import key_of
from labs.practice.progress_store import ProgressStore
from labs.tui.course.page import CourseScreen
from labs.tui.draw.layout import rule
from labs.tui.draw.text import BAD, GOOD, MUTED, plain, stack
from labs.tui.requests import IncidentCase
from labs.tui.scroll_page import ScrollPage
from transcripts.util.text import count


class IncidentsScreen(CourseScreen):
    AUTO_FOCUS = "#incidents"
    BINDINGS = [
        Binding("enter", "begin", "open the case", tooltip="Open this incident", priority=True)
    ]

    def __init__(self, store: ProgressStore) -> None:
        self.store, self.attempts = store, attempts_at(store)
        self.listed = list(incidents().values())
        closed = sum(map(self.is_closed, self.listed))
        super().__init__("Incidents · simulated model", f"{closed} of {len(self.listed)} closed")

    def body(self) -> ComposeResult:
        yield OptionList(*map(self.row, self.listed), id="incidents")
        yield ScrollPage()

    def on_mount(self) -> None:
        waiting = (at for at, each in enumerate(self.listed) if not self.is_closed(each))
        self.query_one(OptionList).highlighted = next(waiting, 0)

    def is_closed(self, incident: Incident) -> bool:
        return any(attempt.verdict for attempt in self.attempts[incident.name])

    def row(self, incident: Incident) -> Content:
        about = f"level {incident.level} · par {par_at(incident.level)}  "
        return Content.assemble(f" {incident.title:30}", (about, MUTED), self.result(incident))

    def result(self, incident: Incident) -> Content:
        """Of the first verdict, which is the one that counts."""
        attempts = self.attempts[incident.name]
        closed = [(each.closing.at, each) for each in attempts if each.closing]
        if not closed:
            return plain("open" if attempts else "", MUTED)
        _, first = min(closed, key=lambda each: each[0])
        key = key_of(self.store, first)
        if not (key and first.verdict and first.verdict.layer == key.layer):
            return plain("✗ missed", BAD)
        return plain(f"✓ with {count(len(first.experiments or ()), 'experiment')}", GOOD)

    @on(OptionList.OptionHighlighted)
    def tell(self, event: OptionList.OptionHighlighted) -> None:
        self.query_one(ScrollPage).show(partial(self.story, self.listed[event.option_index]))

    def story(self, incident: Incident, width: int) -> Content:
        parts = [stack([rule(incident.title, width), plain(incident.story)])]
        if self.is_closed(incident):
            parts.append(plain(f"In the field: {incident.in_the_field}", MUTED))
        else:
            parts.append(plain("Par is the number of experiments that should settle it.", MUTED))
        return stack(parts, gap=1)

    @on(OptionList.OptionSelected)
    def action_begin(self) -> None:
        chosen = self.listed[self.query_one(OptionList).highlighted or 0]
        self.app.post_message(IncidentCase(chosen.name))

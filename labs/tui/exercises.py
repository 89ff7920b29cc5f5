"""The list of exercises: those of a folder, or all that have been opened."""

from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList, Static

from labs.practice.exercises import ListedExercise, list_exercises
from labs.practice.progress_store import ProgressStore
from labs.tui.bars import KeyBar, TitleBar
from labs.tui.draw.text import ACCENT, MUTED, plain, stack
from labs.tui.requests import Open
from labs.tui.screen import LabScreen
from transcripts.case import BY_AUTHOR
from transcripts.util.text import count, excerpt


class ExercisesScreen(LabScreen[None]):
    BINDINGS = [
        Binding("enter", "choose", "open", tooltip="Open this exercise", priority=True),
        Binding("escape", "dismiss", "home", tooltip="Go to the home screen"),
    ]

    def __init__(self, store: ProgressStore, folder: Path | None = None) -> None:
        super().__init__(id="exercises")
        self.store, self.folder = store, folder
        self.listed: list[ListedExercise] = []

    def compose(self) -> ComposeResult:
        yield TitleBar(plain(str(self.folder or "Exercises")))
        yield Static(f"These are real runs. Each is {BY_AUTHOR}.", id="brief")
        yield OptionList(id="runs")
        yield KeyBar()

    def on_screen_resume(self) -> None:
        self.listed = list_exercises(self.store, self.folder)
        listing = self.query_one(OptionList).set_options(map(_row, self.listed))
        waiting = (at for at, each in enumerate(self.listed) if not each.is_closed)
        listing.highlighted = next(waiting, 0)
        closed = sum(each.is_closed for each in self.listed)
        self.query_one(TitleBar).status.update(f"{closed} of {len(self.listed)} closed")

    @on(OptionList.OptionSelected)
    def action_choose(self) -> None:
        if (at := self.query_one(OptionList).highlighted) is not None:
            self.app.post_message(Open(self.listed[at].file))


def _row(exercise: ListedExercise) -> Content:
    size = f"  {count(exercise.steps, 'step')}  " if exercise.steps else ""
    title = plain(exercise.file.stem, "bold") + plain(size, MUTED) + plain(exercise.result, ACCENT)
    return stack([title, plain(f"  {excerpt(exercise.brief, 300)}", f"italic {MUTED}")])

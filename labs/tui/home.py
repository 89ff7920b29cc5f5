"""The home screen."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from labs.practice.attempt import Attempt
from labs.practice.progress_store import ProgressStore
from labs.tui.bars import KeyBar
from labs.tui.draw.text import ACCENT, MUTED, STRONG
from labs.tui.requests import Choose, Course, Deal, Exercises, Incidents, Open, Progress, Sandbox
from labs.tui.screen import LabScreen
from transcripts.case import AnyCase, load_case
from transcripts.errors import InputError
from transcripts.util.text import count, printable

LOGO = """\
┏━╸┏━┓╻ ╻╻  ╺┳╸╻  ┏━┓┏┓
┣╸ ┣━┫┃ ┃┃   ┃ ┃  ┣━┫┣┻┓
╹  ╹ ╹┗━┛┗━╸ ╹ ┗━╸╹ ╹┗━┛"""

PITCH = (
    "An agent failed, and everyone blames the model.\nProve what really broke. Ask in this order:"
)

ORDER = {
    "Tool": "Did it tell the truth? Replay the call.",
    "Harness": "Was the model sent it all? Diff the context.",
    "Spec": "Could a stranger have known? Read the words.",
    "Model": "Only now: did it have enough, and still fail?",
}

MOST_TO_CONTINUE = 2
"""As many as fit on a screen of 24 lines."""
LARGEST_PEEK = 2**21
"""Bytes. The file may be a long log, and the home screen does not wait for one."""


class HomeScreen(LabScreen[None]):
    DEFAULT_CSS = """
    HomeScreen.-short.returning #pitch { display: none; }
    HomeScreen.-short.returning #order { margin-top: 1; }
    """
    BINDINGS = [Binding("t", "app.switch_theme", "theme"), Binding("q", "app.quit", "quit")]

    def __init__(self, store: ProgressStore, covered: bool = False) -> None:
        """If it is `covered` from the start, it stays empty until somebody comes back to it."""
        super().__init__(id="home")
        self.store, self.covered = store, covered
        self.choices: list[Message | None] = []

    def body(self) -> ComposeResult:
        order = [
            Content.assemble((f"{number} ", ACCENT), (f"{name:9}", STRONG), (question, MUTED))
            for number, (name, question) in enumerate(ORDER.items(), 1)
        ]
        with VerticalGroup(id="welcome"):
            yield Static(Content("\n".join(line.ljust(24) for line in LOGO.split("\n"))), id="logo")
            yield Static(Content(PITCH), id="pitch")
            yield Static(Content("\n").join(order), id="order")
            yield OptionList(id="menu")
        yield KeyBar()

    async def on_screen_resume(self) -> None:
        if self.covered:
            self.covered = False
            return
        if not self.choices:
            await self.mount_compose(self.body())
        self.offer()

    def offer(self) -> None:
        """Fill the menu, with the likeliest next thing on top."""
        attempts = self.store.attempts()
        closed = [attempt for attempt in attempts if attempt.verdict]
        unfinished = [attempt for attempt in attempts if not attempt.verdict]
        tour = ("First case", "a tour that teaches the keys", Deal("tour"))
        new = [
            ("Course", "short lessons, each with a case", Course()),
            ("Guided case", "practise the four questions, in order", Deal("guided")),
            ("Free case", "practise, and roam as you like", Deal("free")),
            ("Incidents", "named cases, each with a story and a par", Incidents()),
            ("Choose a case", "by level, scenario or fault", Choose()),
        ]
        if self.store.exercises.is_dir():
            new.append(("Exercises", "real runs, labelled by their authors", Exercises()))
        entries: list[tuple[str, str, Message | None]] = [
            ("Continue", printable(caption(attempt, self.store)), _reopen(attempt))
            for attempt in unfinished[:MOST_TO_CONTINUE]
        ]
        entries += [*new, tour] if closed else [tour, *new]
        entries += [
            ("Progress", "your scores, faults and reviews", Progress()),
            ("Sandbox", "choose the faults and guards", Sandbox()),
            ("Quit", "", None),
        ]

        self.choices = [request for _, _, request in entries]
        self.set_class(bool(attempts), "returning")
        menu = self.query_one(OptionList)
        menu.set_options(
            Option(Content.assemble((f" {name:14}", "bold"), note)) for name, note, _ in entries
        )
        needs = "" if self.store.served else "offline, no key"
        menu.border_subtitle = f"{count(len(closed), 'case')} closed" if closed else needs
        menu.highlighted = 0
        menu.focus()
        if closed:
            self.announce_reviews()

    @work(thread=True, exclusive=True)
    def announce_reviews(self) -> None:
        """Reading the keys takes longer than the first screen should."""
        from labs.practice.progress import closed_cases
        from labs.practice.review import due_faults

        due = due_faults(closed_cases(self.store), datetime.now(UTC))
        title = f"{count(len(due), 'missed fault')} due: practice brings them back" if due else ""
        self.app.call_from_thread(self.title_menu, title)

    def title_menu(self, title: str) -> None:
        self.query_one(OptionList).border_title = title

    @on(OptionList.OptionSelected)
    def choose(self, event: OptionList.OptionSelected) -> None:
        if request := self.choices[event.option_index]:
            self.app.post_message(request)
        else:
            self.app.exit()


def _reopen(attempt: Attempt) -> Open:
    return Open(Path(attempt.file), attempt.chosen_transcript)


def caption(attempt: Attempt, store: ProgressStore) -> str:
    file = Path(attempt.file)
    if attempt.lesson:
        return f"the case of the {attempt.lesson.name} lesson"
    if attempt.incident:
        return f"the {attempt.incident} incident"
    if attempt.exercise:
        return f"the exercise {file.stem}"
    if attempt.mode == "tour":
        return "the tour"
    case = _peek(file)
    if file.resolve() == store.case_path(attempt.case).resolve():
        return f"a {case.scenario if case else 'dealt'} case, at the {attempt.layer} layer"
    if case and (place := case.assignment):
        return f"graded set {place.set}, case {place.position} of {place.total}"
    return f"{file.name}, run {attempt.transcript}" if attempt.transcript else file.name


def _peek(file: Path) -> AnyCase | None:
    with suppress(InputError, OSError):
        if file.stat().st_size <= LARGEST_PEEK:
            return load_case(file)
    return None

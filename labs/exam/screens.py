"""The exam's own screens: the one before and after it, and the list of its cases."""

from datetime import timedelta
from math import ceil

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Center, Middle
from textual.content import Content
from textual.widgets import Button, Static

from labs.exam.schedule import local
from labs.exam.state import Exam, Standing
from labs.tui.bars import KeyBar, TitleBar
from labs.tui.draw.text import MUTED, STRONG, plain, stack, with_keys
from labs.tui.screen import LabScreen
from labs.tui.workbook import WorkbookScreen
from transcripts.util.text import count

LAST_MINUTES = timedelta(minutes=5)
"""Until then the clock shows no seconds, which would draw the eye for the whole exam."""

RULES = (
    "Every answer is saved as you give it, and you can revise it until your time is up.",
    "If you close this page, your link brings you back. The clock runs on meanwhile.",
    "The server records the order of your checks, your experiments and your time on each case.",
)


def in_words(left: timedelta) -> str:
    """Minutes are rounded down, so that nobody counts on time that they do not have."""
    if left <= LAST_MINUTES:
        return "{}:{:02}".format(*divmod(ceil(left.total_seconds()), 60))
    hours, minutes = divmod(left // timedelta(minutes=1), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


class Lobby(LabScreen[None]):
    """All that a student sees while they may not work. It shows nothing of their cases."""

    DEFAULT_CSS = """
    Lobby Middle { height: 1fr; width: 100%; }
    Lobby #notice { width: 70; max-width: 100%; padding: 1 3; border: round $primary; }
    Lobby Button { margin-top: 1; width: 24; }
    """
    AUTO_FOCUS = ""
    BINDINGS = [Binding("enter", "begin", "begin", tooltip="Begin, and start your clock")]

    def __init__(self, exam: Exam, student: str) -> None:
        super().__init__(id="home")
        self.exam, self.student = exam, exam.student(student)
        self.notice = Static(id="notice")
        self.begin = Button("Begin", "primary", action="screen.begin")
        self.begin.display = self.begin.can_focus = False

    def compose(self) -> ComposeResult:
        name, id = self.student.name, self.student.id
        yield TitleBar(plain(f"exam · {name} ({id})" if name else f"exam · {id}"))
        yield Middle(Center(self.notice), Center(self.begin))
        yield KeyBar()

    def show(self, standing: Standing) -> None:
        self.say(*self._notice(standing), may_begin=standing.phase == "waiting")

    def say(self, heading: str, *lines: Content | None, may_begin: bool = False) -> None:
        notice = stack([plain(heading, STRONG), *lines], gap=1)
        if notice != self.notice.content:
            self.notice.update(notice)
            self.begin.display = may_begin
            self.refresh_bindings()

    def _notice(self, standing: Standing) -> tuple[str, *tuple[Content | None, ...]]:
        if standing.phase == "not_open":
            opens = self.exam.schedule.opens
            when = plain(f"It opens at {local(opens)}.") if opens else None
            return "The exam is not open yet", when, plain("This page changes by itself.", MUTED)
        if standing.phase == "waiting":
            left = standing.time_left
            time = f"You will have {_allowance(left)}." if left else "There is no time limit."
            contents = plain(f"It holds {self.exam.key.plan.contents}. {time}")
            rules = stack([plain(each, MUTED) for each in RULES], gap=1)
            start = with_keys("Press `enter` to begin. Inside, `?` lists the keys.")
            return "The exam is open", contents, rules, start
        if standing.phase != "over":
            return ("Opening your cases…",)
        later = plain("Once your instructor releases the debriefs, this link opens them.", MUTED)
        if standing.began is None:
            return "The exam has closed", plain("You did not begin it."), later
        if standing.answered is None:
            return "Time is up", plain("Your answers cannot be read. Tell your instructor.")
        done = f"You answered {standing.answered} of {standing.total}."
        return "Time is up", plain(f"{done} Your answers are handed in."), later

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "begin" or self.begin.display

    def action_begin(self) -> None:
        self.app.call_later(self.app.run_action, "begin")


def _allowance(left: timedelta) -> str:
    minutes = left // timedelta(minutes=1)
    return count(minutes, "minute") if minutes else "under a minute"


class PaperScreen(WorkbookScreen):
    def name_of_set(self) -> str:
        """The set's id is a digest of its plan, from which a short seed could be worked out."""
        return "exam"

    def how_to_hand_in(self) -> Content:
        if self.workbook.released:
            return plain("These are the answers that you handed in.", MUTED)
        return plain("Your answers are saved as you give them. There is nothing to hand in.", MUTED)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "dismiss"

"""The screen that follows a verdict."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from labs.cases.remedies import try_remedy
from labs.classroom.grader import Mark
from labs.practice.attempt import Attempt
from labs.practice.debrief import Debrief, worded_marks
from labs.practice.investigation import Investigation
from labs.practice.scoring import share
from labs.tui.bars import KeyBar
from labs.tui.course.lessons import after_case
from labs.tui.draw.debrief import page
from labs.tui.remedy import RemedyDialog, RerunDialog
from labs.tui.requests import Deal, Exercises, Incidents
from labs.tui.screen import LabScreen
from labs.tui.scroll_page import ScrollPage


class DebriefScreen(LabScreen[None]):
    BINDINGS = [
        Binding("r", "remedy", "try a remedy", tooltip="Choose a remedy, and run the case again"),
        Binding("n", "next", "next", tooltip="Go on to the next case or lesson"),
        Binding("b", "dismiss", "back to the evidence", tooltip="Look at this case again"),
        Binding("escape", "home", "home", tooltip="Go to the home screen"),
    ]

    def __init__(
        self, debrief: Debrief, investigation: Investigation, keep: Callable[[Attempt], None]
    ) -> None:
        super().__init__(id="debrief")
        self.debrief, self.investigation, self.keep = debrief, investigation, keep

    def compose(self) -> ComposeResult:
        kind = "right" if self.debrief.right else "wrong"
        yield Static(self.headline(), id="headline", classes=kind)
        yield ScrollPage(self.page)
        yield KeyBar()

    @property
    def can_rerun(self) -> bool:
        return bool(self.debrief.fault) and not isinstance(self.debrief.without_fault, str)

    @property
    def marks(self) -> tuple[Mark, ...]:
        """A graded set has none here: its weights are the instructor's."""
        case, key = self.investigation.posed, self.investigation.key
        if not case or not key or case.assignment:
            return ()
        return worded_marks(case, key, self.investigation.attempt)

    def headline(self) -> Content:
        score = f" Score {share(marks):.0%}." if (marks := self.marks) else ""
        return Content(f"{'✓' if self.debrief.right else '✗'} {self.debrief.headline}{score}")

    def page(self, width: int) -> Content:
        """The fix is held back until the learner has chosen one."""
        reveal = bool(self.investigation.attempt.remedies) or not self.can_rerun
        return page(self.debrief, self.marks, self.investigation.record, reveal, width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "remedy" or self.can_rerun

    def action_remedy(self) -> None:
        counts = bool(self.marks) and self.debrief.right and not self.investigation.attempt.remedies
        self.app.push_screen(RemedyDialog(counts), self.rerun)

    def rerun(self, remedy: str | None) -> None:
        case, key = self.investigation.case, self.investigation.proved_key
        if remedy and case and key:
            attempt = self.investigation.attempt
            self.keep(attempt.replace(remedies=(*attempt.remedies, remedy)))
            self.query_one("#headline", Static).update(self.headline())
            self.query_one(ScrollPage).show(self.page, from_top=False)
            self.app.push_screen(RerunDialog(try_remedy(case, key, remedy), case))

    def action_next(self) -> None:
        attempt = self.investigation.attempt
        if self.investigation.save:
            self.app.screen_stack[-3].pop_until_active()  # The set lies under the case.
        elif attempt.lesson:
            self.app.post_message(after_case(self.investigation.store, attempt.lesson.name))
        elif self.investigation.exercise:
            self.app.post_message(Exercises())
        elif attempt.incident:
            self.app.post_message(Incidents())
        else:
            mode = "guided" if attempt.mode == "tour" else attempt.mode
            self.app.post_message(Deal(mode, again=True))

    def action_home(self) -> None:
        self.app.screen_stack[0].pop_until_active()

"""A student's set: its cases and problems, the answers so far, and the file to hand in."""

from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from labs.classroom.answers import Answer
from labs.classroom.problems.numbers import is_readable
from labs.classroom.problems.stored import Problem
from labs.practice.answer_file import Numbers
from labs.practice.progress_store import ProgressStore
from labs.practice.workbook import AssignedCase, Workbook
from labs.tui.bars import KeyBar, TitleBar
from labs.tui.case.screen import CaseScreen
from labs.tui.dialog import Dialog
from labs.tui.draw.text import ACCENT, BAD, KEY, MUTED, STRONG, plain, stack, with_keys
from labs.tui.number_problem import ProblemScreen
from labs.tui.problem import ErrorLine, showing_errors
from labs.tui.screen import LabScreen
from transcripts.case import BY_AUTHOR, Exercise
from transcripts.errors import InputError
from transcripts.util.text import count, excerpt

OPEN = "You can revise any answer. Hints and debriefs open when your instructor releases them."
CLOSE = "If two verdicts seem to fit, `b` in a case shows the rules that decide."
RELEASED = "The debriefs are released, so your answers no longer change. `v` in a case opens one."
UNSOLVED = "You can revise any answer. The working opens when your instructor releases it."
SOLVED = "The solutions are released, so your answers no longer change."


class WorkbookScreen(LabScreen[None]):
    BINDINGS = [
        Binding("enter", "choose", "open", tooltip="Open this case or problem", priority=True),
        Binding("escape", "dismiss", "home", tooltip="Go to the home screen"),
    ]

    def __init__(self, workbook: Workbook, start: str | None = None) -> None:
        """`start` is the id of a case to open at once."""
        super().__init__(id="workbook")
        self.workbook, self.start = workbook, start
        self.listing = OptionList(id="runs")
        self.answers: dict[str, Answer] = {}
        self.numbers: Numbers = {}

    def compose(self) -> ComposeResult:
        place, pages = self.workbook.place, self.workbook.pages
        level = pages[0].case.level if pages else None
        which = f"{self.name_of_set()} · {place.student}" + (f" · level {level}" if level else "")
        yield TitleBar(plain(which))
        yield Static(id="brief")
        yield self.listing
        yield Static(id="hand-in")
        yield KeyBar()

    def on_mount(self) -> None:
        self.show()
        self.move_on(-1)
        ids = [page.case.id for page in self.workbook.pages]
        if self.start in ids:
            self.listing.highlighted = ids.index(self.start)
            self.action_choose()

    def on_screen_resume(self) -> None:
        self.show()

    def show(self) -> None:
        workbook, at = self.workbook, self.listing.highlighted
        try:
            self.answers = workbook.answer_file.settle()
            self.numbers = workbook.answer_file.numbers() if workbook.problems else {}
            hand_in = self.how_to_hand_in()
        except InputError as error:
            why = "Tell your instructor." if workbook.answer_file.store.served else error
            hand_in = plain(f"✗ The answer file is not up to date. {why}", BAD)
        rows = [_row(page, self.answers.get(page.case.id)) for page in workbook.pages]
        first = workbook.place.total + 1
        rows += [_problem_row(*each, self.numbers) for each in enumerate(workbook.problems, first)]
        self.listing.set_options(rows).highlighted = at or 0
        answered = sum(workbook.answered(self.answers, self.numbers))
        total = workbook.place.total + len(workbook.problems)
        self.query_one(TitleBar).status.update(f"{answered} of {total} answered")
        self.query_one("#brief", Static).update(_terms(workbook))
        self.query_one("#hand-in", Static).update(hand_in)

    def name_of_set(self) -> str:
        return f"set {self.workbook.place.set}"

    def how_to_hand_in(self) -> Content:
        return plain("Hand in this one file: ", STRONG) + plain(str(self.workbook.answer_file.path))

    def move_on(self, at: int) -> None:
        following = self.workbook.next_after(at, self.answers, self.numbers)
        if following is not None and not self.workbook.released:
            self.listing.highlighted = following
            if following < len(self.workbook.pages):
                with showing_errors(self.app):
                    self.workbook.bookmark(following)

    @on(OptionList.OptionSelected)
    def action_choose(self) -> None:
        workbook, at = self.workbook, self.listing.highlighted or 0
        with showing_errors(self.app):
            if at < len(workbook.pages):
                self.app.push_screen(CaseScreen(workbook.investigate(at)), self.returned)
            else:
                problem = workbook.problems[at - len(workbook.pages)]
                screen = ProblemScreen(problem, workbook.solved(problem), workbook.answer_file)
                self.app.push_screen(screen, self.returned)

    def returned(self, answered: bool | None) -> None:
        if answered:
            self.show()
            self.move_on(self.listing.highlighted or 0)


def _terms(workbook: Workbook) -> Content:
    missing = workbook.place.total - len(workbook.pages)
    lost = plain(f"✗ {count(missing, 'case')} missing or damaged. Get a fresh copy.", BAD)
    if workbook.pages:
        verdicts = plain("Possible verdicts: ", STRONG) + plain(", ".join(workbook.place.verdicts))
        if len({page.place.verdicts for page in workbook.pages}) > 1:
            verdicts += plain("; in an exercise, any")
        lines = [verdicts, with_keys(CLOSE), with_keys(RELEASED if workbook.released else OPEN)]
    else:
        lines = [plain(SOLVED if workbook.released else UNSOLVED)]
    return stack([*lines, lost if missing > 0 else None])


def _row(page: AssignedCase, answer: Answer | None) -> Content:
    title = plain(f"{page.place.position:>2}  ", KEY) + plain(f"{page.case.scenario:14}", "bold")
    brief = plain(f"    “{excerpt(page.case.brief, 300)}”", f"italic {MUTED}")
    source = plain(f"    A real run, {BY_AUTHOR}", MUTED)
    return stack(
        [title + _so_far(answer), brief, source if isinstance(page.case, Exercise) else None]
    )


def _problem_row(position: int, problem: Problem, numbers: Numbers) -> Content:
    typed = [(numbers.get(each.id, ""), each.unit) for each in problem.questions]
    shown = (excerpt(each, 20) if is_readable(each, unit) else "?" for each, unit in typed)
    sign = "●" if problem.is_answered(numbers) else "◐"
    begun = any(each for each, _ in typed)
    so_far = plain(f"{sign} {' · '.join(shown)}", ACCENT) if begun else _so_far(None)
    title = plain(f"{position:>2}  ", KEY) + plain(f"{'problem':14}", "bold")
    return stack([title + so_far, plain(f"    {problem.title}", f"italic {MUTED}")])


def _so_far(answer: Answer | None) -> Content:
    if answer is None:
        return plain("○ not answered", MUTED)
    where = f", step {answer.step}" if answer.step else ""
    pins = len(answer.evidence) + len(answer.experiments or ())
    rest = [count(pins, "pin"), answer.remedy, answer.reason and "a reason"]
    return plain(f"● {answer.layer}{where}", ACCENT) + plain(
        "".join(f" · {excerpt(each, 30)}" for each in rest if each), MUTED
    )


class StudentDialog(Dialog[None]):
    def __init__(self, bundle: Path, store: ProgressStore) -> None:
        super().__init__(bundle.name)
        self.bundle, self.store = bundle, store

    def body(self) -> ComposeResult:
        yield Static("Type your student id, as it is on the roster, and press enter.\n")
        yield Input(placeholder="student id", max_length=200, compact=True)
        yield ErrorLine()

    @on(Input.Submitted)
    def submitted(self, event: Input.Submitted) -> None:
        try:
            workbook = Workbook.in_bundle(self.bundle, event.value, self.store)
        except InputError as error:
            self.query_one(ErrorLine).say(error)
        else:
            self.app.switch_screen(WorkbookScreen(workbook))

"""One number problem: a field for each question or, once it is released, the working."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input, Static

from labs.classroom.problems.marking import MarkedNumber, lettered, mark_problem
from labs.classroom.problems.numbers import EXAMPLES, LONGEST, read_number, written
from labs.classroom.problems.stored import Problem, Question, SolvedProblem
from labs.practice.answer_file import AnswerFile, Numbers
from labs.tui.bars import KeyBar, TitleBar
from labs.tui.dialog import LineInput
from labs.tui.draw.text import BAD, GOOD, MUTED, plain, stack
from labs.tui.problem import showing_errors, warn
from labs.tui.screen import LabScreen
from transcripts.errors import InputError

PAUSE = 0.3
"""Seconds without a key, after which what was typed is saved."""


class NumberField(HorizontalGroup):
    """It says how the number was read, so that nobody hands in another than they meant."""

    def __init__(self, question: Question, typed: str) -> None:
        self.question = question
        self.input = LineInput(typed, max_length=LONGEST, compact=True)
        self.reading = Static()
        super().__init__(self.input, self.reading)

    def on_mount(self) -> None:
        self.read()

    def read(self) -> bool:
        """Whether it holds a number, or nothing."""
        typed, unit = self.input.value.strip(), self.question.unit
        try:
            said = f"read as {written(read_number(typed, unit), unit)}" if typed else ""
        except InputError as error:
            self.reading.update(plain(f"✗ {error}", BAD))
            return False
        self.reading.update(plain(said or f"such as {EXAMPLES[unit]}", MUTED))
        return True


class ProblemScreen(LabScreen[bool]):
    DEFAULT_CSS = """
    ProblemScreen VerticalScroll { padding: 1 2 0 2; }
    ProblemScreen VerticalScroll > Static { max-width: 100; }
    ProblemScreen .question { margin-top: 1; }
    ProblemScreen .working { padding-left: 4; }
    NumberField { padding-left: 4; }
    NumberField Input, NumberField Input:focus { width: 16; background: $panel; }
    NumberField Static { width: 1fr; padding-left: 2; }
    """
    AUTO_FOCUS = ""
    BINDINGS = [
        Binding("enter", "next", "next", tooltip="Go on to the next question", priority=True),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
        Binding("escape", "leave(False)", "back", tooltip="Go back. Your answers are saved"),
    ]

    def __init__(self, problem: Problem, solved: SolvedProblem | None, answers: AnswerFile) -> None:
        super().__init__()
        self.problem, self.solved, self.answers = problem, solved, answers
        self.typed = answers.numbers()
        self.unsaved: Numbers = {}
        self.pause: Timer | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar(
            plain(self.problem.title), "released" if self.solved else "saved as you type"
        )
        with VerticalScroll(can_focus=bool(self.solved)):
            yield Static(plain(self.problem.text))
            marked = mark_problem(self.solved, self.typed) if self.solved else None
            for at, question in enumerate(self.problem.questions):
                yield Static(plain(lettered(at, question.text), "bold"), classes="question")
                if marked:
                    yield Static(_working(marked[at]), classes="working")
                else:
                    yield NumberField(question, self.typed.get(question.id, ""))
            yield Static(plain(self._last_line(), MUTED), classes="question")
        yield KeyBar()

    def _last_line(self) -> str:
        if self.solved:
            return f"To try other figures: faultlab calc {self.solved.command}"
        questions = self.problem.questions
        exact = " A number of steps must be exact." * any(q.unit == "steps" for q in questions)
        tolerance = max(question.tolerance for question in questions)
        digits = "three" if tolerance >= 0.005 else "four"
        allowed = f"An answer may be off by {100 * tolerance:g}% of the right one"
        return f"{allowed}, so give {digits} significant digits.{exact}"

    def on_mount(self) -> None:
        if inputs := list(self.query(Input)):
            next((each for each in inputs if not each.value), inputs[0]).focus()
        else:
            self.query_one(VerticalScroll).focus()

    @on(Input.Changed)
    def keep(self, event: Input.Changed) -> None:
        field = event.input.query_ancestor(NumberField)
        field.read()
        if (typed := event.value.strip()) != self.typed.get(field.question.id, ""):
            self.typed[field.question.id] = self.unsaved[field.question.id] = typed
            if self.pause:
                self.pause.stop()
            self.pause = self.set_timer(PAUSE, self.save)

    def save(self) -> None:
        if self.unsaved:
            with showing_errors(self.app):
                self.answers.numbers(self.unsaved)
                self.unsaved = {}

    def on_unmount(self) -> None:
        self.save()

    def action_leave(self, move_on: bool) -> None:
        self.save()
        self.dismiss(move_on)

    def action_next(self) -> None:
        fields = list(self.query(NumberField))
        at = next((at for at, each in enumerate(fields) if each.input.has_focus), None)
        if at is not None and not fields[at].read():
            warn(self.app, "This would earn nothing as it is written.")
        elif at is not None and fields[at + 1 :]:
            fields[at + 1].input.focus()
        else:
            self.action_leave(True)


def _working(number: MarkedNumber) -> Content:
    sign, style = ("✓", GOOD) if number.right else ("✗", BAD)
    return stack([plain(f"{sign} {number.feedback}", style), *map(plain, number.solution.working)])

"""The list of lessons, the text of one, and which screen of the course comes next."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Markdown, OptionList, Static

from labs.course.building import assignments_after, how_to_start
from labs.course.figures import text_of
from labs.course.standing import Standing
from labs.course.syllabus import LESSONS, Lesson
from labs.practice.progress_store import ProgressStore
from labs.tui.course.page import CourseScreen
from labs.tui.draw.text import GOOD, MUTED
from labs.tui.requests import Course, LessonCase, Progress
from transcripts.util.text import count

ABOUT = "One idea, then a failed run to diagnose. Take them in order, or open any."


class ContentsScreen(CourseScreen):
    def __init__(self, store: ProgressStore) -> None:
        self.standing = Standing.read(store)
        done = sum(map(self.standing.is_done, LESSONS.values()))
        super().__init__("The course", f"{done} of {len(LESSONS)} done")

    def body(self) -> ComposeResult:
        yield Static(Content(ABOUT), id="preface", classes="brief")
        with Vertical(id="contents"):
            yield OptionList(*map(self.row, LESSONS.values()), id="lessons")

    def row(self, lesson: Lesson) -> Content:
        done = self.standing.is_done(lesson)
        cases = self.standing.mark(lesson) or count(len(lesson.runs), "case")
        to_build = len(assignments_after(lesson))
        return Content.assemble(
            (" ✓ " if done else "   ", GOOD),
            (f"{lesson.number:2}  ", MUTED),
            f"{lesson.title:45}",
            (f"{cases:9}", GOOD if done else MUTED),
            (count(to_build, "assignment") if to_build else "", MUTED),
        )

    def on_mount(self) -> None:
        due = self.standing.next_lesson
        self.query_one(OptionList).highlighted = due.number - 1 if due else 0

    @on(OptionList.OptionSelected)
    def choose(self, event: OptionList.OptionSelected) -> None:
        self.app.post_message(Course(list(LESSONS)[event.option_index]))


class LessonText(VerticalScroll):
    BLANK = True

    def __init__(self, markdown: str) -> None:
        super().__init__(Markdown(markdown, open_links=False), id="reading")

    def watch_has_focus(self, _has_focus: bool) -> None:
        """The focus changes no style here, and Textual would style each paragraph again."""


class LessonScreen(CourseScreen):
    AUTO_FOCUS = "#reading"
    BINDINGS = [
        Binding("enter", "begin", "open the case", tooltip="Run this lesson's case, and open it"),
        Binding("a", "assignment", "assignment", tooltip="Build this part of a harness yourself"),
        Binding("left", "turn(-1)", "previous", tooltip="The lesson before", priority=True),
        Binding("right", "turn(1)", "next", tooltip="The lesson after", priority=True),
        Binding("escape", "contents", "lessons", tooltip="Go to the list of lessons"),
    ]

    def __init__(self, store: ProgressStore, lesson: Lesson) -> None:
        place, mark = f"lesson {lesson.number} of {len(LESSONS)}", Standing.read(store).mark(lesson)
        super().__init__(lesson.title, f"{place} · {mark}" if mark else place)
        self.lesson = lesson

    def body(self) -> ComposeResult:
        yield LessonText(text_of(self.lesson))

    def action_begin(self) -> None:
        self.app.post_message(LessonCase(self.lesson.name))

    def action_assignment(self) -> None:
        self.app.push_screen(AssignmentScreen(self.lesson))

    def action_turn(self, direction: int) -> None:
        self.app.post_message(Course(list(LESSONS)[self.lesson.number - 1 + direction]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "assignment":
            return bool(assignments_after(self.lesson))
        ends = {1: (-1,), len(LESSONS): (1,)}
        return action != "turn" or parameters != ends.get(self.lesson.number)

    def action_contents(self) -> None:
        self.app.post_message(Course())


class AssignmentScreen(CourseScreen):
    AUTO_FOCUS = "#reading"
    BINDINGS = [Binding("escape", "dismiss", "lesson", tooltip="Go back to the lesson")]

    def __init__(self, lesson: Lesson) -> None:
        super().__init__("Build it yourself", f"after lesson {lesson.number}")
        self.lesson = lesson

    def body(self) -> ComposeResult:
        yield LessonText(how_to_start(self.lesson))


def course_screen(store: ProgressStore, lesson: str | None) -> Screen[None]:
    return LessonScreen(store, LESSONS[lesson]) if lesson in LESSONS else ContentsScreen(store)


def after_case(store: ProgressStore, name: str) -> Course | LessonCase | Progress:
    """The lesson's next case, or the next lesson, or at the very end the learner's record."""
    if (lesson := LESSONS.get(name)) is None:
        return Course()
    if Standing.read(store).is_midway(lesson):
        return LessonCase(name)
    return Course(lesson.following.name) if lesson.following else Progress()

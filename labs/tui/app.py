"""The application: which screen follows which."""

from contextlib import suppress
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from textual import on
from textual.binding import Binding
from textual.screen import Screen
from textual.theme import Theme

from labs.practice.progress_store import Preferences, ProgressStore
from labs.tui.dialog import HelpDialog
from labs.tui.home import HomeScreen
from labs.tui.problem import showing_errors
from labs.tui.requests import (
    Choose,
    Course,
    Deal,
    Exercises,
    IncidentCase,
    Incidents,
    LessonCase,
    Open,
    Progress,
    Sandbox,
)
from labs.tui.typeahead import Typeahead
from transcripts.errors import InputError

if TYPE_CHECKING:
    from labs.live.toolbox import UserToolbox
    from labs.practice.experimenting import Supplier
    from labs.practice.next_case import Choice

STYLE_SHEETS = ("lab.tcss", "course/course.tcss", "case/passing_on.tcss")

# In both themes, colour only repeats what a sign or a word already says.
DARK = Theme(
    name="faultlab-dark",
    primary="#7aa2f7",
    secondary="#73daca",
    accent="#f2b45c",
    success="#8fd16f",
    warning="#f2b45c",
    error="#f7768e",
    foreground="#d5d9e6",
    background="#14161f",
    surface="#1b1e2b",
    panel="#272b3d",
    dark=True,
    variables={"footer-key-foreground": "#f2b45c", "footer-background": "#1b1e2b"},
)

LIGHT = Theme(
    name="faultlab-light",
    primary="#2a57b8",
    secondary="#0d7468",
    accent="#a35700",
    success="#2c7a22",
    warning="#a35700",
    error="#bf2444",
    foreground="#22252f",
    background="#fbfaf6",
    surface="#f1efe8",
    panel="#e1ded3",
    dark=False,
    variables={"footer-key-foreground": "#a35700", "footer-background": "#f1efe8"},
)


class Lab(Typeahead):
    TITLE = "faultlab"
    # A style sheet that came with a screen would have all the others parsed and applied again.
    CSS_PATH = [Path(__file__).parent / each for each in STYLE_SHEETS]
    BINDINGS = [
        Binding("question_mark", "help", "help", tooltip="Show these keys"),
        Binding("t", "switch_theme", "theme", show=False, tooltip="Switch between dark and light"),
        Binding("q", "quit", "quit", show=False, tooltip="Quit. Everything is already saved"),
    ]

    def __init__(
        self,
        store: ProgressStore,
        first: Screen[Any] | None = None,
        rng: Random | None = None,
        toolbox: "UserToolbox | None" = None,
        supplier: "Supplier | None" = None,
    ) -> None:
        super().__init__()
        self.store, self.first, self.rng = store, first, rng or Random()
        self.toolbox, self.supplier = toolbox, supplier
        self.choice: Choice | None = None
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        chosen = store.preferences().theme
        self.theme = chosen if chosen in self.available_themes else DARK.name

    def refresh_css(self, animate: bool = True) -> None:
        """Before there is a screen, the theme's colours need only be noted."""
        if self.screen_stack:
            super().refresh_css(animate)
        else:
            self.stylesheet.set_variables(self.get_css_variables())

    def get_default_screen(self) -> Screen[None]:
        return HomeScreen(self.store, covered=self.first is not None and not self.first.is_modal)

    async def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self.remember_theme)
        if self.first:
            await self.push_screen(self.first)

    # The home screen does not wait for scenarios, Faker or the case screen: they load on first use.

    @on(Deal)
    async def deal_next_case(self, request: Deal) -> None:
        from labs.practice.next_case import deal_next_case
        from labs.tui.case.screen import CaseScreen

        self.choice = self.choice if request.again else request.choice
        with showing_errors(self):
            dealt = deal_next_case(self.store, request.mode, self.rng, self.choice)
            await self.go_to(CaseScreen(dealt))

    @on(Choose)
    async def choose(self) -> None:
        from labs.tui.course.choose import ChooseScreen

        await self.go_to(ChooseScreen(self.store))

    @on(Incidents)
    async def incidents(self) -> None:
        from labs.tui.course.incidents import IncidentsScreen

        await self.go_to(IncidentsScreen(self.store))

    @on(Exercises)
    async def exercises(self) -> None:
        """Back to the list that the exercise was opened from, if there is one."""
        from labs.tui.exercises import ExercisesScreen

        if listed := [each for each in self.screen_stack if isinstance(each, ExercisesScreen)]:
            listed[0].pop_until_active()
        else:
            await self.go_to(ExercisesScreen(self.store))

    @on(IncidentCase)
    async def incident_case(self, request: IncidentCase) -> None:
        from labs.practice.incidents import open_incident
        from labs.tui.case.screen import CaseScreen

        with showing_errors(self):
            await self.go_to(CaseScreen(open_incident(self.store, request.incident)))

    @on(Open)
    async def open(self, request: Open) -> None:
        from labs.practice.opening import Opened
        from labs.tui.first import screen_for

        with showing_errors(self):
            opened = Opened.read(request.path, join=request.transcript is None)
            run = opened.investigate(
                self.store, request.transcript, request.intent, self.toolbox, request.standard
            )
            await self.go_to(screen_for(run, self.supplier))

    @on(Sandbox)
    async def sandbox(self) -> None:
        from labs.tui.sandbox import SandboxScreen

        await self.go_to(SandboxScreen(self.store))

    @on(Course)
    async def course(self, request: Course) -> None:
        from labs.tui.course.lessons import course_screen

        await self.go_to(course_screen(self.store, request.lesson))

    @on(LessonCase)
    async def lesson_case(self, request: LessonCase) -> None:
        from labs.course.cases import next_case
        from labs.course.syllabus import LESSONS
        from labs.tui.case.screen import CaseScreen

        with showing_errors(self):
            await self.go_to(CaseScreen(next_case(self.store, LESSONS[request.lesson], self.rng)))

    @on(Progress)
    async def progress(self) -> None:
        from labs.tui.course.progress import ProgressScreen

        await self.go_to(ProgressScreen(self.store))

    async def go_to(self, screen: Screen[Any]) -> None:
        """In place of whatever is open. A list of runs stays beneath, to come back to."""
        with self.batch_update():
            while self.screen.id not in ("home", "picker", "exercises"):
                await self.pop_screen()
            await self.push_screen(screen)
        screen.check_idle()  # A frame that fell due during the batch is not asked for again.

    def action_help(self) -> None:
        self.push_screen(HelpDialog(self.screen))

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def remember_theme(self, theme: Theme) -> None:
        with suppress(InputError):
            self.store.keep_preferences(Preferences(theme=theme.name))

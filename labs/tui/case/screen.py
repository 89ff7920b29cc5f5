"""The case screen. Each key changes the attempt, opens a dialog, or goes to the open tab."""

from functools import cached_property, partial
from pathlib import Path

from textual import events, on
from textual.app import ComposeResult
from textual.widgets import Input, OptionList

from diagnose.analysis.mentions import spellings
from diagnose.causal.evidence import Evidence
from labs.cases.key import ExerciseKey
from labs.practice.attempt import Attempt, Verdict
from labs.practice.debrief import Debrief, authors_debrief, debrief
from labs.practice.investigation import GAP_NOTES, Investigation
from labs.practice.outline import Spot, neighbour, spot_of
from labs.practice.passing_on import AsExercise, AsWriteUp, PassingOn
from labs.practice.trail import Place, Trail, trail_of
from labs.practice.values import values_on
from labs.tui.bars import KeyBar
from labs.tui.case import keys
from labs.tui.case.autosave import Autosave
from labs.tui.case.banner import Banner, Coach
from labs.tui.case.dialogs import (
    ExportDialog,
    HintDialog,
    LeadsDialog,
    PinsDialog,
    close_calls,
    hints,
)
from labs.tui.case.panes import Panes, TabBar
from labs.tui.case.passing_on import WordsDialog
from labs.tui.case.tab import SearchTab
from labs.tui.case.tool_tab import ToolTab
from labs.tui.case.trace import TrailDialog, ValueDialog
from labs.tui.case.verdict import VerdictDialog
from labs.tui.case.words import BriefingDialog, QuestionsDialog
from labs.tui.case.world import WorldDialog
from labs.tui.debrief import DebriefScreen
from labs.tui.dialog import HelpDialog, TextDialog
from labs.tui.draw.messages import transcript
from labs.tui.problem import warn
from labs.tui.requests import Course
from labs.tui.screen import LabScreen
from labs.tui.waiting import Waiting
from transcripts.base import Layer
from transcripts.errors import InputError
from transcripts.util.secrets import masked_excerpt
from transcripts.util.text import printable

SHUT = "This set is graded, so hints and the debrief stay shut until your instructor releases them."
NO_KEY = "Hints come from the case's key, and there is none beside this file."
CHECKING = "Testing each layer, and running the case again without its fault…"
SEARCHING = "Searching the run…"


class CaseScreen(LabScreen[bool]):
    """Closes with `True` when a case of a set has been answered."""

    BINDINGS = keys.BINDINGS
    AUTO_FOCUS = "RunList"

    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self.investigation, self.panes = investigation, Panes(investigation)

    def compose(self) -> ComposeResult:
        yield Banner(self.investigation)
        yield self.panes
        yield Coach()
        yield KeyBar()

    def on_mount(self) -> None:
        self.investigation.save_later = self.autosave.soon
        self.show()
        if begun := self.investigation.begun_apart:
            flags = " or ".join(f"--transcript {each}" for each in begun)
            self.notify(f"This is the whole run. Your earlier work opens with {flags}.", timeout=15)

    def on_unmount(self) -> None:
        self.autosave.close()

    @cached_property
    def autosave(self) -> Autosave:
        return Autosave(self.app, self.investigation, self.show_news)

    @property
    def attempt(self) -> Attempt:
        return self.investigation.attempt

    def keep(self, attempt: Attempt) -> None:
        """Every action ends here: show the attempt, and have it saved."""
        self.investigation.update(attempt)
        self.show()

    def on_screen_resume(self) -> None:
        self.show()  # An experiment may have been pinned.

    def show(self) -> None:
        self.query_one(Banner).show()
        self.query_one(Coach).show(self.investigation)
        self.panes.show()
        self.refresh_bindings()

    def show_news(self) -> None:
        self.show()
        for dialog in self.app.screen_stack:
            if isinstance(dialog, VerdictDialog):
                dialog.show_reason()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        name = str(parameters[0]) if action == "in_tab" else action
        return keys.availability(name, self.investigation)

    def action_help(self) -> None:
        self.app.push_screen(HelpDialog(self, keys.unused(self.investigation), keys.TERMS))

    # Moving about

    def action_move(self, direction: int) -> None:
        """The run's own list takes these keys, unless it is hidden or a field has the focus."""
        if self.panes.run_list.display or self.focused:
            self.action_back_to_run()
        elif 0 <= (row := self.investigation.row + direction) < len(self.investigation.lines):
            self.action_to_row(row)

    def action_to_row(self, row: int) -> None:
        self.keep(self.attempt.moving_to(row % len(self.investigation.lines)))

    @on(OptionList.OptionHighlighted, "RunList")
    def row_chosen(self) -> None:
        if (row := self.panes.run_list.highlighted) not in (None, self.investigation.row):
            self.keep(self.attempt.moving_to(row or 0))

    def action_along(self, direction: int) -> None:
        lines, row = self.investigation.lines, self.investigation.row
        self.keep(self.attempt.moving_to(neighbour(lines, row, self.attempt.layer, direction)))

    def go_to(self, evidence: Evidence | None) -> None:
        if evidence:
            self.jump(spot_of(self.investigation.lines, evidence))

    def jump(self, spot: Spot | None) -> None:
        if spot:
            self.keep(self.attempt.replace(row=spot.row).visiting(spot.layer))

    @on(TabBar.Chosen)
    def tab_clicked(self, message: TabBar.Chosen) -> None:
        self.action_visit(message.layer)

    def action_visit(self, layer: Layer) -> None:
        if blocker := self.attempt.first_open_before(layer):
            way_on = f"clear the {blocker} layer first (c), or roam freely (m)"
            warn(self.app, f"One layer at a time: {way_on}.")
        self.keep(self.attempt.visiting(layer))
        self.action_back_to_run()

    def action_switch_mode(self) -> None:
        self.keep(self.attempt.switching_mode())

    @on(Input.Submitted, "#search")
    def action_back_to_run(self) -> None:
        self.set_focus(self.panes.run_list if self.panes.run_list.display else None)

    def action_scroll_tab(self, direction: int) -> None:
        self.panes.open_tab.scroll_page.turn(direction)

    def action_zoom(self) -> None:
        self.panes.run_list.display = not self.panes.run_list.display
        self.action_back_to_run()

    def action_back(self) -> None:
        if isinstance(tab := self.panes.open_tab, SearchTab) and tab.query_text:
            tab.clear_search()
            return
        self.autosave.now()
        if lesson := self.attempt.lesson:
            self.app.post_message(Course(lesson.name))
        else:
            self.dismiss()

    # Looking for evidence

    async def action_in_tab(self, action: str) -> None:
        if keys.TAB_OF[action] != "tool" or self.is_on_a_call():
            await self.panes.open_tab.run_action(action)

    def is_on_a_call(self) -> bool:
        """Whether there is a call to work on. If not, say why, and go to the nearest one."""
        run = self.investigation
        if "tool" in run.missing:
            warn(self.app, GAP_NOTES["tool"])
            return False
        if run.line.exchange:
            return True
        calls = [row for row, line in enumerate(run.lines) if line.exchange]
        if calls:
            self.action_to_row(next((row for row in calls if row > run.row), calls[-1]))
        note = "That line was no call. Here is one: press the key again."
        warn(self.app, note if calls else "This run made no call.")
        return False

    @on(ToolTab.Replayed)
    def replayed(self, message: ToolTab.Replayed) -> None:
        self.keep(self.investigation.after(message.line, message.replay))
        self.action_back_to_run()

    def action_confirm_unchanged(self) -> None:
        self.keep(self.attempt.confirming_unchanged(self.investigation.line.place))

    @on(events.Click, "RunList")
    def read_on_double_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.action_read()

    def action_read(self) -> None:
        lines = self.investigation.lines[self.investigation.row :]
        drawing = partial(transcript, self.investigation.record, lines, results=True)
        self.app.push_screen(TextDialog(f"The run from step {lines[0].step}", drawing, "large"))

    def action_world(self) -> None:
        if (case := self.investigation.case) and self.is_on_a_call():
            self.keep(self.investigation.having(self.attempt, "world", self.investigation.line))
            self.app.push_screen(WorldDialog(case, self.investigation.line), self.pin)

    def action_wording(self) -> None:
        self.app.push_screen(BriefingDialog(self.investigation, self.investigation.update))

    def action_ask(self) -> None:
        run = self.investigation
        if "user" in run.missing:
            warn(self.app, GAP_NOTES["user"])
        elif run.case:
            self.app.push_screen(QuestionsDialog(run.case, run, run.update))

    def action_leads(self) -> None:
        self.app.push_screen(LeadsDialog(self.investigation), self.jump)

    def action_trace(self) -> None:
        run = self.investigation
        self.app.push_screen(ValueDialog(values_on(run.record, run.line, run.likely)), self.trace)

    def trace(self, value: str | None) -> None:
        if value:
            run = self.investigation
            job = partial(trail_of, value, run.index, run.lines, run.line.step)
            self.app.push_screen(Waiting("Trace a value", SEARCHING, job), self.show_trail)

    def show_trail(self, trail: Trail | None) -> None:
        if trail and trail.places:
            self.app.push_screen(TrailDialog(trail), partial(self.follow, trail.value))
        elif trail:
            warn(self.app, f"Nothing in this run holds “{masked_excerpt(trail.value)}”.")

    def follow(self, value: str, place: Place | None) -> None:
        if place:
            self.jump(place.spot)
            self.panes.open_tab.mark(spellings(value), "".join(place.line))

    def action_experiment(self) -> None:
        from labs.tui.experiment.flow import new_experiment  # Opening does not wait for it.

        self.app.clear_notifications()  # At 80 columns one would cover the dialog's button.
        new_experiment(self.app, self.investigation)

    def action_past_experiments(self) -> None:
        from labs.tui.experiment.flow import past_experiments

        past_experiments(self.app, self.investigation)

    def action_hint(self) -> None:
        if (key := self.investigation.key) is None:
            warn(self.app, SHUT if self.investigation.assignment else NO_KEY)
            return
        if not hints(key):
            warn(self.app, "The author of this exercise wrote no hint.")
            return
        dialog = HintDialog(
            hints(key), self.attempt.hints, lambda n: self.keep(self.attempt.replace(hints=n))
        )
        self.app.push_screen(dialog)

    def action_close_calls(self) -> None:
        rules = partial(close_calls, unaided=self.investigation.unaided)
        self.app.push_screen(TextDialog("Close calls", rules))

    # Concluding

    def action_pin(self) -> None:
        if evidence := self.investigation.line.evidence(self.attempt.layer):
            self.pin(evidence)
        else:
            warn(self.app, "There is nothing to pin on this line.")

    def pin(self, evidence: Evidence | None) -> None:
        if evidence:
            self.keep(self.attempt.pinning(str(evidence)))

    def action_pins(self) -> None:
        self.app.push_screen(PinsDialog(self.investigation.record, self.attempt), self.go_to)

    def action_clear(self) -> None:
        if objection := self.investigation.why_not_clear():
            warn(self.app, objection)
        else:
            self.keep(self.attempt.clearing())
            self.action_back_to_run()

    def action_verdict(self) -> None:
        self.app.clear_notifications()  # At 80 columns one would cover the dialog's button.
        given = self.attempt.verdict
        if given and self.investigation.key:
            self.conclude(given)
        else:
            self.autosave.soon()  # It brings in a reason that another window has revised.
            self.app.push_screen(
                VerdictDialog(self.investigation, self.autosave.typed), self.conclude
            )

    def conclude(self, verdict: Verdict | None) -> None:
        if verdict is None:
            return
        self.autosave.now()  # Going back on another window's verdict must count as a change.
        self.keep(self.investigation.concluding(verdict))
        self.autosave.now()
        run = self.investigation
        case, key = run.case, run.proved_key
        if run.exercise and isinstance(run.key, ExerciseKey):
            self.show_debrief(
                authors_debrief(run.exercise, run.key, run.attempt.verdict or verdict)
            )
        elif case and key:
            job = partial(debrief, case, key, self.attempt, verdict)
            self.app.push_screen(Waiting("The debrief", CHECKING, job), self.show_debrief)
        elif run.save:
            self.dismiss(True)
        elif run.posed or run.store.served:
            warn(
                self.app, "Your verdict is saved. With no key beside this file there is no debrief."
            )
        else:
            self.action_export()

    def show_debrief(self, told: Debrief | None) -> None:
        if told:
            self.app.push_screen(DebriefScreen(told, self.investigation, self.keep))

    def action_export(self) -> None:
        self.app.push_screen(ExportDialog(self.investigation), self.exported)

    def action_hand_in(self) -> None:
        self.pass_on(AsWriteUp(self.investigation))

    def action_make_exercise(self) -> None:
        self.pass_on(AsExercise(self.investigation))

    def pass_on(self, way: PassingOn) -> None:
        self.app.clear_notifications()
        try:
            self.app.push_screen(WordsDialog(way, self.autosave.typed), self.exported)
        except InputError as error:
            warn(self.app, str(error))

    def exported(self, path: Path | None) -> None:
        if path:
            self.notify(printable(f"Saved {path.resolve()}"), markup=False)

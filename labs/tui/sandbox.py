"""The sandbox: choose a scenario, faults and guards, run, and inspect."""

from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, OptionList, SelectionList, Static

from faults.registry import known_faults, known_guards, summary_of
from labs.cases.prepare import faults_of
from labs.cases.trial import LabTrial
from labs.practice.next_case import start_attempt
from labs.practice.outline import outline
from labs.practice.progress_store import ProgressStore
from labs.practice.sandbox import SandboxRun, experiment
from labs.scenarios import known_scenarios
from labs.tui.bars import KeyBar, TitleBar
from labs.tui.case.screen import CaseScreen
from labs.tui.draw.layout import rule
from labs.tui.draw.messages import transcript
from labs.tui.draw.text import BAD, GOOD, MUTED, plain, stack, with_keys
from labs.tui.problem import showing_errors
from labs.tui.screen import LabScreen
from labs.tui.scroll_page import ScrollPage
from transcripts.base import LAYERS
from transcripts.ledger import ledger

INVITATION = (
    "`tab` moves between the lists, `space` ticks, and `r` runs. On flights, try stuck_loop with "
    "budget or loop_detector, to see what each guard prevents."
)
SCROLL = "Scroll the results"


class Ticks(SelectionList[str]):
    """A ticked line is bold and ends in a tick, so that its state does not rest on colour."""

    def offer(self, prompts: dict[str, Content]) -> None:
        kept, self.prompts = set(self.selected), prompts
        self.clear_options()
        self.add_options((self._marked(name, name in kept), name, name in kept) for name in prompts)

    def on_focus(self) -> None:
        """With no line under the cursor, `space` would tick nothing."""
        self.highlighted = self.highlighted or 0

    def _marked(self, name: str, ticked: bool) -> Content:
        return (
            (Content("✓ ") + self.prompts[name]).stylize("bold") if ticked else self.prompts[name]
        )

    @on(SelectionList.SelectionToggled)
    def mark(self, event: SelectionList.SelectionToggled[str]) -> None:
        name = event.selection.value
        prompt = self._marked(name, name in self.selected)
        self.replace_option_prompt_at_index(event.selection_index, prompt)


class SandboxScreen(LabScreen[None]):
    BINDINGS = [
        Binding("r", "run", "run", tooltip="Run with the ticked faults and guards"),
        Binding("i", "inspect", "inspect", tooltip="Open the run on the case screen"),
        Binding("pagedown", "turn(1)", "more", tooltip=SCROLL, priority=True),
        Binding("pageup", "turn(-1)", show=False, tooltip=SCROLL, priority=True),
        Binding("escape", "dismiss", "home", tooltip="Go to the home screen"),
    ]
    AUTO_FOCUS = "#scenarios"

    def __init__(self, store: ProgressStore) -> None:
        super().__init__(id="sandbox")
        self.store = store
        self.latest: SandboxRun | None = None
        self.scenarios = OptionList(*map(Content, known_scenarios()), id="scenarios")
        self.faults, self.guards = Ticks(id="faults"), Ticks(id="guards")

    def compose(self) -> ComposeResult:
        seed = Input("0", type="integer", max_length=9, compact=True, id="seed")
        yield TitleBar("sandbox · simulated model", "seed", seed)
        with Horizontal(id="choices"):
            for listing in (self.scenarios, self.faults, self.guards):
                listing.border_title = str(listing.id).title()
                yield listing
        yield Static(id="about")
        yield ScrollPage(with_keys(INVITATION))
        yield KeyBar()

    def on_mount(self) -> None:
        self.guards.offer({name: Content(name) for name in known_guards()})

    @property
    def scenario(self) -> str:
        return list(known_scenarios())[self.scenarios.highlighted or 0]

    @on(OptionList.OptionHighlighted, "#scenarios")
    def scenario_chosen(self) -> None:
        kinds = sorted(faults_of(self.scenario), key=lambda k: (LAYERS.index(k.layer), k.name))
        self.faults.offer({k.name: Content.assemble(k.name, (f" {k.layer}", MUTED)) for k in kinds})
        self.describe(known_scenarios()[self.scenario].summary + ".")

    @on(SelectionList.SelectionHighlighted)
    def other_chosen(self, event: SelectionList.SelectionHighlighted[str]) -> None:
        kinds = known_faults() if event.selection_list is self.faults else known_guards()
        self.describe(summary_of(kinds[event.selection.value]))

    def describe(self, text: str) -> None:
        self.query_one("#about", Static).update(Content(text))

    @on(Input.Submitted)
    def action_run(self) -> None:
        typed = self.query_one(Input).value
        seed = int(typed) if typed.lstrip("+-") else 0
        self.latest = experiment(self.scenario, seed, self.faults.selected, self.guards.selected)
        self.query_one(ScrollPage).show(partial(results_page, self.latest))
        self.refresh_bindings()

    def action_turn(self, pages: int) -> None:
        self.query_one(ScrollPage).turn(pages)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return None if action in ("inspect", "turn") and self.latest is None else True

    def action_inspect(self) -> None:
        if self.latest:
            with showing_errors(self.app):
                self.app.push_screen(
                    CaseScreen(start_attempt(self.store, self.latest.built, "free"))
                )


def results_page(experiment: SandboxRun, width: int) -> Content:
    names = max(map(len, experiment.results)) + 1
    header = f"{'':{names}}{'':9}{'stop':10}{'steps':>6}{'tokens in':>10}{'cost':>9}{'time':>7}"
    rows = [_row(name.ljust(names), result) for name, result in experiment.results.items()]
    unmet = [plain(f"Unmet: {each.text}") for each in experiment.results["as chosen"].unmet[:1]]
    table = stack([Content.styled(header, MUTED), *rows, *unmet])
    case = experiment.built.case
    story = stack([rule("The run", width), transcript(case, outline(case), width)])
    return stack([table, story], gap=1)


def _row(name: str, trial: LabTrial) -> Content:
    record, outcome = trial.record, trial.outcome
    result = ("✗ fails  ", f"bold {BAD}") if trial.unmet else ("✓ passes ", f"bold {GOOD}")
    tokens = sum(entry.size for entry in ledger(record).entries)
    spent = f"{tokens:>10,}{f'${outcome.dollars:.4f}':>9}{outcome.seconds:>5.0f} s"
    return Content.assemble(name, result, f"{record.stop!s:10}{len(record.steps):>6}{spent}")

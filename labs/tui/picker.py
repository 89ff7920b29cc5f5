"""The runs in a folder or a file, with those that deserve a look on top."""

from collections import Counter
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option
from textual.worker import get_current_worker

from diagnose.audit import FileReport, audit
from diagnose.detectors import Settings
from labs.practice.opening import Standard, judged_by, without_spoilers
from labs.tui.bars import KeyBar, TitleBar
from labs.tui.draw.findings import tally
from labs.tui.draw.text import BAD, MUTED, plain, stack
from labs.tui.requests import Open
from labs.tui.screen import LabScreen
from transcripts.util.text import count, excerpt


class PickerScreen(LabScreen[None]):
    BINDINGS = [
        Binding("enter", "choose", "open", tooltip="Open this run", priority=True),
        Binding("escape", "dismiss", "home", tooltip="Go to the home screen"),
    ]

    def __init__(
        self, path: Path, intent: str | None, settings: Settings, standard: Standard | None = None
    ) -> None:
        super().__init__(id="picker")
        self.path, self.intent, self.settings, self.standard = path, intent, settings, standard
        self.bar = TitleBar(plain(str(path)), "reading…")
        self.places: list[tuple[Path, int]] = []

    def compose(self) -> ComposeResult:
        yield self.bar
        yield OptionList(id="runs")
        yield KeyBar()

    def on_mount(self) -> None:
        self.survey()

    @work(thread=True)
    def survey(self) -> None:
        reports, status = [], self.bar.status
        for report in audit([self.path], self.settings):
            if get_current_worker().is_cancelled:
                return
            judged = judged_by(self.standard, report) if self.standard and report.runs else report
            reports += [] if report.passed_over else [without_spoilers(judged)]
            self.app.call_from_thread(status.update, f"reading… {count(len(reports), 'file')}")
        self.app.call_from_thread(self.offer, reports)

    def offer(self, reports: list[FileReport]) -> None:
        runs = [(report, run) for report in reports for run in report.runs if run.steps]
        runs.sort(key=lambda pair: pair[1].rank, reverse=True)
        self.places = [(Path(report.file), run.index) for report, run in runs]
        options = []
        for report, run in runs:
            about = f"{count(run.steps, 'step')} · {report.format} · {Path(report.file).name}"
            kinds = ", ".join(Counter(each.kind for each in run.findings))
            found = tally(each.level for each in run.findings) + plain(
                f"  {kinds}" if kinds else ""
            )
            lines = [plain(excerpt(run.label, 200), "bold"), found or None]
            options.append(Option(stack([*lines, plain(f"{about} #{run.index}", MUTED)])))
        options += [
            Option(plain(f"✗ {each.error}", BAD), disabled=True) for each in reports if each.error
        ]
        listing = self.query_one(OptionList)
        listing.add_options(each for option in options for each in (option, None))
        if not options:
            listing.add_option(Option(Content("There is no readable log here."), disabled=True))
        listing.highlighted = 0 if runs else None
        self.bar.status.update(f"{count(len(runs), 'run')}, worst first")

    @on(OptionList.OptionSelected)
    def action_choose(self) -> None:
        if (chosen := self.query_one(OptionList).highlighted) is not None:
            self.app.post_message(Open(*self.places[chosen], self.intent, self.standard))

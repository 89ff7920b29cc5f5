"""The lines around the panes: which case this is, the complaint, and the coach."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Static

from labs.course.standing import Standing
from labs.course.syllabus import LESSONS
from labs.practice.investigation import TOUR_CALLS, Investigation
from labs.tui.bars import TitleBar
from labs.tui.draw.findings import likely_heading, tally
from labs.tui.draw.text import KEY, MUTED, plain, with_keys
from transcripts.case import BY_AUTHOR
from transcripts.util.text import excerpt

STAGES = {
    "move": "The user's complaint is at the top, and the run is on the left. "
    "Move through it with `↑` `↓`. `enter` shows it in full.",
    "replay": "Suspect the tools first. Go to the search_flights call and press `r`: "
    "it runs again, on a copy of the world as it then was.",
    "edit": "Compare recorded with replayed. Now experiment: on search_flights press `e`, "
    "change the date, and press `enter`.",
    "world": "A write can succeed and not say so. Go to book_flight and press `w` "
    "to see what it really did to the world.",
    "clear": "Replay each of the other tools too. When they have told the truth, "
    "`c` clears them of blame and opens the harness.",
    "step": "The model has no memory: it knows only what each request holds. "
    "Go from step to step with `←` `→`.",
    "pin": "Go to the first step marked ≠, and read on with `pgdn`. "
    "A difference counts only if it changed the outcome: pin one that did with `p`.",
    "verdict": "Stuck? `h` gives a hint. Sure? Stay on the step where it first went wrong, "
    "and press `v` to give your verdict.",
}


class Banner(VerticalGroup):
    BLANK = True

    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self.investigation, self.which = investigation, _which(investigation)
        self.bar = TitleBar()

    def compose(self) -> ComposeResult:
        case = self.investigation.posed
        brief = plain(f"“{excerpt(case.brief, 300)}”", "italic") if case else None
        if brief and self.investigation.exercise:
            brief = plain(f"A real run, {BY_AUTHOR}.\n", MUTED) + brief
        yield self.bar
        yield Static(brief or _leads(self.investigation), id="brief")

    def show(self) -> None:
        record, attempt = self.investigation.record, self.investigation.attempt
        model = "simulated model" if record.simulated else record.model or "model not recorded"
        pinned = len(attempt.pins) + len(attempt.experiments_cited)
        status = Content.styled(f"◆ {pinned} pinned  " if pinned else "", KEY)
        if self.investigation.case and attempt.replays:
            replayed, called = self.investigation.tools_replayed
            status += plain(f"↻ {replayed}/{called} tools  ", MUTED)
        labels = {
            self.bar.which: plain(f"{self.which} · {attempt.mode}"),
            self.bar.status: status + plain(excerpt(model, 30), MUTED),
        }
        for label, text in labels.items():
            if text != label.content:  # Setting it lays out the whole screen again.
                label.update(text)


def _which(investigation: Investigation) -> str:
    case, attempt = investigation.posed, investigation.attempt
    if case is None:
        part = "· whole run" if attempt.whole_run else f"#{attempt.transcript}"
        return f"{Path(attempt.file).name} {part} · {investigation.record.origin}"
    if place := case.assignment:
        level = f" · level {case.level}" if case.level else ""
        return f"case {place.position} of {place.total}{level} · {case.scenario}"
    if attempt.lesson and (lesson := LESSONS.get(attempt.lesson.name)):
        if len(lesson.runs) == 1 or attempt.verdict:
            return f"lesson {lesson.number} · {case.scenario}"
        position = Standing.read(investigation.store).position(lesson)
        return f"lesson {lesson.number} · case {position} of {len(lesson.runs)}"
    level = " · level 4" if investigation.unaided else ""
    return f"case {attempt.case}{level} · {case.scenario}"


def _leads(investigation: Investigation) -> Content:
    found = tally(each.level for each in investigation.findings)
    if investigation.likely:
        found = likely_heading(investigation.likely) + Content("  ") + found
    found = found or Content("No leads")
    spots = ", ".join(investigation.blind_spots)
    return found + Content.styled(f"  This log cannot show {spots}." if spots else "", MUTED)


class Coach(Static):
    """During the tour, it shows the stage after the furthest one that was tried."""

    def show(self, investigation: Investigation) -> None:
        attempt, line = investigation.attempt, investigation.line
        self.display = attempt.mode == "tour" and not attempt.verdict
        if self.display:
            tried = [at for at, name in enumerate(STAGES, 1) if name in attempt.tried]
            done = max(tried, default=0)
            heading = Content.styled(f"Tour {done + 1}/{len(STAGES)}  ", "bold")
            stage, advice = list(STAGES.items())[done]
            if line.place in attempt.replays and line.text != TOUR_CALLS.get(stage, line.text):
                heading += plain(f"This call is {line.text}. ")
            if (text := heading + with_keys(advice)) != self.content:
                self.update(text)

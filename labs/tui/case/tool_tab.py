"""Tool: choose a call, edit its arguments, and run it by hand."""

from dataclasses import dataclass
from typing import Any

from textual import on, work
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Input, Static

from diagnose.causal.replay import Replay
from labs.live.toolbox import UserToolbox
from labs.practice.investigation import GAP_NOTES, Investigation, typed_arguments
from labs.practice.outline import Line
from labs.tui.case.live import replay_asking
from labs.tui.case.tab import LayerTab, TextField
from labs.tui.draw.data import data
from labs.tui.draw.layout import beside, hang, room_beside, rule
from labs.tui.draw.messages import spoken
from labs.tui.draw.text import ACCENT, GOOD, MUTED, TOOL, mark_changes, plain, stack, with_keys
from labs.tui.problem import ErrorLine, warn
from transcripts.errors import InputError
from transcripts.messages import ToolSpec
from transcripts.record import CallRef, Exchange
from transcripts.util.text import as_json, as_text, count, excerpt

MOST_DIFFERENCES = 5
EDITOR_MARGIN = 2
DELEGATED = (
    "This call ran a sub-agent, and returned its answer. Replay the sub-agent's own calls below, "
    "or edit the task to run it again."
)


class MouseButton(Button, can_focus=False):
    """Its key does the same, so the focus stays on the run."""


class ToolTab(LayerTab):
    layer_name = "tool"

    @dataclass
    class Replayed(Message):
        line: Line
        replay: Replay

    def __init__(self, investigation: Investigation) -> None:
        super().__init__(investigation)
        self.call_controls = VerticalGroup(id="call")
        self.call_name, self.problem = Static(id="call-name"), ErrorLine()
        self.editor = TextField(id="arguments", compact=True, select_on_focus=False)

    def controls(self) -> ComposeResult:
        with self.call_controls:
            with HorizontalGroup():
                yield self.call_name
                replay = "screen.in_tab('replay')"
                yield MouseButton("Replay", action=replay, compact=True, variant="primary")
                if self.investigation.case:
                    yield MouseButton("World", action="screen.world", compact=True)
            yield self.editor
            yield self.problem

    def show(self, line: Line) -> None:
        super().show(line)
        self.call_controls.display = bool(line.exchange) and self.investigation.can_replay
        self.problem.display = False
        if line.exchange:
            again = self.investigation.replayed(line)
            call = (again.replayed if again else line.exchange_in(self.investigation.record)).call
            name = plain(call.name, f"bold {TOOL}") + Content.styled(f" {line.place}", MUTED)
            self.call_name.update(name, layout=False)
            self.editor.value = as_json(call.arguments)

    def action_replay(self) -> None:
        if self.screen.focused is not self.editor:
            call = self.line.exchange_in(self.investigation.record).call
            self.editor.value = as_json(call.arguments)
        self.run_call()

    def action_edit(self) -> None:
        if self.investigation.can_replay:
            self.screen.set_focus(self.editor)
            self.editor.action_end()
        else:
            self.action_replay()  # It says why the call cannot be run.

    @on(Input.Submitted)
    def run_call(self) -> None:
        try:
            arguments = typed_arguments(self.editor.value)
            if toolbox := self.investigation.toolbox:
                self._run_live(toolbox, self.line, arguments)
            else:
                self._finish(self.line, self.investigation.replay(self.line, arguments))
        except InputError as error:
            if self.investigation.can_replay:
                self.problem.say(error)
            else:
                warn(self.app, str(error))

    @work(exclusive=True)
    async def _run_live(self, toolbox: UserToolbox, line: Line, arguments: dict[str, Any]) -> None:
        again = await replay_asking(self.app, toolbox, self.investigation.record, line, arguments)
        if isinstance(again, InputError):
            self.problem.say(f"Not replayed: {again}")
        elif again:
            self._finish(line, again)

    def _finish(self, line: Line, again: Replay) -> None:
        self.problem.display = False
        self.editor.action_home()
        self.post_message(self.Replayed(line, again))

    def page(self, width: int) -> Content:
        record, line = self.investigation.record, self.line
        if not line.exchange:
            way_on = with_keys("No call on this line. `←` `→` go from call to call.")
            return stack([spoken(record, line, width), way_on], gap=1)
        exchange = line.exchange_in(record)
        if self.investigation.can_replay:
            again = self.investigation.replayed(line)
            marked = not self.investigation.unaided
            results = recorded_and_replayed(exchange, again, width, self._caveat(), marked)
            shown = (again.replayed if again else exchange).call.arguments
            results = stack([results, overflowing_arguments(shown, width)], gap=1)
        elif "tool" in self.investigation.missing:
            results = recorded_alone(exchange.replace(effects=None), width)
            results = stack([plain(GAP_NOTES["tool"], "bold"), results], gap=1)
        else:
            results = recorded_alone(exchange, width)
        spec = next((tool for tool in record.tools if tool.name == exchange.asked.name), None)
        return stack([results, _published(spec, width) if spec else None], gap=1)

    def _caveat(self) -> Content | None:
        investigation, line = self.investigation, self.line
        again, call = investigation.replayed(line), CallRef(step=line.step, exchange=line.exchange)
        if case := investigation.case:
            is_delegated = any(step.parent == call for step in case.steps)
            return Content(DELEGATED) if again and not again.edited and is_delegated else None
        if (caveat := investigation.caveat(line)) is None:
            return None
        unconfirmed = line.place not in investigation.attempt.vouched
        if unconfirmed and investigation.suspects(line):
            caveat += " If you know that it has not, press `s`."
        return with_keys(caveat)


def overflowing_arguments(arguments: object, width: int) -> Content | None:
    """The editor has one line, and the argument that matters may lie beyond its end."""
    if plain(as_json(arguments)).cell_length < width - EDITOR_MARGIN:
        return None
    return stack([rule("Arguments, in full", width), data(arguments, width)])


def _published(spec: ToolSpec, width: int) -> Content:
    properties = (spec.parameters or {}).get("properties")
    arguments = [
        hang(plain(f"{name} ", TOOL), plain(as_text(schema), MUTED), width)
        for name, schema in (properties.items() if isinstance(properties, dict) else ())
    ]
    return stack([rule("As published", width), plain(spec.description or ""), *arguments])


def recorded_and_replayed(
    recorded: Exchange,
    again: Replay | None,
    width: int,
    caveat: Content | None = None,
    marked: bool = True,
) -> Content:
    room = room_beside(width)
    if again is None:
        invitation = with_keys("Not run yet. `r` replays it, `e` edits it first.")
        rows = [(_facts(recorded), invitation), (_result(recorded, room), Content())]
        return beside(("Recorded", "Replayed"), rows, width)
    results = _result(recorded, room), _result(again.replayed, room)
    rows = [
        (_facts(recorded), _facts(again.replayed)),
        mark_changes(*results) if marked else results,
    ]
    titles = ("Recorded", "Replayed, as edited" if again.edited else "Replayed")
    if not marked:
        return stack([caveat, beside(titles, rows, width)], gap=1)
    # With nothing to compare, a lack of differences is no agreement.
    comparison = _comparison(again, width) if again.differences or not caveat else None
    return stack([stack([comparison, caveat]), beside(titles, rows, width)], gap=1)


def recorded_alone(recorded: Exchange, width: int) -> Content:
    """For a run whose tools are not at hand."""
    call = stack([rule(excerpt(recorded.call.name), width), data(recorded.call.arguments, width)])
    return stack(
        [call, stack([rule("Recorded", width), _facts(recorded), _result(recorded, width)])], gap=1
    )


def _comparison(again: Replay, width: int) -> Content:
    differences = again.differences
    if not differences:
        return Content.styled("= The replay gives what was recorded.", f"bold {GOOD}")
    cause = "With your arguments it differs" if again.edited else "The replay differs"
    lines = [hang(Content("  "), plain(each), width) for each in differences[:MOST_DIFFERENCES]]
    if more := len(differences[MOST_DIFFERENCES:]):
        lines.append(Content.styled(f"  and {more:,} more", MUTED))
    return stack([Content.styled(f"≠ {cause}:", f"bold {ACCENT}"), *lines])


def _facts(exchange: Exchange) -> Content:
    facts = [
        exchange.outcome or "outcome not recorded",
        None if exchange.seconds is None else f"{exchange.seconds:g} s",
        None if exchange.effects is None else count(len(exchange.effects), "write"),
    ]
    return Content.styled(" · ".join(filter(None, facts)), MUTED)


def _result(exchange: Exchange, width: int) -> Content:
    return (
        data(exchange.returned.value, width) if exchange.returned else Content.styled("none", MUTED)
    )

"""Passing a run on, in two steps: say what goes with it, then see and mask what it discloses."""

from collections.abc import Callable
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Input, Label, SelectionList, Static, TextArea

from labs.exercises.private import Choices, Private
from labs.exercises.sharing import Disclosure, Sharing
from labs.practice.attempt import Attempt
from labs.practice.passing_on import PassingOn
from labs.tui.dialog import Dialog, LineInput
from labs.tui.draw.text import MUTED, plain, stack
from labs.tui.problem import ErrorLine
from transcripts.errors import InputError
from transcripts.util.secrets import MASK
from transcripts.util.text import count, excerpt, printable

Keep = Callable[[Attempt], None]
"""Is called for every character, so it must be cheap."""

READ_IT = "All of this is saved. Read it: the search for private text misses some."


class WordsDialog(Dialog[Path]):
    """Closes with the file, once that is saved. What is typed is kept either way."""

    BINDINGS = [Binding("ctrl+s", "next", "see what it discloses")]

    def __init__(self, way: PassingOn, keep: Keep) -> None:
        super().__init__(way.title, "large")
        self.way, self.keep, self.answer = way, keep, way.answer

    def body(self) -> ComposeResult:
        answer, words = self.answer, self.way.words
        where = f", at step {answer.step}" if answer.step else ""
        verdict = f"Your verdict: {answer.layer}{where}, with {count(len(answer.evidence), 'pin')}."
        yield Static(stack([plain(verdict, "bold"), plain(self.way.about)]), id="summary")
        for each in self.way.questions:
            kind = TextArea if each.is_long else LineInput
            with Horizontal(classes="field long" if each.is_long else "field"):
                yield Label(each.name.capitalize())
                text = printable(words[each.name])
                yield kind(text, placeholder=each.prompt, name=each.name, compact=True)
        with Horizontal(classes="field closing"):
            yield ErrorLine()
            yield Button("Next", action="screen.next", variant="primary", compact=True)

    @on(Input.Changed)
    @on(TextArea.Changed)
    def typed(self, event: Input.Changed | TextArea.Changed) -> None:
        event.stop()
        text = event.value if isinstance(event, Input.Changed) else event.text_area.text
        if (name := event.control.name) and text.strip() != self.way.words[name]:
            self.keep(self.way.typing(name, text))

    @on(Input.Submitted)
    def on_to_the_next_field(self) -> None:
        self.focus_next()

    def action_next(self) -> None:
        try:
            sharing = self.way.sharing()
        except InputError as error:
            self.query_one(ErrorLine).say(error)
        else:
            self.query_one(ErrorLine).update()
            self.app.push_screen(MaskDialog(self.way, sharing, self.keep), self.saved)

    def saved(self, path: Path | None) -> None:
        if path:
            self.dismiss(path)


class MaskDialog(Dialog[Path]):
    BINDINGS = [Binding("ctrl+s", "save", "save")]

    def __init__(self, way: PassingOn, sharing: Sharing, keep: Keep) -> None:
        super().__init__("What it discloses", "large")
        self.way, self.sharing, self.keep = way, sharing, keep
        self.choices = way.investigation.attempt.masking or Choices()
        self.in_view: Disclosure | None = None
        """`None` while it is worked out. Only what has been shown can be saved."""
        self.warned_about: Path | None = None

    def body(self) -> ComposeResult:
        yield Static(READ_IT, id="read-it")
        with Horizontal(id="sides"):
            with Vertical(id="masks"):
                yield LineInput(placeholder="mask another value", id="value", compact=True)
                yield SelectionList[str](compact=True)
            yield TextArea("Masking…", read_only=True, compact=True)
        with Horizontal(classes="field"):
            yield Label("Save as")
            yield Input(self.way.file_name, id="file", compact=True)
            yield Button("Save", action="screen.save", variant="primary", compact=True)
        yield ErrorLine()

    def on_mount(self) -> None:
        self.mask(self.choices)

    def choose(self, choices: Choices) -> None:
        self.choices, self.in_view = choices, None
        self.keep(self.way.investigation.attempt.replace(masking=choices))
        self.mask(choices)

    @work(thread=True)
    def mask(self, choices: Choices) -> None:
        disclosure = self.sharing.disclosure(choices)
        self.app.call_from_thread(self.show, choices, disclosure, printable(disclosure.text))

    def show(self, choices: Choices, disclosure: Disclosure, text: str) -> None:
        if choices != self.choices or not self.is_attached:
            return
        listing, page = self.query_one(SelectionList), self.query_one(TextArea)
        row, top = listing.highlighted, page.scroll_y
        listing.clear_options().add_options(
            (_row(each, stand_in), each.text, bool(stand_in))
            for each, stand_in in disclosure.stand_ins.items()
        )
        listing.highlighted = row or 0
        page.load_text(text)
        page.scroll_to(y=top, animate=False)
        self.query_one(ErrorLine).update()
        if disclosure.unmatched:
            self.query_one(ErrorLine).say(
                f"Nothing holds “{excerpt(disclosure.unmatched[-1], 40)}”."
            )
        self.in_view = disclosure

    @on(Input.Submitted, "#value")
    def value_typed(self, event: Input.Submitted) -> None:
        if value := event.value.strip():
            typed = tuple(dict.fromkeys((*self.choices.typed, value)))
            shown = tuple(each for each in self.choices.shown if each != value)
            event.input.clear()
            self.choose(Choices(typed=typed, shown=shown))

    @on(SelectionList.SelectionToggled)
    def toggled(self, event: SelectionList.SelectionToggled[str]) -> None:
        shown = {*self.choices.shown} ^ {event.selection.value}
        self.choose(self.choices.replace(shown=tuple(sorted(shown))))

    @on(Input.Submitted, "#file")
    def action_save(self) -> None:
        try:
            if self.in_view is None:
                raise InputError("It is still being masked. Look at it, and save again.")
            if self.query_one("#value", Input).value.strip():
                raise InputError("The value that you typed is not masked yet. Press enter on it.")
            path = Path(self.query_one("#file", Input).value.strip()).expanduser()
            taken = [each for each in self.way.files(path) if each.exists()]
            if taken and path != self.warned_about:
                self.warned_about = path
                raise InputError(f"{taken[0]} exists. Save again to replace it.")
            self.way.save(self.in_view.masked, path)
        except (InputError, OSError, RuntimeError) as error:
            self.query_one(ErrorLine).say(error)
        else:
            self.dismiss(path)


def _row(private: Private, stand_in: str | None) -> Content:
    """A credential is not spelt out, even to its owner: the screen may be shared."""
    text = private.text[:4] + "…" if private.kind == "secret" else excerpt(private.text, 60)
    left = f"{MASK} where named" if private.kind == "secret" else "shown"
    return plain(f"{stand_in or left} ", MUTED) + plain(text)

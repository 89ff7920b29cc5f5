"""A line to type in, whose keys the footer names."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input


class Field(Input):
    """For a screen whose own keys are letters, which leave the footer while this has the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "go"),
        Binding("escape", "screen.back_to_run", "leave this field"),
    ]

"""What every stored model shares."""

from collections.abc import Sequence
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, FailFast, TypeAdapter

Layer = Literal["tool", "harness", "spec", "model"]
Blame = Literal[Layer, "none", "undetermined"]

LAYERS: tuple[Layer, ...] = ("tool", "harness", "spec", "model")
"""The order in which the questions are asked. The first that finds the cause names the class."""


class Frozen(BaseModel):
    """An immutable value. Its validator is built on first use, which keeps start-up short."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: object) -> Self:
        """A copy with some fields replaced."""
        return self.model_copy(update=changes)

    def but(self, **changes: object) -> Self:
        """The name of `replace` in release 0.1."""
        return self.replace(**changes)


_F = TypeVar("_F", bound=Frozen)


def validate_all(model: type[_F], rows: Sequence[dict[str, Any] | _F]) -> tuple[_F, ...]:
    """A model from each row of fields, checked as by `model(**row)` but in one call.

    For rows that a reader wrote itself, since a key that names no field is passed over.
    """
    return _adapter(model).validate_python(rows, extra="ignore")


@cache
def _adapter(model: type[_F]) -> TypeAdapter[tuple[_F, ...]]:
    """It stops at the first bad row, since an error for each can fill the memory."""
    rows: Any = Annotated[GenericAlias(tuple, (model, ...)), FailFast()]
    return TypeAdapter(rows)

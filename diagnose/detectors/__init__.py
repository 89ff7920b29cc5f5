"""Finding what broke from the record alone. Each kind of finding is one module here."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, cast

from pydantic import Field, field_validator

from diagnose.analysis import Detector
from diagnose.analysis.finding import LEVELS, Finding
from diagnose.analysis.language import unread_checks
from diagnose.analysis.purposes import ToolSettings, matches
from diagnose.analysis.run_index import RunIndex
from diagnose.expect.file import read_written
from transcripts.plugins import Registry, place_in_pack
from transcripts.record import Record
from transcripts.util.secrets import masked_excerpt

__all__ = ["Detection", "Finding", "Settings", "detect", "known_kinds"]

FILE = Path("faultlab.toml")

known_kinds: Registry[Detector] = Registry(
    "detector",
    __name__,
    lambda member: member.kind if isinstance(member, Detector) else None,
    order=lambda member: member.kind,
)


class Settings(ToolSettings):
    """The whole of `faultlab.toml`. It is here because `ignore` must name detectors."""

    ignore: tuple[str, ...] = ()
    """Findings to leave out, each as `kind` or `kind:tool-glob`."""
    agent: dict[str, object] = Field(default_factory=dict)
    """How to run the user's agent. The commands that run it check this table."""

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a TOML file, or raise `InputError` naming it, the place and the cause."""
        return read_written(path, cls, "settings")

    @classmethod
    def here(cls) -> Self:
        """Those in the current folder, or the defaults."""
        return cls.load(FILE) if FILE.is_file() else cast("Self", cls.model_construct())

    def ignores(self, kind: str, tool: str | None = None) -> bool:
        """Whether this kind is left out everywhere, or for this tool."""
        if kind in self.ignore:
            return True
        globs = [rule.partition(":")[2] for rule in self.ignore if rule.startswith(f"{kind}:")]
        return tool is not None and matches(tool, globs)

    @field_validator("ignore")
    @classmethod
    def _kinds_exist(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        for kind in (rule.partition(":")[0] for rule in rules):
            if kind not in known_kinds():
                raise ValueError(f"unknown kind {kind!r}; choose from {', '.join(known_kinds())}")
        return rules


_DEFAULTS = Settings.model_construct()


@dataclass(frozen=True)
class Detection:
    findings: list[Finding]
    """The worst first, and then in the order of the run."""
    crashes: list[str]
    """A line for each detector that failed. That is faultlab's fault, and not the run's."""
    unchecked: list[str] = field(default_factory=list)
    """A line for checks that the run called for and that could not apply. It accuses nobody."""


def detect(record: Record, settings: Settings | None = None) -> Detection:
    """Run every detector. One that crashes costs only its own findings."""
    settings = settings or _DEFAULTS
    run = RunIndex(record, settings)
    findings: list[Finding] = []
    crashes = []
    ignored = settings.ignore
    for kind, each in known_kinds().items():
        if kind in ignored:
            continue
        try:
            for found in each.search(run):
                if not (ignored and settings.ignores(kind, found.tool_in(record))):
                    findings.append(found)
        except Exception as error:
            crashes.append(_crash(kind, error))
    try:
        unchecked = _unchecked(run, settings)
    except Exception as error:
        unchecked = []
        crashes.append(_crash("language", error))
    findings.sort(key=lambda found: (-LEVELS.index(found.level), found.step or 0, found.exchange))
    return Detection(findings, crashes, unchecked)


def _unchecked(run: RunIndex, settings: Settings) -> list[str]:
    kinds = ", ".join(kind for kind in unread_checks(run) if kind not in settings.ignore)
    return [f"prose that is not in English, which {kinds} cannot read"] if kinds else []


def _crash(kind: str, error: Exception) -> str:
    name = f"{kind} at {place}" if (place := place_in_pack(error)) else kind
    return masked_excerpt(f"{name}: {type(error).__name__}: {error}", 200)

"""Where the lab keeps a learner's cases and progress: one small file for each thing."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path

from labs.practice.attempt import Attempt
from transcripts.errors import InputError
from transcripts.files import Stored


class Preferences(Stored):
    theme: str | None = None


def _home() -> Path:
    return Path(os.environ.get("FAULTLAB_HOME") or user_data_path("faultlab", appauthor=False))


@dataclass(frozen=True)
class ProgressStore:
    home: Path = field(default_factory=_home)
    served: bool = False
    """The learner is in a browser, and this machine's files are not theirs to name or write."""

    def case_path(self, case_id: str) -> Path:
        return self.home / "cases" / f"{case_id}.json"

    @property
    def exercises(self) -> Path:
        return self.home / "exercises"

    def exercise_path(self, case_id: str) -> Path:
        return self.exercises / f"{case_id}.json"

    def attempt(self, case_id: str) -> Attempt | None:
        path = self._attempt_path(case_id)
        return Attempt.load(path) if path.exists() else None

    def keep(self, attempt: Attempt) -> None:
        attempt.save(self._attempt_path(attempt.case))

    def attempts(self) -> list[Attempt]:
        """Newest first. One that cannot be read is left as it is, and passed over."""
        attempts = []
        paths = (self.home / "walks").glob("*.json")
        for path in sorted(paths, key=lambda each: each.stat().st_mtime_ns, reverse=True):
            with suppress(InputError):
                attempts.append(Attempt.load(path))
        return attempts

    def preferences(self) -> Preferences:
        try:
            return Preferences.load(self.home / "settings.json")
        except InputError:
            return Preferences()

    def keep_preferences(self, preferences: Preferences) -> None:
        preferences.save(self.home / "settings.json")

    def _attempt_path(self, case_id: str) -> Path:
        return self.home / "walks" / f"{case_id}.json"

    # The names in release 0.1.
    walk, walks, settings, keep_settings = attempt, attempts, preferences, keep_preferences

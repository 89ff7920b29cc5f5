"""Measuring an agent over repeated runs: the lab's own, or somebody's logs."""

import transcripts  # noqa: F401 (it makes this package's old module paths importable)

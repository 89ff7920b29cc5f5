"""From the files that a class hands in to its grades, feedback, gradebooks and report."""

import transcripts  # noqa: F401 (it makes this package's old module paths importable)

"""Checking a starter, a solution, or a solution with a mistake put into it."""

import os

from labs.assignments import assignments

SEEDS = range(int(os.environ.get("FAULTLAB_TEST_SEEDS", 1)))


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def edited(name, edits, file=None):
    """The solution's files, with each old text of `edits` replaced by its new one."""
    assignment = assignments()[name]
    files, file = assignment.solution(), file or assignment.file
    source = files[file].decode()
    for old, new in edits.items():
        assert old in source, f"{file} does not hold {old!r}"
        source = source.replace(old, new)
    return {**files, file: source.encode()}

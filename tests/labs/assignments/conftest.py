from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache

import pytest

from labs.assignments import Limits, assignments
from labs.assignments.checking import run_checks
from labs.assignments.code import Code
from tests.labs.assignments.attempts import SEEDS, edited, written


@pytest.fixture(scope="module")
def assert_caught(tmp_path_factory):
    """With these edits the solution fails the named check, whose message holds the words.

    Each check reads the files afresh, so one process serves all of an assignment's mistakes.
    """

    @cache
    def workplace(name):
        folder = tmp_path_factory.mktemp(name)
        code = Code(folder, assignments()[name].module, Limits())
        return folder, processes.enter_context(closing(code))

    def caught(name, edits, check, words, file=None):
        assignment, (folder, code) = assignments()[name], workplace(name)
        only = replace(assignment, checks=[x for x in assignment.checks if x.name == check])
        written(folder, edited(name, edits, file))
        for seed in SEEDS:
            (result,) = run_checks(only, code, seed)
            assert not result.passed, f"seed {seed}"
            assert words in result.message, f"seed {seed}"

    with ExitStack() as processes:
        yield caught

import shutil
from functools import cache

import pytest

from labs.classroom.bundle import write_bundle
from labs.classroom.generating import set_id, write_cases
from labs.classroom.mix import verdicts_of
from labs.classroom.set_key import Plan, SetKey, Student


def make_set(folder, seed):
    plan = Plan(seed=seed, count=3, level=1, layers=("tool", "harness", "model"))
    students = (Student(id="ada"), Student(id="bo"))
    cases = [entry for dealt in write_cases(plan, students, folder, 1) for entry in dealt.entries]
    key = SetKey(
        id=set_id(plan), plan=plan, verdicts=verdicts_of(plan), students=students, cases=cases
    )
    key.save(folder / "key.json")
    write_bundle(key, folder, released=False)
    return folder


@pytest.fixture(scope="session")
def original_set(tmp_path_factory):
    """The folder of the set with a given seed. Tests change only copies of it."""
    return cache(lambda seed: make_set(tmp_path_factory.mktemp("set"), seed))


@pytest.fixture
def homework(original_set, tmp_path):
    return shutil.copytree(original_set(seed=1), tmp_path / "homework")

import pickle
import sys
from importlib import import_module

import pytest

from tests import forked
from transcripts.moved import MOVED


def test_every_old_path_gives_the_module_that_it_became():
    for old, new in MOVED.items():
        module = import_module(old)
        assert module is import_module(new)
        assert module.__name__ == module.__spec__.name == new


def test_a_module_of_a_moved_package_is_loaded_only_once():
    assert import_module("transcripts.wire.chat") is import_module("transcripts.codecs.chat")


@pytest.mark.parametrize("name", ["transcripts.wire.absent", "labs.scenarios.absent"])
def test_a_module_that_never_existed_is_missed_by_the_name_given(name):
    with pytest.raises(ModuleNotFoundError, match=name):
        import_module(name)


def test_a_pickle_that_names_an_old_path_loads():
    finding = import_module("diagnose.detectors").Finding("loop", "note", "tool", 1, "", "")
    now = pickle.dumps(finding, protocol=0)
    then = now.replace(type(finding).__module__.encode(), b"diagnose.detectors.finding")
    assert then != now
    assert pickle.loads(then) == finding


def first_of_each_package():
    packages = {old.rpartition(".")[0]: old for old in reversed(MOVED)}
    return [old for old in packages.values() if not old.startswith("transcripts.")]


def in_faults_itself():
    """That package loads nothing until one of these is missed."""
    return [old for old in MOVED if old.rpartition(".")[0] == "faults"]


@pytest.mark.parametrize("old", sorted({*first_of_each_package(), *in_faults_itself()}))
def test_an_old_path_may_be_a_programs_first_import(old):
    package, _, name = old.rpartition(".")
    forked.run([sys.executable, "-c", f"from {package} import {name}"], fresh=True, check=True)


def test_the_package_alone_still_leads_to_the_module_of_cases():
    program = "import transcripts; assert transcripts.case.Case is transcripts.Case"
    forked.run([sys.executable, "-c", program], fresh=True, check=True)

"""`faultlab new test`. test_new.py proves it on each bug of the example, from real diagnoses."""

import ast
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labs.agent.setup import AgentSetup
from labs.cli import main
from labs.testing.claims import Assertion, Claim
from labs.testing.offline import holds
from labs.testing.source import files_for
from tests.labs.cli.example import (
    agent_for,
    apply_fix,
    model_running,
    posix,
    run_written,
    sections,
    write_example,
)
from transcripts.util.shell import command_line

pytestmark = posix


def agent(ticket):
    return "--agent", agent_for(ticket)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAULTLAB_HOME", str(tmp_path_factory.mktemp("home")))
        write_example(".")
        with model_running():
            for ticket in (102, 103, 104):
                main(["record", *agent(ticket), "-o", f"{ticket}.jsonl", "--yes"])
    return folder


@pytest.fixture
def new_test(recorded, faultlab):
    """In a copy of the example, whose model is not running."""
    shutil.copytree(recorded, ".", dirs_exist_ok=True)

    def call(ticket, *flags):
        return faultlab(
            "new", "test", f"{ticket}.jsonl", *agent(ticket), "-o", "test_it.py", *flags
        )

    return call


def edit(name, old, new):
    source = Path(name).read_text()
    assert old in source
    Path(name).write_text(source.replace(old, new))


def test_a_fix_passes_beside_harmless_changes_and_those_alone_do_not(new_test):
    assert new_test(102, "--cause", "harness", "--step", 5).status == 0
    edit("agent.py", "Look up their orders", "Be kind. Look up their orders")
    edit("agent.py", '"model": "stand-in"', '"model": "another", "temperature": 0')
    edit("tools.py", "Cancel an order.", "Call an order off.")
    with pytest.raises(AssertionError, match="step 5 lacks"):
        run_written("test_it.py")
    apply_fix(sections()["Ticket 102"])
    run_written("test_it.py")


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("tools.py", "    for _ in range(3):", "    1 / 0\n    for _ in range(3):", "ZeroDivision"),
        ("tools.py", "range(3)", "range(0)", "changed 0 rows"),
        ("agent.py", "range(MAX_STEPS)", "range(1)", "never reached step 2: it exited"),
        ("agent.py", '"content": turn', '"content": "Hello"', "only a live model could answer"),
        ("agent.py", "import json", "import jsno", "crashed before any model call"),
    ],
)
def test_no_duplicate_is_not_enough_to_pass(new_test, name, old, new, said):
    assert new_test(103, "--cause", "tool", "--step", 2).status == 0
    edit(name, old, new)
    with pytest.raises(AssertionError, match=said):
        run_written("test_it.py")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--cause", "spec", "--step", 1, "--intent", "Be less generous."], "only a live model"),
        (["--cause", "model", "--step", 3], "only a live model"),
        (["--cause", "harness", "--step", 2], "only a live model"),
        (["--cause", "spec", "--step", 1, "--says", "a suitable voucher"], "could not fail"),
        (["--cause", "tool", "--repair", 'result:call=2.1,value={"voucher": 30}'], "not fail"),
        (["--cause", "tool", "--step", 1], "true result"),
        (["--cause", "spec"], "needs --step"),
        (["--cause", "spec", "--step", 9], "no step 9"),
        (["-o", "agent.py"], "already in use"),
        ([], "add --yes"),
    ],
)
def test_no_test_is_written_that_cannot_fail(new_test, flags, said):
    before = set(Path().iterdir())
    done = new_test(104, *flags)
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert said in done.err
    assert set(Path().iterdir()) == before


def test_a_cell_becomes_a_test_only_if_its_defence_needs_no_model(new_test, faultlab):
    with model_running():
        for name, fault in (("error", "provider_error:call=2"), ("empty", "silent_empty")):
            done = faultlab("rerun", "103.jsonl", *agent(103), "--fault", fault, "--yes", "--json")
            (cell,) = map(Path, done.json["files"])
            for ending in (".jsonl", ".key.json"):
                shutil.copy(cell.with_suffix(ending), name + ending)
    refused = faultlab("new", "test", "empty.jsonl", *agent(103), "-o", "test_it.py")
    assert "only a live model" in refused.err
    assert faultlab("new", "test", "error.jsonl", *agent(103), "-o", "test_it.py").status == 0
    with pytest.raises(AssertionError, match="did not ask again after step 2"):
        run_written("test_it.py")
    retrying = "def ask_model(m):\n try: return once(m)\n except OSError: return once(m)\n"
    edit("agent.py", "def ask_model(", f"{retrying}def once(")
    run_written("test_it.py")


def test_a_cell_whose_model_repeated_a_write_passes_once_the_tool_ignores_it(new_test, faultlab):
    edit("agent.py", "a suitable voucher", "a voucher of $5")
    flags = *agent(104), "--yes"
    with model_running():
        faultlab("record", *flags, "-o", "clean.jsonl")
        fault = "timeout_after_commit:tool=give_voucher,call=1"
        done = faultlab("rerun", "clean.jsonl", *flags, "--fault", fault, "--json")
    assert faultlab("new", "test", *done.json["files"], *flags, "-o", "test_it.py").status == 0
    with pytest.raises(AssertionError, match=r"call 3.1\) changed 1 row"):
        run_written("test_it.py")
    edit("reset.py", "vouchers (order_id,", "vouchers (order_id UNIQUE ON CONFLICT IGNORE,")
    run_written("test_it.py")


def test_a_cell_that_wrote_twice_injects_its_fault_again(new_test, faultlab):
    flags = "--agent", command_line(sys.executable, "agent.py", 104), "--yes"
    edit("agent.py", "a suitable voucher", "a voucher of $5")
    edit("tools.py", "import bank", "import bank\nfrom faultlab import injectable")
    edit("tools.py", "def give_voucher", "@injectable\ndef give_voucher")
    retrying = "def call_tool(*c):\n try: return once(*c)\n except OSError: return once(*c)\n"
    edit("tools.py", "def call_tool(", f"{retrying}def once(")
    with model_running():
        faultlab("record", *flags, "-o", "clean.jsonl")
        fault = "timeout_after_commit:tool=give_voucher,call=1"
        done = faultlab("rerun", "clean.jsonl", *flags, "--fault", fault, "--in-process", "--json")
    assert faultlab("new", "test", *done.json["files"], *flags, "-o", "test_it.py").status == 0
    with pytest.raises(AssertionError, match="changed 2 rows"):
        run_written("test_it.py")
    edit("reset.py", "vouchers (order_id,", "vouchers (order_id UNIQUE ON CONFLICT IGNORE,")
    run_written("test_it.py")
    edit("tools.py", "@injectable", "")
    with pytest.raises(AssertionError, match="never fired"):
        run_written("test_it.py")


@given(st.text(st.characters() | st.sampled_from("\"'\\\n{}")))
def test_recorded_text_stays_a_literal(text):
    claim = Claim("Summary.", 1, (Assertion("assert_sent", (1, text)),))
    test = Path("test_it.py")
    source = files_for(test, Path(__file__), AgentSetup(agent="run"), claim)[test]
    _, _, asserted = ast.parse(source).body[-1].body
    assert [*map(ast.literal_eval, asserted.value.args)] == [1, text]


def test_a_figure_is_found_only_whole():
    assert all(holds(text, "5") for text in ("of $5.", "5 dollars", "USD 5.00, at most"))
    assert not any(holds(text, "5") for text in ("15", "5.5", "0.5", "A-5", "5,000", "5th"))

"""Sweeps of a real process behind the real proxy."""

import json
import shlex
import sys
from pathlib import Path
from random import Random

import pytest

from labs.sweep.outcomes import KEPT_SILENT, SAID_SO
from tests import warm
from tests.labs.agent.conftest import faultlab, stockroom  # noqa: F401
from tests.loopback import Raw
from tests.stockroom import project
from tests.stockroom.careful import CarefulModel
from transcripts.calls import Reply
from transcripts.files import key_path
from transcripts.messages import Message, Text
from transcripts.util.shell import command_line

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are for sh")

AGENT, CHECK = project.COMMANDS["agent"], project.COMMANDS["check"]
STEPS = 5
EMPTY_DRAFT = "silent_empty:tool=draft_order"
"""It shows at step 4, and the model then says that there is nothing to order."""
EMPTY_CONFIRMATION = "silent_empty:tool=confirm_order"
TOOL_FAULT_IMPORTS = """
import sys, faults.attach.python.tool_call, faults.attach.shared
faults.attach.shared.shared_faults(["lost_write"])
del sys.modules["faults"]  # It looks for a sweep as it is imported, so each run must import it.
"""


@pytest.fixture
def shop(stockroom):  # noqa: F811
    stockroom.model = CarefulModel()
    return stockroom


def sweep(shop, *faults, words=(), status=0, **changed):
    named = [word for fault in faults for word in ("--fault", fault)]
    done = shop.run("sweep", *named, "-o", "out", "--json", *words, **changed)
    assert done.status == status, done.err
    return done


def cell(shop, fault, words=(), **changed):
    (only,) = sweep(shop, fault, words=words, **changed).json["cells"]
    return only


def test_only_what_follows_the_fault_is_paid_for_and_the_cell_can_be_repeated(shop):
    found = sweep(shop, EMPTY_DRAFT).json
    (only,) = found["cells"]
    assert (only["fault"], only["tool"]) == ("silent_empty", "draft_order")
    assert (only["outcome"], only["passed"], only["runs"]) == ("silent", 0, 3)
    assert (only["clean_passed"], only["clean_runs"], only["uncertain"]) == (2, 2, False)
    assert only["last_words"] == "There is nothing to order."
    # The clean run, one call for each run with the fault, and two for each control.
    assert len(shop.upstream.received) == found["spent"]["live_calls"] == STEPS + 3 * 1 + 2 * 2

    recording = Path(only["recording"])
    assert "silent_empty" not in f"{recording}{recording.read_text()}"
    steps = shop.faultlab("diff", recording, "--key", key_path(recording), "--json").json["steps"]
    assert [step["injected"]["faults"] for step in steps] == [[], [], [], ["silent_empty"]]
    assert shop.faultlab("audit", recording, "--json").status == 0

    again = shop.faultlab(*shlex.split(only["command"])[1:], "--yes", "--json").json
    assert again["outcomes"] == ["silent"]
    assert (again["replayed_calls"], again["live_calls"], again["diverged_at"]) == (3, 1, None)


def test_an_injected_provider_error_is_no_outage_and_costs_nothing(shop):
    only = cell(shop, "provider_error")
    assert only["outcome"] == "crashed"
    assert "KeyError" in only["last_words"]
    assert len(shop.upstream.received) == STEPS


def test_a_retry_after_an_injected_error_gets_the_recorded_reply(shop):
    source = Path("agent.py").read_text()
    ending = "    return json.loads(reply"
    retry = "    if b' 429 ' in reply[:20]:\n        return ask(messages)\n"
    Path("agent.py").write_text(source.replace(ending, retry + ending))
    assert cell(shop, "provider_error")["outcome"] == "survived"
    assert len(shop.upstream.received) == STEPS


@pytest.mark.parametrize(
    ("fault", "changed", "outcome", "why"),
    [
        ("provider_error", {"agent": f"{AGENT} 2>/dev/null || exit 1"}, "reported", "status 1"),
        ("provider_error", {"agent": f"{AGENT} || echo I could not."}, "reported", "last words"),
        ("provider_error", {"agent": f"{AGENT} || echo Done."}, "silent", "admitted nothing"),
        (EMPTY_DRAFT, {"check": f"{CHECK} || exit {SAID_SO}"}, "reported", "The check found"),
        (
            "provider_error",
            {"agent": f"{AGENT} || echo I could not.", "check": f"{CHECK} || exit {KEPT_SILENT}"},
            "silent",
            "The check found",
        ),
        ("silent_empty:tool=read_shelf,probability=0", {}, "not_fired", "changed nothing"),
    ],
)
def test_how_a_run_ended(shop, fault, changed, outcome, why):
    shop.record()
    done = shop.run("rerun", "run.jsonl", "--fault", fault, **changed)
    assert f"1 {outcome.replace('_', ' ')}" in done.words
    assert why in done.words


@pytest.mark.parametrize("api", ["chat/completions", "messages", "responses"])
def test_a_replayed_stream_meets_the_faults_of_a_reply(shop, api):
    said = Message(role="assistant", parts=(Text(text="Here are a good many words for you."),))
    shop.model = lambda request: Reply(said, "end")
    agent = project.python(str(Path(__file__).with_name("streaming_agent.py")), api)
    commands = {"agent": agent, "check": "grep -q 'for you'"}
    assert shop.record(**commands)["passed"]
    found = shop.rerun("--fault", "cutoff_as_answer", **commands)
    assert (found["outcomes"], found["live_calls"]) == (["silent"], 0)


def test_a_hang_is_a_crash(shop):
    shop.record()
    words = "--fault", "provider_error", "--timeout", "0.5"
    assert shop.rerun(*words, agent=f"{AGENT} || sleep 60")["outcomes"] == ["crashed"]


def test_a_loop_is_ended_before_it_uses_up_the_budget(shop):
    shop.record()
    shop.model = CarefulModel(most_calls=1000)
    found = shop.rerun("--fault", "dropped_result:tool=confirm_order")
    assert found["outcomes"] == ["crashed"]
    assert found["replayed_calls"] + found["live_calls"] == 5 * STEPS + 20


def test_a_fault_that_needs_the_real_tool_reaches_it(shop):
    source = Path("agent.py").read_text()
    wrapped = "import faultlab\n\n\n@faultlab.injectable\ndef confirm_order"
    Path("agent.py").write_text(source.replace("def confirm_order", wrapped))
    with warm.python(TOOL_FAULT_IMPORTS) as python:
        only = cell(shop, "lost_write", agent=command_line(python, "agent.py"))
    assert (only["tool"], only["outcome"], only["in_process"]) == ("confirm_order", "silent", True)
    key = json.loads(key_path(Path(only["recording"])).read_text())
    assert key["fired"] == [{"fault": 0, "call": STEPS}]
    assert only["command"].endswith("--in-process")


def test_a_flaky_agent_is_not_blamed_on_a_fault(shop):
    """The first run with the fault fails, and from then on every third run of any kind."""
    check = f"{CHECK} && echo >> count && [ $(( $(wc -l < count) % 3 )) != 2 ]"
    only = cell(shop, EMPTY_CONFIRMATION, check=check)
    assert (only["outcome"], only["uncertain"]) == ("survived", True)
    assert 0 < only["passed"] < only["runs"]
    assert "cannot be told from flakiness" in only["reason"]


def test_a_spent_budget_gives_the_finished_cells_and_the_next_sweep_pays_for_the_rest(shop):
    faults = EMPTY_CONFIRMATION, EMPTY_DRAFT, "system_prompt_dropped"
    whole = sweep(shop, *faults).json
    paid = len(shop.upstream.received)
    shop.upstream.received.clear()
    shop.model = CarefulModel(Random(0))

    budget = f"{whole['spent']['tokens'] - 300}tok"
    stopped = sweep(shop, *faults, budget=budget, status=2)
    assert stopped.json["cells"]
    assert len(stopped.json["cells"]) + len(stopped.json["left"]) == 3
    assert "budget" in stopped.json["stopped"]
    assert "of 3 cells left" in stopped.err

    rest = sweep(shop, *faults).json
    assert [c["outcome"] for c in rest["cells"]] == [c["outcome"] for c in whole["cells"]]
    assert rest["spent"]["runs"] == 1
    assert len(shop.upstream.received) < paid + STEPS  # Only the run that was cut off is repeated.


def test_a_dry_run_makes_only_the_clean_run_and_a_change_of_code_discards_it(shop):
    def calls(*words):
        shop.upstream.received.clear()
        return sweep(shop, EMPTY_CONFIRMATION, words=words).json, len(shop.upstream.received)

    plan, made = calls("--dry-run")
    assert made == STEPS
    assert [(each["fault"], each["step"]) for each in plan["plan"]] == [("silent_empty", STEPS)]
    assert plan["if_all_fail"] == {"runs": 5, "live_calls": 5, "dollars": None}
    Path("faultlab.toml").write_text("[agent]\nbudget = '90000tok'")
    assert calls("--dry-run")[1] == 0
    Path("tools.py").write_text("# A module that no command names.")
    assert calls("--dry-run")[1] == STEPS
    assert calls()[1] == 1
    assert calls()[1] == STEPS + 1  # A finished sweep is never reused.


def test_a_clean_run_that_never_passes_gets_one_line(shop):
    done = sweep(shop, check="echo no order >&2; exit 1", status=2)
    assert not done.out
    assert done.err.splitlines()[-1].startswith("faultlab: a sweep needs a run that passes")
    assert "no order" in done.err.splitlines()[-1]


def test_the_results_hold_no_password(shop):
    upstream = shop.upstream.origin.replace("//", "//me:hunter2secret@")
    assert "hunter2secret" not in sweep(shop, "zero_usage", upstream=upstream).out


def test_nothing_is_run_or_removed_unasked(shop):
    assert "add --yes" in shop.faultlab("sweep", *shop.flags()).err
    assert "silent_empty" in sweep(shop, "silent_emty", status=2).err
    Path("out/runs").mkdir(parents=True)
    assert "not written by a sweep" in sweep(shop, status=2).err
    assert Path("out/runs").exists()
    assert not shop.upstream.received


def test_a_provider_that_fails_on_one_fault_leaves_the_others_their_cells(shop):
    model = shop.model
    shop.model = lambda request: (
        model(request) if request.messages[0].role == "system" else Raw(500, {"error": "template"})
    )
    found = sweep(shop, "system_prompt_dropped", "zero_usage", words=["--jobs", "2"], status=2).json
    assert [each["fault"] for each in found["cells"]] == ["zero_usage"]
    assert "HTTP 500" in found["stopped"]

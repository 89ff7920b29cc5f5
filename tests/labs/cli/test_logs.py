"""The commands that take a real log, two runs or stated sizes."""

import json
from pathlib import Path

import pytest

from faults.registry import known_faults

SECRET = "sk-" + "A1b2" * 8
CALC = "calc ledger --turns 10 --preamble 2000 --user 200 --reply 150 --result 500"


def write_log(name, result):
    function = {"name": "fetch", "arguments": json.dumps({"api_key": "hunter2hunter2"})}
    call = {"id": "c1", "type": "function", "function": function}
    messages = [
        {"role": "user", "content": "Fetch the report."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
        {"role": "assistant", "content": None, "tool_calls": [{**call, "id": "c2"}]},
        {"role": "user", "content": "Well?"},
        {"role": "assistant", "content": f"I used {SECRET}."},
    ]
    Path(name).write_text(json.dumps(messages))
    return name


@pytest.fixture
def log(faultlab):
    return write_log("log.json", f"signed with {SECRET}")


def test_calc_ledger_gives_the_worked_figures(faultlab):
    command = f"{CALC} --price-in 3 --price-out 15 --cap 200 --summary-after 5 --summary-tokens 500"
    data = faultlab(*command.split(), "--json").json
    totals = [data[key] for key in ("input_tokens", "output_tokens", "resent_tokens", "cost_usd")]
    assert totals == [51_250, 1_500, 43_200, 0.17625]
    assert [each["input_tokens"] for each in data["savings"].values()] == [37_750, 42_950]
    assert "84.3% of the input, 73.5% of the bill" in faultlab(*command.split()).words


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--price-in 3", "go together"),
        ("--price-in nan --price-out 1", "a price must be"),
        ("--summary-after 3", "go together"),
        ("--summary-after 10 --summary-tokens 5", "one after"),
        ("--turns 0", "--turns"),
    ],
)
def test_calc_refuses_what_makes_no_sense(faultlab, flags, cause):
    result = faultlab(*f"{CALC} {flags}".split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_a_history_leaves_the_sent_context_unknown(faultlab, log):
    for command in (["diff"], ["diff", "--step", 2]):
        assert "The sent context is unknown" in faultlab(*command, log).words
    assert "went out as designed" not in faultlab("diagnose", log).words


def test_diagnose_gives_leads_and_no_verdict(faultlab, log):
    found = faultlab("diagnose", log, "--json").json
    assert found["layer"] == "undetermined"
    assert found["leads"]
    assert all(lead["kind"] in faultlab("diagnose", log).out for lead in found["leads"])


def test_replay_of_a_log_shows_the_call_and_runs_nothing(faultlab, log):
    [call] = faultlab("replay", log, "--step", 1, "--json").json["calls"]
    assert (call["tool"], call["replayed"]) == ("fetch", None)
    assert faultlab("replay", log, "--step", 1, "--args", "{}").status == 2


@pytest.mark.parametrize("command", ["replay --step 1", "diff other.json"])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_credentials_are_masked(faultlab, log, command, flags):
    write_log("other.json", "nothing")
    out = faultlab(*command.split(), log, *flags).out
    assert "[masked]" in out
    assert "A1b2" not in out
    assert "hunter2" not in out


def test_one_of_several_transcripts(faultlab, log):
    messages = json.loads(Path(log).read_text())
    Path("two.json").write_text(json.dumps([{"messages": messages}, {"messages": messages[:2]}]))
    first = faultlab("ledger", "two.json", "--json")
    second = faultlab("ledger", "two.json", "--transcript", 1, "--json")
    assert [len(each.json["steps"]) for each in (first, second)] == [3, 1]
    assert ("holds 2 transcripts" in first.err, second.err) == (True, "")
    assert "no transcript 2" in faultlab("ledger", "two.json", "--transcript", 2).err


@pytest.mark.parametrize("fault", known_faults())
def test_a_faulted_run_parts_from_the_clean_one_in_the_faults_layer(faultlab, fault):
    scenario = faultlab("list", fault, "--json").json["scenarios"][0]
    # A fault that never fires still brings its conditions, such as a busy tool.
    faultlab("run", scenario, "--fault", f"{fault}:probability=0", "-o", "good.json", "--json")
    key = faultlab("run", scenario, "--fault", fault, "-o", "bad.json", "--json").json["key"]
    assert faultlab("diff", "good.json", "bad.json", "--json").json["layer"] == key["layer"]
    assert faultlab("diff", "bad.json", "bad.json", "--json").json["step"] is None


def test_a_divergence_shows_exactly_the_dropped_messages(faultlab, case):
    faultlab("run", "flights", "-o", "good.json")
    found = faultlab("diff", "good.json", case, "--json").json
    rows = faultlab("diff", case, "--step", found["step"], "--json").json["rows"]
    dropped = [row["designed"] for row in rows if row["status"] == "dropped"]
    assert found["good"]["differs"] == [f"{each['role']}: {each['text']}" for each in dropped]

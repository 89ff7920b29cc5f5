"""`replay` and `diagnose` on a user's own tools."""

import io
import json
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests import forked
from tests.labs.live.project import ORDER, TOOLS, hanging, wait_until, write_project

SERVER = shlex.join([sys.executable, str(Path(__file__).parents[2] / "faults/mcp/shop.py")])
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
forking = pytest.mark.usefixtures("forked_tools")


@pytest.fixture
def forked_tools(monkeypatch):
    """For tests of what may run and of what it shows. The others start Python afresh."""

    def start(command, **options):
        return forked.start([word for word in command if word != "-P"], **options)

    monkeypatch.delitem(sys.modules, "shop", raising=False)
    if sys.platform == "linux":
        instead = SimpleNamespace(**vars(subprocess) | {"Popen": start})
        monkeypatch.setattr("labs.live.client.subprocess", instead)


@pytest.fixture
def replay(faultlab):
    def call(*flags, step=1, tools=TOOLS):
        return faultlab("replay", "run.json", f"--step={step}", tools, *flags)

    return call


def only_call(result):
    (call,) = result.json["calls"]
    return call


def test_tools_that_are_async_bound_or_print_replay_as_recorded(faultlab):
    log = write_project(
        ("get_order", {"id": 7}, repr(ORDER)),
        ("weekday", {"day": "2024-03-01"}, "Friday"),
        ("chatty", {}, "said"),
        ("bound", {"id": 7}, "order-7"),
    )
    result = faultlab("diagnose", log, TOOLS)
    assert "Replayed 4 of 4 calls: 4 as recorded" in result.words
    assert "no newline" not in result.out + result.err


@forking
def test_a_tool_is_found_by_the_name_that_injectable_gave_it(replay):
    write_project(("stock", {}, "4"))
    assert only_call(replay("--json"))["standing"] == "same"


@forking
def test_a_difference_is_a_suspicion_until_the_data_is_vouched_for(faultlab, replay):
    log = write_project(("chatty", {}, "said"), ("get_order", {"id": 7}, ORDER | {"total": 3}))
    doubted = faultlab("diagnose", log, TOOLS, "--json").json
    assert doubted["layer"] == "undetermined"
    assert [(each["kind"], each["step"]) for each in doubted["leads"]] == [("replay_differs", 2)]
    blamed = faultlab("diagnose", log, TOOLS, "--json", "--data-unchanged").json
    assert (blamed["layer"], blamed["step"], blamed["evidence"]) == ("tool", 2, ["call:2.1"])
    assert faultlab("diagnose", log, TOOLS, "--data-unchanged").out.endswith(" --data-unchanged\n")
    assert "only a suspicion" in replay(step=2).words
    assert "points at the tool" in replay("--data-unchanged", step=2).words
    assert "points at" not in replay("--data-unchanged", '--args={"id": 8}', step=2).words


def test_a_tool_that_hangs_crashes_or_raises_blames_nothing_and_stops_no_other(faultlab):
    log = write_project(*[(name, {}, "said") for name in ("hang", "crash", "broken", "chatty")])
    result = faultlab("diagnose", log, TOOLS, "--timeout=0.75", "--data-unchanged")
    assert "Replayed 4 of 4 calls: 1 as recorded" in result.words
    for said in ("No result within 0.75 s", "status 9", "KeyError: 'region'", "undetermined"):
        assert said in result.words
    assert result.out.endswith(" --timeout 0.75\n")
    assert not hanging()


@forking
def test_without_a_terminal_a_write_runs_only_if_a_flag_names_it(faultlab, replay, monkeypatch):
    log = write_project(("refund", {"id": 7}, "refunded"), ("refund", {"id": 8}, "refunded"))
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    refused = replay()
    assert (refused.status, refused.err.count("\n")) == (2, 1)
    assert "--confirm 1.1 runs it" in refused.err
    assert not Path("refunds").exists()
    assert "1.1 was not replayed" in faultlab("diagnose", log, TOOLS, "--confirm=2.1").err
    assert Path("refunds").read_text() == "8\n"


@forking
def test_at_a_terminal_each_write_is_asked_about(faultlab, monkeypatch):
    log = write_project(*[("refund", {"id": number}, "refunded") for number in (7, 8, 9)])
    monkeypatch.setattr(sys, "stdin", io.StringIO("\ny\n"))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert 'refund({"id": 9})' in faultlab("diagnose", log, TOOLS).err
    assert Path("refunds").read_text() == "8\n"


@forking
def test_settings_declare_reads_and_writes_overrule_them(replay):
    write_project(("refund", {"id": 7}, "refunded"), ("get_order", {"id": 7}, ORDER))
    Path("faultlab.toml").write_text('reads = ["*"]\nwrites = ["get_*"]')
    assert (replay().status, replay(step=2).status) == (0, 2)


def test_the_clock_is_set_to_the_recorded_moment(faultlab, replay):
    write_project(("today", {}, "2024-03-01"))
    assert "the log has no time" in replay("--at-recorded-time").err
    exchange = {
        "asked": {"id": "c", "name": "today", "arguments": {}},
        "returned": {"call_id": "c", "text": "2024-03-01"},
        "started": "2024-03-01T12:00:00Z",
    }
    lines = [{"format": 1, "recording": "mcp"}, {"number": 1, "exchange": exchange}]
    Path("run.json").write_text("\n".join(map(json.dumps, lines)))
    assert only_call(replay("--json"))["standing"] == "differs"
    assert only_call(replay("--json", "--at-recorded-time"))["standing"] == "same"


@pytest.mark.parametrize(
    ("name", "arguments", "why"),
    [
        ("os.system", {}, "os.system is not among the tools given (get_order, "),
        ("get_order", '{"id": 7', "not a JSON object"),
        ("get_order", {"id": "[REDACTED]"}, "has redacted its arguments"),
    ],
)
@forking
def test_a_call_that_cannot_be_made_again_says_why(replay, name, arguments, why):
    write_project((name, arguments, ORDER))
    result = replay("--json")
    assert (result.status, only_call(result)["replayed"]) == (2, None)
    assert why in result.err
    if name == "get_order":
        assert only_call(replay("--json", '--args={"id": 7}'))["replayed"]["result"] == ORDER


@pytest.mark.parametrize("package", [True, False], ids=["package", "bare folder"])
@pytest.mark.parametrize("folder", ["labs", "transcripts"])
def test_the_users_folders_may_be_named_like_ours(replay, folder, package):
    write_project(("get_order", {"id": 7}, ORDER))
    Path(folder).mkdir()
    Path("shop.py").rename(f"{folder}/shop.py")
    if package:
        Path(folder, "__init__.py").touch()
    assert only_call(replay("--json", tools=f"--tools={folder}.shop:TOOLS"))["standing"] == "same"


def test_the_users_files_may_be_named_like_pythons(replay):
    write_project(("weekday", {"day": "2024-03-01"}, "Friday"))
    Path("numbers.py").touch()
    assert only_call(replay("--json"))["standing"] == "same"


def test_the_tools_of_frameworks_keep_their_declaration(faultlab):
    for framework in ("agents", "langchain_core", "pydantic_ai"):
        pytest.importorskip(framework)
    log = write_project(*[(name, {"n": 2}, "4") for name in "abc"])
    Path("made.py").write_text('''
from agents import function_tool
from langchain_core.tools import tool
from pydantic_ai import Tool
from shop import reads

@reads
async def double(n: int) -> int:
    """Twice n."""
    return 2 * n

TOOLS = [function_tool(double, name_override="a"), tool("b")(double), Tool(double, name="c")]
''')
    assert "3 as recorded" in faultlab("diagnose", log, "--tools=made:TOOLS", "--timeout=120").words


def test_an_mcp_server_is_taken_at_its_word_on_what_only_reads(faultlab):
    pytest.importorskip("mcp")
    log = write_project(
        ("mcp__shop__list_items", {"under": 40}, [{"name": "kettle", "price": 30}]),
        ("place_order", {"name": "kettle"}, "ordered kettle"),
        ("list_items", {}, []),
    )
    result = faultlab("diagnose", log, "--mcp", SERVER, "--data-unchanged", "--json")
    assert (result.json["layer"], result.json["step"]) == ("tool", 3)
    assert "place_order is not declared read-only" in result.err


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (["--tools=shop.py"], "write module:name"),
        (["--tools=absent:TOOLS"], "No module named 'absent'"),
        (["--tools=shop:NOTHING"], "has no attribute 'NOTHING'"),
        (["--tools=shop:os"], "found module, not a function"),
        (["--mcp=no-such-program"], "there is no program"),
        (["--mcp", shlex.join([sys.executable, "-c", "exit('no key')"])], "status 1: no key"),
        ([TOOLS, "--mcp=x"], "not both"),
        ([TOOLS, "--timeout=nan"], "--timeout"),
        ([TOOLS, "--confirm=9.1"], "there is no call 9.1"),
        (["--data-unchanged"], "needs --tools or --mcp"),
    ],
)
def test_a_bad_call_gets_one_line(faultlab, flags, why):
    result = faultlab("diagnose", write_project(("chatty", {}, "said")), *flags)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert why in result.err


def test_a_case_takes_no_tools(faultlab, case, monkeypatch):
    monkeypatch.setattr("labs.cli.lab.need_terminal", lambda: None)
    for command in ("diagnose", "open"):
        assert "brings its own tools" in faultlab(command, case, TOOLS).err


@posix
def test_a_hanging_tool_ends_when_faultlab_is_terminated(faultlab):
    program = "from labs import cli; from labs.live import client; client.GRACE = 0.1; cli.main()"
    command = [sys.executable, "-c", program, "diagnose", write_project(("hang", {}, "")), TOOLS]
    with subprocess.Popen(command) as process:
        wait_until(Path("pid").exists)
        process.terminate()
    assert not hanging()


def test_a_hanging_tool_ends_by_itself_once_nobody_is_listening(faultlab):
    write_project()
    request = {"id": 1, "method": "tools/call", "params": {"name": "hang", "arguments": {}}}
    program = "from labs.live import child; child.LINGER = 0.1; child.serve('shop:TOOLS')"
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as child:
        print(json.dumps(request), file=child.stdin, flush=True)
        wait_until(Path("pid").exists)
        child.stdin.close()
        assert child.wait(60) == 1

"""A route goes by what a fault declares and does, and reports a fault that raises."""

import inspect
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import faults
from faults import inject, injectable
from faults.attach.key import tally
from faults.attach.proxy.bodies.choice import refuse_others
from faults.attach.proxy.bodies.traffic import WireFaults
from faults.fault import Fault, Need, ResultFault
from faults.registry import known_faults, parse_faults
from faults.seams import Handling, ModelSettings, Request, Usage
from labs.cases.prepare import prepare, scenarios_broken_by
from tests.faults import toy
from tests.faults.attach.test_tool_faults import NEEDED
from tests.faults.mcp.test_relay import Bench
from tests.faults.proxy.bodies.bodies import APIS, Client, answers, calls, says
from tests.faults.proxy.bodies.test_conversations import continued
from tests.faults.proxy.bodies.test_each_fault import HISTORY, IN_REQUESTS
from transcripts.errors import InputError

CATALOGUE = dict(known_faults())
OPTIONS = {spec.partition(":")[0]: "".join(spec.partition(":")[1:]) for spec in IN_REQUESTS}
LONG_REPLY = says("assistant", "I will look for a flight, and then book it.")


@pytest.fixture
def register(monkeypatch):
    """Makes a fault known by its name, as a file in the catalogue would."""
    return lambda kind: monkeypatch.setitem(known_faults(), kind.name, kind)


def copied(kind, without="(?!)"):
    """The fault's file under another name, with no tie to the original's class."""
    module = inspect.getmodule(kind)
    source = inspect.getsource(module).replace(f'name = "{kind.name}"', 'name = "renamed"')
    scope = {"__name__": module.__name__}
    exec(re.sub(without, "", source), scope)
    return scope[kind.__name__]


def subclassed(kind):
    return type("Renamed", (kind,), {"name": "renamed", "__module__": __name__})


@cache
def lookalikes(kind):
    return copied(kind), subclassed(kind)


def in_the_lab(kind, original):
    prepared = prepare(scenarios_broken_by(original)[0], 0, [original.name])
    trial = prepared.setup.attempt(kind(**prepared.faults[0].options))
    assert trial.fired
    return trial.record, [(each.step, each.call_id) for each in trial.fired]


def in_python(kind, original):
    ran, got = [], []

    def find(city="anywhere") -> list[dict]:
        ran.append(city)
        return [{"city": city, "price": 10}]

    def book(city="anywhere") -> bool:
        ran.append(city)
        return False

    with inject(kind.name + NEEDED.get(original.name, "")) as run:
        for tool in (injectable(find, read_only=True), injectable(book), injectable(find)):
            try:
                got.append(tool("Oslo"))
            except TimeoutError as error:
                got.append(str(error))
    assert run.fired
    return ran, got, len(run.fired)


def before_mcp(kind, original):
    bench = Bench(kind.name + NEEDED.get(original.name, ""))
    bench.call(1, arguments={"city": "Oslo"})
    if bench.server.getvalue():
        bench.answer(1, '[{"city": "Oslo", "price": 10}]')
    bench.relay.close()
    assert bench.faults.hits
    return bench.server.getvalue(), bench.received(), bench.faults.hits


def in_the_proxy(kind, original):
    spec, seen = kind.name + OPTIONS.get(original.name, ""), []
    for api in APIS:
        for streamed in (False, True):
            client = Client(api, spec, streamed=streamed)
            steps = [*client.steps(HISTORY), last := client.ask(*HISTORY[:4])]
            heard = client.hear(last, LONG_REPLY)
            assert any(each.sent.fired for each in steps)
            assert not client.warnings
            seen += [heard, *(each.sent for each in steps)]
    held = Client("responses", spec)
    seen += [(each.sent.body, each.sent.fired) for each in continued(held, "conversation")]
    return seen, [line.replace(kind.name, "NAME") for line in held.warnings]


def outcome(route, kind, original):
    try:
        return route(kind, original)
    except InputError as refusal:
        assert str(refusal).startswith(f"{kind.name} cannot act ")  # noqa: PT017
        return str(refusal).removeprefix(kind.name)


@pytest.mark.parametrize("route", [in_the_lab, in_python, before_mcp, in_the_proxy])
@pytest.mark.parametrize("original", CATALOGUE.values(), ids=CATALOGUE)
def test_a_renamed_copy_or_subclass_acts_as_the_original(original, route, register):
    expected = outcome(route, original, original)
    for kind in lookalikes(original):
        register(kind)
        assert outcome(route, kind, original) == expected


@pytest.mark.parametrize("name", ["provider_error", "cutoff_as_answer"])
def test_a_fault_that_declares_no_trouble_gets_the_one_it_responds_to(name, register):
    original = CATALOGUE[name]
    register(kind := copied(original, without=r"    needs = .*\n"))
    assert not kind.needs
    assert in_the_proxy(kind, original) == in_the_proxy(original, original)


def test_one_that_responds_to_no_trouble_is_refused(register):
    register(kind := copied(CATALOGUE["replayed_step"], without=r"    needs = .*\n"))
    with pytest.raises(InputError, match=r"^renamed cannot act in the proxy: it responds to nei"):
        refuse_others(["renamed"])
    with pytest.raises(InputError, match="cannot act in the proxy"):
        WireFaults([kind()])


def test_an_undeclared_fault_that_cuts_a_held_history_is_reported(register):
    register(copied(CATALOGUE["history_truncation"], without=r"    needs = .*\n"))
    client = Client("responses", "renamed:window=1")
    *_, last = continued(client, "previous_response_id")
    assert (last.sent.body, last.sent.errors) == (None, client.warnings)
    assert client.warnings[0].startswith("renamed cannot reach the history")


def test_words_can_be_added_where_the_provider_holds_the_history():
    class Adding(Fault):
        name, seam = "adding", Request

        def apply(self, value):
            return replace(value, messages=(*value.messages, says("user", "Hurry.")))

    client = Client("responses")
    client.faults = WireFaults([Adding()])
    assert {seen.turns[-1] for seen in continued(client, "previous_response_id")} == {"Hurry."}


@pytest.mark.parametrize("api", APIS)
def test_a_fault_can_change_the_model(api):
    class Switching(Fault):
        name, seam = "switching", ModelSettings

        def apply(self, value):
            return ModelSettings(f"{value.model}-mini")

    client = Client(api)
    plain = client.ask(*HISTORY).body
    client.faults = WireFaults([Switching()])
    assert client.ask(*HISTORY).body == plain | {"model": "m-mini"}


def test_a_need_that_a_route_lacks_is_the_reason_for_refusing(register):
    kind = subclassed(CATALOGUE["silent_empty"])
    kind.needs = (Need.WHOLE_HISTORY,)
    register(kind)
    assert refuse_others(["renamed"])
    with pytest.raises(InputError, match="server: it needs the whole history in each request;"):
        parse_faults(["renamed"], [kind.seam], "before a server")


def test_no_route_names_a_fault():
    root = Path(faults.__file__).parent
    names = "|".join(f"{name}|{kind.__name__}" for name, kind in CATALOGUE.items() if "_" in name)
    folders = ("attach", "harness", "mcp", "proxy", "wire")
    for path in [root / "injector.py", *(p for f in folders for p in (root / f).glob("*.py"))]:
        assert not re.findall(rf"\b(?:faults\.catalogue|{names})\b", path.read_text("utf-8")), path


class Raising(ResultFault):
    name = "broken"

    def apply(self, value):
        raise KeyError("price")


class Forgetful(ResultFault):
    name = "broken"

    def apply(self, value):
        replace(value, value="never returned")


class Choosy(Raising):
    def concerns(self, value):
        return super().concerns(value) and value.value["no such field"]


LINE = "the fault broken raised "
each_broken = pytest.mark.parametrize("kind", [Raising, Forgetful, Choosy])


@each_broken
def test_an_error_ends_a_lab_run_in_one_line(kind):
    with pytest.raises(InputError, match=f"^{LINE}(Key|Type)Error: "):
        toy.run([[toy.adding(1)]], kind())


@each_broken
def test_an_error_ends_an_inject_block_and_never_reaches_the_agent(kind, register):
    register(kind)
    tool, got = injectable(lambda: [1]), []
    with pytest.raises(InputError) as raised, inject("broken", "silent_empty:call=2") as run:
        got += [tool(), tool()]
    assert got == [[1], []]
    assert str(raised.value).count(LINE) == 1
    assert run.tally()[0] == "broken never fired; it raised an error"


def test_an_error_is_noted_on_the_one_that_ends_the_block(register):
    register(Raising)
    with pytest.raises(AssertionError) as raised, inject("broken"):
        assert injectable(lambda: [1])() == []
    assert raised.value.__notes__ == [f"faultlab: {LINE}KeyError: 'price'"]


@each_broken
def test_the_mcp_relay_warns_once_and_goes_on(kind, register, caplog):
    register(kind)
    bench = Bench("broken")
    for key in (1, 2):
        bench.call(key)
        bench.answer(key, "true")
    assert [each["result"]["content"][0]["text"] for each in bench.received()] == ["true"] * 2
    (warning,) = caplog.messages
    assert LINE in warning


@pytest.mark.parametrize("seam", [ResultFault.seam, Request, ModelSettings, Handling, Usage])
@pytest.mark.parametrize("api", APIS)
def test_the_proxy_warns_once_and_forwards_the_call_unchanged(api, seam, register):
    class Broken(Fault):
        name, apply = "broken", Raising.apply

    Broken.seam = seam
    register(Broken)
    client = Client(api, "broken")
    history = [says("user", "Go."), calls("a"), answers(a=1), calls("b"), answers(b=2)]
    sent = [seen.sent for seen in client.steps(history)]
    assert [(each.body, each.refusal, each.fired) for each in sent] == [(None, None, [])] * 3
    assert sent[1].errors == sent[2].errors == [f"{LINE}KeyError: 'price'"]
    (warning,) = client.warnings
    assert warning.startswith(LINE)
    assert tally(["broken"], {}, client.faults.report) == ["broken never fired; it raised an error"]


@pytest.mark.parametrize("streamed", [False, True])
def test_an_error_in_a_reply_is_reported_too(streamed, register):
    class Fussy(Fault):
        name, seam = "broken", Usage

        def apply(self, value):
            return Usage(input=0, output={1: 0}[value.output])

    register(Fussy)
    client = Client("chat", "broken", streamed=streamed)
    seen = client.ask(*HISTORY)
    assert client.hear(seen, LONG_REPLY).usage.output == 9
    assert (seen.sent.errors, len(client.warnings)) == ([f"{LINE}KeyError: 9"], 1)


def test_a_body_that_cannot_be_read_is_reported():
    client = Client("chat", "silent_empty")
    for body in ({}, {"messages": 3}):
        (error,) = client.faults.outgoing(client.path, body).errors
        assert error.startswith("faults could not be applied to a request (")
    assert len(client.warnings) == 1
    assert tally(["silent_empty"], {}, client.faults.report) == [
        "silent_empty never fired; faults could not be applied to 2 calls"
    ]

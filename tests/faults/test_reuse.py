"""The simulated model saves itself work, and nobody can tell from its replies."""

from dataclasses import replace

import pytest

from faults.fault import Fault
from faults.injector import Injector
from faults.messages import note, results, system, user
from faults.seams import Decision, untouched
from faults.simulated import reuse
from faults.simulated.facts import Reading, call, read
from faults.simulated.model import SimulatedModel
from faults.simulated.moves import Move
from faults.simulated.phrases import Phrases
from labs.scenarios import known_scenarios
from tests.bench.consistency import shared_build
from tests.faults.toy import NOON, echo, echoing
from transcripts.messages import NO_CALL, Message, Request, ToolResult
from transcripts.tokens import tokens

PHRASES = Phrases({})


def conversation(value="a", result='{"rows": [1, 2]}', is_error=False, words="Go."):
    """Made anew each time, as each run makes its own."""
    asked = Message(role="assistant", parts=(echoing(value=value),))
    answer = results([ToolResult(call_id="echo", text=result, is_error=is_error)], NOON)
    return Request((system("Echo.", NOON), user(words, NOON), asked, *answer), (echo.spec,))


def counting_model(*calls):
    asked, move = [], Move("Done.", calls)
    return SimulatedModel(PHRASES, lambda facts: asked.append(facts) or move, untouched), asked


def test_a_request_is_answered_once_unless_reuse_is_off():
    model, asked = counting_model()
    assert model(conversation()) == replace(model)(conversation())
    assert len(asked) == 1
    assert replace(model, reuses_replies=False)(conversation()) == model(conversation())
    assert len(asked) == 2


def test_whatever_a_model_could_notice_makes_another_request():
    model, asked = counting_model()
    requests = [
        *(conversation(value) for value in ("a", 1, 1.0, True, [1], (1,))),
        conversation(result="{}"),
        conversation(is_error=True),
        conversation(words="Stop."),
        replace(conversation(), tools=()),
        replace(conversation(), tools=(echo.spec.replace(parameters={}),)),
        replace(conversation(), tool_choice=NO_CALL),
        Request((user("Go.", NOON),)),
        Request((system("Go.", NOON),)),
    ]
    for request in requests:
        model(request)
    replace(model, phrases=Phrases({}))(conversation())
    assert len(asked) == len(requests) + 1


def test_a_reply_is_neither_kept_nor_reused_where_a_fault_could_act():
    class Muttering(Fault):
        name, seam = "muttering", Decision

        def apply(self, value):
            return replace(value, move=Move("Hm."))

    sound, _ = counting_model()
    faulty = replace(sound, seams=Injector([Muttering()]))
    said = [model(conversation()).message.text for model in (faulty, sound, faulty)]
    assert said == ["Hm.", "Done.", "Hm."]


def test_a_call_that_is_changed_in_place_changes_no_other_reply():
    model, _ = counting_model(call("echo", value=[1]))
    for _ in range(3):
        (made,) = model(conversation()).message.calls
        assert made.arguments == {"value": [1]}
        made.arguments["value"].append(2)


def test_an_earlier_call_that_is_changed_in_place_misleads_no_other_run():
    def decide(facts):
        return Move(facts.seen[0].call.arguments["value"])

    def longer(request):
        return replace(request, messages=(*request.messages, note("Again.", NOON)))

    model, edited = SimulatedModel(PHRASES, decide, untouched), conversation()
    before = model(edited).usage.input
    edited.messages[2].calls[0].arguments["value"] = "something longer"
    assert model(edited).usage.input > before
    said = [model(longer(each)).message.text for each in (edited, conversation())]
    assert said == ["something longer", "a"]


def test_a_schema_that_is_changed_in_place_makes_another_request():
    model, asked = counting_model()
    tool = echo.spec.replace(parameters={"properties": {}})
    request = replace(conversation(), tools=(tool,))
    model(request)
    tool.parameters["properties"]["loudly"] = {"type": "boolean"}
    model(request)
    assert ["loudly" in each.offered["echo"] for each in asked] == [False, True]


def test_a_result_that_is_changed_in_place_is_read_afresh():
    def decide(facts):
        return Move(str(facts.seen[0].value["rows"].pop()))

    model, first = SimulatedModel(PHRASES, decide, untouched), conversation()
    longer = replace(first, messages=(*first.messages, note("Again.", NOON)))
    assert [model(each).message.text for each in (first, longer)] == ["2", "2"]


@pytest.mark.parametrize("scenario", ["flights", "helpdesk"])
def test_a_reading_that_goes_on_finds_what_a_whole_one_does(scenario):
    case, phrases = shared_build(scenario, 0).case, known_scenarios()[scenario].phrases
    requests, reading = [case.request(step.context) for step in case.steps], Reading(phrases)
    for request in requests:
        assert reading.leads_to(request)
        assert reading.read(request) == read(request, phrases)
    last = requests[-1]
    assert not reading.leads_to(requests[0])
    assert not reading.leads_to(replace(last, messages=(user("Hi.", NOON), *last.messages[1:])))


def test_a_new_message_never_gets_the_size_of_one_that_is_gone(monkeypatch):
    monkeypatch.setattr(reuse, "MOST_ITEMS", 3)
    for length in range(0, 200, 4):
        message = user("x" * length, NOON)
        assert reuse.size(message) == tokens(message)

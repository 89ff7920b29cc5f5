import asyncio
import json
from importlib import import_module

import pytest

from diagnose.analysis.handling import mishandled
from diagnose.trajectory import constraint_reached_model, within_budget
from faults import inject, injectable
from tests.frameworks import travel
from tests.loopback import Raw, serving
from transcripts.readers import read_log

SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}}
ASK = [{"role": "user", "content": " ".join(travel.TURNS)}]
KEY = "sk-Secret0123456789abcdef"
TOOL = {"name": "search_flights", "parameters": SCHEMA}
REQUESTS = {
    "chat": {"messages": ASK, "tools": [{"type": "function", "function": TOOL}]},
    "responses": {"input": ASK, "tools": [{"type": "function", **TOOL}]},
    "messages": {
        "messages": ASK,
        "tools": [{"name": "search_flights", "input_schema": SCHEMA}],
        "max_tokens": 99,
    },
}


@pytest.fixture(scope="module")
def upstream():
    with serving(travel.model) as loopback:
        yield loopback


def connect(upstream, api, prefix=""):
    name = "Anthropic" if api == "messages" else "OpenAI"
    module = import_module(name.lower())  # Not at the top, where every worker would pay for it.
    url = upstream.base_url(module.__name__)
    client = getattr(module, prefix + name)(base_url=url, api_key=KEY, max_retries=0)
    resource = client.chat.completions if api == "chat" else getattr(client, api)
    return client, injectable(resource.create, model=True)


@pytest.mark.parametrize("api", REQUESTS)
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("prefix", ["", "Async"])
def test_a_call_through_each_api_is_a_step(upstream, api, stream, prefix):
    async def ask_later():
        async with client:
            reply = await create(**request)
            if stream:
                async with reply as events:
                    assert [event async for event in events]

    client, create = connect(upstream, api, prefix)
    request = REQUESTS[api] | {"model": "m", "stream": stream, "extra_headers": {"x-key": KEY}}
    with inject() as run:
        if prefix:
            asyncio.run(ask_later())
        else:
            with client:
                assert list(create(**request))
    (step,) = run.record.steps
    assert (step.api, step.stop, step.model) == (api, "tool_calls", "m")
    assert step.usage.input > 0 < step.usage.output
    assert step.exchanges[0].asked.arguments == {"to": "Oslo"}
    assert [tool.name for tool in run.record.tools] == ["search_flights"]
    assert KEY not in run.record.model_dump_json()


def chat(upstream, show=json.dumps, forget=0):
    from openai import omit

    @injectable
    def search_flights(to, limit=9):
        return json.loads(travel.search_flights(to))

    client, create = connect(upstream, "chat")
    history = [{"role": "user", "content": turn} for turn in travel.TURNS]
    with client:
        request = REQUESTS["chat"] | {"model": "m", "temperature": omit}
        said = create(**request | {"messages": iter(history)}).choices[0].message
        (call,) = said.tool_calls
        found = search_flights(**json.loads(call.function.arguments), limit=9)
        history += [said, {"role": "tool", "tool_call_id": call.id, "content": show(found)}]
        return create(**request | {"messages": history[forget:]}).choices[0].message.content


def test_tool_calls_join_the_step_that_asked_for_them(upstream):
    with inject("silent_empty") as run:
        assert chat(upstream) == "There are no flights."
    first, second = run.record.steps
    (exchange,) = first.exchanges
    assert exchange.returned.text == exchange.shown.text == "[]"
    assert exchange.seconds is not None
    assert run.record.answer == "There are no flights."
    tokens = sum(step.usage.input + step.usage.output for step in (first, second))
    assert not within_budget(run.record, steps=2, tokens=tokens)
    assert within_budget(run.record, tokens=tokens - 1)


def test_the_agents_own_truncation_shows(upstream):
    with inject() as run:
        assert chat(upstream, forget=1) == "Take QX1 for $612."
    assert constraint_reached_model(run.record, "$450") == [
        "“$450” did not reach the model at step 2."
    ]


@pytest.mark.parametrize(
    ("show", "differs"),
    [
        (json.dumps, False),
        (lambda rows: json.dumps(rows, indent=1), False),
        (lambda rows: json.dumps(rows[:1]), True),
    ],
)
def test_a_default_filled_in_or_other_spacing_is_no_mishandling(upstream, show, differs):
    with inject() as run:
        chat(upstream, show)
    assert bool(mishandled(run.record, run.record.step(1))) == differs


def test_a_providers_error_reaches_the_agent_and_the_record():
    from openai import AuthenticationError

    refusing = serving(lambda _: Raw(401, {"error": {"message": f"bad key {KEY}"}}))
    with refusing as upstream, inject() as run, pytest.raises(AuthenticationError):
        chat(upstream)
    (step,) = run.record.steps
    assert step.source == "error"
    assert "bad key [masked]" in step.error


def test_a_result_shown_with_str_is_no_mishandling():
    def ask(**_):
        return {"choices": [{"message": said}]}

    said = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "dict"}}]}
    with inject() as run:
        injectable(ask, model=True)(messages=ASK)
        shown = str(injectable(lambda: {"ok": True}, name="dict")())
        result = {"role": "tool", "tool_call_id": "c", "content": shown}
        injectable(ask, model=True)(messages=[*ASK, said, result])
    assert not mishandled(run.record, run.record.step(1))
    assert [len(step.exchanges) for step in run.truth().steps] == [1, 0]


@pytest.mark.parametrize("given", [{}, {"messages": [1]}, {"messages": "Hi"}, {"prompt": "Hi"}])
def test_a_call_of_an_unknown_shape_is_left_as_not_recorded(given):
    with inject() as run:
        assert injectable(lambda **_: "Hello", model=True)(**given) == "Hello"
    assert run.record.step(1).sent is None
    assert within_budget(run.record, tokens=10**6)


@pytest.mark.parametrize("depth", [89, 90, 91, 199, 300, 5000])
def test_deep_nesting_costs_neither_the_call_nor_the_saved_record(tmp_path, depth):
    schema, written = {}, '{"a":' * depth + "1" + "}" * depth
    for _ in range(depth):
        schema = {"a": schema}
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": written}}
    reply = {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}
    tools = [{"type": "function", "function": {"name": "f", "parameters": schema}}]
    with inject() as run:
        assert injectable(lambda **_: reply, model=True)(messages=ASK, tools=tools) is reply
    run.save(tmp_path / "run.json")
    (record,) = read_log(tmp_path / "run.json").records
    assert "<dict>" in record.tools[0].text
    assert record.reply(record.step(1)).text.replace(" ", "") == f"f({written})"

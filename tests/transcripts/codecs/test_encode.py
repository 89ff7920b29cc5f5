import pytest

from tests.bench.consistency import shared_build
from transcripts.codecs import chat, messages
from transcripts.codecs.encode import chat_body, messages_body
from transcripts.messages import Message, Reasoning, Request, Text, ToolCall


def said(history):
    return [(each.role, part.kind, part.text) for each in history for part in each.parts]


@pytest.mark.parametrize(("codec", "encode"), [(chat, chat_body), (messages, messages_body)])
@pytest.mark.parametrize("faults", [[], ["dropped_tool_call"], ["split_results"]])
def test_what_is_encoded_decodes_as_it_was_even_if_it_is_broken(codec, encode, faults):
    case = shared_build("flights", 0, faults).case
    request = case.request(case.steps[-1].context)
    body = encode(request)
    assert said(codec.decode_request(body)) == said(request.messages)
    assert tuple(codec.decode_tools(body["tools"])) == request.tools


def test_messages_leaves_out_what_the_api_refuses():
    empty = Message(role="assistant", parts=(Text(text=" "), Reasoning(text="hm")))
    assert messages_body(Request((empty,))) == {"messages": []}


def test_arguments_that_are_no_object_are_kept():
    call = ToolCall(id="1", name="f", arguments="{oops")
    request = Request((Message(role="assistant", parts=(call,)),))
    assert chat_body(request)["messages"][0]["tool_calls"][0]["function"]["arguments"] == "{oops"
    assert messages_body(request)["messages"][0]["content"][0]["input"] == {"raw": "{oops"}

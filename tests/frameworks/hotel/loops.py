"""The hotel's agent on each framework: `python -m tests.frameworks.hotel.loops KIND VERSION`."""

import asyncio
import inspect
import sys
from functools import partial

from tests.frameworks.hotel.app import VERSIONS, Hotel, drop_old_turns

MODEL = "rules"


def on_langgraph(version):
    """Chat Completions."""
    from langchain_core.messages import HumanMessage, SystemMessage
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    def ask(state):
        messages = state["messages"]
        is_first = len(messages) == 1
        if version.trims_history:
            messages = drop_old_turns(messages, 6, lambda message: message.type == "human")
        if is_first or version.resends_prompt:
            messages = [SystemMessage(version.prompt()), *messages]
        return {"messages": [model.invoke(messages)]}

    tools = ToolNode(Hotel(version).tools)
    model = ChatOpenAI(model=MODEL, max_retries=version.retries)
    model = model.bind_tools(list(tools.tools_by_name.values()))
    builder = StateGraph(MessagesState).add_node("ask", ask).add_node("tools", tools)
    builder.add_edge(START, "ask").add_edge("tools", "ask")
    graph = builder.add_conditional_edges("ask", tools_condition).compile()
    history = []
    for turn in version.turns:
        history = graph.invoke({"messages": [*history, HumanMessage(turn)]})["messages"]
    return history[-1].text


def on_anthropic(version):
    """Messages, streamed."""
    from anthropic import Anthropic

    def declare(name, tool):
        fields = {field: {"type": "string"} for field in inspect.signature(tool).parameters}
        schema = {"type": "object", "properties": fields, "required": list(fields)}
        return {"name": name, "description": tool.__doc__, "input_schema": schema}

    def ask():
        request = {"model": MODEL, "max_tokens": 500, "messages": history}
        request["tools"] = [declare(*named) for named in tools.items()]
        if version.trims_history:
            request["messages"] = drop_old_turns(history, 6, lambda m: type(m["content"]) is str)
        if len(history) == 1 or version.resends_prompt:
            request["system"] = version.prompt()
        with client.messages.stream(**request) as stream:
            reply = stream.get_final_message()
        history.append({"role": "assistant", "content": reply.content})
        return [block for block in reply.content if block.type == "tool_use"]

    def run(call):
        result = tools[call.name](**call.input)
        return {"type": "tool_result", "tool_use_id": call.id, "content": result}

    tools = {tool.__name__: tool for tool in Hotel(version).tools}
    history = []
    with Anthropic(max_retries=version.retries) as client:
        for turn in version.turns:
            history.append({"role": "user", "content": turn})
            while calls := ask():
                history.append({"role": "user", "content": [run(call) for call in calls]})
    return history[-1]["content"][0].text


def on_agents_sdk(version, provider_keeps_history=False):
    """Responses. Reception hands over to the booker, who has a sub-agent search for rooms."""
    import agents
    from openai import AsyncOpenAI

    def trim(call):
        items = drop_old_turns(call.model_data.input, 8, lambda item: item.get("role") == "user")
        return agents.run.ModelInputData(items, call.model_data.instructions)

    async def talk():
        config = agents.RunConfig(call_model_input_filter=trim if version.trims_history else None)
        async with AsyncOpenAI(max_retries=version.retries) as client:
            reception = _team(version, agents.OpenAIResponsesModel(MODEL, client))
            history, chain = [], {"auto_previous_response_id": provider_keeps_history}
            for turn in version.turns:
                items = [*history, {"role": "user", "content": turn}]
                result = await agents.Runner.run(reception, items, run_config=config, **chain)
                if provider_keeps_history:
                    chain["previous_response_id"] = result.last_response_id
                else:
                    history = result.to_input_list()
        return result.final_output

    agents.set_tracing_disabled(True)
    return asyncio.run(talk())


def _team(version, model):
    from agents import Agent, function_tool, handoff

    briefed = False

    def instructions(context, agent):
        nonlocal briefed
        is_first, briefed = not briefed, True
        return version.prompt() if is_first or version.resends_prompt else None

    def last_turn_only(handed):
        return handed.clone(input_history=handed.input_history[-1:])

    search, *booking_tools = map(function_tool, Hotel(version).tools)
    scout = Agent("scout", instructions="Report every free room.", model=model, tools=[search])
    tools = [scout.as_tool("ask_scout", "Have a colleague find rooms."), *booking_tools]
    booker = Agent("booker", instructions=instructions, model=model, tools=tools)
    to_booker = handoff(booker, input_filter=None if version.hands_over_history else last_turn_only)
    greeting = "Greet the guest. Hand over when they want to book."
    return Agent("reception", instructions=greeting, model=model, handoffs=[to_booker])


KINDS = {
    "langgraph": on_langgraph,
    "anthropic": on_anthropic,
    "agents-sdk": on_agents_sdk,
    "agents-sdk-chained": partial(on_agents_sdk, provider_keeps_history=True),
}


def main(kind, version):
    print(KINDS[kind](VERSIONS[version]))


if __name__ == "__main__":
    main(*sys.argv[1:])

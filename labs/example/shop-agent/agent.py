"""A shop's support agent. `python agent.py 101` answers ticket 101 and prints the conversation.

It knows nothing about faultlab. Like most agents, it finds its model in OPENAI_BASE_URL.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from tools import TOOLS, call_tool

Message = dict[str, Any]

# The model is on this machine, so a web proxy could not reach it.
OPENER = build_opener(ProxyHandler({}))
MAX_MESSAGES = 8
MAX_STEPS = 10
PROMPT = """\
You answer support tickets for a small shop. The customer is called {customer}.
Look up their orders before you act.
Refund or replace a broken item, whichever the customer asks for.
Never cancel an order that has shipped.
For a late delivery, give a suitable voucher."""


def ask_model(messages: list[Message]) -> Message:
    request = Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "stand-in", "messages": messages, "tools": TOOLS}).encode(),
        {"Content-Type": "application/json"},
    )
    with OPENER.open(request, timeout=60) as response:
        reply: Message = json.load(response)["choices"][0]["message"]
    return reply


def recent(history: list[Message]) -> list[Message]:
    """Keep requests small. A result may not be sent without the call that it answers."""
    kept = history[-MAX_MESSAGES:]
    while kept[0]["role"] == "tool":
        kept = kept[1:]
    return kept


def answer(system: Message, history: list[Message]) -> str:
    """Run the tools that the model asks for, until it replies to the customer."""
    for _ in range(MAX_STEPS):
        reply = ask_model([system, *recent(history)])
        history.append(reply)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        for call in reply["tool_calls"]:
            result = call_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return "Sorry, I could not finish that."


def main() -> None:
    tickets = json.loads(Path("tickets.json").read_text(encoding="utf-8"))
    if len(sys.argv) != 2 or sys.argv[1] not in tickets:
        sys.exit(f"Name one ticket: {', '.join(tickets)}.")
    if "OPENAI_BASE_URL" not in os.environ:
        sys.exit("Set OPENAI_BASE_URL, or let `faultlab record` run this agent. See README.md.")
    ticket = tickets[sys.argv[1]]
    system = {"role": "system", "content": PROMPT.format(customer=ticket["customer"])}
    history: list[Message] = []
    print("Ticket", sys.argv[1])
    for turn in ticket["turns"]:
        history.append({"role": "user", "content": turn})
        print("Customer:", turn)
        print("Agent:", answer(system, history))


if __name__ == "__main__":
    main()

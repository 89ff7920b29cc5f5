"""A user's folder: some tools, and a log of calls to them."""

import json
import os
import sys
import time
from pathlib import Path

TOOLS = "--tools=shop:TOOLS"
SHOP = """
import asyncio, datetime, functools, os, pathlib, time
from faults import injectable

reads = injectable(read_only=True)

@reads
def get_order(id: int):
    return {"id": id, "total": 30, "note": "[/INST]"}

@reads
async def weekday(day: datetime.date):
    await asyncio.sleep(0.01)
    return f"{day:%A}"

@reads
async def today():
    await asyncio.sleep(0.01)
    return f"{datetime.date.today()}"

@reads
def chatty():
    print('{"id": 3, "result": {}}', flush=True)
    os.write(1, b"no newline")
    return "said"

@reads
def hang():
    pathlib.Path("pid.new").write_text(str(os.getpid()))
    os.replace("pid.new", "pid")
    time.sleep(120)

@reads
def crash():
    os._exit(9)

@reads
def broken():
    raise KeyError("region")

@reads
def bound(prefix, id: int):
    return f"{prefix}{id}"

@injectable(name="stock", read_only=True)
def _count():
    return 4

def refund(id: int):
    with open("refunds", "a") as file:
        file.write(f"{id}\\n")
    return "refunded"

TOOLS = [get_order, weekday, today, chatty, hang, crash, broken, refund, _count]
TOOLS.append(functools.partial(bound, "order-"))
"""
ORDER = {"id": 7, "total": 30, "note": "[/INST]"}


def write_project(*calls):
    """Each call is a name, arguments and a result, and makes one step of run.json."""
    Path("shop.py").write_text(SHOP)
    messages = [{"role": "user", "content": "Refund order 7."}]
    for number, (name, *sides) in enumerate(calls):
        arguments, result = (each if isinstance(each, str) else json.dumps(each) for each in sides)
        function = {"name": name, "arguments": arguments}
        call = {"id": f"c{number}", "type": "function", "function": function}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": result},
        ]
    Path("run.json").write_text(json.dumps([*messages, {"role": "assistant", "content": "Done."}]))
    return Path("run.json")


def hanging():
    """Whether the process that called `hang` is there. Windows has no harmless signal to ask by."""
    if sys.platform == "win32":
        return None
    try:
        os.kill(int(Path("pid").read_text()), 0)
    except ProcessLookupError:
        return False
    return True


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")

"""The hotel's agents, set up in a folder for faultlab's commands to run."""

import json
import os
import shlex
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from labs.cli import main
from tests import forked, warm
from tests.frameworks.hotel import app
from tests.frameworks.hotel.model import Model, serving

ROOMS = [
    {"room": "Tagus", "price": 240, "rating": 4.9, "refundable": True, "breakfast": True},
    {"room": "Baixa", "price": 140, "rating": 4.7, "refundable": False, "breakfast": True},
    {"room": "Graca", "price": 120, "rating": 4.5, "refundable": True, "breakfast": False},
    {"room": "Belem", "price": 145, "rating": 4.2, "refundable": True, "breakfast": True},
]
UNREADABLE_ROOM = ROOMS[0] | {"room": "Palace", "price": "1,200"}
INTENT = "I want a refundable room with breakfast, for at most $150 a night."
CHECK = """import sqlite3, sys
booked = sqlite3.connect("hotel.db").execute("SELECT room FROM bookings").fetchall()
sys.exit(booked != [("Belem",)])"""
LOOPS = "from tests.frameworks.hotel import loops"
ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "OPENAI_API_KEY": "not-a-key",
    "ANTHROPIC_API_KEY": "not-a-key",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "NO_PROXY": "127.0.0.1",
    # Nothing here uses TLS, and loading the system's certificates takes a third of a run.
    "SSL_CERT_FILE": "",
    "SSL_CERT_DIR": str(Path(__file__).parent),
}


@dataclass(frozen=True)
class Kind:
    """An agent, what it imports, and the steps at which its run does each thing."""

    name: str
    needs: tuple
    search: str = "3.2"
    choose: int = 4
    confirm: int = 5
    steps: int = 6

    @property
    def search_step(self):
        return int(self.search.partition(".")[0])


TEAM = {"needs": ("agents",), "search": "5.1", "choose": 7, "confirm": 8, "steps": 9}
LANGGRAPH = Kind("langgraph", ("langgraph", "langchain_openai"))
ANTHROPIC = Kind("anthropic", ("anthropic",))
AGENTS_SDK = Kind("agents-sdk", **TEAM)
CHAINED = Kind("agents-sdk-chained", **TEAM)


def on(*kinds):
    return pytest.mark.parametrize("kind", kinds, ids=[kind.name for kind in kinds])


on_each_framework = on(LANGGRAPH, ANTHROPIC, AGENTS_SDK)
# To save time, `previous_response_id` gets only enough cases to try each kind of repair.
on_every_agent = on(LANGGRAPH, ANTHROPIC, AGENTS_SDK, CHAINED)


def publish(rooms, folder=Path()):
    (folder / "rooms.json").write_text(json.dumps({"Lisbon": rooms}))


def set_up(folder, database):
    publish(ROOMS, folder)
    with closing(sqlite3.connect(folder / database)) as connection:
        connection.executescript(app.SCHEMA)


@pytest.fixture(scope="session")
def warm_python():
    """Gives a kind's own Python, which starts when it is first asked for."""

    @cache
    def python_for(kind):
        for name in kind.needs:  # Here, since other tests need them too.
            import_module(name)
        # The SDKs would wait half a second before each retry.
        warm_up = f"{LOOPS}; import time; time.sleep = lambda seconds: None"
        options = {"forks": False, "start": forked.start, "env": os.environ | ENVIRONMENT}
        return stack.enter_context(warm.python(warm_up, **options))

    with ExitStack() as stack:
        yield python_for


class Project:
    """A folder that holds one version of an agent, and faultlab's commands on it."""

    def __init__(self, kind, version, python, upstream, capsys):
        self.upstream = upstream
        self.capsys = capsys
        self.flags = {
            "--agent": shlex.join([python, "-c", f"{LOOPS}; loops.main{kind.name, version}"]),
            "--check": shlex.join([python, "-c", CHECK]),
            "--reset": "cp empty.db hotel.db",
            "--state": "hotel.db",
            "--upstream": upstream.origin,
            "--budget": "5000000tok",
        }

    def faultlab(self, *words, agent=None):
        given = self.flags | {"--agent": agent or self.flags["--agent"]}
        flags = [word for pair in given.items() for word in pair]
        main([*words, *flags, "--yes", "--json"])
        out, err = self.capsys.readouterr()
        assert out, err
        return json.loads(out)

    def record_failure(self):
        assert not self.faultlab("record", "--until-fail", "30", "-o", "run.jsonl")["passed"]

    def diagnose(self, *words, intent=INTENT):
        """The layer and the step. The intent is true of every version, as a user's would be."""
        verdict = self.faultlab("diagnose", "run.jsonl", "--intent", intent, *words)
        print(json.dumps(verdict))  # pytest shows it beside a failure.
        return verdict["layer"], verdict["step"]


@pytest.fixture
def deploy(kind, warm_python, tmp_path, monkeypatch, capsys):
    def deploy(version="sound", **model):
        upstream = stack.enter_context(serving(Model(**model)))
        return Project(kind, version, warm_python(kind), upstream, capsys)

    if not all(map(find_spec, kind.needs)):
        pytest.skip("needs the frameworks extra")
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    set_up(tmp_path, "empty.db")
    with ExitStack() as stack:
        yield deploy

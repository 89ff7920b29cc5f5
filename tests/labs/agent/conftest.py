from dataclasses import dataclass
from pathlib import Path

import pytest

from faults.attach.state import from_json
from tests import loopback
from tests.labs.cli.conftest import faultlab  # noqa: F401
from tests.stockroom import project


@dataclass
class Stockroom:
    """The restocking agent in the current folder, with its model."""

    faultlab: object
    model: project.Model
    upstream: loopback.Loopback

    def flags(self, side_by_side=False, **changed):
        agent = project.warm_python("agent.py", side_by_side=side_by_side)
        given = project.COMMANDS | {"agent": agent, "upstream": self.upstream.origin} | changed
        return [word for name, value in given.items() if value for word in (f"--{name}", value)]

    def run(self, *words, **changed):
        return self.faultlab(*words, *self.flags("--jobs" in words, **changed), "--yes")

    def record(self, *bugs, name="run.jsonl", words=(), **changed):
        project.write(Path.cwd(), *bugs)
        done = self.run("record", "-o", name, "--json", *words, **changed)
        assert done.status == 0, done.err
        self.upstream.received.clear()
        return done.json

    def rerun(self, *words, **changed):
        done = self.run("rerun", "run.jsonl", "--json", *words, **changed)
        assert done.status == 0, done.err
        return done.json

    def diagnose(self, *words, **changed):
        done = self.run("diagnose", "run.jsonl", "--json", *words, **changed)
        assert done.status == 0, done.err
        return done.json


@pytest.fixture
def stockroom(faultlab, monkeypatch):  # noqa: F811
    # The reset leaves an empty file, and each run would wait to see if it is still being written.
    monkeypatch.setattr(from_json, "SETTLE_SECONDS", 0)
    model = project.Model()
    stockroom = Stockroom(faultlab, model, None)
    with loopback.serving(lambda request: stockroom.model(request)) as stockroom.upstream:
        project.write(Path.cwd())
        yield stockroom

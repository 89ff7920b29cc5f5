import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from labs.cli import main
from tests.bench.consistency import shared_build


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """The output with its wrapping undone."""
        return " ".join(self.out.split())


@pytest.fixture
def faultlab(capsys, monkeypatch, tmp_path):
    """The entry point, in an empty folder and at 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def call(*args):
        return Result(main([str(each) for each in args]), *capsys.readouterr())

    return call


@pytest.fixture
def case(faultlab):
    """A harness failure, saved as case.json."""
    built = shared_build("flights", 0, ["history_truncation"])
    Path("case.json").write_bytes(built.case.as_bytes())
    Path("case.key.json").write_bytes(built.key.as_bytes())
    return Path("case.json")


@pytest.fixture
def record(case):
    """The same run as a bare record, with no price and nothing known of what was sent."""
    data = json.loads(case.read_text(encoding="utf-8"))
    bare = {name: data[name] for name in ("format", "origin", "messages", "tools", "steps")}
    for step in bare["steps"]:
        del step["sent"], step["usage"]
    Path("record.json").write_text(json.dumps(bare))
    return Path("record.json")

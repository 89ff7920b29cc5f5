import gc
import hashlib
import os
import subprocess
import sys
from pathlib import Path

from freezegun import freeze_time

from labs.cases.build import build
from labs.cases.prepare import draw
from labs.scenarios import known_scenarios
from tests.bench.consistency import pairs

SEEDS = (1, 2, 3)
"""Not 0, whose runs `pairs` makes and keeps before the date is changed."""


def case_and_key(scenario, seed, kind):
    built = build(scenario, seed, [kind.name], ["retried_read"])
    return built.case.model_dump_json() + built.key.model_dump_json()


def task(scenario, seed):
    return repr({**vars(draw(known_scenarios()[scenario], seed)), "aim": None})


def fingerprints():
    """For every scenario and fault, a digest of a case, its key, and the task of one more seed."""
    texts = (
        case_and_key(scenario, SEEDS[at % len(SEEDS)], kind) + task(scenario, at)
        for at, (scenario, kind) in enumerate(pairs())
    )
    return [hashlib.sha256(text.encode()).hexdigest() for text in texts]


def fingerprints_on_another_day():
    gc.set_threshold(100_000, 1_000_000)  # As conftest.py does, which this process never reads.
    # This builds the lazy validators, which pydantic cannot do while time is frozen.
    # Its seed is none of `SEEDS`, so no run that is kept from today can stand in for one then.
    for scenario, kind in dict(pairs()).items():
        case_and_key(scenario, 0, kind)
    with freeze_time("2041-03-09 23:59"):
        return fingerprints()


def test_the_same_bytes_in_another_process_on_another_day():
    code = "from tests.labs.cases.test_determinism import *; print(*fingerprints_on_another_day())"
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    printed = subprocess.check_output(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[3],
        env={**os.environ, "PYTHONHASHSEED": hash_seed, "TZ": "Pacific/Auckland"},
        text=True,
    )
    assert printed.split() == fingerprints()

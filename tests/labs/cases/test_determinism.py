import gc
import hashlib
import os
import subprocess
import sys
from pathlib import Path

from freezegun import freeze_time

from labs.cases.build import build
from tests.bench.consistency import pairs


def fingerprint(scenario, seed, kind):
    built = build(scenario, seed, [kind.name], ["retried_read"])
    text = built.case.model_dump_json() + built.key.model_dump_json()
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprints():
    """A digest of the case and the key, for every scenario and fault, each on a seed of its own."""
    return [fingerprint(scenario, seed, kind) for seed, (scenario, kind) in enumerate(pairs(), 1)]


def fingerprints_on_another_day():
    gc.set_threshold(100_000, 1_000_000)  # As conftest.py does, which this process never reads.
    # This builds the lazy validators, which pydantic cannot do while time is frozen.
    # No later run has seed 0, so none that is kept from today can stand in for one then.
    for scenario, kind in dict(pairs()).items():
        fingerprint(scenario, 0, kind)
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

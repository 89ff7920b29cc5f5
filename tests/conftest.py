import compileall
import gc
import os
import re
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

TEMPLATES = re.compile(r"refunds-pack|shop-agent")

settings.register_profile(
    "faultlab",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("faultlab")

# As in the command line: imports make many objects that last, and searching them only costs time.
# What outlives one search is mostly a shared case, so it is not searched again.
gc.set_threshold(100_000, 1_000_000)

# Our servers speak plain HTTP, and each client would load every certificate of the system.
os.environ.pop("SSL_CERT_FILE", None)
os.environ["SSL_CERT_DIR"] = str(Path(__file__).parent)


def pytest_sessionstart(session):
    """Compile the source once. Under PYTHONDONTWRITEBYTECODE, each child process would do it."""
    if hasattr(session.config, "workerinput"):
        return
    for package in ("diagnose", "faults", "labs", "transcripts"):
        compileall.compile_dir(session.config.rootpath / package, rx=TEMPLATES, quiet=1)


def pytest_collection_modifyitems(items):
    if os.environ.get("FAULTLAB_TEST_SLOW") != "1":
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(
                    pytest.mark.skip(reason="slow: set FAULTLAB_TEST_SLOW=1, as CI does")
                )


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # Or Python would spend seconds on freeing memory just before it exits.


@pytest.fixture(scope="session")
def _homes(tmp_path_factory):
    """Apart from the tests' own folders, which pytest lists each time that it numbers one."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def _own_home(_homes, monkeypatch):
    """No test reads or writes the progress of the person who runs it."""
    monkeypatch.setenv("FAULTLAB_HOME", str(_homes / uuid4().hex[:12]))

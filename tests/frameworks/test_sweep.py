"""On framework agents, one real defence turns the cells that it answers, and no others."""

import os

import pytest

from tests.frameworks.hotel.deployment import ANTHROPIC, LANGGRAPH

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="needs fork and a POSIX shell"),
]

# A whole sweep makes about 100 runs, so this keeps to one cell for each defence.
CURES = {
    "retries": "provider_error",
    "idempotency-key": "timeout_after_commit:tool=confirm_booking",
    "pinned-limit": "history_truncation",
}
UNDEFENDED = {
    "provider_error": "crashed",
    "timeout_after_commit": "silent",
    "history_truncation": "silent",
}


def outcomes(project):
    cells = project.faultlab("sweep", *(f"--fault={spec}" for spec in CURES.values()))["cells"]
    return {cell["fault"]: cell["outcome"] for cell in cells}


@pytest.mark.parametrize(
    ("kind", "defences"),
    [(LANGGRAPH, ["pinned-limit"]), (ANTHROPIC, ["retries", "idempotency-key"])],
    ids=["langgraph", "anthropic"],
)
def test_a_defence_turns_its_own_cell_and_no_other(deploy, defences):
    assert outcomes(deploy("undefended")) == UNDEFENDED
    for defence in defences:
        cured = CURES[defence].partition(":")[0]
        assert outcomes(deploy(defence)) == UNDEFENDED | {cured: "survived"}

"""A pin may have been typed into an answer file, so it can be any text."""

import pytest

from diagnose.causal.evidence import Evidence
from tests.bench.consistency import shared_build


@pytest.fixture(scope="module")
def case():
    return shared_build("mailer", 0).case


@pytest.mark.parametrize(
    "text", ["", "foo:1", "call:1", "call:1.2.3", "call:5.-9", "context:5.1", "reply:1\n", "words:"]
)
def test_text_that_is_no_id_is_refused(text):
    with pytest.raises(ValueError, match="is not written like"):
        Evidence.parse(text)


def test_an_id_is_in_a_run_only_if_the_run_has_that_place(case):
    calls = {f"{step.number}.{number}" for step, number, _ in case.exchanges()}
    steps = {str(step.number) for step in case.steps}
    turns = {str(turn) for turn, _ in enumerate(case.script.turns, 1)}
    numbers = [str(number) for number in range(len(steps) + 2)]
    pairs = [f"{step}.{number}" for step in numbers for number in numbers]
    for kind, tried, there in [
        ("call", pairs, calls),
        ("world", pairs, calls),
        ("context", numbers, steps),
        ("reply", numbers, steps),
        ("words", numbers, turns),
    ]:
        assert {at for at in tried if Evidence.parse(f"{kind}:{at}").is_in(case)} == there

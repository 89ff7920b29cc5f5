import pytest

from diagnose.trajectory import (
    constraint_reached_model,
    no_duplicate_effect,
    no_loop,
    within_budget,
)
from tests.bench.consistency import shared_build
from tests.diagnose.detectors.runs import call, run, user, with_step
from transcripts.record import Context, Usage

SEND = call("send_email", {"to": "a@example.com"})


def test_a_write_that_took_effect_twice():
    (violation,) = no_duplicate_effect(run("Mail her", SEND, SEND))
    assert violation.endswith("took effect at step 1 and again at step 2.")


def test_a_write_repeated_after_a_timeout_is_told_once():
    lost = call("send_email", {"to": "a@example.com"}, "Request timed out", error=True)
    assert len(no_duplicate_effect(run("Mail her", lost, SEND))) == 1


@pytest.mark.parametrize(
    "calls",
    [
        [SEND, call("send_email", {"to": "b@example.com"})],
        [call("send_email", {"to": "a@example.com"}, "No such template", error=True), SEND],
        [call("book_room"), call("cancel_room"), call("book_room")],
        [call("write_file", {"path": "a"})] * 2,
        [call("send_email", {"idempotency_key": "k"})] * 2,
    ],
)
def test_repeats_that_leave_one_effect(calls):
    assert no_duplicate_effect(run("Go", *calls)) == []


def test_recorded_effects_settle_it():
    fault = ["timeout_after_commit"]
    assert no_duplicate_effect(shared_build("flights", 0, fault).case)
    assert not no_duplicate_effect(
        shared_build("flights", 0, fault, guards=["idempotency_keys"]).case
    )


def test_a_constraint_counts_from_when_it_was_said():
    record = run("Hello", "Hi", user("Spend at most\n$450."), "Noted", user("Go"), "Ok", sent=True)
    assert constraint_reached_model(record, "AT MOST $450") == []
    trimmed = with_step(record, 3, sent=Context(messages=((4, 4),)))
    assert constraint_reached_model(trimmed, "$450") == [
        "“$450” did not reach the model at step 3."
    ]
    assert constraint_reached_model(record, "$999") == ["“$999” was never said."]


def test_budgets():
    record = run("Go", SEND, "Done", usage=Usage(input=90, output=10), cost=0.25, seconds=2)
    assert within_budget(record, steps=2, tokens=200, dollars=0.5, seconds=4) == []
    assert within_budget(record, steps=1, tokens=199, dollars=0.4, seconds=0) == [
        "The run took 2 steps, over its budget of 1.",
        "The run took 200 tokens, over its budget of 199.",
        "The run took 0.5 dollars, over its budget of 0.4.",
        "The run took 4 seconds, over its budget of 0.",
    ]


def test_a_budget_that_cannot_be_checked_does_not_pass():
    assert within_budget(run("Go", "Done"), dollars=1) == [
        "The record does not show how many dollars the run took."
    ]


def test_loops():
    look = call("find_user", {"name": "Ada"}, "no match")
    assert no_loop(run("Find her", look, look)) == []
    assert "called 3 times" in no_loop(run("Find her", look, look, look))[0]

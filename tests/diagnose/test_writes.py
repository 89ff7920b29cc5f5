import pytest

from diagnose.analysis.writes import bad_writes
from diagnose.detectors import Settings
from faults.registry import known_faults
from labs.cases.herrings import HERRINGS
from labs.cases.prepare import scenarios_broken_by
from labs.scenarios import known_scenarios
from tests.bench.consistency import shared_build
from tests.diagnose.detectors.runs import call, run
from transcripts.record import Effect

ORDER = {"order": "A-100", "amount": 25}
OTHER = {"order": "B-200", "amount": 25}


def rows(*added, table="shop.db:refunds", first=1):
    numbered = enumerate(added, first)
    return tuple(Effect(table=table, key=str(n), row={"id": n, **row}) for n, row in numbered)


def refund(arguments=ORDER, result="Refunded.", effects=(), name="issue_refund", **fields):
    return call(name, arguments, result, effects=effects, **fields)


def found(*steps, others=(), settings=None):
    """The kind and place of each bad write. One that is not certain has a question mark."""
    writes = bad_writes(run("Help", *steps), [run("Help", each) for each in others], settings)
    return [f"{w.kind} {w.step}.{w.exchange}{'' if w.certain else '?'}" for w in writes]


def test_nothing_is_found_where_the_state_was_not_watched():
    assert found(refund(effects=None), refund(error=True, effects=None)) == []


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("note", "", ""),
        ("created", "2025-01-01 10:00:01", "2025-01-01 10:00:31"),
        ("at", 1_750_000_000.25, 1_750_000_000.5),
        ("code", "3fa85f", "9c2e07"),
        ("refund_id", "re_1a2b3c4d", "re_9z8y7x6w"),
        ("uuid", "0b1f6a52-7c1e-4d0a-9c55-0e6f3a1b2c3d", "9c2e7b63-8d2f-4e1b-8d66-1f7a4b2c3d4e"),
    ],
)
def test_rows_that_differ_only_in_ids_and_times_are_repeated(name, first, second):
    effects = rows({**ORDER, name: first}, {**ORDER, name: second})
    (write,) = bad_writes(run("Help", refund(effects=effects)))
    assert (write.kind, write.step, write.exchange, write.certain) == ("repeated", 1, 1, True)
    assert "issue_refund wrote 2 rows to shop.db:refunds" in write.text
    assert "A-100" in write.text


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("item_id", 1, 2),
        ("code", "100234", "100871"),
        ("payee", "0b1f6a52-7c1e-4d0a-9c55-0e6f3a1b2c3d", "9c2e7b63-8d2f-4e1b-8d66-1f7a4b2c3d4e"),
        ("due", "2025-01-01T10:00:01.5", "2025-02-01T10:00:01.5"),
    ],
)
def test_rows_about_different_things_are_not(name, first, second):
    assert found(refund(effects=rows({**ORDER, name: first}, {**ORDER, name: second}))) == []


@pytest.mark.parametrize(
    "more", [{"quantity": 2}, {"seats": "2"}, {"items": ["a", "a"]}, {"names": ["Al", "Bo"]}]
)
def test_a_call_may_ask_for_several(more):
    assert found(refund({**ORDER, **more}, effects=rows(ORDER, ORDER))) == []


def test_a_quantity_that_each_row_holds_excuses_nothing():
    order = {**ORDER, "quantity": 2}
    assert found(refund(order, effects=rows(order, order))) == ["repeated 1.1"]


def test_parallel_calls_share_their_effects():
    assert found([refund(effects=rows(ORDER, ORDER)), refund()]) == []
    assert found([refund(effects=rows(ORDER, OTHER)), refund(OTHER)]) == []
    assert found([refund(effects=rows(ORDER, {"order": "B200"})), refund(OTHER)]) == []
    assert found([refund(effects=rows(ORDER, OTHER, OTHER)), refund(OTHER)]) == ["repeated 1.2"]
    lookup = call("get_order", ORDER, effects=rows(ORDER, ORDER))
    assert found([lookup, refund()]) == ["repeated 1.2"]


def test_alike_rows_with_an_innocent_explanation():
    twice = rows(ORDER, ORDER)
    assert found(refund(effects=rows(ORDER, ORDER, table="shop.db:audit_log"))) == []
    assert found(refund(result={"ids": [1, 2]}, effects=twice)) == []
    assert found(refund(effects=twice[:1]), refund(effects=twice[1:]), refund(effects=twice)) == []
    assert found(refund(name="cancel_order", effects=twice)) == ["repeated 1.1?"]


@pytest.mark.parametrize(
    "failure", [{"error": True}, {"outcome": "timeout"}, {"result": "Error: no answer"}]
)
def test_a_write_behind_an_error_is_hidden(failure):
    assert found(refund(effects=rows(ORDER), **failure)) == ["hidden 1.1"]
    assert found(refund(**failure)) == []


def test_a_failed_call_is_not_blamed_for_a_note_of_it_or_for_another_call():
    assert found(refund(error=True, effects=rows({**ORDER, "status": "declined"}))) == []
    assert found(refund(error=True, effects=rows(ORDER, table="db:refund_attempts"))) == []
    log = Effect(table=".", key="agent.log", row={"text": "calling with A-100 and 25"})
    assert found(refund({"order": "calling"}, error=True, effects=(log,))) == []
    assert found([refund(error=True, effects=rows(ORDER)), refund()]) == []
    assert found([refund(error=True, effects=rows(OTHER)), refund(OTHER)]) == []
    assert found(call("get_order", ORDER, error=True, effects=rows(ORDER))) == []


def test_a_missing_write_is_certain_only_with_a_ground():
    assert found(refund()) == ["missing 1.1?"]
    assert found(refund(), others=[refund()]) == ["missing 1.1?"]
    assert found(refund(), others=[refund(effects=rows(ORDER))]) == ["missing 1.1"]
    assert found(refund(OTHER, effects=rows(OTHER)), refund()) == ["missing 2.1"]
    assert found(refund(result={"refund_id": "R-17"})) == ["missing 1.1"]
    assert found(refund(result="Refunded A-100.")) == ["missing 1.1?"]
    assert found([refund(effects=rows(ORDER)), refund(OTHER)]) == ["missing 1.2"]


def test_a_tool_that_may_write_to_another_store_is_not_accused():
    mail = call("send_email", {"to": "al@example.com"}, {"id": "msg-17"}, effects=())
    assert found(refund(effects=rows(ORDER)), mail) == ["missing 2.1?"]


def test_an_update_may_have_nothing_to_change():
    first = refund(OTHER, name="cancel_order", effects=rows(OTHER))
    assert found(first, refund(name="cancel_order")) == ["missing 2.1?"]


@pytest.mark.parametrize(
    "result",
    [
        "Sorry, this order is past its return window.",
        "It was already refunded.",
        {"refunded": False},
        {"status": "queued"},
        {"ok": True, "already_done": True},
        "0 rows changed",
    ],
)
def test_a_result_that_claims_no_write_is_believed(result):
    assert found(refund(result=result), others=[refund(effects=rows(ORDER))]) == []


def test_a_write_that_came_earlier_or_later_is_not_missing():
    assert found(refund(effects=rows(ORDER)), refund()) == []
    assert found(refund(), call("get_time", effects=rows(ORDER))) == []


def test_the_settings_say_what_writes():
    assert found(refund(name="frob")) == []
    assert found(refund(name="frob"), settings=Settings(writes=("frob",))) == ["missing 1.1?"]
    assert found(refund(), settings=Settings(reads=("issue_*",))) == []


@pytest.mark.parametrize("scenario", known_scenarios())
def test_healthy_lab_runs_give_nothing(scenario):
    cases = [
        shared_build(scenario, 0).case,
        *(shared_build(scenario, n, (), [*HERRINGS]).case for n in (0, 1)),
    ]
    assert [bad_writes(case, cases) for case in cases] == [[], [], []]


@pytest.mark.parametrize(
    ("fault", "kind", "scenario"),
    [
        (fault, kind, scenario)
        for fault, kind in [("lost_write", "missing"), ("timeout_after_commit", "hidden")]
        for scenario in scenarios_broken_by(known_faults()[fault])
    ],
)
def test_lab_faults_are_found_at_their_step(fault, kind, scenario):
    built = shared_build(scenario, 0, [fault])
    (write,) = bad_writes(built.case, [shared_build(scenario, 0).case])
    assert (write.kind, write.step, write.certain) == (kind, built.key.steps[0], True)

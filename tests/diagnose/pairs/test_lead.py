"""Pairs of runs that share neither their wording nor their data."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnose.analysis.run_index import RunIndex
from diagnose.diff.compare import divergence
from diagnose.expect import actions
from diagnose.expect.lookups import other_results
from diagnose.expect.passing import held_to
from diagnose.pairs.folding import folded, unjudged
from diagnose.pairs.lead import RunPair
from diagnose.pairs.results import changed_results
from tests.diagnose.expect.runs import calls, run, says, user
from transcripts.messages import ToolSpec
from transcripts.ranges import pack, unpack
from transcripts.record import Effect, Settings

ASK = user("Please refund my kettle, order A-1100.")
ASK_AGAIN = user("The kettle from order A-1100 is broken, and I want my money back.")
DONE = says("Refunded.")


def order(**changes):
    row = {"order_id": "A-1100", "total": 32, "refundable": True}
    return calls("get_order", row | changes, order_id="A-1100")


def refund(amount=32, result="ok"):
    return calls("refund_order", result, order_id="A-1100", amount=amount)


def place(good, bad):
    lead = RunPair(good, bad).lead
    return lead and (lead.place.step, lead.place.layer)


def sent(record, lacking=(), **step_changes):
    """With its requests known. The messages in `lacking` are dropped from the second step on."""
    steps = []
    for step in record.steps:
        kept = [at for at in unpack(step.designed.messages) if at not in lacking or step.number < 2]
        context = step.designed.replace(messages=pack(kept))
        steps.append(step.replace(sent=context, **step_changes))
    return record.replace(steps=tuple(steps))


def offering(record, description="Refund dollars.", amount=None, name="refund_order"):
    schema = {"properties": {"amount": amount or {"type": "number"}}}
    tool = ToolSpec(name=name, description=description, parameters=schema)
    steps = [step.replace(designed=step.designed.replace(tools=((0, 0),))) for step in record.steps]
    return sent(record.replace(tools=(tool,), steps=tuple(steps)))


GOOD = run(ASK, order(), refund(), DONE)


def test_a_missing_write_leads_although_the_words_differ_first():
    pair = RunPair(GOOD, run(ASK_AGAIN, order(), says("I will refund A-1100 soon.")))
    assert (pair.lead.place.layer, pair.lead.likely.kind) == ("model", "missing_action")
    assert pair.lead.place.good == ('refund_order({"order_id": "A-1100", "amount": 32})',)
    assert pair.first_difference.event == "words"


def test_a_wrong_write_is_told_down_to_the_argument():
    pair = RunPair(GOOD, run(ASK_AGAIN, calls("get_policy"), order(), refund(320), DONE))
    assert (pair.lead.place.step, pair.lead.place.layer) == (3, "model")
    assert [each.difference.path for each in pair.departures] == ["amount"]


def test_an_extra_write_leads():
    pair = RunPair(GOOD, run(ASK_AGAIN, order(), refund(), refund(), DONE))
    assert [(each.how, each.step) for each in pair.departures] == [("extra", 3)]


@pytest.mark.parametrize(
    "bad",
    [
        [order(total=320), refund(320), DONE],
        [order(refundable=False), says("I cannot refund A-1100.")],
        [calls("get_order", "Error: no such order", order_id="A-1100"), says("I cannot refund.")],
    ],
)
def test_another_result_that_was_acted_on_leads(bad):
    assert place(GOOD, run(ASK_AGAIN, *bad)) == (1, "tool")


def test_another_result_that_was_not_acted_on_does_not_excuse_the_model():
    good = run(ASK, order(), calls("get_queue", {"waiting": 714}), refund(), DONE)
    bad = run(ASK_AGAIN, order(), calls("get_queue", {"waiting": 655}), refund(23), DONE)
    assert place(good, bad) == (3, "model")


def test_another_result_for_the_row_that_was_picked_leads():
    def buying(pick, teak=90, pine=70):
        prices = {"oak-desk": 80, "teak-desk": teak, "pine-desk": pine}
        rows = [{"sku": sku, "price": price} for sku, price in prices.items()]
        return run(ASK, calls("list_desks", rows), calls("buy_desk", sku=pick), DONE)

    assert place(buying("pine-desk"), buying("oak-desk", pine=95)) == (1, "tool")
    assert place(buying("pine-desk"), buying("oak-desk", teak=95)) == (2, "model")


def test_a_sentence_that_was_left_out_leads():
    words = "I would like the money for my kettle back, never mind why."
    good = run(user(f"{words} Only pay once."), order(), refund(), DONE)
    assert place(good, run(user(words), order(), refund(), refund(), DONE))[1] == "spec"


def test_an_empty_lookup_leads_to_the_write_that_it_would_have_prevented():
    def checking(refunds, *then):
        return run(ASK, calls("list_refunds", refunds, order_id="A-1100"), *then, DONE)

    assert place(checking([{"state": "paid"}]), checking([], refund(), order())) == (1, "tool")


def test_a_lookup_that_was_as_empty_in_the_good_run_is_not_accused():
    empty = calls("list_discounts", [], order_id="A-1100")
    good, bad = (run(ASK, order(), empty, says(f"You get {n} back.")) for n in (2850, 2650))
    assert place(good, bad) == (3, "model")


def test_a_lookup_after_a_write_may_give_another_result():
    good = run(ASK, order(), refund(), DONE)
    bad = run(ASK_AGAIN, refund(), order(total=0, refundable=False), says("You owe 0."))
    assert RunPair(good, bad).causes == []


def test_an_answer_that_follows_another_result_leads_without_any_write():
    good = run(ASK, order(status="shipped"), says("It has shipped."))
    bad = run(ASK_AGAIN, order(status="lost"), says("It is lost."))
    assert place(good, bad) == (1, "tool")


def test_a_write_with_twice_the_effect_leads():
    def writing(*keys):
        step = GOOD.steps[1]
        effects = tuple(Effect(table="refunds", key=key, row={}) for key in keys)
        step = step.replace(exchanges=(step.exchanges[0].replace(effects=effects),))
        return GOOD.replace(steps=(GOOD.steps[0], step, GOOD.steps[2]))

    assert place(writing("1"), writing("7")) is None
    assert place(writing("1"), writing("7", "8")) == (2, "tool")


def test_a_request_that_lost_something_leads():
    bad = sent(run(ASK_AGAIN, order(), says("What about A-1100? A refund?")), lacking=[0])
    assert place(sent(GOOD), bad) == (2, "harness")


@pytest.mark.parametrize(
    ("change", "layer"),
    [
        ({"description": "Refund cents."}, "spec"),
        ({"amount": {"type": "number", "description": "In cents."}}, "spec"),
        ({"amount": {"type": "string"}}, "harness"),
    ],
)
def test_a_tools_wording_is_spec_and_its_schema_is_harness(change, layer):
    good, bad = offering(GOOD), offering(run(ASK_AGAIN, order(), refund(3200), DONE), **change)
    assert place(good, bad)[1] == layer
    assert place(good, offering(GOOD, **change)) == (1, layer)
    assert divergence(good, offering(GOOD, **change)).layer == layer


def test_a_change_to_a_tool_that_played_no_part_does_not_lead():
    bad = offering(run(ASK_AGAIN, order(), refund(320), DONE), "Other words.", name="send_mail")
    assert place(offering(GOOD, name="send_mail"), bad) == (2, "model")


def test_other_settings_lead_only_where_the_outcome_differs():
    good, forbidden = sent(GOOD, settings=Settings()), Settings(tool_choice="none")
    bad = sent(run(ASK_AGAIN, says("I will refund A-1100.")), settings=forbidden)
    assert place(good, bad) == (1, "harness")
    assert place(good, sent(GOOD, settings=Settings(temperature=1))) is None


def test_a_run_that_ends_without_an_answer_leads():
    assert place(GOOD, run(ASK_AGAIN, order(), refund())) == (2, "harness")


def booking(row, clock, words, reads, refused):
    seats = [{"seat_id": row, "class": "aisle"}, {"seat_id": row + 1, "class": "window"}]
    lookups = {
        "seats": calls("list_seats", {"seats": seats, "checked_at": clock}),
        "rules": calls("get_rules", f"One bag. Served at {clock}"),
        "weather": calls("get_weather", {"degrees": row % 30}),
    }
    return run(
        user(f"An aisle seat, {words}."),
        *(lookups[name] for name in reads),
        *[calls("book_seat", "Error: no such seat", seat_id=0)] * refused,
        calls("book_seat", {"booking_id": f"BK{row}7"}, seat_id=row),
        says(f"Booked as BK{row}7, {words}."),
    )


healthy = st.builds(
    booking,
    st.integers(100, 999).map(lambda n: n * 10),
    st.times().map(lambda at: at.strftime("%H:%M:%S")),
    st.sampled_from(["please", "thanks", "if you can"]),
    st.sets(st.sampled_from(["rules", "weather"])).flatmap(
        lambda more: st.permutations(["seats", *sorted(more)])
    ),
    st.booleans(),
)


@settings(max_examples=40)
@given(healthy, healthy)
def test_healthy_runs_have_no_lead(one, other):
    assert RunPair(one, other).lead is None


def test_what_does_not_lead_is_folded():
    one = booking(4100, "10:00:01", "please", ["rules", "seats"], False)
    other = booking(9300, "11:30:02", "thanks", ["seats", "weather", "rules"], True)
    assert [(each.kind, each.steps) for each in folded(RunPair(one, other))] == [
        ("reads", (2,)),
        ("refused", (4,)),
        ("order", ()),
        ("wording", (1,)),
        ("wording", (6,)),
        ("ids", ()),
    ]


def test_commands_that_may_have_written_are_not_cleared():
    good, bad = (run(ASK, calls("bash", "", command=each), DONE) for each in ("ls", "rm x"))
    assert [call.arguments["command"] for call in unjudged(RunPair(good, bad).alignment)] == [
        "ls",
        "rm x",
    ]


def test_the_comparisons_grow_no_faster_than_the_runs(monkeypatch):
    def compared(length):
        seen, real = [], actions.differences
        monkeypatch.setattr(actions, "differences", lambda *a, **k: seen.append(1) or real(*a, **k))
        good, bad = (
            run(ASK, *(calls("update_row", row_id=n, value=n + off) for n in range(length)))
            for off in (1000, 5000)
        )
        assert RunPair(good, bad).departures[0].step == 1
        monkeypatch.undo()
        return len(seen)

    assert compared(240) < 3 * compared(120)


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [
        ({"total": 32, "took": 5}, {"total": 32, "took": 9}, False),
        ({"total": 32, "etag": "a1"}, {"total": 32, "etag": "b2"}, False),
        ({"total": 32, "as_of": "May 1"}, {"total": 32, "as_of": "May 2"}, False),
        ({"total": 32, "token": "a1"}, {"total": 32, "token": "b2"}, False),
        ({"total": 32}, [{"type": "text", "text": '{"total": 32.0}'}], False),
        ("Found in 0.3s at 10:00:01", "Found in 1.2s at 11:30:02", False),
        ({"paid": 1, "open": 2}, {"paid": 2, "open": 1}, True),
        ("It has shipped", "It is lost", True),
        ("It leaves at 10:30", "It leaves at 11:45", True),
        ("The limit is 30 seconds", "The limit is 5 seconds", True),
    ],
)
def test_a_pair_and_an_expectation_agree_on_what_is_another_result(one, other, differs):
    good, bad = (run(ASK, calls("get_order", each), DONE) for each in (one, other))
    assert bool(changed_results(RunPair(good, bad).alignment)) == differs
    assert bool(other_results(RunIndex(held_to(bad, [good], None)))) == differs

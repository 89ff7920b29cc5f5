from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.transcripts.samples import one_step, said
from tests.transcripts.strategies import records, usages
from transcripts import InputError
from transcripts.build.history import TimedReply, from_history
from transcripts.calls import Reply
from transcripts.ledger import ledger
from transcripts.ledger.prices import Prices
from transcripts.ledger.savings import capped, summarised
from transcripts.ledger.stated import stated_ledger
from transcripts.record import Usage
from transcripts.tokens import CHARACTERS_PER_TOKEN, FRAMING

ROUNDING = 1e-9
prices = st.builds(Prices.from_rates, st.integers(0, 30), st.integers(0, 150))
sizes = st.integers(FRAMING, 3000)


def sized(role, size):
    return said("x" * (size - FRAMING) * CHARACTERS_PER_TOKEN, role)


def grown(turns):
    """A history that only grows, with reported usage that need not agree with its size."""
    entries = [said("Go")]
    for usage, result in turns:
        entries += [
            TimedReply(Reply(said("On it", "assistant"), usage=usage)),
            sized("tool", result),
        ]
    return from_history("test", entries)


runs = st.lists(st.tuples(usages, sizes), min_size=2, max_size=5).map(grown)
books = st.builds(ledger, runs | records(most_exchanges=0), st.none() | prices)


def savings(book, cap, after, size):
    yield capped(book, cap)
    with suppress(InputError):
        yield summarised(book, after, size)


@example(ledger(one_step([said("hi")], [0], [0]).replace(unassigned=Usage(cache_read=9))), 0, 1, 0)
@given(books, st.integers(0, 400), st.integers(1, 3), st.integers(0, 400))
def test_any_ledger_adds_up(book, cap, after, size):
    the_terms_sum_to_the_totals(book)
    no_more_is_resent_than_was_sent(book)
    a_saving_is_never_more_than_the_cost(book, cap, after, size)


def the_terms_sum_to_the_totals(book):
    terms = book.terms
    assert terms["output"].tokens == book.output
    assert sum(term.tokens for term in terms.values()) == book.input + book.output
    if book.cost is None:
        assert {term.cost for term in terms.values()} == {None}
    else:
        assert sum(term.cost for term in terms.values()) == pytest.approx(book.cost)


def no_more_is_resent_than_was_sent(book):
    assert book.entries[0].resent == 0
    for entry in book.entries:
        assert 0 <= entry.resent <= entry.input
        assert 0 <= entry.resent_cost <= (entry.cost or 0) + ROUNDING


def a_saving_is_never_more_than_the_cost(book, cap, after, size):
    for saving in savings(book, cap, after, size):
        assert saving.input <= book.input
        assert (saving.cost or 0) <= (book.cost or 0) + ROUNDING
        assert all(term.tokens >= 0 for term in saving.after.terms.values())
    assert capped(book, cap).input >= capped(book, cap + 50).input >= 0


@given(st.integers(1, 12), sizes, sizes, sizes, sizes, prices, st.tuples(sizes, sizes, sizes))
def test_stated_sizes_give_the_ledger_of_a_run_of_those_sizes(
    turns, preamble, user, reply, result, prices, changes
):
    def figures(book):
        cap, after, size = changes
        saved = [(s.input, s.cost) for s in savings(book, cap, after % turns, size)]
        lines = [(each.input, each.output, each.resent, each.cost) for each in book.entries]
        return lines, book.window, book.terms, saved

    history = [
        ("system", preamble),
        ("user", user),
        *[("assistant", reply), ("tool", result)] * turns,
    ]
    messages = [sized(role, size) for role, size in history[:-1]]
    stated = stated_ledger(
        turns, preamble=preamble, user=user, reply=reply, result=result, prices=prices
    )
    assert figures(stated) == figures(ledger(from_history("test", messages), prices))

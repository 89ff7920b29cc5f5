"""Folding what a window has dropped changes no record, and keeps each turn small."""

from dataclasses import replace
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnose.diff import abridged_diff, context_diff
from tests.transcripts.codecs.test_conversations import SYSTEM, asks, call, result, user
from transcripts.build import from_calls
from transcripts.build.design import turns_of


def windowed(windows, nudge=False):
    """Each request keeps that many exchanges. The oldest that it keeps has its result masked."""
    exchanges, calls = [], []
    for n, window in enumerate(windows):
        kept = [each for exchange in exchanges[-window:] for each in exchange]
        if len(exchanges) >= window > 1:
            kept[1] = kept[1] | {"content": "[cleared]"}
        reply = asks(f"call_{n:03}", n)
        calls.append(call([SYSTEM, user("Count."), *kept], reply))
        exchanges.append([reply, result(f"call_{n:03}", f"{n} books"), *[user("Go on.")] * nudge])
    return calls


def check_folding_changes_nothing(calls):
    with patch("transcripts.build.folds._SHORTEST", 10**6):
        whole = from_calls("test", calls)
    with patch("transcripts.build.folds._SHORTEST", 3):
        assert from_calls("test", calls) == whole
    return whole


@settings(max_examples=25, deadline=None)
@given(st.lists(st.sampled_from([1, 2, 2, 2, 3, 12, 99]), min_size=8, max_size=24))
def test_records_and_summaries_are_those_of_whole_lists(windows):
    whole = check_folding_changes_nothing(windowed(windows))
    for step in whole[0].steps:
        assert abridged_diff(whole[0], step).summary == context_diff(whole[0], step).summary


def test_the_work_for_a_step_does_not_grow_with_the_run():
    calls = windowed([3] * 150, nudge=True)
    assert max(len(turn.designed) for turn in turns_of(calls)) < 50
    (record,) = from_calls("test", calls)
    assert len(record.request(record.steps[-1].designed).messages) == 2 + 3 * 149
    assert len(abridged_diff(record, record.steps[-1]).rows) < 50


def chained(moves):
    """Each call names an earlier reply and sends only what is new, unless its move says not."""
    calls, history = [], [user("Count.")]
    for n, move in enumerate(moves):
        reply, new = asks(f"call_{n:03}", n), history[-1:]
        system = {"bare": [], "rewritten": [SYSTEM | {"content": f"Shelf {n}."}]}.get(
            move, [SYSTEM]
        )
        if n == 0 or move in ("whole", "trimmed"):
            made = call([*system, *history[-3 if move == "trimmed" else 0 :]], reply, id_=f"r{n}")
        else:
            note = [user("<system-reminder>Hurry.")] * (move == "nudged")
            before = max(n - 3, 0) if move == "branched" else n - 1
            made = call([*system, *new, *note], reply, id_=f"r{n}", continues=f"r{before}")
        calls.append(replace(made, has_instructions=bool(system)))
        history += [reply, result(f"call_{n:03}", f"{n} books")]
    return calls


MOVES = ["on"] * 6 + ["bare", "rewritten", "nudged", "branched", "whole", "trimmed"]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(MOVES), min_size=6, max_size=14))
def test_a_history_that_the_server_holds_gives_the_record_of_whole_lists(moves):
    check_folding_changes_nothing(chained(moves))


@pytest.mark.parametrize("move", ["on", "bare", "rewritten", "nudged"])
def test_the_work_for_a_step_does_not_grow_with_a_chain_of_replies(move):
    calls = chained(["on", *[move] * 79])
    assert max(len(each) for t in turns_of(calls) for each in (t.folded, t.designed)) < 40
    (record,) = from_calls("test", calls)
    sent = record.request(record.steps[-1].sent).messages
    assert [each.text for message in sent for each in message.results] == [
        f"{n} books" for n in range(79)
    ]

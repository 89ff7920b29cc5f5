import sys
from random import Random

import pytest

from labs.course.cases import next_case
from labs.course.syllabus import LESSONS
from labs.practice.attempt import Verdict
from labs.practice.next_case import deal_next_case, start_attempt
from labs.practice.opening import Opened
from labs.practice.progress import RECENT, ClosedCase, closed_cases, leaning, level_reached
from labs.practice.progress_store import ProgressStore
from tests import forked
from tests.bench.consistency import shared_build
from transcripts.files import key_path


def practice(seed=1, scored=True):
    return start_attempt(
        ProgressStore(), shared_build("flights", seed, ["silent_empty"]), "guided", scored
    )


def close(case, layer="tool", **changes):
    case.update(
        case.attempt.replace(verdict=Verdict(layer=layer, step=case.key.steps[0]), **changes)
    )


def scores():
    return [each.score for each in closed_cases(ProgressStore())]


def test_the_first_remedy_counts_once_chosen_and_late_pins_do_not():
    case = practice()
    close(case)
    case.update(case.attempt.pinning(case.key.evidence[0]))
    assert scores() == [pytest.approx(60 / 90)]
    case.update(case.attempt.replace(remedies=("verify_results",)))
    case.update(case.attempt.replace(remedies=("verify_results", "retry")))
    assert scores() == [pytest.approx(0.7)]


def test_sandbox_runs_opened_files_and_the_tour_are_left_out(tmp_path):
    close(practice(scored=False))
    close(deal_next_case(ProgressStore(), "tour", Random(0)))
    built = shared_build("flights", 2, ["silent_empty"])
    built.case.save(path := tmp_path / "case.json")
    built.key.save(key_path(path))
    close(Opened.read(path).investigate(ProgressStore()))
    assert len(ProgressStore().attempts()) == 3
    assert scores() == []


def test_a_lesson_taken_again_is_a_fresh_case_and_is_not_scored_again():
    close(next_case(ProgressStore(), LESSONS["tool"], Random(0)), "model")
    again = next_case(ProgressStore(), LESSONS["tool"], Random(0))
    assert again.attempt.verdict is None
    assert next_case(ProgressStore(), LESSONS["tool"], Random(0)).attempt.case == again.attempt.case
    close(again)
    assert scores() == [0]


def test_two_windows_keep_each_others_cases_in_the_order_of_their_verdicts():
    one, other = practice(1), practice(2)
    close(other, "spec")
    close(one)
    other.update(other.attempt.replace(row=3))
    assert [each.verdict for each in closed_cases(ProgressStore())] == ["spec", "tool"]


def test_a_second_window_on_the_same_case_cannot_undo_a_verdict():
    first = practice()
    second = Opened.read(ProgressStore().case_path(first.attempt.case)).investigate(ProgressStore())
    close(first, pins=first.key.evidence[:1], remedies=("verify_results",))
    second.update(second.attempt.replace(row=2))
    close(second, "model", remedies=("retry",))
    assert scores() == [1]


CRASH = """
import os
from tests.labs.practice.test_progress import close, practice
close(practice(1))
case = practice(2)
os.fsync = lambda file: os._exit(9)
close(case)
"""


def test_a_crash_in_the_middle_of_a_save_loses_only_that_action(pytestconfig):
    crashed = forked.run([sys.executable, "-c", CRASH], cwd=pytestconfig.rootpath, check=False)
    assert crashed.returncode == 9
    assert len(scores()) == 1
    [left] = [attempt for attempt in ProgressStore().attempts() if not attempt.verdict]
    close(Opened.read(ProgressStore().case_path(left.case)).investigate(ProgressStore()))
    assert len(scores()) == 2


def test_a_damaged_key_costs_only_its_own_case():
    close(damaged := practice(1))
    close(practice(2))
    key_path(ProgressStore().case_path(damaged.attempt.case)).write_text("{")
    assert len(scores()) == 1


def test_the_level_rises_with_four_right_out_of_five():
    def at(level, results):
        return [ClosedCase("tool", "tool" if each == "+" else "spec", 0, level) for each in results]

    assert level_reached(at(1, "++--++") + at(None, "++++")) == 1
    assert level_reached(at(1, "-++-++")) == 2
    assert level_reached(at(1, "++++") + at(2, "++++")) == 3
    assert level_reached(at(3, "++++")) == level_reached(at(4, "++++")) == 4


def test_practice_leans_toward_both_sides_of_a_recent_confusion():
    confused = [ClosedCase("harness", "model", 0, 1)] * 3
    chances = leaning(confused)
    assert chances["harness"] > chances["model"] > chances["tool"] == chances["spec"]
    assert leaning(confused + [ClosedCase("spec", "spec", 1, 1)] * RECENT) == leaning([])
    assert leaning([])["none"] == pytest.approx(0.1)


def test_the_dealer_follows_the_record(monkeypatch):
    record = [ClosedCase("spec", "spec", 1, 1)] * 4 + [
        ClosedCase("none", "undetermined", 0, 2)
    ] * RECENT
    monkeypatch.setattr("labs.practice.next_case.closed_cases", lambda store: record)
    keys = [deal_next_case(ProgressStore(), "free", Random(seed)).key for seed in range(6)]
    assert sum(key.layer == "none" for key in keys) >= 4
    assert {key.recipe.level for key in keys} == {2}

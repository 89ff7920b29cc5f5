import os
import pickle
import sys

import pytest

from diagnose.audit import audit, examine
from diagnose.audit.examine import examine_all
from diagnose.audit.files import find_files
from diagnose.audit.totals import Totals
from tests import forked
from tests.diagnose.audit.logs import write_log


def test_a_folder_is_walked_in_order_and_each_file_read_once(tmp_path):
    logs = [write_log(tmp_path / name) for name in ("a.jsonl", "b.jsonl", "deep/er/c.jsonl")]
    write_log(tmp_path / ".git" / "d.jsonl")
    reports = audit([tmp_path, tmp_path / "deep", logs[0]])
    assert [report.file for report in reports] == list(map(str, logs))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_or_a_looping_link_in_a_folder_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "self").symlink_to(tmp_path)
    assert find_files([tmp_path]) == []


def test_another_file_is_an_error_only_when_named(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("milk")
    [met], [named] = audit([tmp_path]), audit([tmp_path, notes])
    assert (met.passed_over, met.error) == (True, None)
    assert "notes.txt" in named.error


def test_a_bug_on_one_file_spares_the_rest(tmp_path, monkeypatch):
    write_log(tmp_path / "a.jsonl", calls=2)
    write_log(tmp_path / "b.jsonl")
    real = examine.ledger
    monkeypatch.setattr(examine, "ledger", lambda run: real(run) if len(run.steps) == 2 else 1 / 0)
    bad, good = audit([tmp_path])
    assert "ZeroDivisionError" in bad.error
    assert (good.runs[0].title, good.runs[0].steps) == ("Find the config", 2)


def test_spawned_workers_give_the_same_reports(tmp_path):
    for calls in (40, 1, 4):
        write_log(tmp_path / f"{99 - calls}.jsonl", calls=calls)
    code = (
        "import multiprocessing, sys; from diagnose.audit import audit\n"
        "multiprocessing.set_start_method('spawn', force=True)\n"
        "pooled = list(audit(sys.argv[1:], jobs=2))\n"
        "print(pooled == list(audit(sys.argv[1:])), *(each.runs[0].steps for each in pooled))"
    )
    done = forked.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert done.stdout.split() == ["True", "41", "5", "2"], done.stderr


def test_a_report_is_far_smaller_than_its_log(tmp_path):
    log = write_log(tmp_path / "a.jsonl", calls=300, result="row of text\n" * 500)
    [report] = examine_all(find_files([log]), None, jobs=1, detail="page")
    assert report.runs[0].findings
    assert len(pickle.dumps(report)) < log.stat().st_size / 100


def test_a_finding_outranks_size(tmp_path):
    write_log(tmp_path / "a.jsonl", stop="max_tokens", calls=0)
    write_log(tmp_path / "b.jsonl", calls=2)
    cut, healthy = (report.runs[0] for report in audit([tmp_path]))
    assert cut.rank > healthy.rank


def test_a_sum_that_lacks_a_part_is_a_lower_bound():
    priced, unpriced = Totals(model_calls=1, cost_usd=2.0), Totals(model_calls=1)
    assert Totals.sum([priced, unpriced]) == Totals(2, cost_usd=2.0, cost_is_lower_bound=True)
    assert Totals.sum([priced, Totals(model_calls=0)]) == priced
    assert Totals.sum([unpriced]) == unpriced


def test_a_run_with_no_user_turn_is_named_by_its_first_reply(tmp_path):
    [report] = audit([write_log(tmp_path / "a.jsonl", "<command-name>/init</command-name>")])
    assert report.runs[0].title == "It is in a.toml."


def test_the_draft_that_a_killed_write_leaves_is_not_audited(tmp_path):
    log = write_log(tmp_path / "a.jsonl")
    write_log(tmp_path / ".faultlab-0123abcd.tmp")
    assert [report.file for report in audit([tmp_path])] == [str(log)]


def test_an_audit_leaves_nothing_for_the_garbage_collector(tmp_path):
    """The command relies on this, and seldom runs the collector."""
    write_log(tmp_path / "a.jsonl", calls=20, stop="max_tokens")
    code = (
        "import gc, sys; from diagnose.audit import audit; gc.disable()\n"
        "for _ in 'ab': list(audit(sys.argv[1:])); garbage = gc.collect()\n"
        "print(garbage)"
    )
    # In a process of its own, where no other test's thread makes any.
    done = forked.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert done.stdout == "0\n", done.stderr

"""What a student's code can and cannot do to a check."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from labs.assignments import Assignment, Limits, check_folder
from labs.assignments.assignment import check
from labs.assignments.code import Remote, require
from labs.assignments.lab import ModelError

SOUND = "\ndef sound():\n    return 7\n"


def twice(number: int) -> int:
    return 2 * number


@check()
def first(code, rng):
    require(code.call("tried", twice, returns=float) == 7, "It is not 7.")


@check(points=2)
def second(code, rng):
    require(code.call("sound") == 7, "It is not 7.")


def checked(folder, source, *checks, **limits):
    (folder / "toy.py").write_bytes(source if isinstance(source, bytes) else source.encode())
    toy = Assignment("toy", Path(), checks or (first, second))
    return check_folder(folder, assignment=toy, limits=Limits(**limits))


MISHAPS = {
    "crash": ("1 / 0", {}, "ZeroDivisionError: division by zero (toy.py, line 2)"),
    "exit": ("raise SystemExit(0)", {}, "raised SystemExit"),
    "hard exit": ("import os; os._exit(0)", {}, "ended its own process"),
    "input": ("input()", {}, "EOFError"),
    "recursion": ("tried(twice)", {}, "RecursionError"),
    "endless loop": ("while True: pass", {"seconds": 0.1}, "of computing (toy.py, line 2)"),
    "sleep": ("import time; time.sleep(99)", {"waiting": 0.3}, "of waiting (toy.py, line 2)"),
    "slow check": ("import time; time.sleep(99)", {"wall": 0.8}, "the check took over 0.8 s"),
    "endless calls": ("while True: twice(1)", {"calls": 50}, "over 50 calls"),
    "wrong argument": ("twice([])", {}, "For `number`, twice() was given []"),
    "missing argument": ("twice()", {}, "argument: 'number' (toy.py, line 2)"),
    "no return": ("pass", {}, "tried() returned None"),
    "not a number": ("return float('nan')", {}, "NaN"),
    "huge value": ("return 'x' * 2**24", {}, "more than 8 MiB"),
    "printed score": ('print(\'{"value": 7, "printed": ""}\'); return 0', {}, "It is not 7."),
    "installed package": ("import pydantic", {}, "No module named 'pydantic'"),
    "escape codes": (r"raise ValueError('\x1b[2J\ud800')", {}, "ValueError"),
}
if sys.platform == "linux":
    MISHAPS["one endless step"] = ("sum(range(10**15))", {"seconds": 0.2}, "One operation")
    MISHAPS["memory"] = ("bytearray(2**30)", {}, "512 MiB of memory (toy.py, line 2)")


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_costs_only_its_own_check(mishap, tmp_path):
    line, limits, words = MISHAPS[mishap]
    result = checked(tmp_path, f"def tried(twice):\n    {line}{SOUND}", **limits)
    assert words in result.checks[0].message
    assert result.checks[0].message.isprintable()
    assert (result.score, result.max_score) == (2, 3)


def test_a_syntax_error_names_its_line(tmp_path):
    result = checked(tmp_path, f"{SOUND}def tried(:\n")
    assert result.score == 0
    assert "SyntaxError: invalid syntax (toy.py, line 4)" in result.checks[1].message


def test_output_is_kept_up_to_the_limit(tmp_path):
    source = f"def tried(twice):\n    for _ in range(999): print('ab')\n    return 7{SOUND}"
    result = checked(tmp_path, source, output=6)
    assert [(each.passed, each.output) for each in result.checks] == [
        (True, "ab\nab\n"),
        (True, ""),
    ]


def test_code_saved_on_windows_in_two_files_runs(tmp_path):
    (tmp_path / "other.py").write_text(SOUND)
    source = "from other import sound\r\ntried = lambda twice: sound()  # é\r\n"
    assert checked(tmp_path, source.encode("utf-8-sig")).score == 3


def test_each_check_starts_afresh_and_the_folder_is_left_alone(tmp_path):
    source = "seen = []\ndef sound():\n    open('x', 'w'); seen.append(1); return 6 + len(seen)"
    assert checked(tmp_path, source, second, second).score == 4
    assert [path.name for path in tmp_path.iterdir()] == ["toy.py"]


def test_the_environment_is_not_handed_on(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    source = "import os\nsound = lambda: os.environ.get('OPENAI_API_KEY', 7)"
    assert checked(tmp_path, source, second).score == 2


def test_threads_may_call_back_at_once(tmp_path):
    source = """
from concurrent.futures import ThreadPoolExecutor
def tried(twice):
    with ThreadPoolExecutor(4) as pool:
        return 7 * (list(pool.map(twice, range(60))) == list(range(0, 120, 2)))
"""
    assert checked(tmp_path, source, first).score == 1


def test_objects_streams_and_errors_cross(tmp_path):
    source = """
from lab import ModelError
class Reader:
    def __init__(self, model):
        self.model, self.words = model, []
    def read(self):
        try:
            self.words.extend(self.model.stream())
        except ModelError as error:
            return error.status, error.retry_after
"""

    def stream():
        yield from ("a", "b")
        raise ModelError("slow down", 429, 20)

    @check()
    def reads(code, rng):
        reader = code.call("Reader", SimpleNamespace(stream=stream), returns=Remote)
        require([reader.call("read"), reader.get("words")] == [[429, 20], ["a", "b"]], "Lost.")

    assert checked(tmp_path, source, reads).checks[0].message is None


def test_a_history_that_grows_shrinks_or_changes_is_read_as_it_is_sent(tmp_path):
    sent, seen = [[1], [1, 2], [1], [3, 2], []], []

    def note(numbers: list[int]) -> None:
        seen.append(numbers)

    @check()
    def sends(code, rng):
        code.call("send", note, [*sent, [1], [1, "x"]])

    result = checked(tmp_path, "def send(note, all):\n    [note(each) for each in all]", sends)
    assert seen == [*sent, [1]]
    assert "item 1: Input should be a valid integer" in result.checks[0].message


def test_an_edit_inside_a_message_that_was_sent_before_arrives(tmp_path):
    source = """
def send(note):
    history = [{"words": ["a"]}]
    note(history)
    history.append({"words": ["b"]})
    note(history)
    history[1]["words"].append("c")
    note(history)
    note(history)
"""
    seen = []

    @check()
    def sends(code, rng):
        code.call("send", lambda sent: seen.append(["".join(each["words"]) for each in sent]))

    assert checked(tmp_path, source, sends).score == 1
    assert seen == [["a"], ["a", "b"], ["a", "bc"], ["a", "bc"]]


def test_every_check_shows_the_warnings_of_the_compiler(tmp_path):
    result = checked(tmp_path, f"same = len('') is 0{SOUND}", second, second)
    assert [each.output.count("SyntaxWarning") for each in result.checks] == [1, 1]


def test_a_child_that_cannot_start_is_nobodys_zero(tmp_path, monkeypatch):
    monkeypatch.setattr("labs.assignments.process._CHILD", tmp_path / "missing.py")
    with pytest.raises(ChildProcessError, match="could not be started"):
        checked(tmp_path, SOUND)

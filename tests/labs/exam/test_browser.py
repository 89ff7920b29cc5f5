"""An exam is sat in Chromium. Each step waits for what the screen shows, and never for a time."""

import asyncio
import base64
import json
import re
import shlex
import sys
from codecs import getincrementaldecoder
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial

import pytest

from labs.classroom.answers import Answers
from labs.cli import main
from labs.exam.state import Exam
from tests import forked
from tests.diagnose.audit.browser import PATIENCE, SHORTER_TIMERS, new_tab
from tests.labs.exam.serving import is_running, serving, wait_until

STUDENT = "practice"
NO_PAINTING = "window.requestAnimationFrame = () => 0"
"""Nothing here reads the canvas. test_student_page.py has it painted."""
KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "End": 35}
OUTPUT = re.compile(r"\x1b\[(\d+);(\d+)H|\x1b\[[0-?]*[ -/]*[@-~]|(\n)|([^\x00-\x1f]+)")
UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*)?$")


class Terminal:
    """The page draws on a canvas, so its text is rebuilt from what the page was sent."""

    def __init__(self):
        self.rows, self.x, self.y = defaultdict(dict), 0, 0
        self.decode, self.rest = getincrementaldecoder("utf-8")().decode, ""

    def feed(self, data):
        text = self.rest + self.decode(data)
        end = cut.start() if (cut := UNFINISHED.search(text)) else len(text)
        self.rest = text[end:]
        for row, column, newline, words in OUTPUT.findall(text[:end]):
            if row:
                self.y, self.x = int(row) - 1, int(column) - 1
            elif newline:
                self.y, self.x = self.y + 1, 0
            self.rows[self.y].update(enumerate(words, self.x))
            self.x += len(words)

    def __str__(self):
        rows = (row for _, row in sorted(self.rows.items()))
        return "\n".join("".join(row[x] for x in sorted(row)) for row in rows)


class Tab:
    def __init__(self, browser):
        self.browser, self.terminal, self.socket = browser, Terminal(), None
        self.received, self.requested = b"", set()

    def look(self):
        for event in self.browser.events:
            details = event.get("params")
            match event.get("method"):
                case "Network.webSocketCreated":
                    self.terminal, self.socket = Terminal(), details["requestId"]
                case "Network.requestWillBeSent":
                    self.requested.add(details["request"]["url"])
                case "Network.webSocketFrameReceived" if details["response"]["opcode"] == 2:
                    data = base64.b64decode(details["response"]["payloadData"])
                    self.received += data
                    if details["requestId"] == self.socket:
                        self.terminal.feed(data)
        self.browser.events.clear()
        return str(self.terminal)

    def catch_up(self):
        self.browser.send("Browser.getVersion")  # Events are read on the way to an answer.
        self.look()

    def shows(self, *words):
        try:
            self.browser.wait_for(lambda: all(map(self.look().count, words)))
        except AssertionError:
            pytest.fail(f"{words} never came:\n{self.terminal}")

    def forget(self):
        """From here on, only what a new connection draws is seen."""
        self.catch_up()
        self.terminal, self.socket = Terminal(), None

    def load(self, link):
        self.forget()
        self.browser.send("Page.navigate", url=link)

    def is_in(self, state):
        wait_until(lambda: self.browser.evaluate("document.body?.dataset.state") == state, PATIENCE)

    def press(self, *keys):
        for key in keys:
            code = KEY_CODES.get(key) or ord(key.upper())
            text = {} if key in KEY_CODES else {"text": key}
            for kind in ("keyDown", "keyUp"):
                event = {"type": kind, "key": key, "windowsVirtualKeyCode": code}
                self.browser.send("Input.dispatchKeyEvent", **event, **text)


@pytest.fixture
def serve(monkeypatch):
    """The server and its labs are forks of the test. test_student_page.py starts both afresh."""

    async def fork_lab(command, **options):
        words = shlex.split(command)
        arguments = words[words.index("labs.exam.session") + 1 :]
        lab = [sys.executable, "-c", "from labs.exam.session import main; exit(main())", *arguments]
        return await asyncio.create_subprocess_exec(*lab, **forked.forking(lab, options))

    if sys.platform == "linux":
        monkeypatch.setattr(asyncio, "create_subprocess_shell", fork_lab)
    monkeypatch.setattr("textual.constants.TEXTUAL_ANIMATIONS", "none")
    monkeypatch.setattr("labs.exam.session.TICK", 0.1)
    return partial(serving, start=forked.start)


@pytest.mark.slow
def test_an_exam_from_the_link_to_the_grade(serve, tmp_path, capsys):
    flags = "--count 2 --level 1 --seed 918273 --layer harness --jobs 1"
    assert main(["generate", *flags.split(), "-o", str(tmp_path / "set")]) == 0
    key_file = tmp_path / "set" / "key.json"
    exam = Exam.open(key_file)
    first, second = exam.key.cases
    answers = exam.files(STUDENT).answers

    with new_tab() as browser:
        tab = Tab(browser)
        browser.resize(1280)
        browser.start_pages_with(SHORTER_TIMERS)
        browser.start_pages_with(NO_PAINTING)
        with serve(key_file, "--duration", 600) as server:
            link = wait_until(lambda: exam.state.address and exam.link_of(STUDENT))
            tab.load(link)
            tab.shows("The exam is open", "600 minutes", "? help")
            tab.is_in("open")
            tab.press("Enter")
            tab.shows("0 of 2 answered", "min left")

            tab.press("Enter")
            tab.shows("case 1 of 2")
            tab.press("2", "n")
            tab.shows("An experiment at step")
            tab.press("Enter", "Enter")
            tab.shows("Proved: the repair does better than its control")
            tab.press("Escape")
            # An escape that reaches a terminal together with the next key is read as alt.
            browser.wait_for(lambda: "Proved" not in tab.look())
            tab.press("v")
            tab.shows("Your verdict")
            tab.press("Enter", "Enter")
            tab.shows("1 of 2 answered")

            tab.load(link)
            tab.shows("1 of 2 answered", "● harness")
            tab.is_in("open")
            tab.press("Enter")
            tab.shows("case 2 of 2")
            tab.press("v")
            tab.shows("Your verdict")
            tab.press("Enter", "Tab", *"unsure")
            tab.shows("unsure")
            labs = server.labs()
            server.kill()
            tab.is_in("lost")
            wait_until(lambda: not any(map(is_running, labs)))

        tab.forget()
        with serve(key_file, port=server.port):
            tab.shows("1 of 2 answered", "min left")  # The page has come back by itself.
            tab.is_in("open")
            tab.press("Enter")
            tab.shows("case 2 of 2")
            tab.press("v")
            tab.shows("Your verdict", "unsure")

            exam.reschedule(closes=datetime.now(UTC))
            tab.press("Enter", "Enter")
            tab.shows("Time is up", "You answered 1 of 2")

            exam.extend(STUDENT, 600)
            tab.shows("1 of 2 answered", "min left")
            exam.close()
            tab.shows("Time is up")
            tab.catch_up()

    assert all(url.startswith((server.address, "data:")) for url in tab.requested)
    for secret in (str(tmp_path), "918273", str(first.recipe.seed), *first.faults, *second.faults):
        assert secret.encode() not in tab.received

    recorded = Answers.load(answers).recorded_by_server
    assert recorded[first.id].checked == ("tool", "harness")
    assert [each.repair for each in recorded[first.id].experiments] == ["restore"]
    capsys.readouterr()
    weights = "--weights", "class=100,step=0,evidence=0"
    assert main(["grade", str(key_file), str(exam.answers_folder), *weights, "--json"]) == 0
    graded = json.loads(capsys.readouterr().out)
    assert (graded["student"], graded["score"], graded["max_score"]) == (STUDENT, 100, 200)

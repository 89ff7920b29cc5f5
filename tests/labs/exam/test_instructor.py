"""The instructor's page, as the real server mounts it."""

import asyncio
import csv
import io
import socket
from contextlib import closing, contextmanager
from datetime import timedelta
from http.client import HTTPConnection
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit
from zipfile import ZipFile

import pytest

from labs.cli import main
from labs.exam.instructor import DOWNLOADS
from tests.diagnose.audit.browser import SHORTER_TIMERS, new_tab
from tests.labs.exam.serving import wait_until
from tests.labs.exam.small_class import MARKUP, add_latecomer, answer_rightly, new_exam

pytest.importorskip("textual_serve")

from labs.exam.connections import Limits
from labs.exam.server import application, serving

ACTIONS = ("extend", "extend-all", "link", "reissue", "close", "reopen", "release")


@contextmanager
def served(exam):
    loop, listener = asyncio.new_event_loop(), socket.create_server(("127.0.0.1", 0))
    exam.set_address(f"http://127.0.0.1:{listener.getsockname()[1]}")
    app = application(exam, exam.state.address, Limits(connections=1, idle_seconds=60), print)
    server = serving(app, listener, print)
    loop.run_until_complete(server.__aenter__())
    (thread := Thread(target=loop.run_forever)).start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(server.__aexit__(None, None, None))
        loop.close()


@pytest.fixture
def exam(tmp_path):
    exam = new_exam(tmp_path)
    exam.reschedule(duration=timedelta(minutes=50))
    exam.begin("ada")
    exam.link_of("ada")
    with served(exam):
        yield exam


def ask(url, origin=None, **form):
    """Post the form, if there is one."""
    parts, headers = urlsplit(url), {"Content-Type": "application/x-www-form-urlencoded"}
    with closing(HTTPConnection(parts.netloc, timeout=60)) as connection:
        headers |= {"Origin": origin} if origin else {}
        path = f"{parts.path}?{parts.query}"
        connection.request("POST" if form else "GET", path, urlencode(form), headers)
        body = (response := connection.getresponse()).read()
    return SimpleNamespace(status=response.status, body=body, text=body.decode(errors="replace"))


def test_a_wrong_revoked_or_students_link_gets_nothing(exam):
    answer_rightly(exam, "ada")
    revoked = exam.state.instructor
    exam.reissue_instructor()
    before = exam.state
    for token in ("0" * 32, "%C3%A9", revoked, exam.token_of("ada")):
        page = f"{before.address}/i/{token}/"
        answers = [ask(page + file) for file in ("", *DOWNLOADS)]
        answers += [ask(page, do=each, student="ada", minutes=5) for each in ACTIONS]
        assert {(each.status, each.text) for each in answers} == {(404, "404: Not Found")}
    assert {ask(exam.link_of("ada") + file).status for file in DOWNLOADS} == {404}
    assert exam.state == before


def test_only_a_post_from_the_page_itself_changes_anything(exam):
    link, before = exam.instructor_link, exam.state
    for origin in ("https://other.example", "null"):
        assert ask(link, origin, do="close").status == 403
    assert ask(link + "?do=close").status == 200
    assert exam.state == before
    assert "The exam is closed" in ask(link, before.address, do="close").text


def test_a_students_link_is_shown_only_on_request(exam):
    old = exam.link_of("ada")
    assert exam.token_of("ada") not in ask(exam.instructor_link).text
    assert old in ask(exam.instructor_link, do="link", student="ada").text
    page = ask(exam.instructor_link, do="reissue", student="ada").text
    assert exam.link_of("ada") in page
    assert ask(old).status == 404


def test_a_refusal_says_why_and_changes_nothing(exam):
    before = exam.state
    for form, cause in (
        ({"do": "extend", "student": "ada", "minutes": "ten"}, "whole minutes"),
        ({"do": "extend", "student": "<i>", "minutes": 5}, "&lt;i&gt;&#39; is not in this set"),
        ({"do": "release"}, "3 students can still answer"),
        ({"do": "other"}, "no such action"),
    ):
        answer = ask(exam.instructor_link, **form)
        assert (answer.status, cause in answer.text) == (400, True)
    assert exam.state == before


def test_the_downloads_are_what_grade_writes(exam, tmp_path):
    assert "no answers yet" in ask(exam.instructor_link + "canvas.csv").text
    answer_rightly(exam, "bo", reason="<img src=x>")
    flags = {"canvas.csv": "--canvas", "moodle.csv": "--moodle", "report.html": "--html"}
    outputs = [f"{flag}={tmp_path / file}" for file, flag in flags.items()]
    graded = "grade", str(exam.key_file), str(exam.answers_folder), "--weights=problem=300"
    assert main([*graded, *outputs]) == 0
    got = {file: ask(f"{exam.instructor_link}{file}?weights=problem%3D300") for file in DOWNLOADS}
    for file in flags:
        assert got[file].body == (tmp_path / file).read_bytes()
    assert [*csv.reader(io.StringIO(got["canvas.csv"].text))][-1][-1] == "25"
    assert "&lt;b&gt;Bo" in got["report.html"].text
    assert not any(tag in got["report.html"].text for tag in ("<b>Bo", "<img"))
    with ZipFile(io.BytesIO(got["answers.zip"].body)) as archive:
        assert archive.read("bo.json") == exam.files("bo").answers.read_bytes()
    assert ask(exam.instructor_link + "state.json").status == 404


def test_grades_that_would_be_wrong_are_not_handed_out(exam):
    answer_rightly(exam, "bo")
    assert "marked by hand" in ask(exam.instructor_link + "canvas.csv?weights=reason%3D9").text
    exam.files("ada").answers.write_text("{")
    refused = ask(exam.instructor_link + "canvas.csv")
    assert refused.status == 400
    assert "ada.json: not an answer file" in refused.text
    assert "unreadable file" in refused.text


def test_running_an_exam_in_a_browser(exam):
    with new_tab() as browser:

        def shows(selector, words):
            return wait_until(lambda: words in " ".join(browser.texts(selector)))

        browser.resize(768)
        browser.start_pages_with(SHORTER_TIMERS)
        browser.visit(exam.instructor_link)
        assert browser.texts(".who bdi:first-child") == ["Ada", MARKUP, "o'ng"]
        assert browser.evaluate("document.title") != "ran"
        assert not browser.overflowing("html, .scroll")

        browser.evaluate("document.querySelector('tbody [name=minutes]').value = 25")
        answer_rightly(exam, "ada")
        shows("#progress-1", "1 of 2")  # It has refreshed, and kept what was typed.
        browser.click("tbody [value=extend]")
        shows("#notice", "ada now has 25 min of extra time")

        browser.evaluate("window.confirm = () => false")
        browser.click("[value=close]")
        add_latecomer(exam, "dee")
        browser.click("[value=extend-all]")
        shows("#notice", "4 students by 10 min")
        browser.evaluate("byId('find').value = 'NOT st'; filter()")
        assert browser.texts("tbody tr:not([hidden]) bdi:last-child") == ["bo", "o'ng", "dee"]

        browser.evaluate("window.confirm = () => true")
        browser.click("[value=close]")
        shows("h1", "The exam is closed")
        assert browser.texts(".badge") == ["finished", "absent", "absent", "absent"]
        browser.click("[value=release]")
        shows("h1", "The debriefs are released")

        asked = {each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")}
        assert {url for url in asked if not url.startswith("data:")} == {exam.instructor_link}
        assert not browser.seen("Runtime.exceptionThrown")
        exam.reissue_instructor()
        shows("#lost", "This link has been revoked")

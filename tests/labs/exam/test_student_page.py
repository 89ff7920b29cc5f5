"""The page, the server and the real lab together, as a learner on a tablet meets them."""

import sys
from base64 import b64decode

import pytest

from tests.diagnose.audit.browser import new_tab
from tests.labs.exam.serving import is_running, serving, wait_until


def state(browser):
    return browser.evaluate("document.body?.dataset.state")


def frames(browser, direction):
    seen = (each["response"] for each in browser.seen(f"Network.webSocketFrame{direction}"))
    return "".join(
        b64decode(frame["payloadData"]).decode() if frame["opcode"] == 2 else frame["payloadData"]
        for frame in seen
    )


def finger(browser, kind, *points):
    at = [{"x": x, "y": y} for x, y in points]
    browser.send("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=at)


def tap(browser, x, y):
    finger(browser, "Start", (x, y))
    finger(browser, "End")


def shows(browser, words):
    return words in browser.evaluate("document.querySelector('#terminal').innerText")


@pytest.mark.skipif(sys.platform != "linux", reason="looks at the lab's process in /proc")
def test_the_course_works_by_touch_and_its_lab_dies_with_the_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-students")
    with new_tab() as browser, serving() as server:
        tablet = {"width": 820, "height": 1180, "deviceScaleFactor": 1, "mobile": True}
        browser.send("Emulation.setDeviceMetricsOverride", **tablet)
        browser.send("Emulation.setTouchEmulationEnabled", enabled=True)
        # Left alone, textual.js would call the address in `ping`.
        browser.send("Page.navigate", url=f"{server.address}/?ping={server.address}/called")
        browser.wait_for(lambda: "First case" in frames(browser, "Received"))
        assert state(browser) == "open"

        tap(browser, 400, 1000)
        browser.wait_for(lambda: r"\u001b[<0;" in frames(browser, "Sent"))
        box = browser.evaluate(
            "document.querySelector('[data-key=help]').getBoundingClientRect().toJSON()"
        )
        assert min(box["width"], box["height"]) >= 44
        tap(browser, box["x"] + 9, box["y"] + 9)
        browser.wait_for(lambda: '["stdin","?"]' in frames(browser, "Sent"))
        wait_until(lambda: shows(browser, "esc close"))

        # A swipe outlasts a redraw of the text under the finger.
        finger(browser, "Start", (400, 700))
        browser.evaluate("document.querySelector('[data-key=escape]').click()")
        wait_until(lambda: not shows(browser, "esc close"))
        finger(browser, "Move", (400, 500))
        finger(browser, "End")
        browser.wait_for(lambda: r"\u001b[<65;" in frames(browser, "Sent"))

        browser.evaluate("0")  # Collects the events that are still on their way.
        asked = [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")]
        assert all(url.startswith((f"{server.address}/static/", "data:")) for url in asked[1:])
        assert [e for e in browser.seen("Log.entryAdded") if e["entry"]["level"] == "error"] == []
        assert browser.seen("Runtime.exceptionThrown") == []

        (lab,) = server.labs()
        assert b"not-for-students" not in (lab / "environ").read_bytes()
        server.kill()
        wait_until(lambda: state(browser) == "lost" and not is_running(lab))
        assert "Traceback" not in server.process.stdout.read()

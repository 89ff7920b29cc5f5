"""Headless Chromium, driven over its DevTools pipe: no port, and no driver to install."""

import atexit
import json
import os
import shutil
import subprocess
from collections import deque
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from select import select
from tempfile import TemporaryDirectory
from time import monotonic

import pytest

PATIENCE = 180
"""Seconds, which only a failing test uses up."""
UNUSED_FEATURES = [
    # Pages of Chromium's own, which it would load in case somebody uses the address bar.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "PreloadTopChromeWebUI",
    # These start a process or a frame for each page that is opened.
    "SpareRendererForSitePerProcess",
    "RenderDocument",
    "BackForwardCache",
    "OptimizationHints",
    "Translate",
]
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-extensions",
    f"--disable-features={','.join(UNUSED_FEATURES)}",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SHORTER_TIMERS = """{
    const later = setTimeout;
    window.setTimeout = (work, ms, ...rest) => later(work, ms < 1000 ? ms : ms / 20, ...rest);
}"""


class Chromium:
    def __init__(self, process):
        self._process, self._ids = process, count(1)
        self._whole, self._unfinished = deque(), b""

    def write(self, **command):
        command["id"] = next(self._ids)
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        return command["id"]

    def read(self):
        while not self._whole:
            assert select([self._process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            data = self._process.stdout.read1(2**20)
            assert data, "Chromium has exited"
            *whole, self._unfinished = (self._unfinished + data).split(b"\0")
            self._whole += whole
        return json.loads(self._whole.popleft())


class Browser:
    """One tab."""

    def __init__(self, chromium):
        self._chromium, self._session = chromium, {}
        self.events = []
        self._target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **self._target)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def close(self):
        self._session = {}
        self.send("Target.closeTarget", **self._target)

    def send(self, method, **params):
        number = self._chromium.write(method=method, params=params, **self._session)
        while (answer := self._receive()).get("id") != number:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def wait_for(self, condition):
        """Read events until they make the condition hold."""
        deadline = monotonic() + PATIENCE
        while not condition():
            assert monotonic() < deadline, "it did not happen in time"
            self._receive()

    def start_pages_with(self, script):
        self.send("Page.addScriptToEvaluateOnNewDocument", source=script)

    def open(self, file):
        self.visit(file.as_uri())

    def visit(self, url):
        self.events.clear()
        self.send("Page.navigate", url=url)
        self.wait_for(lambda: self.seen("Page.loadEventFired"))

    def evaluate(self, script):
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def texts(self, selector, where="true"):
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(f"{found}.filter(e => {where}).map(e => e.innerText)")

    def overflowing(self, selector):
        return self.texts(selector, "e.scrollWidth > e.clientWidth")

    def wrapped(self, selector):
        lines = "(r => (r.selectNodeContents(e), r.getClientRects().length))(new Range())"
        return self.texts(selector, f"{lines} > 1")

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).click()")

    def fill(self, name, value):
        self.evaluate(
            f"{{const field = document.querySelector('[name={name}]'); field.value = {value!r};"
            "field.dispatchEvent(new Event('input', {bubbles: true}))}"
        )

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def _receive(self):
        message = self._chromium.read()
        if "method" in message and message.get("sessionId") == self._session.get("sessionId"):
            self.events.append(message)
        return message


@contextmanager
def new_tab():
    browser = Browser(_chromium())
    try:
        yield browser
    finally:
        browser.close()


@cache
def _chromium():
    """Starting takes longer than most tests, so one serves them all."""
    if os.name == "nt" or not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH, and a POSIX shell to start it")
    atexit.register((at_exit := ExitStack()).close)
    profile = at_exit.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
    flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", chromium, *flags]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    at_exit.enter_context(process)
    at_exit.callback(process.terminate)
    return Chromium(process)

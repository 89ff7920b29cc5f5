"""Headless Chromium, driven over its DevTools pipe: no port, and no driver to install."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Browser:
    def __init__(self, process):
        self._process, self._ids, self._session = process, count(1), {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        command = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != command["id"]:
            self.events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, file):
        self.events.clear()
        self.send("Page.navigate", url=file.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())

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
        data = bytearray()
        while (byte := self._process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has exited"
            data += byte
        return json.loads(data)


@contextmanager
def launch(profile):
    if os.name == "nt" or not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH, and a POSIX shell to start it")
    flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", chromium, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()

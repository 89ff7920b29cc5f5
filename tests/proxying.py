"""`faultlab proxy` in a process of its own, for the length of a `with` block.

with loopback.serving(model) as upstream, proxying(upstream.origin, record=folder) as proxy:
    run_agent(base_url=proxy.base_url("openai"))
(record,) = proxy.records
"""

import asyncio
import re
import subprocess
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from faults.attach.proxy.bodies.choice import refuse_others
from faults.attach.proxy.bodies.traffic import WireFaults
from faults.attach.proxy.relay import Proxy
from faults.attach.proxy.server import base_urls, listen, serving
from faults.attach.proxy.upstream import Upstream
from faults.attach.recorder import Recorder
from tests import forked
from transcripts.files import key_path
from transcripts.readers import read_log


@dataclass
class Running:
    process: subprocess.Popen | None
    origin: str
    recording: Path | None
    said: str = ""
    """Its standard output and then its standard error, once the block has ended."""

    def base_url(self, service):
        return f"{self.origin}/v1" if service == "openai" else self.origin

    @property
    def key(self):
        return key_path(self.recording)

    @property
    def records(self):
        return read_log(self.recording).records


@contextmanager
def proxying(upstream, *faults, record=None, start=forked.start, **popen):
    """With `start=subprocess.Popen`, it is a new interpreter and no fork of the test."""
    command = [*forked.FAULTLAB, "proxy", "--upstream", upstream]
    command += [word for fault in faults for word in ("--fault", fault)]
    command += ["--record", record] if record else []
    with (
        tempfile.TemporaryFile("w+") as errors,
        start(command, stdout=subprocess.PIPE, stderr=errors, text=True, **popen) as process,
    ):
        running = None
        try:
            banner = "".join(process.stdout.readline() for _ in range(4 if record else 3))
            if origin := re.match(r"Listening on (\S+)", banner):
                path = Path(re.search("Recording to (.*)", banner)[1]) if record else None
                running = Running(process, origin[1], path)
                yield running
        finally:
            process.terminate()
            process.wait(30)
        errors.seek(0)
        assert running, errors.read()
        running.said = banner + process.stdout.read() + errors.read()


@contextmanager
def proxying_in_a_thread(upstream, *specs, record):
    """The same proxy without its command, for tests that would otherwise start many processes."""
    faults, done = refuse_others(specs), Future()

    async def serve():
        proxy = Proxy(Upstream.parse(upstream), WireFaults(faults, print), recorder, print)
        async with serving(proxy, listener):
            await asyncio.wrap_future(done)

    with (
        listen(0) as listener,
        closing(Recorder(record, "proxy", "model", faults, print)) as recorder,
        ThreadPoolExecutor(1) as thread,
    ):
        running = Running(None, base_urls(listener)["FAULTLAB_BASE_URL"], recorder.path)
        served = thread.submit(asyncio.run, serve())
        try:
            yield running
        finally:
            done.set_result(None)
            served.result()
    recorder.check_complete()

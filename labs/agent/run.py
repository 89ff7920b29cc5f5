"""Recording a run of the user's agent: reset, run it behind the proxy, and check the outcome."""

import asyncio
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from pydantic_core import to_json

from diagnose.causal.experiments import Divergence, NoMoreTrialsError
from faults.attach.commands import Finished, run_command
from faults.attach.proxy.relay import Proxy
from faults.attach.proxy.server import base_urls, listen, past_any_http_proxy, serving
from faults.attach.proxy.upstream import Upstream
from faults.attach.recorder import Recording
from faults.attach.state import changes, snapshot
from labs.agent.setup import AgentSetup, upstream_of
from labs.agent.spending import Spending
from labs.agent.traffic import RunawayError, Traffic
from transcripts.case import Tables
from transcripts.files import NEWEST_FORMAT, write_atomically, writing
from transcripts.util import lenient


class MishapError(NoMoreTrialsError):
    """The agent crashed or the provider failed. The run does not count, but a retry may."""


class _TimeLimitError(NoMoreTrialsError):
    pass


@dataclass(frozen=True)
class Failure:
    """How a run that did not pass came to its end."""

    crashed: bool = False
    """The agent hung, was killed, or let an error escape."""
    error: str = ""
    """What became of the agent, unless it exited with 0."""
    last_line: str = ""
    """Of the agent's output."""
    check_status: int | None = None
    check_error: str = ""
    time_limit: float | None = None
    """The seconds after which it was ended, if it hung."""


@dataclass(frozen=True)
class RunSummary:
    """The last line of a recording."""

    passed: bool
    replayed_calls: int
    live_calls: int
    divergence: Divergence | None
    failure: Failure | None = None


@dataclass
class AgentRun:
    setup: AgentSetup
    upstream: Upstream | None
    traffic: Traffic
    folder: Path
    agent_env: Mapping[str, str] = field(default_factory=dict)
    """Variables for the agent alone, and not for the reset or the check."""
    crash_counts: bool = False
    """Whether the agent's crash or hang is a failed run, and not a mishap."""

    def __post_init__(self) -> None:
        self.id = f"run-{uuid4().hex[:12]}"
        self._env = os.environ | {"FAULTLAB_RUN_DIR": str(self.folder), "PWD": str(self.folder)}
        # For a command and for the state. Many jobs would use up the loop's shared threads.
        self._threads = ThreadPoolExecutor(2)

    async def into(self, path: Path) -> RunSummary:
        """Record the run in a new file. One that does not count raises `NoMoreTrialsError`."""
        with self._threads:
            await self._reset()
            return await self._recorded(path)

    async def _recorded(self, path: Path) -> RunSummary:
        header = {"format": NEWEST_FORMAT, "recording": "proxy", "id": self.id}
        with writing(path):
            recording = Recording(path, header, warn=lambda _: None)
        with closing(recording):
            agent = await self._agent(recording)
            failure = agent if isinstance(agent, Failure) else await self._failure(agent, path)
            traffic = self.traffic
            counts = traffic.replayed_calls, traffic.live_calls
            outcome = RunSummary(failure is None, *counts, traffic.divergence, failure)
            recording.write(lenient.dump({"outcome": outcome}))
        recording.check_complete()
        return outcome

    async def _reset(self) -> None:
        if self.setup.reset:
            done = await self._command("reset", self.setup.reset, self._env)
            if done.status:
                raise NoMoreTrialsError(f"the reset failed ({done})")

    async def _agent(self, recording: Recording) -> Finished | Failure:
        """A `Failure` if it would not end by itself."""
        traffic = self.traffic
        proxy = Proxy(self.upstream, traffic.faults, recording, lambda _: None, traffic)
        watcher = _StateWatcher(self.setup.state, self.folder, self._env, recording, self._threads)
        if self.setup.state:
            await watcher.begin()
            traffic.before_call = watcher.look
        with listen(0) as listener:
            env = self._env | base_urls(listener) | past_any_http_proxy(self._env)
            async with serving(proxy, listener):
                done = await self._unless_hung({**env, **self.agent_env}, proxy)
        if traffic.stopped.done():
            if not isinstance(why := traffic.stopped.result(), RunawayError):
                raise why
            done = Failure(True, str(why))
        self._require_evidence(done, proxy.calls)
        traffic.finish()
        if self.setup.state:
            await watcher.look(None)
        return done

    async def _unless_hung(self, env: Mapping[str, str], proxy: Proxy) -> Finished | Failure:
        try:
            return await self._unless_stopped(env)
        except RunawayError as why:
            return Failure(True, str(why))
        except _TimeLimitError:
            if not (self.crash_counts and proxy.calls):
                raise
            limit = self.setup.timeout
            return Failure(True, f"ended at the time limit of {limit:g} s", time_limit=limit)

    async def _unless_stopped(self, env: Mapping[str, str]) -> Finished:
        agent = asyncio.create_task(self._command("agent", self.setup.agent, env))
        self.traffic.stopped.add_done_callback(lambda _: agent.cancel())
        try:
            await asyncio.wait([agent])
        finally:
            agent.cancel()
            await asyncio.wait([agent])
        if agent.cancelled():
            raise self.traffic.stopped.result()
        return agent.result()

    def _require_evidence(self, agent: Finished | Failure, calls: int) -> None:
        if outage := self.traffic.outage:
            raise MishapError(f"{self.upstream.origin}: {outage}" if self.upstream else outage)
        if isinstance(agent, Failure) or (calls and self.crash_counts):
            return
        if not calls and agent.status:
            raise NoMoreTrialsError(f"the agent crashed before any model call ({agent})")
        if not calls:
            raise NoMoreTrialsError(
                "the agent never called the proxy; it must take its base URL from "
                "OPENAI_BASE_URL, ANTHROPIC_BASE_URL, GOOGLE_GEMINI_BASE_URL or FAULTLAB_BASE_URL"
            )
        # With no check, the agent's exit status is the outcome.
        if agent.status and (self.setup.check or agent.was_killed or agent.could_not_run):
            raise MishapError(f"the agent crashed ({agent})")

    async def _failure(self, agent: Finished, recording: Path) -> Failure | None:
        ending = Failure(agent.crashed, str(agent) if agent.status else "", agent.last_line)
        if ending.crashed or not self.setup.check:
            return ending if agent.status else None
        env = self._env | {"FAULTLAB_RECORDING": str(recording.resolve())}
        done = await self._command("check", self.setup.check, env, agent.output)
        if done.could_not_run or done.was_killed:
            raise NoMoreTrialsError(f"the check could not run ({done})")
        if not (done.status or agent.status):
            return None
        return replace(ending, check_status=done.status, check_error=str(done))

    async def _command(
        self, role: str, command: str, env: Mapping[str, str], given: bytes = b""
    ) -> Finished:
        limit = self.setup.timeout
        try:
            return await run_command(
                command,
                self.folder,
                env,
                limit,
                given=given,
                keeps_children=role == "reset",
                threads=self._threads,
            )
        except TimeoutError:
            why = f"the {role} ran past the time limit of {limit:g} s, and was ended"
            raise _TimeLimitError(f"{why}; --timeout raises it") from None


def record_runs(setup: AgentSetup, spending: Spending, path: Path) -> Iterator[RunSummary]:
    """Record run after run with nothing changed, each over the last, until one does not count.

    Such a run's calls were paid for, so it is saved too: with no outcome, and over no other file.
    """
    while True:
        # Not beside the file, where the user's reset or the state's watcher might find it.
        with TemporaryDirectory(prefix="faultlab-") as scratch:
            draft, calls = Path(scratch) / "run.jsonl", spending.calls
            try:
                outcome = asyncio.run(_record(setup, spending, draft))
            except NoMoreTrialsError as why:
                if not spending.tokens or spending.calls == calls:
                    raise
                partial = path.with_stem(f"{path.stem}-incomplete")
                save_recording(draft, partial)
                raise NoMoreTrialsError(f"{why}; its calls are in {partial}") from None
            save_recording(draft, path)
        yield outcome


async def _record(setup: AgentSetup, spending: Spending, path: Path) -> RunSummary:
    return await AgentRun(setup, upstream_of(setup), Traffic(spending), Path.cwd()).into(path)


def save_recording(draft: Path, path: Path) -> None:
    write_atomically(path, draft.read_bytes())
    path.chmod(0o600)  # Prompts are private.


class _StateWatcher:
    """Records how the state has changed since the last look."""

    def __init__(
        self,
        sources: tuple[str, ...],
        folder: Path,
        env: Mapping[str, str],
        recording: Recording,
        threads: Executor,
    ) -> None:
        self._sources, self._folder, self._env, self._recording = sources, folder, env, recording
        self._threads = threads
        self._state: Tables = {}
        self._turn = asyncio.Lock()

    async def begin(self) -> None:
        # A command is left out, since it may hold a password.
        names = ["cmd:" if source.startswith("cmd:") else source for source in self._sources]
        self._recording.write(lenient.dump({"state": names}))
        self._state = await self._snapshot()

    async def look(self, before_call: int | None) -> None:
        async with self._turn:
            earlier, self._state = self._state, await self._snapshot()
            if effects := [effect.model_dump() for effect in changes(earlier, self._state)]:
                before = {} if before_call is None else {"before": before_call}
                self._recording.write(to_json({"changes": effects, **before}))

    async def _snapshot(self) -> Tables:
        reading = self._threads.submit(snapshot, self._sources, self._folder, self._env)
        return await asyncio.wrap_future(reading)

"""The user's own agent as a supplier of experiments."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from pydantic import TypeAdapter

from diagnose.causal.experiments import Experiment, NoMoreTrialsError, Trial
from faults.attach.key import Hit, RunKey
from faults.attach.session import tool_session
from faults.repairs import as_faults
from labs.agent.injection import Injection
from labs.agent.playback import RecordedRun
from labs.agent.run import AgentRun, MishapError, RunSummary
from labs.agent.setup import AgentSetup, upstream_of
from labs.agent.spending import Spending
from labs.agent.traffic import RerunTraffic
from transcripts.errors import InputError
from transcripts.files import key_path, writing
from transcripts.readers.proxy import read_run

SPARE_RUNS = 2
"""How many runs may be repeated after a crash or an outage."""
LARGEST_COPY = 2**30
"""Bytes of the folder that each job copies."""
_SHARED = (".git", ".venv", "venv", "node_modules")
"""Too large to copy for each run, so the copy links to them."""
_NOT_COPIED = (*_SHARED, ".faultlab", "__pycache__")


@dataclass(frozen=True)
class KeptRun:
    """A run that counted, without the cost of reading its recording."""

    path: Path
    summary: RunSummary
    fired: bool
    """Whether an injected fault changed anything."""
    warnings: Sequence[str] = ()
    """What kept a fault from acting. Only the command that made the run knows."""

    @property
    def passed(self) -> bool:
        return self.summary.passed

    @classmethod
    def read(cls, path: Path, warnings: Sequence[str] = ()) -> "KeptRun":
        last_line = path.read_bytes().rstrip().rpartition(b"\n")[2]
        summary = _OUTCOME_LINE.validate_json(last_line)["outcome"]
        fired = key_path(path).exists() and bool(RunKey.load(key_path(path)).fired)
        return cls(path, summary, fired, warnings)


class AgentReruns:
    """Each finished trial is a recording in `kept`, and one that is there is not run again."""

    def __init__(
        self, run: RecordedRun, setup: AgentSetup, kept: Path, *, offline: bool = False
    ) -> None:
        self.run, self.setup, self.kept = run, setup, kept
        self.spending = Spending(setup.budget)
        self.on_trial: Callable[[Experiment, Trial], None] = lambda experiment, trial: None
        self.finished: list[Trial] = []
        self.made: list[RunSummary] = []
        """The runs that were made here, and not found in `kept`."""
        self.mishaps: list[str] = []
        """Why each run that was repeated did not count."""
        self._upstream = None if offline else upstream_of(setup)
        self._folder = Path.cwd()
        self._cancelled = Event()
        if setup.jobs > 1:
            _check_size(self._folder)

    def rerun(self, experiment: Experiment, numbers: range) -> Sequence[Trial]:
        # A repair that does not fit the run is refused before anything has been started.
        as_faults(experiment.repairs, self.run.record, experiment.step, lambda sent: sent)
        return asyncio.run(self._trials(experiment, numbers))

    def path_of(self, experiment: Experiment, number: int) -> Path:
        name = sha256(repr(experiment).encode()).hexdigest()[:8]
        return self.kept / f"step{experiment.step}-{name}-{number + 1}.jsonl"

    async def once(self, experiment: Experiment, number: int) -> KeptRun:
        """One run, unless it is kept already. A `MishapError` leaves it to be tried again."""
        path = self.path_of(experiment, number)
        if path.exists() and not self._deserves_more_time(kept := KeptRun.read(path)):
            return kept
        return KeptRun.read(path, await self._run_once(experiment, path))

    def cancel(self) -> None:
        """For another thread: end the runs under way, and start no more."""
        self._cancelled.set()

    async def _trials(self, experiment: Experiment, numbers: range) -> list[Trial]:
        jobs = asyncio.Semaphore(self.setup.jobs)
        tasks = [asyncio.create_task(self._trial(experiment, n, jobs)) for n in numbers]
        try:
            pending = set(tasks)
            while pending:
                if self._cancelled.is_set():
                    raise NoMoreTrialsError("the experiment was called off")
                done, pending = await asyncio.wait(
                    pending, timeout=0.1, return_when=asyncio.FIRST_COMPLETED
                )
                for task in done:
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def _trial(self, experiment: Experiment, number: int, jobs: asyncio.Semaphore) -> Trial:
        while True:
            try:
                async with jobs:
                    run = await self.once(experiment, number)
                break
            except MishapError as mishap:
                if len(self.mishaps) >= SPARE_RUNS:
                    raise
                self.mishaps.append(str(mishap))
        outcome = run.summary
        counts = outcome.replayed_calls, outcome.live_calls
        read = partial(read_run, run.path)
        trial = Trial(outcome.passed, read, *counts, outcome.divergence, run.path)
        self.finished.append(trial)
        self.on_trial(experiment, trial)
        return trial

    def _deserves_more_time(self, run: KeptRun) -> bool:
        ended_after = run.summary.failure and run.summary.failure.time_limit
        return bool(ended_after and ended_after < self.setup.timeout)

    async def _run_once(self, experiment: Experiment, path: Path) -> Sequence[str]:
        """Returns the faults' warnings. The file gets its name only once the run has counted."""
        with writing(self.kept):
            self.kept.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.unlink(missing_ok=True)
        async with self._own_folder() as folder:
            folders = {} if folder == self._folder else {str(self._folder): str(folder)}
            offline = self._upstream is None
            traffic = RerunTraffic(self.spending, self.run, experiment, folders, offline)
            run = AgentRun(self.setup, self._upstream, traffic, folder)
            if isinstance(experiment, Injection):
                outcome = await _injected(run, traffic, experiment, draft)
            else:
                outcome = await run.into(draft)
        self.made.append(outcome)
        draft.replace(path)
        return traffic.warnings

    @asynccontextmanager
    async def _own_folder(self) -> AsyncIterator[Path]:
        if self.setup.jobs == 1:
            yield self._folder
            return
        with TemporaryDirectory(prefix="faultlab-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch).resolve() / self._folder.name
            _copy(self._folder, copy, leaving=self.kept.resolve())
            yield copy


async def _injected(
    run: AgentRun, traffic: RerunTraffic, injection: Injection, path: Path
) -> RunSummary:
    """Record the run, and beside it the key to its faults."""
    run.crash_counts = True
    if injection.in_process:
        with tool_session(injection.specs) as session:
            run.agent_env = session.env
            outcome = await run.into(path)
        hits = [
            Hit(fault=injection.specs.index(spec), call=traffic.call_after(moment))
            for spec, moment in zip(session.fired, session.fired_at, strict=True)
        ]
    else:
        outcome, hits = await run.into(path), traffic.hits
    if injection.specs:
        RunKey.new(run.id, "model", injection.faults, hits).save(key_path(path))
    return outcome


_OUTCOME_LINE = TypeAdapter(dict[str, RunSummary])


def _copy(folder: Path, copy: Path, leaving: Path) -> None:
    def left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name in _NOT_COPIED or Path(parent, name) == leaving]

    try:
        shutil.copytree(folder, copy, symlinks=True, ignore=left_out)
        for parent, _ in _folders(folder):
            for shared in (parent / name for name in _SHARED if (parent / name).exists()):
                (copy / shared.relative_to(folder)).symlink_to(shared)
    except OSError as error:
        raise InputError(f"--jobs could not copy this folder for a run: {error}") from None


def _check_size(folder: Path) -> None:
    size = 0
    for parent, files in _folders(folder):
        with suppress(OSError):
            size += sum((parent / name).lstat().st_size for name in files)
        if size > LARGEST_COPY:
            limit = f"{LARGEST_COPY // 2**30} GiB"
            raise InputError(f"--jobs copies this folder for each run, and it is over {limit}")


def _folders(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder that is copied, with the names of its files."""
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_COPIED]
        yield Path(parent), files

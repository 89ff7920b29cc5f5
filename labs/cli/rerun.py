"""`faultlab rerun`: keep a recording up to a step, change one thing, and count the passes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from diagnose.causal.experiments import Experiment, ExperimentResult, NoMoreTrialsError
from diagnose.causal.reruns.results import first_shown
from diagnose.detectors import Settings
from faults.recorded import recorded_call
from faults.repairs import first_touched
from labs.agent import kept
from labs.agent.injection import Injection
from labs.agent.playback import RecordedRun
from labs.agent.reruns import SPARE_RUNS, AgentReruns, KeptRun
from labs.agent.setup import AgentSetup, upstream_of
from labs.agent.traffic import OfflineError
from labs.cli import agent
from labs.cli.models import SIMULATED, BaseUrlOption, real_model
from labs.cli.options import AsJson, Faults, Transcript, about, first_given
from labs.cli.rerun_step import rerun_step
from labs.cli.streams import emit
from labs.cli.views.experiments import show_rerun
from labs.cli.views.injection import show_injection
from labs.practice.progress_store import ProgressStore
from labs.sweep.outcomes import ending_of
from transcripts.errors import InputError
from transcripts.record import Record
from transcripts.repairs import (
    DropMessage,
    Repair,
    ReplaceResult,
    RestoreMessage,
    Reword,
    parse_repairs,
)

STEP_RUNS = 10


@dataclass(frozen=True)
class StepFlags:
    step: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="With no agent: send this step's request again."),
    ] = None
    model: Annotated[
        str | None, typer.Option(metavar="M", help="For --step: openai:NAME or anthropic:NAME.")
    ] = None
    base_url: BaseUrlOption = None
    transcript: Transcript = None


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording, or a log for --step.")],
    own: agent.AgentFlags,
    one: StepFlags,
    from_step: Annotated[
        int | None,
        typer.Option("--from", min=1, metavar="STEP", help="The first step that is asked anew."),
    ] = None,
    repair: agent.Repairs = None,
    fault: Faults = None,
    in_process: Annotated[
        bool, typer.Option("--in-process", help="Inject in the agent's tools, not on the wire.")
    ] = False,
    runs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1000,
            metavar="N",
            help=f"How many times. Default: 1, or {STEP_RUNS} with --step.",
        ),
    ] = None,
    hold: Annotated[
        bool, typer.Option("--hold", help="Show the kept steps their recorded tool results.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Call no model, and fail at the first difference.")
    ] = False,
    timeout: agent.Timeout = None,
    as_json: AsJson = False,
) -> None:
    repairs = parse_repairs(repair or ())
    if in_process and not fault:
        raise InputError("--in-process needs --fault")
    if fault and repairs:
        raise InputError("an experiment changes one thing: give --fault or --repair, not both")
    if one.step is not None:
        others = {"from": from_step, "hold": hold, "offline": offline, "timeout": timeout}
        others |= {"fault": bool(fault)}
        if flag := first_given(asdict(own) | others | {"budget": None, "yes": None}):
            raise InputError(f"--step runs no agent, so it takes no {flag}")
        named = one.model != SIMULATED and one.model
        model = real_model(named, one.base_url, own.budget) if named else None
        if model is None:
            raise InputError("--step needs a real model: --model openai:NAME or anthropic:NAME")
        asked = Experiment(one.step, repairs)
        rerun_step(file, one.transcript, asked, model, runs or STEP_RUNS, own.yes, as_json)
        return
    if flag := first_given(asdict(one)):
        raise InputError(f"{flag} needs --step")
    if own.agent is None and from_step and "agent" not in Settings.here().agent:
        raise InputError(
            "--from reruns your agent, and needs --agent; "
            f"with only a log, use --step {from_step} --model M --budget B"
        )
    setup, run = own.setup(timeout), RecordedRun.read(file)
    with about(file):
        experiment = Experiment(_cut(run.record, from_step, repairs), repairs, hold)
    if fault:
        experiment = Injection.of(fault, experiment.step, hold=hold, in_process=in_process)
        if hold and experiment.in_process:
            raise InputError("--hold would undo a fault in the agent's tools")
    _with_agent(run, setup, experiment, runs or 1, offline, own.yes, as_json)


def _with_agent(
    run: RecordedRun,
    setup: AgentSetup,
    experiment: Experiment,
    runs: int,
    offline: bool,
    yes: bool,
    as_json: bool,
) -> None:
    if not offline:
        upstream_of(setup)
    elif experiment.repairs or experiment.step <= len(run.record.steps):
        raise InputError("--offline replays the whole recording; --from and --repair need a model")
    agent.confirm(setup, runs + SPARE_RUNS, yes, offline=offline)

    folder = kept.trial_folder(ProgressStore().home, run, setup, "offline" if offline else "rerun")
    reruns = AgentReruns(run, setup, folder, offline=offline)
    try:
        with agent.showing_progress(reruns):
            reruns.rerun(experiment, range(runs))
    except OfflineError as error:
        kept.finish(folder)
        if as_json:
            step = error.divergence.step if error.divergence else None
            counts = {"passed": 0, "runs": 0, "replayed_calls": error.served, "live_calls": 0}
            emit(counts | {"diverged_at": step})
        raise
    except (NoMoreTrialsError, KeyboardInterrupt):
        if reruns.finished:
            _report(experiment, reruns, as_json)
        raise
    kept.finish(folder)
    agent.note_mishaps(reruns)
    _report(experiment, reruns, as_json)


def _cut(record: Record, given: int | None, repairs: Sequence[Repair]) -> int:
    """Where to cut. By default, at the first repaired step, or after the run with no repair."""
    past_the_end = len(record.steps) + 1
    starts = []
    for repair in repairs:
        if isinstance(repair, ReplaceResult):
            recorded_call(record, repair)
            starts.append(first_shown(record, repair))
        elif isinstance(repair, RestoreMessage | DropMessage | Reword):
            starts.append(first_touched(record, repair))
        else:
            starts.append(1)
    if given is not None and given > past_the_end:
        record.step(given)
    return given or min(starts, default=past_the_end)


def _report(experiment: Experiment, reruns: AgentReruns, as_json: bool) -> None:
    result = ExperimentResult(experiment, tuple(reruns.finished))
    trials, spent, added = result.trials, str(reruns.spending), {}
    if isinstance(experiment, Injection):
        runs = [KeptRun.read(trial.file) for trial in trials if trial.file]
        endings = [*map(ending_of, runs)]
        if not as_json:
            show_injection(reruns.run.path, experiment, runs, endings, spent)
            return
        added = {"outcomes": [ending.outcome for ending in endings]}
    elif not as_json:
        show_rerun(reruns.run.path, reruns.run.record, result, spent)
        return
    first = result.divergence
    emit(
        {
            "passed": result.passed,
            "runs": result.runs,
            "replayed_calls": sum(trial.replayed_calls for trial in trials),
            "live_calls": sum(trial.live_calls for trial in trials),
            "diverged_at": first.step if first else None,
            "difference": str(first) if first else None,
            "interval": [round(end, 4) for end in result.interval],
            "files": [str(trial.file) for trial in trials],
            **added,
        }
    )

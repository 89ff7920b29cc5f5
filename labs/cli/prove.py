"""`faultlab diagnose` with an agent: the four questions, answered by rerunning it."""

from dataclasses import asdict
from pathlib import Path

from diagnose.causal.questions import Diagnosis
from diagnose.causal.reruns.inquiry import Known
from diagnose.causal.reruns.procedure import MOST_RUNS, diagnose_by_rerun
from diagnose.detectors import Settings
from faults.recorded import recorded_call
from labs.agent import kept
from labs.agent.page import page
from labs.agent.playback import RecordedRun
from labs.agent.proof import rerun_command
from labs.agent.reruns import SPARE_RUNS, AgentReruns
from labs.agent.setup import AgentSetup, upstream_of
from labs.cli import agent
from labs.cli.agent import ProofFlags
from labs.cli.masking import audit_leads
from labs.cli.options import about, read, require_suffix
from labs.cli.streams import emit, note, write
from labs.cli.views.diagnosis import show_proof
from labs.practice.progress_store import ProgressStore
from labs.testing.verdict import Verdict, verdict_path
from transcripts.errors import InputError
from transcripts.files import check_writable
from transcripts.record import Record
from transcripts.repairs import ReplaceResult, SwitchModel, parse_repairs
from transcripts.util.secrets import masked
from transcripts.util.text import count


def prove(
    file: Path, setup: AgentSetup, flags: ProofFlags, words: list[str], yes: bool, as_json: bool
) -> None:
    """`words` name the agent in the commands that repeat the proof."""
    run, settings = RecordedRun.read(file), Settings.here()
    record, most_runs = run.record, flags.max_runs or MOST_RUNS
    if record.passed is None and record.steps[-1].exchanges:
        raise InputError(
            f"{file}: the recording is incomplete: it ends on a tool call, with no outcome"
        )
    known = _known(file, record, flags)
    upstream_of(setup)
    require_suffix("--html", flags.html, ".html", ".htm")
    if flags.html:
        check_writable(flags.html)
    agent.confirm(setup, most_runs + SPARE_RUNS, yes)

    folder = kept.trial_folder(ProgressStore().home, run, setup, "diagnosis")
    if earlier := len(list(folder.glob("*.jsonl"))):
        note(f"going on from the {count(earlier, 'run')} kept in {folder}")
    reruns = AgentReruns(run, setup, folder)
    with agent.showing_progress(reruns):
        found = diagnose_by_rerun(
            record, reruns, known, settings=settings, most_runs=most_runs, batch=setup.jobs
        )
    if found.stopped and not found.experiments:
        raise InputError(found.stopped)
    leads = audit_leads(file, record) if found.layer == "undetermined" else []
    leads = [each for each in leads if each.kind != "marked_failed"]  # That is the premise.
    commands = [rerun_command(file, record, each, words, folder) for each in found.proof]
    if as_json:
        emit(_as_data(file, found, commands) | {"leads": [*map(asdict, leads)]})
    else:
        show_proof(file, record, found, leads, commands, str(reruns.spending), folder)
    if flags.html:
        write(flags.html, page(file, record, found, commands).encode())
    if found.stopped:
        raise InputError(f"{found.stopped}; the same command goes on from here")
    kept.finish(folder)
    if found.layer != "undetermined":  # For `faultlab new test`.
        Verdict.of(found, known.good).save(verdict_path(ProgressStore().home, run))
    agent.note_mishaps(reruns)


def _known(file: Path, record: Record, flags: ProofFlags) -> Known:
    repairs = parse_repairs(flags.repair or ())
    for repair in repairs:
        if isinstance(repair, ReplaceResult):
            with about(file):
                recorded_call(record, repair)
        elif not isinstance(repair, SwitchModel):
            raise InputError("diagnose chooses its own repairs; --repair adds a result or a model")
    if flags.intent is not None:
        parse_repairs([f"intent:text={flags.intent}"])
    good = read(flags.good, None) if flags.good else None
    if good and good.passed is False:
        raise InputError(f"{flags.good}: --good takes a run that passed, and this one failed")
    return Known(flags.intent, good, repairs)


def _as_data(file: Path, found: Diagnosis, commands: list[str]) -> dict[str, object]:
    trials = [trial for result in found.experiments for trial in result.trials]
    experiments = [
        {
            "step": result.experiment.step,
            "repair": masked(result.experiment.repair),
            "passed": result.passed,
            "runs": result.runs,
        }
        for result in found.experiments
    ]
    return {
        "file": str(file),
        "layer": found.layer,
        "step": found.step,
        "evidence": found.evidence,
        "runs": len(trials),
        "live_calls": sum(trial.live_calls for trial in trials),
        "experiments": experiments,
        "proof": commands,
        "needs": found.needs,
    }

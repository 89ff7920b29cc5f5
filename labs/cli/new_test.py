"""`faultlab new test`: a diagnosed recording, as a test that needs no model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labs.cli import agent
from labs.cli.options import about, require_suffix
from labs.cli.streams import printing
from transcripts.base import Layer
from transcripts.errors import InputError
from transcripts.files import check_writable, write_together
from transcripts.repairs import ReplaceResult, parse_repairs
from transcripts.util.shell import command_line
from transcripts.util.text import printable

if TYPE_CHECKING:
    from labs.agent.playback import RecordedRun
    from labs.testing.verdict import Verdict


@dataclass(frozen=True)
class CauseFlags:
    cause: Annotated[
        Layer | None, typer.Option(help="Take this for the cause, with no diagnosis.")
    ] = None
    step: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The step of that cause.")
    ] = None
    says: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Words that the fixed request holds. Repeatable."),
    ] = None


def command(
    file: Annotated[Path, typer.Argument(metavar="RECORDING", help="A run that failed.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The test to write.")],
    own_agent: agent.AgentFlags,
    known: agent.ProofFlags,
    stated: CauseFlags,
    timeout: agent.Timeout = None,
) -> None:
    """Write an offline pytest test for a recorded bug.

    It fails on the bug, and passes on its fix.
    """
    # These load the proxy, which is slow.
    from labs.agent.playback import RecordedRun
    from labs.cli.prove import prove
    from labs.practice.progress_store import ProgressStore
    from labs.testing.cells import verdict_of_cell
    from labs.testing.claims import claim_for
    from labs.testing.source import files_for
    from labs.testing.verdict import Verdict, verdict_path

    require_suffix("-o", out, ".py")
    check_writable(out)
    run, setup = RecordedRun.read(file), own_agent.setup(timeout)
    _refuse_to_replace({out: None, out.with_suffix(".jsonl"): file.read_bytes()})
    verdict = _stated(run, stated, known) or verdict_of_cell(run)
    if verdict is None:
        kept = verdict_path(ProgressStore().home, run)
        if not kept.is_file():
            prove(file, setup, known, own_agent.words(timeout), own_agent.yes, as_json=False)
        verdict = Verdict.load(kept) if kept.is_file() else Verdict(layer="undetermined")
    with about(file):
        claim = claim_for(run.record, verdict, stated.says or ())
    if claim.needs_state and not setup.state:
        raise InputError("this test looks at what a tool writes, so name the state with --state")
    files = files_for(out, file, setup, claim, verdict.faults)
    _refuse_to_replace(dict(files))
    write_together(files)
    lines = [
        f"Wrote {out}, for a {verdict.layer} cause at step {verdict.step}. It passes when:",
        f"  {claim.summary} {claim.caveat}".rstrip(),
        f"{out.with_suffix('.jsonl')} holds the run's prompts. Read it before you commit it.",
        f"Next: {command_line('pytest', out)}",
    ]
    with printing():
        print(printable("\n".join(lines)), flush=True)


def _refuse_to_replace(files: dict[Path, bytes | None]) -> None:
    for path, content in files.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{path}: already in use; name another test with -o")


def _stated(run: "RecordedRun", stated: CauseFlags, known: agent.ProofFlags) -> "Verdict | None":
    from faults.recorded import recorded_call
    from labs.testing.verdict import Verdict

    if stated.cause is None:
        if stated.step:
            raise InputError("--step needs --cause")
        return None
    for repair in parse_repairs(known.repair or ()):
        if stated.cause != "tool" or not isinstance(repair, ReplaceResult):
            raise InputError("with --cause, --repair gives a tool's true result")
        recorded_call(run.record, repair)
        return Verdict(
            layer="tool", step=repair.step, exchange=repair.exchange, result=repair.value
        )
    if stated.step is None:
        raise InputError(f"--cause {stated.cause} needs --step")
    return Verdict(layer=stated.cause, step=stated.step, words=known.intent)

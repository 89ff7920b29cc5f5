"""Modules of release 0.1 that have moved. An old path gives the same module, with its old names."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType

MOVED = {
    "diagnose.audit.batch": "diagnose.audit.examine",
    "diagnose.audit.walk": "diagnose.audit.files",
    "diagnose.blame": "diagnose.causal.blame",
    "diagnose.changes": "diagnose.diff.changes",
    "diagnose.compare": "diagnose.diff.compare",
    "diagnose.detectors.answers": "diagnose.analysis.answers",
    "diagnose.detectors.detector": "diagnose.analysis",
    "diagnose.detectors.finding": "diagnose.analysis.finding",
    "diagnose.detectors.gaps": "diagnose.analysis.gaps",
    "diagnose.detectors.grouping": "diagnose.analysis",
    "diagnose.detectors.halves": "diagnose.analysis.orphans",
    "diagnose.detectors.limits": "diagnose.analysis.limits",
    "diagnose.detectors.purposes": "diagnose.analysis.purposes",
    "diagnose.detectors.refusals": "diagnose.analysis.schemas",
    "diagnose.detectors.results": "diagnose.analysis.results",
    "diagnose.detectors.schemas": "diagnose.analysis.schemas",
    "diagnose.detectors.settings": "diagnose.detectors",
    "diagnose.detectors.subject": "diagnose.analysis.run_index",
    "diagnose.detectors.summaries": "diagnose.analysis.gaps",
    "diagnose.detectors.threads": "diagnose.analysis.threads",
    "diagnose.detectors.wording": "diagnose.analysis.wording",
    "diagnose.evidence": "diagnose.causal.evidence",
    "diagnose.experiments": "diagnose.causal.experiments",
    "diagnose.gist": "transcripts.volatile",
    "diagnose.handling": "diagnose.analysis.handling",
    "diagnose.live": "diagnose.causal.live",
    "diagnose.manifest": "diagnose.diff.manifest",
    "diagnose.questions": "diagnose.causal.questions",
    "diagnose.repeats": "diagnose.analysis.repeats",
    "diagnose.replay": "diagnose.causal.replay",
    "diagnose.sameness": "diagnose.analysis.equivalence",
    "faults.attach.decorator": "faults.attach.python.decorator",
    "faults.attach.mcp.journal": "faults.attach.mcp.session",
    "faults.attach.model_visit": "faults.attach.python.model_call",
    "faults.attach.proxy.bodies.marks": "faults.attach.proxy.bodies.fingerprints",
    "faults.attach.proxy.bodies.reprs": "faults.attach.proxy.bodies.results",
    "faults.attach.proxy.headers": "faults.attach.proxy.upstream",
    "faults.attach.run": "faults.attach.python.run",
    "faults.attach.shapes": "faults.attach.python.shapes",
    "faults.attach.signatures": "faults.attach.python.signatures",
    "faults.attach.switch": "faults.attach.python.switch",
    "faults.attach.tap": "faults.attach.python.model_call",
    "faults.attach.tool_visit": "faults.attach.python.tool_call",
    "faults.busy": "labs.cases.herrings.harmless",
    "faults.harness.allowance": "faults.harness.guard",
    "faults.harness.backend": "faults.harness.tools",
    "faults.harness.history": "faults.harness.recording",
    "faults.harness.messages": "faults.messages",
    "faults.harness.model": "faults.harness.provider",
    "faults.harness.retriever": "faults.retriever",
    "faults.mcp": "faults.attach.mcp",
    "faults.proxy": "faults.attach.proxy",
    "faults.similarity": "faults.retriever",
    "faults.simulated.paging": "faults.simulated.moves",
    "faults.simulated.pointers": "faults.simulated.moves",
    "faults.wire": "faults.attach.proxy.bodies",
    "labs.cases.bench": "labs.cases.replay_env",
    "labs.cases.levels": "labs.cases.prepare",
    "labs.cases.rerun": "labs.cases.remedies",
    "labs.classroom.grading.weights": "labs.classroom.grader",
    "labs.evaluation.page": "labs.evaluation.report",
    "labs.practice.dealer": "labs.practice.next_case",
    "labs.practice.shelf": "labs.practice.progress_store",
    "labs.practice.walk": "labs.practice.attempt",
    "labs.scenarios.aiming": "labs.authoring.aiming",
    "labs.scenarios.dice": "labs.authoring.rng",
    "labs.scenarios.errands": "labs.authoring.errands",
    "labs.scenarios.scenario": "labs.authoring.scenario",
    "labs.scenarios.scratch": "labs.authoring.scratch",
    "labs.scenarios.small_talk": "labs.authoring.small_talk",
    "labs.scenarios.wants": "labs.authoring.requirements",
    "labs.scenarios.workspace": "labs.authoring.workspace",
    "transcripts.bill": "transcripts.ledger.bill",
    "transcripts.build.likeness": "transcripts.build.equivalence",
    "transcripts.conversations": "transcripts.build",
    "transcripts.history": "transcripts.build.history",
    "transcripts.keys": "transcripts.files",
    "transcripts.lenient": "transcripts.util.lenient",
    "transcripts.markdown": "transcripts.util.markdown",
    "transcripts.prices": "transcripts.ledger.prices",
    "transcripts.readers._archive": "transcripts.reading.archive",
    "transcripts.readers._yaml": "transcripts.reading.safe_yaml",
    "transcripts.readers.anthropic_list": "transcripts.readers.message_list",
    "transcripts.readers.claude_code_chain": "transcripts.readers.claude_code.chain",
    "transcripts.readers.claude_code_fields": "transcripts.readers.claude_code.fields",
    "transcripts.readers.claude_code_lines": "transcripts.readers.claude_code.lines",
    "transcripts.readers.forwarding": "transcripts.reading.forwarding",
    "transcripts.readers.limits": "transcripts.reading.limits",
    "transcripts.readers.openinference": "transcripts.readers.spans",
    "transcripts.readers.otel_genai": "transcripts.readers.spans",
    "transcripts.readers.reader": "transcripts.reading.reader",
    "transcripts.readers.recording": "transcripts.reading.recording",
    "transcripts.readers.source": "transcripts.reading.source",
    "transcripts.savings": "transcripts.ledger.savings",
    "transcripts.secrets": "transcripts.util.secrets",
    "transcripts.shell": "transcripts.util.shell",
    "transcripts.sizes": "transcripts.ledger.sizes",
    "transcripts.spans": "transcripts.reading.spans",
    "transcripts.stated": "transcripts.ledger.stated",
    "transcripts.store": "transcripts.build.store",
    "transcripts.text": "transcripts.util.text",
    "transcripts.timing": "transcripts.ledger.timing",
    "transcripts.tool_steps": "transcripts.build.records",
    "transcripts.wire": "transcripts.codecs",
}
"""A package's entry covers its modules too. A renamed one is listed under the new package."""

RENAMED = {
    "diagnose.audit.walk": {"Item": "FoundFile", "walk": "find_files"},
    "diagnose.compare": {"Parting": "RunDivergence", "parting": "divergence"},
    "diagnose.detectors.answers": {"Answer": "FinalAnswer"},
    "diagnose.detectors.detector": {"known_kinds": "diagnose.detectors.known_kinds"},
    "diagnose.detectors.grouping": {"Sighting": "Occurrence"},
    "diagnose.detectors.halves": {"Half": "Orphan", "halves": "find_orphans"},
    "diagnose.detectors.subject": {"Call": "IndexedCall"},
    "diagnose.detectors.summaries": {"Summary": "Compaction"},
    "diagnose.detectors.threads": {"is_hand_off": "agent_changed", "successions": "step_pairs"},
    "diagnose.gist": {"gist": "strip_volatile"},
    "faults.attach.decorator": {"Visit": "faults.attach.python.switch.Interception"},
    "faults.attach.model_visit": {"ModelVisit": "InterceptedModelCall"},
    "faults.attach.proxy.bodies.marks": {
        "Said": "HashedMessage",
        "reply_marks": "reply_fingerprints",
        "request_marks": "request_fingerprints",
    },
    "faults.attach.proxy.headers": {
        "forget_form": "drop_body_headers",
        "readable": "readable_encodings",
    },
    "faults.attach.run": {"Run": "InjectedRun"},
    "faults.attach.switch": {"inject": "faults.inject"},
    "faults.attach.tap": {
        "AsyncTap": "AsyncRecordingStream",
        "RawTap": "RecordingResponse",
        "Tap": "RecordingStream",
    },
    "faults.attach.tool_visit": {"ToolVisit": "InterceptedToolCall"},
    "faults.harness.allowance": {"WARNING": "faults.messages.WARNING"},
    "faults.mcp.listing": {"Listing": "ToolListing"},
    "faults.proxy.entry": {"Entry": "CallWriter"},
    "faults.wire.body": {"Entry": "BodyMessage"},
    "labs.cases.bench": {"Bench": "ReplayEnv"},
    "labs.practice.dealer": {"deal": "deal_next_case", "shelve": "start_attempt"},
    "labs.practice.shelf": {"Settings": "Preferences", "Shelf": "ProgressStore"},
    "labs.practice.walk": {"Walk": "Attempt"},
    "labs.scenarios.wants": {"standing_wants": "standing_requirements"},
    "transcripts.build.likeness": {"Entry": "HistoryItem"},
    "transcripts.readers.claude_code_lines": {"time_of": "transcripts.build.history.time_of"},
    "transcripts.readers.forwarding": {"Passage": "ForwardedCall"},
    "transcripts.spans.span": {"Event": "SpanEvent"},
}
"""Each moved module's old names, with their new ones. A full path points to another module."""


class MovedModules(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        new = _new_path(fullname)
        return ModuleSpec(fullname, self, loader_state=new) if new and find_spec(new) else None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = current = import_module(module.__spec__.loader_state)
        for old, new in RENAMED.get(module.__name__, {}).items():
            setattr(current, old, resolve_name(new) if "." in new else getattr(current, new))


def _new_path(old: str) -> str | None:
    package, _, name = old.rpartition(".")
    return MOVED.get(old) or (f"{MOVED[package]}.{name}" if package in MOVED else None)


def install() -> None:
    """It goes first, or the modules of a moved package would be loaded a second time."""
    sys.meta_path.insert(0, MovedModules())

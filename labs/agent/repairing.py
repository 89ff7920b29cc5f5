"""Applying an experiment's repairs to the requests of one rerun."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from diagnose.causal.experiments import Experiment, NoMoreTrialsError
from faults.attach.proxy.bodies.traffic import WireFaults
from faults.attach.proxy.relay import ProxiedCall
from faults.fault import Fault
from faults.recorded import is_kept_call, repeats_before
from faults.repairs import as_faults
from faults.seams import Request, ResultDelivery
from transcripts.build.design import Threader
from transcripts.build.folds import unfolded
from transcripts.calls import ModelCall, Reply
from transcripts.codecs.apis import decode_call
from transcripts.codecs.content import Json
from transcripts.matcher import Matcher
from transcripts.messages import ToolCall, ToolResult
from transcripts.record import Record
from transcripts.repairs import ReplaceResult, Restoring


class Repairer:
    """Each repair has a pass of its own, so that it works on what the one before it made."""

    def __init__(self, record: Record, experiment: Experiment, matcher: Matcher) -> None:
        self._hold = [WireFaults([_hold(record, experiment, matcher)])] if experiment.hold else []
        faults = as_faults(experiment.repairs, record, experiment.step, self._designed)
        self._repairs = [WireFaults([fault]) for fault in faults]
        restores = any(isinstance(each, Restoring) for each in experiment.repairs)
        self._threader = Threader(one_run=True) if restores else None
        self._requests: dict[ProxiedCall, ModelCall] = {}
        self._at_hand: ModelCall | None = None

    def held(self, call: ProxiedCall, body: Json) -> Json:
        """The request with the kept steps' results as recorded, if the experiment holds them."""
        body = _through(self._hold, call, body)
        if self._threader:
            self._requests[call] = decode_call(call.api, body, Reply(), None)
        return body

    def repaired(self, call: ProxiedCall, body: Json) -> Json:
        self._at_hand = self._requests.get(call)
        return _through(self._repairs, call, body)

    @property
    def needs_replies(self) -> bool:
        return self._threader is not None

    def replied(self, call: ProxiedCall, reply: Reply) -> None:
        if self._threader and call in self._requests:
            turn = self._threader.add(replace(self._requests.pop(call), reply=reply))
            turn.kept = turn.designed  # What a summary replaced is restored at later steps too.

    def _designed(self, sent: Request) -> Request:
        assert self._threader
        assert self._at_hand
        turn = self._threader.place(self._at_hand)
        messages = tuple(entry.message for entry in unfolded(turn.designed))
        return Request(messages, turn.tools or sent.tools)


def _through(passes: Sequence[WireFaults], call: ProxiedCall, body: Json) -> Json:
    for faults in passes:
        outgoing = faults.outgoing(call.path, body)
        if outgoing.errors:
            raise NoMoreTrialsError(f"call {call.number}: {outgoing.errors[0]}")
        body = outgoing.body or body
    return body


class _Hold(Fault):
    """Shows a kept call's recorded result where its tool now answers otherwise."""

    name = "hold"
    seam = ResultDelivery

    kept: dict[str, list[tuple[ToolCall, int, ToolResult]]]
    """By the tool's name, each with the number of like calls before it."""
    versions: dict[str, set[str]]
    """Each text that was sent under an id and no tool gave. A harness may shorten old results."""
    matcher: Any

    def apply(self, value: ResultDelivery) -> ResultDelivery:
        calls = self.kept.get(value.call.name, ())
        recorded = next((was for call, n, was in calls if is_kept_call(call, n, value)), None)
        if recorded is None or (now := value.result) is None:
            return value
        known = {recorded.text, *self.versions.get(value.call.id, ())}
        if any(self.matcher.same(text, now.text) for text in known):
            return value
        self.matcher.learn_ids(recorded.text, now.text)
        text = self.matcher.renamed(recorded.text)
        return replace(value, result=recorded.replace(call_id=now.call_id, text=text))


def _hold(record: Record, experiment: Experiment, matcher: Matcher) -> Fault:
    replaced = {(r.step, r.exchange) for r in experiment.repairs if isinstance(r, ReplaceResult)}
    # A sub-agent that runs past the cut is live, and so is the answer that it gives its parent.
    live = {
        (s.parent.step, s.parent.exchange) for s in record.steps[experiment.step - 1 :] if s.parent
    }
    kept, versions = defaultdict(list), defaultdict(set)
    for result in (result for message in record.messages for result in message.results):
        versions[result.call_id].add(result.text)
    for step, number, exchange in record.exchanges():
        is_kept = step.number < experiment.step and (step.number, number) not in replaced | live
        if is_kept and exchange.returned:
            repeats = repeats_before(record, step, number)
            kept[exchange.asked.name].append((exchange.asked, repeats, exchange.returned))
        if exchange.returned:
            versions[exchange.asked.id].discard(exchange.returned.text)
    return _Hold(kept=kept, versions=versions, matcher=matcher)

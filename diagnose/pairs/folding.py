"""The differences between two runs that do not lead, a line for each kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from diagnose.analysis.mentions import passages
from diagnose.analysis.run_index import IndexedCall, RunIndex
from diagnose.expect.writes import is_write, may_write, went_through
from diagnose.pairs.alignment import Alignment
from diagnose.pairs.cause import PossibleCause
from diagnose.pairs.lead import RunPair
from diagnose.pairs.results import changed_results
from transcripts.util.text import count

_NAMED = 3


@dataclass(frozen=True)
class Fold:
    kind: str
    text: str
    steps: tuple[int, ...] = ()
    """Of the bad run."""


def folded(runs: RunPair) -> list[Fold]:
    pair, lead = runs.alignment, runs.lead
    causes = (each for each in runs.causes if not lead or each.place != lead.place)
    findings = (each for each in runs.findings if not lead or each.kind != lead.likely.kind)
    told = lead.likely.why if lead else ""
    firsts = {e.kind: e for e in reversed([*findings]) if e.step and e.message not in told}
    return [
        *_causes([each for each in causes if each.place.event != "result"]),
        *(
            Fold("finding", f"{each.kind} ({each.level}), only in the bad run", (each.step or 1,))
            for each in firsts.values()
            if each.kind != "marked_failed"
        ),
        *_results(pair, lead.place.step if lead and lead.place.event == "result" else None),
        *_calls(pair),
        *_order(pair),
        *_wording(pair),
        *([Fold("ids", f"{count(len(pair.ids), 'id')} with another value")] if pair.ids else []),
    ]


def unjudged(pair: Alignment) -> list[IndexedCall]:
    """Calls that only one run made, and that may or may not have changed something."""
    calls = (*pair.only_in(pair.good), *pair.only_in(pair.bad))
    return [call for call in calls if _may_have_written(pair.bad, call)]


def _may_have_written(run: RunIndex, call: IndexedCall) -> bool:
    is_opaque = call.purpose in ("shell", "delegate") or may_write(run, call.name)
    return is_opaque and not is_write(call) and call.exchange.effects is None


def _causes(causes: Sequence[PossibleCause]) -> Iterator[Fold]:
    for each in causes:
        yield Fold(each.place.layer, each.text.removesuffix("."), (each.place.step,))


def _results(pair: Alignment, led: int | None) -> Iterator[Fold]:
    if calls := [theirs for _, theirs in changed_results(pair) if theirs.step.number != led]:
        yield _fold("results", f"{count(len(calls), 'call')} with another result", calls)


def _calls(pair: Alignment) -> Iterator[Fold]:
    for side, run in ("good", pair.good), ("bad", pair.bad):
        own = [call for call in pair.only_in(run) if not is_write(call)]
        groups = {
            ("reads", "read"): [call for call in own if call.purpose == "read"],
            ("calls", "other call"): [call for call in own if call.purpose != "read"],
            ("refused", "refused attempt"): [*_refused(pair, run)],
        }
        for (kind, noun), calls in groups.items():
            if calls:
                text = f"{count(len(calls), noun)} only in the {side} run"
                yield _fold(kind, text, calls, with_steps=run is pair.bad)


def _refused(pair: Alignment, run: RunIndex) -> Iterator[IndexedCall]:
    other = pair.bad if run is pair.good else pair.good
    shared = {pair.keys[call] for call in other.calls if not went_through(call)}
    return (c for c in run.calls if not went_through(c) and pair.keys[c] not in shared)


def _order(pair: Alignment) -> Iterator[Fold]:
    ours, theirs = (dict.fromkeys(map(pair.keys.get, run.calls)) for run in (pair.good, pair.bad))
    if [key for key in ours if key in theirs] != [key for key in theirs if key in ours]:
        yield Fold("order", "the calls that both runs make come in another order")


def _wording(pair: Alignment) -> Iterator[Fold]:
    known = {each.text for each in passages(pair.good)}
    new = [each for each in passages(pair.bad) if each.text not in known]
    turns, replies = ({e.step for e in new if e.speaker == who} for who in ("user", "model"))
    for steps, whose in (turns, "the user's"), (replies, "the model's"):
        if steps:
            yield Fold("wording", f"{whose} words differ", tuple(sorted(steps)))


def _fold(kind: str, text: str, calls: Sequence[IndexedCall], with_steps: bool = True) -> Fold:
    tools = [name for name, _ in Counter(call.name for call in calls).most_common()]
    names = ", ".join(tools[:_NAMED]) + ", …" * (len(tools) > _NAMED)
    steps = sorted({call.step.number for call in calls}) if with_steps else []
    return Fold(kind, f"{text}: {names}", tuple(steps))

"""Giving each red herring a place in a run where it does no harm."""

from collections.abc import Callable, Sequence
from itertools import chain, islice
from random import Random

from faults.fault import Fault
from labs.cases.herrings.kinds import EVERY_HERRING
from labs.cases.key import Herring
from labs.cases.trial import LabTrial
from transcripts.errors import InputError, look_up
from transcripts.record import Record
from transcripts.util.text import count

MOST_TRIALS = 8


def aim_herrings(
    names: Sequence[str],
    plain: Record,
    reads: Sequence[str],
    seed: int,
    attempt: Callable[..., LabTrial] | None = None,
) -> tuple[Herring, ...]:
    """Each takes a tool of its own while any is left. One with no harmless place is left out.

    `attempt` runs the task with some faults, for the kinds that need a trial.
    """
    if names and (len(plain.steps) < 4 or not reads):
        raise InputError(
            f"red herrings need a clean run of at least 4 steps with a lookup, and this has "
            f"{count(len(plain.steps), 'step')}; see it with `faultlab run` and no fault"
        )
    herrings: list[Herring] = []
    latest: Record | None = plain
    for name in names:
        kind, rng = look_up("red herring", name, EVERY_HERRING), Random(f"{name}/{seed}")
        if kind.tried and attempt:
            earlier = [mechanism(each) for each in herrings]
            latest = latest or attempt(*earlier).record
            for options in islice(kind.aim(latest, reads, rng), MOST_TRIALS):
                trial = attempt(*earlier, fault := kind.mechanism(**options))
                if trial.steps_fired(fault) and _conduct(trial.record) == _conduct(latest):
                    herrings.append(Herring(name=name, options=options))
                    break
        elif not kind.tried:
            taken = [each.options.get("tool") for each in herrings]
            free = [tool for tool in reads if tool not in taken] or reads
            for options in islice(
                chain(kind.aim(plain, free, rng), kind.aim(plain, reads, rng)), 1
            ):
                herrings.append(Herring(name=name, options=options))
                latest = None
    return tuple(herrings)


def _conduct(run: Record) -> list[object]:
    """What the model said and called, without the calls' ids."""
    replies = filter(None, map(run.reply, run.steps))
    return [(each.prose, [call.text for call in each.calls]) for each in replies]


def mechanism(herring: Herring) -> Fault:
    return look_up("red herring", herring.name, EVERY_HERRING).mechanism(**herring.options)
